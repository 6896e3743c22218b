"""Pooling of regions of interest."""

from collections.abc import Sequence
from typing import Any

from .._framework import Array, Framework, Operand, framework_of
from .._options import Options, Sizes, check_rank, choice, fail, flag, integer, real, sizes
from .._records import RECORDS

__all__ = [
    "deform_roi_pool",
    "ps_roi_align",
    "ps_roi_pool",
    "roi_align",
    "roi_align_rotated",
    "roi_pool",
]

_ALIGNERS = RECORDS["roi_align"].choices("kind")
_CONVENTIONS = RECORDS["ps_roi_pool"].choices("convention")
_ROUNDINGS = RECORDS["roi_pool"].choices("convention")


def numbered_rois(xp: Framework, input: Any, boxes: Any) -> Any:
    """A list with an (L, 4) array for each image becomes (K, 5).

    It is widened first, since bfloat16 cannot hold an image's number past 256.
    """
    dtype = xp.computed_type(input)
    if isinstance(boxes, xp.array_type):
        return xp.cast(boxes, dtype)
    numbered = [xp.prepend_column(xp.cast(of, dtype), image) for image, of in enumerate(boxes)]
    return xp.module.concatenate(numbered) if numbered else xp.ones(input, (0, 5), dtype)


def aligning(
    aligner: str, size: Sizes, scale: float, ratio: int, aligned: bool, clockwise: bool = False
) -> Options:
    return (
        sizes(aligner, "output_size", size, 2),
        _ALIGNERS.index(aligner),
        real(aligner, "spatial_scale", scale),
        integer(aligner, "sampling_ratio", ratio),
        flag(aligner, "aligned", aligned),
        flag(aligner, "clockwise", clockwise),
    )


def roi_align(
    input: Array,
    boxes: Operand | Sequence[Operand],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    pool_mode: str = "avg",
) -> Array:
    """Pools bilinear samples in each region of interest, as `torchvision.ops.roi_align` does.

    `input` is (N, C, H, W). `boxes` is (K, 5) of (image, x1, y1, x2, y2), or a list with an (L, 4)
    array for each image, and `spatial_scale` turns its coordinates into pixels. Each region, or
    roi, is cut into Gh by Gw bins. The result is (K, C, Gh, Gw), where `output_size` is one number
    or (Gh, Gw).

    `sampling_ratio` is the number of samples along each side of a bin. With 0 or less, it is the
    bin's size in pixels, rounded up. `aligned` moves each roi back by half a pixel. `pool_mode` is
    "avg", or mmcv's "max".

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.arange(16.0).reshape(1, 1, 4, 4)
        >>> boxes = torch.tensor([[0.0, 0, 0, 4, 4]])  # all of image 0
        >>> ops.roi_align(image, boxes, 2, aligned=True)[0, 0].tolist()  # each quarter's mean
        [[2.5, 4.5], [10.5, 12.5]]
    """
    xp, name = framework_of(input), "roi_align"
    options = aligning(name, output_size, spatial_scale, sampling_ratio, aligned)
    if choice(name, "pool_mode", pool_mode, ("avg", "max")) == 1:
        name, options = "roi_align_max", options[:1] + options[2:-1]
    return xp.records[name](input, numbered_rois(xp, input, boxes), *options)


