"""What `patch` runs in place of each upstream function, under its name and with its arguments.

Each first declines the calls that strida would answer differently, or more slowly. Routing a call
costs some 10 to 20 microseconds, and the least sizes are those at which strida wins that back.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _ops
from .._ops.regions import numbered_rois
from .._options import per_axis
from ._framework import TORCH
from ._frontend import computed_type

_AS_FAST = "the original is as fast"
_REAL_TYPES = torch.float32, torch.float64


class Declined(Exception):
    """Its message is the reason."""


def _check_types(*tensors: Tensor, autocast_widens: bool = False) -> None:
    types = {tensor.dtype for tensor in tensors}
    if autocast_widens and types <= {torch.float16, torch.bfloat16, torch.float32}:
        return
    if len(types) > 1 or types.pop() not in _REAL_TYPES:
        raise Declined("the original computes these types differently")


def _check_size(outputs: float, least: int) -> None:
    if outputs < least:
        raise Declined("it is too small to gain")


def _needs_gradient(*tensors: Tensor) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def _check_finite(name: str, *tensors: Tensor) -> None:
    """strida has its own rules for such values. To look for them on a GPU would wait for it."""
    for tensor in tensors:
        if tensor.is_cpu and not math.isfinite(tensor.detach().sum(dtype=computed_type(tensor))):
            raise Declined(f"a value of its {name} is not finite")


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    _check_types(input, grid, autocast_widens=input.is_cpu and torch.is_autocast_enabled("cpu"))
    _, channels, *lengths = input.shape
    if mode == "nearest" and len(lengths) == 2:
        raise Declined(_AS_FAST)
    # The nearest pixel jumps at a tie, and the grid's gradient at a centre, where an identity warp
    # has all its points. So the last bit of a coordinate counts, and these round it otherwise.
    jumps = mode == "nearest" or (mode == "bilinear" and _needs_gradient(grid))
    reflects = padding_mode == "reflection"
    if jumps and (reflects or (len(lengths) == 3 and not align_corners)):
        raise Declined("the original breaks ties between pixels otherwise")
    is_one_plane = channels == 1 and len(lengths) == 2
    _check_size(channels * math.prod(grid.shape[:-1]), 1 << (18 if is_one_plane else 15))
    _check_finite("grid", grid)
    if reflects and grid.is_cpu and grid.detach().abs().max() > 8:
        raise Declined("the original rounds far reflections otherwise")
    align = False if align_corners is None else align_corners
    return _ops.grid_sample(input, grid, mode, padding_mode, align)


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    _check_types(theta)
    if torch.is_autocast_enabled(theta.device.type):
        raise Declined("the original computes in 16 bits under autocast")
    if len(size) != 4:
        raise Declined(_AS_FAST)
    _check_size(min(size[1], 1) * math.prod(size[2:]), 1 << 8)
    # An upright map, such as the identity, may put whole rows on pixels' centres or on ties. The
    # last bit then decides what is sampled, or its gradient. A GPU's matrices cannot be seen.
    if not theta.is_cpu or any(abs(x) < 1e-4 for a in theta.tolist() for *row, _ in a for x in row):
        raise Declined("the original rounds the points of an upright map otherwise")
    return _ops.affine_grid(theta, size, align_corners)


def _check_resizing_gains(input: Tensor, pixels: int, mode: str, antialias: bool) -> None:
    is_nearest, growth = mode.startswith("nearest"), pixels - math.prod(input.shape[2:])
    # A plain shrinking reads only the pixels that it keeps, which PyTorch does well.
    only_picks = growth < 0 and not antialias and mode not in ("area", "bicubic")
    is_tuned = input.dim() == 4 and input.dtype != torch.float64 and not is_nearest
    if growth == 0 or (only_picks and not is_tuned) or (is_nearest and input.dim() != 4):
        raise Declined(_AS_FAST)
    is_channels_last = input.shape[1] > 3 and input.stride(1) == 1
    least = 14 if not is_channels_last else 19 if is_nearest else 17
    _check_size(math.prod(input.shape[:2]) * pixels, 1 << least)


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
    if input.dtype == torch.float64 and is_nearest:
        raise Declined("the original may find float64's nearest pixels in double")
    if input.dtype.itemsize == 2 and (mode == "area" or antialias):
        raise Declined("the original computes these types differently")
    if input.dtype.itemsize == 2 and input.is_cuda and torch.is_autocast_enabled("cuda"):
        raise Declined("the original widens its result under autocast")
    lengths = input.shape[2:]
    if size is None:
        factors = per_axis(scale_factor, len(lengths))
        resized = [math.floor(n * factor) for n, factor in zip(lengths, factors, strict=True)]
        for n, factor, m in zip(lengths, factors, resized, strict=True):
            if not recompute_scale_factor and m in (n, 2 * n) and m != n * factor:
                raise Declined("the original may ignore a scale that keeps or doubles an axis")
    else:
        resized = per_axis(size, len(lengths))
    if size is not None or recompute_scale_factor:
        factors = [m / max(n, 1) for m, n in zip(resized, lengths, strict=True)]
    # With such a factor, an output's centre lies between the first two pixels.
    if mode == "nearest-exact" and any(factor > 2 and factor % 1 == 0.5 for factor in factors):
        raise Declined("the original breaks ties between pixels otherwise")
    if antialias and resized[-1] == 1:
        raise Declined("the original's antialiasing differs for a result one pixel wide")
    if mode == "area" and len(lengths) != 2 and not input.is_contiguous():
        raise Declined("only one of the two results would be channels last")
    _check_resizing_gains(input, math.prod(resized), mode, antialias)
    # At an edge, and along an axis that keeps its size, the original also reads taps of no weight.
    if not is_nearest and mode != "area" and any(map(operator.ge, resized, lengths)):
        _check_finite("input", input)
    return _ops.interpolate(
        input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )


def _checked_rois(
    input: Tensor, boxes: Tensor | Sequence[Tensor], size: Any, scale: float, shares_channels: bool
) -> Tensor:
    given = [boxes] if isinstance(boxes, Tensor) else boxes
    # Under autocast, torchvision computes in float32 and rounds once, as strida always does.
    _check_types(input, *given, autocast_widens=torch.is_autocast_enabled(input.device.type))
    rois = numbered_rois(TORCH, input, boxes)
    rows, cols = per_axis(size, 2)
    if rois.dim() != 2 or min(rows, cols) < 1:
        raise ValueError("torchvision refuses these arguments")
    channels = math.prod(input.shape[1:2])
    if shares_channels:
        _check_size(len(rois) * channels, 1 << 14)
    else:
        _check_size(len(rois) * channels * rows * cols, 1 << 11)
    # strida samples more sparsely in a bin wider than H + W. The comparison fails for NaN too.
    reach = sum(input.shape[2:]) * min(rows, cols) / 2
    if rois.is_cpu and not scale * rois.detach()[:, 1:].abs().max().item() <= reach:
        raise Declined("a roi is far larger than the image, or not finite")
    return rois


def _check_outside_samples(input: Tensor, rois: Tensor, scale: float) -> None:
    if not rois.is_cpu or scale <= 0:
        return
    # An unaligned roi is at least a pixel wide, and an aligned one moves back by half a pixel.
    least, most = -0.5 / scale, [(length - 1) / scale for length in input.shape[:1:-1]] * 2
    corners = rois.detach()[:, 1:]
    lows, highs = (x.tolist() for x in corners.aminmax(dim=0))
    if min(lows) >= least and all(map(operator.le, highs, most)):
        return
    _check_finite("first pixel", input[..., 0, 0])  # The original reads it, with no weight.
    # A sample counts up to a pixel outside. Round corners may put one just there, on a tie.
    starts, ends = corners[:, :2], corners[:, 2:]
    is_round = (starts % 0.5 == 0) & (ends % 0.5 == 0)
    reach = torch.maximum(starts, ends - 1 / scale)
    leaves = (torch.minimum(starts, ends) < least) | (reach > corners.new_tensor(most[:2]))
    if (is_round & leaves).any():
        raise Declined("a roi with round corners leaves the image")


def roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    rois = _checked_rois(input, boxes, output_size, spatial_scale, shares_channels=False)
    _check_outside_samples(input, rois, spatial_scale)
    return _ops.roi_align(input, rois, output_size, spatial_scale, sampling_ratio, aligned)


def ps_roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Tensor:
    rois = _checked_rois(input, boxes, output_size, spatial_scale, shares_channels=True)
    if sampling_ratio <= 0 and not (rois[:, 3:] > rois[:, 1:3]).all():
        raise Declined("the original gives NaN for a roi with no size")
    _check_outside_samples(input, rois, spatial_scale)
    return _ops.ps_roi_align(input, rois, output_size, spatial_scale, sampling_ratio)


def ps_roi_pool(
    input: Tensor, boxes: Tensor | Sequence[Tensor], output_size: Any, spatial_scale: float = 1.0
) -> Tensor:
    if _needs_gradient(input):
        raise Declined("the original's gradient differs at the border")
    rois = _checked_rois(input, boxes, output_size, spatial_scale, shares_channels=True)
    return _ops.ps_roi_pool(input, rois, output_size, spatial_scale)


def roi_pool(
    input: Tensor, boxes: Tensor | Sequence[Tensor], output_size: Any, spatial_scale: float = 1.0
) -> Tensor:
    rois = _checked_rois(input, boxes, output_size, spatial_scale, shares_channels=False)
    return _ops.roi_pool(input, rois, output_size, spatial_scale)


def deform_conv2d(
    input: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    mask: Tensor | None = None,
) -> Tensor:
    _check_types(*(x for x in (input, offset, weight, bias, mask) if x is not None))
    _check_size(math.prod(input.shape[1:2]) * offset.numel(), 1 << 13)
    _check_finite("offsets", offset)
    return _ops.deform_conv2d(input, offset, weight, bias, stride, padding, dilation, mask)


def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    _check_types(boxes1, boxes2)
    if _needs_gradient(boxes1, boxes2):
        raise Declined("the original has second derivatives")
    if boxes1.dim() != 2 or boxes2.dim() != 2:
        raise Declined(_AS_FAST)
    if boxes1.stride(1) != 1 or boxes2.stride(1) != 1:
        raise Declined("the original's result may be transposed")
    _check_finite("boxes", boxes1, boxes2)
    return _ops.box_iou(boxes1, boxes2, fmt)


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    _check_types(boxes, scores)
    return _ops.nms(boxes, scores, iou_threshold)


def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    _check_types(boxes, scores)
    if boxes.numel() <= (4000 if boxes.is_cpu else 100_000) or idxs.is_floating_point():
        raise Declined("the original moves few boxes apart, which rounds them, and calls nms")
    # The original ends with this sort, which is not stable.
    rows = _ops.batched_nms(boxes, scores, idxs, iou_threshold).sort()[0]
    return rows[scores.detach()[rows].sort(descending=True)[1]]


def attention(
    value: Tensor,
    value_spatial_shapes: Any,
    sampling_locations: Tensor,
    attention_weights: Tensor,
    num_points_list: list[int] | None = None,
    method: str = "default",
) -> Tensor:
    if method != "default":
        raise Declined("its method is not bilinear sampling")
    _check_types(value, sampling_locations, attention_weights)
    _check_finite("locations", sampling_locations)
    points = sampling_locations, attention_weights, num_points_list
    return _ops.multi_scale_deformable_attn(value, value_spatial_shapes, *points)


def attention_of_module(
    self: Any,
    value: Tensor,
    value_spatial_shapes: Tensor,
    value_spatial_shapes_list: list[tuple[int, int]],
    level_start_index: Tensor,
    sampling_locations: Tensor,
    attention_weights: Tensor,
    im2col_step: int,
) -> Tensor:
    return attention(value, value_spatial_shapes_list, sampling_locations, attention_weights)


STAND_INS: dict[str, list[Callable[..., Tensor]]] = {
    "torch.nn.functional": [affine_grid, grid_sample, interpolate],
    "torchvision.ops": [
        batched_nms,
        box_iou,
        deform_conv2d,
        nms,
        ps_roi_align,
        ps_roi_pool,
        roi_align,
        roi_pool,
    ],
}

# Each model of transformers has its own copy of deformable attention, under one of these names.
ATTENTION: dict[str, Callable[..., Tensor]] = {
    "MultiScaleDeformableAttention.forward": attention_of_module,
    "multi_scale_deformable_attention": attention,
    "multi_scale_deformable_attention_v2": attention,
    "multi_scale_deformable_attn_pytorch": attention,  # mmcv's
}
_MODELS = """d_fine deformable_detr deimv2 grounding_dino lw_detr mask2former mm_grounding_dino
    omdet_turbo oneformer pp_doclayout_v2 pp_doclayout_v3 pp_doclayout_v4 rf_detr rt_detr
    rt_detr_v2"""
MODULES_WITH_ATTENTION = [
    "mmcv.ops.multi_scale_deform_attn",
    *(f"transformers.models.{model}.modeling_{model}" for model in _MODELS.split()),
]
