"""Deformable convolution and attention. `columns` and `ones` are scratch that they do not need."""

from typing import Any

from torch import Tensor

from ... import _ops
from ..._options import fail
from ..._records import RECORDS
from .. import deformable_detr
from .._entries import fill, fill_gradients, named

_AS_MMCV = RECORDS["deform_conv2d"].choices("convention").index("mmcv")

Window = tuple[list[int], list[int], list[int]]  # stride, padding and dilation, each (h, w)


def _window(
    offset: Tensor,
    kernel_h: int,
    kernel_w: int,
    stride_h: int,
    stride_w: int,
    pad_h: int,
    pad_w: int,
    dilation_h: int,
    dilation_w: int,
    group: int,
    deformable_group: int,
    with_bias: bool = False,
) -> Window:
    """mmcv would read the first channels of an offset that has more, and the record all."""
    channels = 2 * deformable_group * kernel_h * kernel_w
    if offset.ndim != 4 or offset.shape[1] != channels:
        fail("deform_conv2d", "offset", f"shape (N, {channels}, H, W)", tuple(offset.shape))
    return [stride_h, stride_w], [pad_h, pad_w], [dilation_h, dilation_w]


def _unmodulated_window(
    offset: Tensor,
    kW: int,
    kH: int,
    dW: int,
    dH: int,
    padW: int,
    padH: int,
    dilationW: int,
    dilationH: int,
    group: int,
    deformable_group: int,
    *steps: Any,
    **named_steps: Any,
) -> Window:
    return _window(
        offset, kH, kW, dH, dW, padH, padW, dilationH, dilationW, group, deformable_group
    )


def _unmodulated(input: Tensor, offset: Tensor, weight: Tensor, window: Window) -> tuple[Any, ...]:
    """The record's arguments."""
    return input, offset, offset.new_ones(()).expand_as(offset[:, ::2]), weight, *window, _AS_MMCV


def deform_conv_forward(
    input: Tensor,
    weight: Tensor,
    offset: Tensor,
    output: Tensor,
    columns: Tensor,
    ones: Tensor,
    *options: Any,
    **keywords: Any,
) -> None:
    window = _unmodulated_window(offset, *options, **keywords)
    fill(output, _ops.deform_conv2d(input, offset, weight, None, *window, None, "mmcv"))


def deform_conv_backward_input(
    input: Tensor,
    offset: Tensor,
    gradOutput: Tensor,
    gradInput: Tensor,
    gradOffset: Tensor,
    weight: Tensor,
    columns: Tensor,
    *options: Any,
    **keywords: Any,
) -> None:
    window = _unmodulated_window(offset, *options, **keywords)
    arguments = _unmodulated(input, offset, weight, window)
    fill_gradients("deform_conv2d", arguments, gradOutput, {0: gradInput, 1: gradOffset})


def deform_conv_backward_parameters(
    input: Tensor,
    offset: Tensor,
    gradOutput: Tensor,
    gradWeight: Tensor,
    columns: Tensor,
    ones: Tensor,
    *options: Any,
    **keywords: Any,
) -> None:
    scale = keywords["scale"] if "scale" in keywords else options[10]
    if scale != 1:
        fail("deform_conv_backward_parameters", "scale", 1, scale)
    window = _unmodulated_window(offset, *options, **keywords)
    arguments = _unmodulated(input, offset, gradWeight, window)
    fill_gradients("deform_conv2d", arguments, gradOutput, {3: gradWeight})


def modulated_deform_conv_forward(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    ones: Tensor,
    offset: Tensor,
    mask: Tensor,
    output: Tensor,
    columns: Tensor,
    *options: Any,
    **keywords: Any,
) -> None:
    """A layer with no bias passes an empty one."""
    window, added = _window(offset, *options, **keywords), bias if bias.numel() else None
    fill(output, _ops.deform_conv2d(input, offset, weight, added, *window, mask, "mmcv"))


def modulated_deform_conv_backward(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    ones: Tensor,
    offset: Tensor,
    mask: Tensor,
    columns: Tensor,
    grad_input: Tensor,
    grad_weight: Tensor,
    grad_bias: Tensor,
    grad_offset: Tensor,
    grad_mask: Tensor,
    grad_output: Tensor,
    *options: Any,
    **keywords: Any,
) -> None:
    arguments = input, offset, mask, weight, *_window(offset, *options, **keywords), _AS_MMCV
    outs = grad_input, grad_offset, grad_mask, grad_weight
    fill_gradients("deform_conv2d", arguments, grad_output, dict(enumerate(outs)))
    if bias.numel():
        fill(grad_bias, grad_output.sum((0, 2, 3)))


def ms_deform_attn_backward(
    value: Tensor,
    spatial_shapes: Tensor,
    level_start_index: Tensor,
    sampling_loc: Tensor,
    attn_weight: Tensor,
    grad_output: Tensor,
    grad_value: Tensor,
    grad_sampling_loc: Tensor,
    grad_attn_weight: Tensor,
    im2col_step: int,
) -> None:
    given = value, spatial_shapes, level_start_index, sampling_loc, attn_weight, grad_output
    found = deformable_detr.ms_deform_attn_backward(*given, im2col_step)
    for out, gradient in zip((grad_value, grad_sampling_loc, grad_attn_weight), found, strict=True):
        fill(out, gradient)


ENTRIES = named(
    deform_conv_backward_input,
    deform_conv_backward_parameters,
    deform_conv_forward,
    modulated_deform_conv_backward,
    modulated_deform_conv_forward,
    ms_deform_attn_backward,
    deformable_detr.ms_deform_attn_forward,
)