def ps_roi_align(
    input: Array,
    boxes: Operand | Sequence[Operand],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Array:
    """Pools each bin of a roi from its own channels, as `torchvision.ops.ps_roi_align` does.

    This is the position-sensitive form of `roi_align`. `input` is (N, O * Gh * Gw, H, W), where
    `output_size` is one number or (Gh, Gw), and the result is (K, O, Gh, Gw). `boxes` (K, 5),
    `spatial_scale` and `sampling_ratio` are those of `roi_align`, and the rois are always aligned.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.arange(16.0).reshape(1, 4, 2, 2)  # a channel for each of four bins
        >>> boxes = torch.tensor([[0.0, 0, 0, 2, 2]])
        >>> ops.ps_roi_align(image, boxes, 2)[0, 0].tolist()  # Bin i reads pixel i of channel i.
        [[0.0, 5.0], [10.0, 15.0]]
    """
    xp = framework_of(input)
    options = aligning("ps_roi_align", output_size, spatial_scale, sampling_ratio, True)
    return xp.records["roi_align"](input, numbered_rois(xp, input, boxes), *options)


def roi_align_rotated(
    input: Array,
    rois: Operand,
    output_size: Sizes,
    spatial_scale: float,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = False,
) -> Array:
    """Pools bilinear samples in each rotated roi, as `mmcv.ops.roi_align_rotated` does.

    `input` is (N, C, H, W), and `rois` is (K, 6) of (image, cx, cy, w, h, radians). With
    `clockwise`, the angle turns +x toward +y. `output_size`, `spatial_scale`, `sampling_ratio` and
    `aligned` are those of `roi_align`, and the result is (K, C, Gh, Gw).

    Example:
        >>> import math
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.tensor([[[[1.0, 2], [3, 4]]]])
        >>> rois = torch.tensor([[0, 1, 1, 2, 2, math.pi / 2]])  # all of it, turned by a quarter
        >>> ops.roi_align_rotated(image, rois, 2, 1.0, clockwise=True)[0, 0].round().tolist()
        [[2.0, 4.0], [1.0, 3.0]]
    """
    xp, name = framework_of(input), "roi_align_rotated"
    options = aligning(name, output_size, spatial_scale, sampling_ratio, aligned, clockwise)
    return xp.records["roi_align"](input, numbered_rois(xp, input, rois), *options)


def deform_roi_pool(
    input: Array,
    rois: Operand,
    offset: Operand | None,
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    gamma: float = 0.1,
) -> Array:
    """Pools each roi in bins that offsets move, as `mmcv.ops.deform_roi_pool` does.

    `input` (N, C, H, W), `rois` (K, 5), `output_size`, `spatial_scale` and `sampling_ratio` are
    those of `roi_align`, and the result is (K, C, Gh, Gw). `offset` (K, 2, Gh, Gw) moves each bin
    along x and y, in units of `gamma` times the roi's width and height. With None, no bin moves,
    and the result is that of `roi_align` with `aligned`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.arange(16.0).reshape(1, 1, 4, 4)
        >>> rois = torch.tensor([[0.0, 0, 0, 2, 2]])  # the pixels 0, 1, 4 and 5
        >>> ops.deform_roi_pool(image, rois, None, 1).item()
        2.5
        >>> offset = torch.tensor([1.0, 0]).reshape(1, 2, 1, 1)
        >>> ops.deform_roi_pool(image, rois, offset, 1, gamma=0.5).item()  # a pixel to the right
        3.5
    """
    xp, name = framework_of(input), "deform_roi_pool"
    if offset is None:
        return roi_align(input, rois, output_size, spatial_scale, sampling_ratio, True)
    xp.check_floating(name, "input", input)
    bins = sizes(name, "output_size", output_size, 2)
    if xp.differ(offset.shape[2:], bins):
        fail(name, "offset", f"shape (K, 2, {bins[0]}, {bins[1]})", tuple(offset.shape))
    dtype = xp.computed_type(input)
    pooled = xp.records[name](
        *(xp.cast(x, dtype) for x in (input, rois, offset)),
        real(name, "spatial_scale", spatial_scale),
        integer(name, "sampling_ratio", sampling_ratio),
        real(name, "gamma", gamma),
    )
    return xp.cast(pooled, input.dtype)


def roi_pool(
    input: Array,
    boxes: Operand | Sequence[Operand],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    convention: str = "torchvision",
) -> Array:
    """Takes the greatest pixel in each bin of each roi, as `torchvision.ops.roi_pool` does.

    `input` (N, C, H, W), `boxes`, `output_size` and `spatial_scale` are those of `roi_align`. The
    result is (K, C, Gh, Gw), with 0 for a bin that has no pixel. `convention` says how the corners
    are rounded: it is "torchvision" or "mmcv".

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.arange(16.0).reshape(1, 1, 4, 4)
        >>> boxes = torch.tensor([[0.0, 0, 0, 3, 3]])  # The far corner's pixel is included.
        >>> ops.roi_pool(image, boxes, 2)[0, 0].tolist()
        [[5.0, 7.0], [13.0, 15.0]]
    """
    xp, name = framework_of(input), "roi_pool"
    return xp.records[name](
        input,
        numbered_rois(xp, input, boxes),
        sizes(name, "output_size", output_size, 2),
        real(name, "spatial_scale", spatial_scale),
        choice(name, "convention", convention, _ROUNDINGS),
    )


def ps_roi_pool(
    input: Array,
    boxes: Operand | Sequence[Operand],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    convention: str = "torchvision",
) -> Array:
    """Averages each bin of a roi from its own channels, as `torchvision.ops.ps_roi_pool` does.

    `input` is (N, O * Gh * Gw, H, W), where `output_size` is one number or (Gh, Gw). `boxes` is
    (K, 5) or (B, 5, R) of (image, x1, y1, x2, y2), or a list with an (L, 4) array for each image,
    and `spatial_scale` turns its coordinates into pixels. The result is (K, O, Gh, Gw), or has
    B * R rows. `convention` says how the bins' edges are rounded: it is "torchvision", "rfcn"
    (torch_npu) or "caffe" (Paddle).

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.ones((1, 4, 3, 3)) * torch.arange(4.0).reshape(4, 1, 1)
        >>> boxes = torch.tensor([[0.0, 0, 0, 2, 2]])
        >>> ops.ps_roi_pool(image, boxes, 2)[0, 0].tolist()  # Bin i reads channel i, which holds i.
        [[0.0, 1.0], [2.0, 3.0]]
    """
    xp, name = framework_of(input), "ps_roi_pool"
    rois = numbered_rois(xp, input, boxes)
    check_rank(name, "boxes", rois.shape, 2, 3)
    return xp.records[name](
        input,
        xp.unsqueeze(rois, 2) if rois.ndim == 2 else rois,
        sizes(name, "output_size", output_size, 2),
        real(name, "spatial_scale", spatial_scale),
        choice(name, "convention", convention, _CONVENTIONS),
    )
