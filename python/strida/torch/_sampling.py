from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _arguments
from ._define import computed_type, linear
from ._native import autocast_to_float, call, operator, save_two_tensors


def _new_sampled(input: Tensor, grid: Tensor, *_: object) -> Tensor:
    return input.new_empty(_arguments.sampled_shape(input.shape, grid.shape))


@operator("grid_sample", _new_sampled)
def _sample(input: Tensor, grid: Tensor, mode: int, padding: int, align: bool) -> Tensor:
    out = _new_sampled(input, grid)
    call(_arguments.sampler(input.shape), out.device, out, input, grid, mode, padding, align)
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
    name = f"{_arguments.sampler(input.shape)}_backward"
    call(name, input.device, *targets, d_out, input, grid, mode, padding, align)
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
    """`torch.nn.functional.grid_sample`. 16-bit data may take a float32 grid."""
    return _sample(input, grid, *_arguments.sampling(mode, padding_mode), bool(align_corners))


def _new_grid(theta: Tensor, size: Sequence[int], *_: object) -> Tensor:
    return theta.new_empty(theta.shape[0], *size, len(size))


_affine_grid = linear("affine_grid", "Tensor theta, SymInt[] size, bool align", _new_grid)


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """`torch.nn.functional.affine_grid`. `size` is (N, C, H, W) or (N, C, D, H, W)."""
    _arguments.check_rank("affine_grid", "size", size, 4, 5)
    if theta.shape[:1] != tuple(size[:1]):
        got = tuple(theta.shape)
        raise ValueError(f"strida::affine_grid: theta: expected {size[0]} matrices, got {got}")
    extents = _arguments.sizes("affine_grid", "size", size[2:], len(size) - 2)
    return _affine_grid(theta.to(computed_type(theta)), extents, bool(align_corners)).to(
        theta.dtype
    )
