"""`MultiScaleDeformableAttention`, of Deformable DETR. mmcv has the same kernels."""

from itertools import accumulate

from torch import Tensor

from .. import _ops
from .._options import fail
from ..torch._graphs import in_graph
from ._entries import gradients, named


def _check_starts(spatial_shapes: Tensor, level_start_index: Tensor) -> None:
    """The record takes the levels to follow one another. A graph cannot look."""
    if in_graph():
        return
    pixels = [height * width for height, width in spatial_shapes.tolist()]
    starts, given = [0, *accumulate(pixels)][:-1], level_start_index.tolist()
    if given != starts:
        fail("ms_deform_attn", "level_start_index", starts, given)


def ms_deform_attn_forward(
    value: Tensor,
    spatial_shapes: Tensor,
    level_start_index: Tensor,
    sampling_loc: Tensor,
    attn_weight: Tensor,
    im2col_step: int,
) -> Tensor:
    _check_starts(spatial_shapes, level_start_index)
    return _ops.multi_scale_deformable_attn(value, spatial_shapes, sampling_loc, attn_weight)


def ms_deform_attn_backward(
    value: Tensor,
    spatial_shapes: Tensor,
    level_start_index: Tensor,
    sampling_loc: Tensor,
    attn_weight: Tensor,
    grad_output: Tensor,
    im2col_step: int,
) -> list[Tensor]:
    _check_starts(spatial_shapes, level_start_index)
    arguments = value, sampling_loc, attn_weight, spatial_shapes.flatten(), list[int]()
    return gradients("deformable_attention", arguments, grad_output, 0, 1, 2)


MODULES = {"MultiScaleDeformableAttention": named(ms_deform_attn_backward, ms_deform_attn_forward)}
