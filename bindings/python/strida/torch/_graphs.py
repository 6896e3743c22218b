"""Asks about sizes and strides in ways that a traced graph does not freeze."""

from typing import Any

import torch
from torch import Tensor

from ._private import count_dispatch_modes

# The dynamo of 2.7 claims to be exporting whenever it compiles.
_TELLS_EXPORTS = torch.__version__ >= "2.8"


def in_graph() -> bool:
    return torch.compiler.is_compiling() or torch.jit.is_tracing()


def is_surely_exporting() -> bool:
    return _TELLS_EXPORTS and torch.compiler.is_exporting()


def size_from(size: Any) -> Any:
    """A tensor's integer, or what a graph has in its place: a symbol, or for `jit.trace` itself."""
    if not isinstance(size, Tensor):
        return size
    return size.long().reshape(()) if torch.jit.is_tracing() else size.item()


def less_one(size: Any) -> Any:
    """At least 0. Export is not told how, as it would then refuse a size of 2."""
    if isinstance(size, Tensor):
        return (size - 1).clamp(min=0)
    if torch.compiler.is_exporting() and isinstance(size, torch.SymInt):
        return less_one(torch.scalar_tensor(size, dtype=torch.int64, device="cpu")).item()
    return torch.sym_max(size - 1, 0)


def always_holds(condition: Any) -> bool:
    """Whether it holds for every call that the graph, if one is being made, will accept."""
    if torch.compiler.is_compiling() or isinstance(condition, torch.SymBool):
        from torch.fx.experimental.symbolic_shapes import statically_known_true  # A slow import.

        return statically_known_true(condition)
    return not isinstance(condition, Tensor) and condition


def holds_now(condition: Any) -> bool:
    """False if the data decides. Otherwise the compiler guards on the answer."""
    if torch.compiler.is_compiling() or isinstance(condition, torch.SymBool):
        from torch.fx.experimental import symbolic_shapes as shapes  # A slow import.

        return getattr(shapes, "guard_or_false", shapes.statically_known_true)(condition)
    return always_holds(condition)


def is_symbol(number: Any) -> bool:
    """To dynamo, symbols look like plain numbers. It may compile again, but not when it exports."""
    if isinstance(number, (int, float)) and is_surely_exporting():
        from torch.fx.experimental.symbolic_shapes import has_static_value  # A slow import.

        return not has_static_value(number)
    return isinstance(number, (torch.SymFloat, torch.SymInt))


def is_stretched(tensor: Tensor, axis: int) -> bool:
    """Of the tracers, only `torch.compile` holds later calls to the example's strides."""
    if always_holds(tensor.shape[axis] == 1):
        return True
    if torch.jit.is_tracing() or torch.compiler.is_exporting():
        return False
    if not torch.compiler.is_dynamo_compiling() and count_dispatch_modes():
        return False
    return always_holds(tensor.stride(axis) == 0) and always_holds(tensor.shape[axis] > 0)
