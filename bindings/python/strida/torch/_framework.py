"""PyTorch, for the functions of `_ops`."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Proxy

from .. import _ops  # noqa: F401  Its families fill the sets below.
from .._framework import AUTOCAST_TO_FLOAT, DETACHED, FRAMEWORKS, Framework
from .._records import RECORDS
from . import _frontend, _graphs
from ._dispatcher import _native
from ._dispatcher._shortcut import shortcut
from ._private import are_transforms_active, assert_async


def _as_double(number: Any) -> Tensor:
    if isinstance(number, Tensor):
        return number.detach().to("cpu", torch.float64)
    return torch.full((), number, dtype=torch.float64, device="cpu")


class _PyTorch(Framework):
    module = torch
    array_type = Tensor
    records = {
        name: shortcut(name, autocasts=name in AUTOCAST_TO_FLOAT, detaches=name in DETACHED)
        for name in RECORDS
    }

    autocast = staticmethod(_frontend.autocast)
    adds_atomically = staticmethod(_native.adds_atomically)
    computed_type = staticmethod(_frontend.computed_type)
    is_stretched = staticmethod(_graphs.is_stretched)
    holds_now = staticmethod(_graphs.holds_now)
    less_one = staticmethod(_graphs.less_one)
    size = staticmethod(_graphs.size_from)
    surely = staticmethod(_graphs.always_holds)

    def kind(self, array: Tensor) -> str:
        dtype = array.dtype
        if dtype.is_floating_point or dtype.is_complex:
            return "f" if dtype.is_floating_point else "c"
        return "b" if dtype == torch.bool else "i" if dtype.is_signed else "u"

    def cast(self, array: Tensor, dtype: torch.dtype) -> Tensor:
        return array if array.dtype == dtype else _frontend.as_type(dtype, array)

    def contiguous(self, array: Tensor) -> Tensor:
        return array.contiguous()

    def constant_copy(self, array: Tensor) -> Tensor:
        return array.detach().clone(memory_format=torch.contiguous_format)

    def ones(self, like: Tensor, shape: Sequence[int], dtype: torch.dtype) -> Tensor:
        return like.new_ones(shape, dtype=dtype)

    def from_list(self, like: Tensor, numbers: Any) -> Tensor:
        return torch.tensor(numbers, device=like.device)

    def random(self, like: Tensor) -> Tensor:
        return torch.rand_like(like, dtype=torch.float64)

    def unsqueeze(self, array: Tensor, axis: int) -> Tensor:
        return array.unsqueeze(axis)

    def broadcast(self, *arrays: Tensor) -> Sequence[Tensor]:
        return torch.broadcast_tensors(*arrays)

    def split(self, array: Tensor, lengths: list[int], axis: int) -> Sequence[Tensor]:
        return array.split(lengths, axis)

    def prepend_column(self, matrix: Tensor, value: int) -> Tensor:
        return torch.nn.functional.pad(matrix, (1, 0), value=value)

    def greatest(self, integers: Tensor) -> Tensor:
        return torch.cat([integers.flatten(), integers.new_full((1,), -1)]).max()

    def multiply_groups(self, ones: Tensor, groups: Tensor, rows: Tensor) -> Tensor:
        start = ones.expand(-1, -1, rows.shape[2])
        return start.scatter_reduce(0, groups.long().expand_as(rows), rows, "prod")

    def scaled(self, size: Any, scale: Any) -> Any:
        if isinstance(size, Tensor) or isinstance(scale, Tensor):
            return (_as_double(scale) * size).long()
        return math.floor(size * scale)

    def is_computed(self, scales: Any) -> bool:
        if isinstance(scales, (list, tuple)):
            return any(self.is_computed(scale) for scale in scales)
        return isinstance(scales, Tensor) or _graphs.is_symbol(scales)

    def as_option(self, scales: Sequence[Any]) -> Tensor:
        return torch.stack([_as_double(scale) for scale in scales])

    def holds(self, condition: Any, message: str) -> bool:
        if isinstance(condition, Tensor) and torch.compiler.is_compiling():
            assert_async(condition, message)
            return True
        return condition

    def is_transformed(self) -> bool:
        return are_transforms_active()

    def is_autocasting(self, array: Tensor) -> bool:
        return not array.is_meta and torch.is_autocast_enabled(array.device.type)


TORCH = _PyTorch()
FRAMEWORKS.append(((Tensor, Proxy), TORCH))
