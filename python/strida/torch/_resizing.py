import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _arguments
from .._arguments import Sizes
from ._native import call, memory_format, operator


def _new_resized(source: Tensor, size: list[int], *_: object) -> Tensor:
    shape = _arguments.resized_shape(source.shape, size)
    return torch.empty(
        shape, dtype=source.dtype, device=source.device, memory_format=memory_format(source)
    )


@operator("resize", _new_resized)
def _resize(
    input: Tensor, size: list[int], mode: int, align: bool, scales: list[float], antialias: bool
) -> Tensor:
    out = _new_resized(input, size)
    call("resize", out.device, out, input, mode, align, scales, antialias)
    return out


@operator("resize_backward", _new_resized)
def _resize_backward(
    d_out: Tensor,
    input_size: list[int],
    mode: int,
    align: bool,
    scales: list[float],
    antialias: bool,
) -> Tensor:
    d_input = _new_resized(d_out, input_size)
    call("resize_backward", d_out.device, d_input, d_out, mode, align, scales, antialias)
    return d_input


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.options = list(inputs[0].shape[2:]), *inputs[2:]


def _gradients(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
    return _resize_backward(d_out, *ctx.options), *[None] * 5


_resize.register_autograd(_gradients, setup_context=_save)


def upsample_bicubic2d(
    input: Tensor,
    output_size: Sizes,
    align_corners: bool = False,
    scale_h: float | None = None,
    scale_w: float | None = None,
) -> Tensor:
    """Resizes (N, C, H, W) to `output_size`. The scales move coordinates, never the shape."""
    _arguments.check_rank("upsample_bicubic2d", "input", input.shape, 4)
    size = _arguments.sizes("upsample_bicubic2d", "output_size", output_size, 2)
    scales = [float(scale_h or 0), float(scale_w or 0)]
    return _resize(
        input, size, _arguments.resize_mode("bicubic"), bool(align_corners), scales, False
    )


def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """`torch.nn.functional.interpolate` on (N, C, H, W), floating or uint8."""
    _arguments.check_rank("interpolate", "input", input.shape, 4)
    scales = [0.0, 0.0]
    if size is None and scale_factor is not None:
        factors = scale_factor if isinstance(scale_factor, Sequence) else [scale_factor] * 2
        factors = _arguments.numbers("interpolate", "scale_factor", factors, 2)
        size = [math.floor(n * factor) for n, factor in zip(input.shape[2:], factors, strict=True)]
        scales = scales if recompute_scale_factor else factors
    elif size is None or scale_factor is not None:
        raise ValueError("strida::interpolate: expected one of size and scale_factor")
    sizes = _arguments.sizes("interpolate", "size", size, 2)
    return _resize(
        input, sizes, _arguments.resize_mode(mode), bool(align_corners), scales, bool(antialias)
    )
