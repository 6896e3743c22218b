"""Makes a differentiable custom operator of two of the extension's functions."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.library import CustomOpDef

from ._native import call, memory_format


def _register(name: str, parameters: str, results: str, run: Any, allocate: Any) -> CustomOpDef:
    schema = f"({parameters}) -> {results}"
    defined = torch.library.custom_op(f"strida::{name}", run, mutates_args=(), schema=schema)
    defined.register_fake(allocate)
    return defined


def forward_only(name: str, parameters: str, allocate: Callable[..., Tensor]) -> CustomOpDef:
    """The extension's `name` takes the result that `allocate` makes, and then the parameters."""

    def run(*arguments: Any) -> Tensor:
        out = allocate(*arguments)
        call(name, out.device, out, *arguments)
        return out

    return _register(name, parameters, "Tensor", run, allocate)


def _attach(
    forward: CustomOpDef, tensors: slice, gradients: Callable[..., Sequence[Tensor]]
) -> None:
    """Saves the inputs in `tensors`, and those after them as options."""

    def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[tensors])
        ctx.first_layout = list(inputs[0].shape), memory_format(inputs[0]) == torch.channels_last
        ctx.options, ctx.count = inputs[tensors.stop :], len(inputs)

    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        found = gradients(d_out, ctx.first_layout, *ctx.saved_tensors, *ctx.options)
        return *found, *[None] * (ctx.count - len(found))

    forward.register_autograd(backward, setup_context=save)


def linear(name: str, parameters: str, allocate: Callable[..., Tensor]) -> CustomOpDef:
    """Linear in its first tensor, which backward need not keep. The others have no gradient."""

    def new_gradient(d_out: Tensor, shape: Sequence[int], nhwc: bool, *_: object) -> Tensor:
        layout = torch.channels_last if nhwc else torch.contiguous_format
        return torch.empty(shape, dtype=d_out.dtype, device=d_out.device, memory_format=layout)

    def run(d_out: Tensor, shape: Sequence[int], nhwc: bool, *rest: Any) -> Tensor:
        gradient = new_gradient(d_out, shape, nhwc)
        call(f"{name}_backward", d_out.device, gradient, d_out, *rest)
        return gradient

    rest = parameters.split(", ", 1)[1]
    backward = _register(
        f"{name}_backward",
        f"Tensor d_out, SymInt[] shape, bool nhwc, {rest}",
        "Tensor",
        run,
        new_gradient,
    )
    forward = forward_only(name, parameters, allocate)
    _attach(
        forward,
        slice(1, parameters.count("Tensor ")),
        lambda d_out, layout, *arguments: [backward(d_out, *layout, *arguments)],
    )
    return forward


def differentiable(name: str, parameters: str, allocate: Callable[..., Tensor]) -> CustomOpDef:
    """Every tensor has a gradient."""
    count = parameters.count("Tensor ")

    def new_gradients(d_out: Tensor, *arguments: Any) -> list[Tensor]:
        return [x.new_empty(x.shape) for x in arguments[:count]]

    def run(d_out: Tensor, *arguments: Any) -> list[Tensor]:
        gradients = new_gradients(d_out, *arguments)
        call(f"{name}_backward", d_out.device, *gradients, d_out, *arguments)
        return gradients

    backward = _register(
        f"{name}_backward", f"Tensor d_out, {parameters}", "Tensor[]", run, new_gradients
    )
    forward = forward_only(name, parameters, allocate)
    _attach(forward, slice(0, count), lambda d_out, _, *arguments: backward(d_out, *arguments))
    return forward


def computed_type(*tensors: Tensor) -> torch.dtype:
    """16-bit data is computed in float32, and its coordinates are passed so."""
    return torch.float64 if any(x.dtype == torch.float64 for x in tensors) else torch.float32
