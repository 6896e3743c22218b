"""The sizes and flags that layers and tensors keep as attributes."""

from numbers import Real
from typing import Any

import torch
from torch import SymInt, Tensor

from ..._options import fail


def size_from(operator: str, argument: str, size: Any) -> Any:
    """A number, or what a graph has in its place: a symbol, or under `jit.trace` a tensor."""
    if isinstance(size, (int, SymInt)):
        return size
    if isinstance(size, Tensor) and not (size.is_floating_point() or size.is_complex()):
        return size.long().reshape(()) if torch.jit.is_tracing() else size.long().item()
    is_whole = isinstance(size, Real) and size % 1 == 0
    if not is_whole:
        fail(operator, argument, "integers", repr(size))
    return int(size)


def flag_from(operator: str, argument: str, value: Any) -> bool:
    if isinstance(value, float) or value not in (0, 1):
        fail(operator, argument, "a bool, 0 or 1", repr(value))
    return bool(value)
