"""Results for meta and fake tensors, from the records' shape rules. Sizes may be symbols."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ..._options import fail
from ..._records import Option, Record, cpu
from .._graphs import holds_now
from ._native import Arguments, allocate, check_device


def spec_of(tensor: Tensor) -> list[int]:
    """Its shape and strides: all that a linear operator's backward pass needs of its input."""
    return [*tensor.shape, *tensor.stride()]


def _described(dtype: torch.dtype, sizes: Sequence[int]) -> tuple[str, Sequence[int]]:
    return str(dtype).removeprefix("torch."), sizes


def _new_symbol() -> torch.SymInt:
    # Batch norm asks whether its input is empty. ONNX's nodes serve both cases, and keep no guard.
    return torch.library.get_ctx().new_dynamic_size(min=int(torch.onnx.is_in_onnx_export()))


class _Unread:
    """An integer that a traced tensor holds, or one computed from it.

    A compiler refuses a new symbol that is no result's size, such as n where the size is n + 1. So
    a shape rule computes with these, and only those that end as sizes become symbols.
    """

    def _another(self, *_: Any) -> "_Unread":
        return _Unread()

    def _not_surely(self, _: Any) -> bool:
        return False

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _another
    __floordiv__ = __rfloordiv__ = __floor__ = __abs__ = _another
    __lt__ = __gt__ = _not_surely

    @cached_property
    def symbol(self) -> torch.SymInt:
        return _new_symbol()


def _numbers(name: str, device: torch.device, option: Option, value: Any) -> Any:
    """What a shape rule gets for an option. None reads the values of reals."""
    if not isinstance(value, Tensor):
        return value
    if value.device.type == "meta":
        check_device(name, device, value)
    if not option.is_real and value.is_floating_point():  # ONNX would round them.
        fail(name, option.name, "integers", value.dtype)
    if type(value) is Tensor and value.is_cpu:
        return value.tolist() if option.is_list else value.item()
    count = len(value) if option.is_list else 1
    unread = [None if option.is_real else _Unread() for _ in range(count)]
    return unread if option.is_list else unread[0]


def traced_results(record: Record, arguments: Arguments) -> Tensor | list[Tensor]:
    count, model = len(record.inputs), arguments[0]
    inputs = [
        None
        if x is None
        else _described(check_device(record.name, model.device, x).dtype, spec_of(x))
        for x in arguments[:count]
    ]
    options = [
        _numbers(record.name, model.device, option, value)
        for option, value in zip(record.options, arguments[count:], strict=True)
    ]
    specs = record.describe(_new_symbol, holds_now, (*inputs, *options))
    results = [
        allocate(model, dtype, [n.symbol if isinstance(n, _Unread) else n for n in shape], order)
        for dtype, shape, order in specs
    ]
    return results if len(results) > 1 else results[0]


def traced_gradients(arguments: Arguments, count: int) -> list[Tensor | None]:
    """As the extension's backward pass, for the first `count` arguments."""
    d_out, wanted = arguments[-2:]

    def gradient(x: Tensor | Sequence[int]) -> Tensor:
        form = (x.dtype, spec_of(x)) if isinstance(x, Tensor) else (d_out.dtype, x)
        return allocate(d_out, *cpu.describe_gradient(_new_symbol, holds_now, _described(*form)))

    return [gradient(arguments[i]) if wanted >> i & 1 else None for i in range(count)]
