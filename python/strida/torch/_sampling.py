from typing import Any

import torch
from torch import Tensor

from .. import _arguments
from .._arguments import Sizes
from ._native import autocast_to_float, call, memory_format, operator, save_two_tensors


def _new_sampled(input: Tensor, grid: Tensor, *_: object) -> Tensor:
    return input.new_empty(_arguments.sampled_shape(input.shape, grid.shape))


@operator("grid_sample", _new_sampled)
def _sample(input: Tensor, grid: Tensor, mode: int, padding: int, align: bool) -> Tensor:
    out = _new_sampled(input, grid)
    call("grid_sample", out.device, out, input, grid, mode, padding, align)
    return out


def _new_sample_gradients(
    d_out: Tensor, input: Tensor, grid: Tensor, wanted: list[bool], *_: object
) -> tuple[Tensor, Tensor]:
    """An unwanted gradient is empty, since a custom operator cannot return None."""
    return (
        torch.empty_like(input) if wanted[0] else input.new_empty(0),
        torch.empty_like(grid) if wanted[1] else grid.new_empty(0),
    )


@operator("grid_sample_backward", _new_sample_gradients)
def _sample_backward(
    d_out: Tensor,
    input: Tensor,
    grid: Tensor,
    wanted: list[bool],
    mode: int,
    padding: int,
    align: bool,
) -> tuple[Tensor, Tensor]:
    gradients = _new_sample_gradients(d_out, input, grid, wanted)
    targets = (gradient if want else None for gradient, want in zip(gradients, wanted, strict=True))
    call("grid_sample_backward", input.device, *targets, d_out, input, grid, mode, padding, align)
    return gradients


def _sample_gradients(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
    wanted = list(ctx.needs_input_grad[:2])
    d_input, d_grid = _sample_backward(d_out, *ctx.saved_tensors, wanted, *ctx.options)
    return d_input if wanted[0] else None, d_grid if wanted[1] else None, None, None, None


_sample.register_autograd(_sample_gradients, setup_context=save_two_tensors)
autocast_to_float(_sample)


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> Tensor:
    """`torch.nn.functional.grid_sample` on (N, C, H, W). 16-bit data may take a float32 grid."""
    return _sample(input, grid, *_arguments.sampling(mode, padding_mode), bool(align_corners))


def _new_resized(source: Tensor, size: list[int], *_: object) -> Tensor:
    shape = _arguments.resized_shape(source.shape, size)
    return torch.empty(
        shape, dtype=source.dtype, device=source.device, memory_format=memory_format(source)
    )


@operator("upsample_bicubic2d", _new_resized)
def _resize(input: Tensor, size: list[int], align: bool, scale_h: float, scale_w: float) -> Tensor:
    out = _new_resized(input, size)
    call("upsample_bicubic2d", out.device, out, input, align, scale_h, scale_w)
    return out


@operator("upsample_bicubic2d_backward", _new_resized)
def _resize_backward(
    d_out: Tensor, input_size: list[int], align: bool, scale_h: float, scale_w: float
) -> Tensor:
    d_input = _new_resized(d_out, input_size)
    call("upsample_bicubic2d_backward", d_out.device, d_input, d_out, align, scale_h, scale_w)
    return d_input


def _save_resizing(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.options = list(inputs[0].shape[2:]), *inputs[2:]


def _resize_gradients(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
    return _resize_backward(d_out, *ctx.options), None, None, None, None


_resize.register_autograd(_resize_gradients, setup_context=_save_resizing)


def upsample_bicubic2d(
    input: Tensor,
    output_size: Sizes,
    align_corners: bool = False,
    scale_h: float | None = None,
    scale_w: float | None = None,
) -> Tensor:
    """Resizes (N, C, H, W) to `output_size`. The scales move coordinates, never the shape."""
    size = _arguments.sizes("upsample_bicubic2d", "output_size", output_size, 2)
    return _resize(input, size, bool(align_corners), float(scale_h or 0), float(scale_w or 0))
