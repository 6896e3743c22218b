from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _options
from .._options import Sizes
from ._dispatcher._shortcut import shortcut
from ._frontend import as_type, computed_type, fx_leaf

_pool = shortcut("ps_roi_pool")
_align = shortcut("roi_align")
_align_max = shortcut("roi_align_max")


def numbered_rois(input: Tensor, boxes: Tensor | Sequence[Tensor]) -> Tensor:
    """A list with an (L, 4) tensor for each image becomes (K, 5).

    It is widened first, since bfloat16 cannot hold an image's number past 256.
    """
    real = computed_type(input)
    if isinstance(boxes, Tensor):
        return as_type(real, boxes)
    numbered = [
        torch.nn.functional.pad(as_type(real, of), (1, 0), value=image)
        for image, of in enumerate(boxes)
    ]
    return torch.cat(numbered) if numbered else input.new_empty(0, 5, dtype=real)


@fx_leaf
def roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    pool_mode: str = "avg",
) -> Tensor:
    """`torchvision.ops.roi_align`. A `pool_mode` of "max" is mmcv's."""
    name, options = _options.upright_aligning(
        pool_mode, output_size, spatial_scale, sampling_ratio, aligned
    )
    return (_align if name == "roi_align" else _align_max)(
        input, numbered_rois(input, boxes), *options
    )


@fx_leaf
def ps_roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Tensor:
    """`torchvision.ops.ps_roi_align`."""
    options = _options.aligning("ps_roi_align", output_size, spatial_scale, sampling_ratio, True)
    return _align(input, numbered_rois(input, boxes), *options)


@fx_leaf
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
    options = _options.aligning(
        "roi_align_rotated", output_size, spatial_scale, sampling_ratio, aligned, clockwise
    )
    return _align(input, numbered_rois(input, rois), *options)


@fx_leaf
def ps_roi_pool(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    convention: str = "torchvision",
) -> Tensor:
    """Position-sensitive average pooling.

    `boxes` is (K, 5) or (B, 5, R) of (image, x1, y1, x2, y2), or a list with an (L, 4) tensor for
    each image. `convention` is "torchvision", "rfcn" (torch_npu) or "caffe" (Paddle).
    """
    rois = numbered_rois(input, boxes)
    _options.check_rank("ps_roi_pool", "boxes", rois.shape, 2, 3)
    options = _options.pooling(output_size, spatial_scale, convention)
    return _pool(input, rois.unsqueeze(2) if rois.dim() == 2 else rois, *options)


@fx_leaf
def _with_channels(features: Tensor, channels: int) -> Tensor:
    if features.dim() != 4 or features.shape[1] != channels:
        _options.fail("PSROIPool", "features", f"(N, {channels}, H, W)", tuple(features.shape))
    return features


class PSROIPool(torch.nn.Module):
    """torch_npu's module: the "rfcn" convention, on rois (B, 5, R)."""

    def __init__(
        self,
        pooled_height: int = 7,
        pooled_width: int = 7,
        spatial_scale: float = 1 / 16,
        group_size: int = 7,
        output_dim: int = 22,
    ) -> None:
        super().__init__()
        if not pooled_height == pooled_width == group_size:
            got = pooled_height, pooled_width, group_size
            raise ValueError(f"strida::PSROIPool: expected equal pooled and group sizes, got {got}")
        self.spatial_scale = spatial_scale
        self.group_size = group_size
        self.output_dim = output_dim

    def forward(self, features: Tensor, rois: Tensor) -> Tensor:
        checked = _with_channels(features, self.output_dim * self.group_size**2)
        return ps_roi_pool(checked, rois, self.group_size, self.spatial_scale, "rfcn")
