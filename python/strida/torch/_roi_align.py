from collections.abc import Sequence

from torch import Tensor

from .. import _arguments
from .._arguments import Sizes
from ._define import computed_type, linear
from ._detection import numbered_rois
from ._native import autocast_to_float

_KINDS = ("roi_align", "ps_roi_align", "roi_align_rotated")


def _new_pooled(input: Tensor, rois: Tensor, size: Sequence[int], kind: int, *_: object) -> Tensor:
    groups = size[0] * size[1] if _KINDS[kind] == "ps_roi_align" else 1
    return input.new_empty(rois.shape[0], input.shape[1] // groups, *size)


_align = linear(
    "roi_align",
    "Tensor input, Tensor rois, SymInt[] size, int kind, float scale, int ratio, "
    "bool aligned, bool clockwise",
    _new_pooled,
)
autocast_to_float(_align)


def _pool(
    name: str,
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Sizes,
    scale: float,
    ratio: int,
    aligned: bool,
    clockwise: bool = False,
) -> Tensor:
    rois = numbered_rois(input, boxes).to(computed_type(input))
    _arguments.check_rank(name, "input", input.shape, 4)
    _arguments.check_rank(name, "boxes", rois.shape, 2)
    size = _arguments.sizes(name, "output_size", output_size, 2)
    return _align(
        input,
        rois,
        size,
        _KINDS.index(name),
        float(scale),
        int(ratio),
        bool(aligned),
        bool(clockwise),
    )


def roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    """`torchvision.ops.roi_align`."""
    return _pool("roi_align", input, boxes, output_size, spatial_scale, sampling_ratio, aligned)


def ps_roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Tensor:
    """`torchvision.ops.ps_roi_align`."""
    return _pool("ps_roi_align", input, boxes, output_size, spatial_scale, sampling_ratio, True)


def roi_align_rotated(
    input: Tensor,
    rois: Tensor,
    output_size: Sizes,
    spatial_scale: float,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = False,
) -> Tensor:
    """`mmcv.ops.roi_align_rotated`. A roi is (image, cx, cy, w, h, radians)."""
    return _pool(
        "roi_align_rotated",
        input,
        rois,
        output_size,
        spatial_scale,
        sampling_ratio,
        aligned,
        clockwise,
    )
