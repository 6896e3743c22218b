"""What the public functions share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.fx import Proxy
from torch.fx.node import map_aggregate

from ._private import unless_fx_traces

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def fx_leaf(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Makes a call one node under `fx.symbolic_trace`, whose proxies have no shapes or types."""

    def traced(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        leaves: list[Any] = []
        map_aggregate((args, kwargs), leaves.append)  # type: ignore[type-var]
        for value in leaves:
            if isinstance(value, Proxy):
                return value.tracer.create_proxy("call_function", call, args, kwargs)
        return function(*args, **kwargs)

    call = unless_fx_traces(function, traced)
    # torch.compile limits the graphs for each code object, so every function gets its own.
    call.__code__ = call.__code__.replace(co_name=function.__name__)
    return wraps(function)(call)


def computed_type(data: Tensor) -> torch.dtype:
    """16-bit data is computed in float32, and its coordinates are passed so."""
    return torch.float64 if data.dtype == torch.float64 else torch.float32


def as_type(dtype: torch.dtype, tensor: Tensor) -> Tensor:
    """`Tensor.to` is slow to find that it has nothing to do, and drops imaginary parts."""
    if tensor.dtype == dtype:
        return tensor
    if tensor.dtype.is_complex:
        raise ValueError(f"strida: expected real numbers, got {tensor.dtype}")
    return tensor.to(dtype)


def autocast(tensor: Tensor) -> Tensor:
    """As autocast gives it to PyTorch's own products."""
    device = tensor.device.type
    if tensor.dtype == torch.float64 or tensor.is_meta or not torch.is_autocast_enabled(device):
        return tensor
    return as_type(torch.get_autocast_dtype(device), tensor)
