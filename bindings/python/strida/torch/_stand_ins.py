"""What `patch` runs in place of each upstream function, under its name and with its arguments.

Each first declines the calls that strida would answer differently, or more slowly.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from . import _boxes, _regions, _resizing, _sampling

# Routing costs about as much as PyTorch takes for this many elements.
_FEW_ELEMENTS = 1 << 14
_REAL_TYPES = torch.float32, torch.float64


class Declined(Exception):
    """Its message is the reason."""


def _check_types(*tensors: Tensor, autocast_widens: bool = False) -> None:
    types = {tensor.dtype for tensor in tensors}
    if autocast_widens and types <= {torch.float16, torch.bfloat16, torch.float32}:
        return
    if len(types) > 1 or types.pop() not in _REAL_TYPES:
        raise Declined("the original computes these types differently")


def _check_size(elements: float) -> None:
    if elements < _FEW_ELEMENTS:
        raise Declined("it is too small to gain")


def _needs_gradient(*tensors: Tensor) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    _check_types(input, grid, autocast_widens=input.is_cpu and torch.is_autocast_enabled("cpu"))
    _check_size(grid.numel() * math.prod(input.shape[1:2]))
    if mode == "nearest" and input.dim() == 5 and not align_corners:
        raise Declined("the original rounds otherwise, and so breaks ties between voxels otherwise")
    # strida samples 0 there, which would hide a model that has diverged.
    if grid.is_cpu and not math.isfinite(grid.detach().sum()):
        raise Declined("its grid is not finite")
    return _sampling.grid_sample(input, grid, mode, padding_mode, bool(align_corners))


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    _check_types(theta)
    if torch.is_autocast_enabled(theta.device.type):
        raise Declined("the original computes in 16 bits under autocast")
    if min(size) < 1:
        raise Declined("its size is empty")
    return _sampling.affine_grid(theta, size, align_corners)


def _each(value: Any, axes: int) -> Sequence[Any]:
    return value if isinstance(value, (list, tuple)) else [value] * axes


def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    is_nearest = mode in ("nearest", "nearest-exact")
    if (align_corners is not None and (is_nearest or mode == "area")) or (
        recompute_scale_factor and size is not None
    ):
        raise ValueError("PyTorch refuses these arguments")
    if input.dtype == torch.uint8 and not is_nearest:
        raise Declined("the original rounds uint8 between its passes")
    if input.dtype.itemsize == 2 and (mode == "area" or antialias):
        raise Declined("the original computes these types differently")
    if input.dtype.itemsize == 2 and input.is_cuda and torch.is_autocast_enabled("cuda"):
        raise Declined("the original widens its result under autocast")
    lengths = input.shape[2:]
    if size is None:
        factors = _each(scale_factor, len(lengths))
        resized = [math.floor(n * factor) for n, factor in zip(lengths, factors, strict=True)]
        for n, factor, m in zip(lengths, factors, resized, strict=True):
            if not recompute_scale_factor and m in (n, 2 * n) and m != n * factor:
                raise Declined("the original may ignore a scale that keeps or doubles an axis")
    else:
        resized = list(_each(size, len(lengths)))
    if antialias and resized[-1] == 1:
        raise Declined("the original's antialiasing differs for a result one pixel wide")
    if mode == "area" and len(lengths) == 3 and not input.is_contiguous():
        raise Declined("the original's result is not channels last")
    _check_size(math.prod(input.shape[:2]) * math.prod(resized))
    return _resizing.interpolate(
        input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )


def _checked_rois(input: Tensor, boxes: Tensor | Sequence[Tensor], scale: float) -> Tensor:
    given = [boxes] if isinstance(boxes, Tensor) else boxes
    # Under autocast, torchvision computes in float32 and rounds once, as strida always does.
    _check_types(input, *given, autocast_widens=torch.is_autocast_enabled(input.device.type))
    rois = _regions.numbered_rois(input, boxes)
    if rois.dim() != 2 or len(rois) == 0:
        raise Declined("it has no rois")
    # Then no bin is wider than H + W, past which strida samples more sparsely. NaN fails too.
    if rois.is_cpu and not scale * rois.detach()[:, 1:].abs().max() <= sum(input.shape[2:]):
        raise Declined("a roi is far larger than the image, or not finite")
    return rois


def roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    rois = _checked_rois(input, boxes, _reach(output_size, spatial_scale))
    return _regions.roi_align(input, rois, output_size, spatial_scale, sampling_ratio, aligned)


def _reach(output_size: Any, spatial_scale: float) -> float:
    """The widest bin, in pixels, of a roi whose corners are within 1 of the origin."""
    return 2 * spatial_scale / max(min(_each(output_size, 2)), 1)


def ps_roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Tensor:
    rois = _checked_rois(input, boxes, _reach(output_size, spatial_scale))
    if sampling_ratio <= 0 and not (rois[:, 3:] > rois[:, 1:3]).all():
        raise Declined("the original gives NaN for a roi with no size")
    return _regions.ps_roi_align(input, rois, output_size, spatial_scale, sampling_ratio)


def ps_roi_pool(
    input: Tensor, boxes: Tensor | Sequence[Tensor], output_size: Any, spatial_scale: float = 1.0
) -> Tensor:
    if _needs_gradient(input):
        raise Declined("the original's gradient differs at the border")
    rois = _checked_rois(input, boxes, _reach(output_size, spatial_scale))
    return _regions.ps_roi_pool(input, rois, output_size, spatial_scale)


def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    _check_types(boxes1, boxes2)
    if _needs_gradient(boxes1, boxes2):
        raise Declined("the original has second derivatives")
    if boxes1.dim() != 2 or boxes2.dim() != 2:
        raise Declined("the original is as fast on batches")
    return _boxes.box_iou(boxes1, boxes2, fmt)


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    _check_types(boxes, scores)
    return _boxes.nms(boxes, scores, iou_threshold)


def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    _check_types(boxes, scores)
    if boxes.numel() <= (4000 if boxes.is_cpu else 100_000) or idxs.is_floating_point():
        raise Declined("the original moves few boxes apart, which rounds them, and calls nms")
    return _boxes.batched_nms(boxes, scores, idxs, iou_threshold)


STAND_INS: dict[str, list[Callable[..., Tensor]]] = {
    "torch.nn.functional": [affine_grid, grid_sample, interpolate],
    "torchvision.ops": [batched_nms, box_iou, nms, ps_roi_align, ps_roi_pool, roi_align],
}
