"""Pooling of regions of interest."""

from torch import Tensor

from ... import _ops
from ..._ops.regions import aligning
from ..._records import RECORDS
from .._entries import fill, fill_adjoint, fill_gradients, keep, named

_POOL_MODES = "max", "avg"
_AS_MMCV = RECORDS["roi_pool"].choices("convention").index("mmcv")


def roi_align_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    options = (aligned_height, aligned_width), spatial_scale, sampling_ratio, aligned
    fill(output, _ops.roi_align(input, rois, *options, _POOL_MODES[pool_mode]))
    if _POOL_MODES[pool_mode] == "max":
        keep(argmax_y, input)


def roi_align_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    grad_input: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    size = aligned_height, aligned_width
    options = aligning("roi_align", size, spatial_scale, sampling_ratio, aligned)
    if _POOL_MODES[pool_mode] == "avg":
        return fill_adjoint("roi_align", grad_input, grad_output, rois, *options)
    arguments = argmax_y, rois, options[0], *options[2:-1]
    fill_gradients("roi_align_max", arguments, grad_output, {0: grad_input})


def roi_align_rotated_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
    clockwise: bool,
) -> None:
    options = (pooled_height, pooled_width), spatial_scale, sampling_ratio, aligned, clockwise
    fill(output, _ops.roi_align_rotated(input, rois, *options))


def roi_align_rotated_backward(
    grad_output: Tensor,
    rois: Tensor,
    grad_input: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
    clockwise: bool,
) -> None:
    given = (pooled_height, pooled_width), spatial_scale, sampling_ratio, aligned, clockwise
    fill_adjoint("roi_align", grad_input, grad_output, rois, *aligning("roi_align_rotated", *given))


def roi_pool_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
) -> None:
    fill(output, _ops.roi_pool(input, rois, (pooled_height, pooled_width), spatial_scale, "mmcv"))
    keep(argmax, input)


def roi_pool_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax: Tensor,
    grad_input: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
) -> None:
    arguments = argmax, rois, [pooled_height, pooled_width], float(spatial_scale), _AS_MMCV
    fill_gradients("roi_pool", arguments, grad_output, {0: grad_input})


def deform_roi_pool_forward(
    input: Tensor,
    rois: Tensor,
    offset: Tensor,
    output: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    gamma: float,
) -> None:
    options = (pooled_height, pooled_width), spatial_scale, sampling_ratio, gamma
    fill(output, _ops.deform_roi_pool(input, rois, offset if offset.numel() else None, *options))


def deform_roi_pool_backward(
    grad_output: Tensor,
    input: Tensor,
    rois: Tensor,
    offset: Tensor,
    grad_input: Tensor,
    grad_offset: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    gamma: float,
) -> None:
    if offset.numel() == 0:
        size = pooled_height, pooled_width
        options = aligning("roi_align", size, spatial_scale, sampling_ratio, True)
        return fill_adjoint("roi_align", grad_input, grad_output, rois, *options)
    arguments = input, rois, offset, float(spatial_scale), sampling_ratio, float(gamma)
    fill_gradients("deform_roi_pool", arguments, grad_output, {0: grad_input, 2: grad_offset})


ENTRIES = named(
    deform_roi_pool_backward,
    deform_roi_pool_forward,
    roi_align_backward,
    roi_align_forward,
    roi_align_rotated_backward,
    roi_align_rotated_forward,
    roi_pool_backward,
    roi_pool_forward,
)
