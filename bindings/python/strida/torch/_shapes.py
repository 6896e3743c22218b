"""Results for meta and fake tensors, from the records' shape rules. Sizes may be symbols."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._records import Record, cpu
from ._native import Arguments, allocate, check_device


def outline(tensor: Tensor) -> list[int]:
    """All that a linear operator's backward pass needs of its input."""
    return [*tensor.shape, *tensor.stride()]


def _described(dtype: torch.dtype, sizes: Sequence[int]) -> tuple[str, Sequence[int]]:
    return str(dtype).removeprefix("torch."), sizes


def _new_symbol() -> torch.SymInt:
    # Batch norm asks whether its input is empty. ONNX's nodes serve both cases, and keep no guard.
    return torch.library.get_ctx().new_dynamic_size(min=int(torch.onnx.is_in_onnx_export()))


def _surely(condition: torch.SymBool | bool) -> bool:
    """False if the data decides. Otherwise the compiler guards on the answer."""
    from torch.fx.experimental import symbolic_shapes  # It takes a second to import.

    return getattr(symbolic_shapes, "guard_or_false", symbolic_shapes.statically_known_true)(
        condition
    )


def _listed(name: str, device: torch.device, option: Any) -> Any:
    if not isinstance(option, Tensor):
        return option
    if option.device.type == "meta":
        check_device(name, device, option)
    return option.tolist() if type(option) is Tensor and option.is_cpu else [None] * len(option)


def traced_results(record: Record, arguments: Arguments) -> Tensor | list[Tensor]:
    count, model = len(record.inputs), arguments[0]
    inputs = [
        None
        if x is None
        else _described(check_device(record.name, model.device, x).dtype, outline(x))
        for x in arguments[:count]
    ]
    options = [_listed(record.name, model.device, option) for option in arguments[count:]]
    blueprints = record.describe(_new_symbol, _surely, (*inputs, *options))
    results = [allocate(model, *blueprint) for blueprint in blueprints]
    return results if len(results) > 1 else results[0]


def traced_gradients(arguments: Arguments, count: int) -> list[Tensor | None]:
    """As the extension's backward pass, for the first `count` arguments."""
    d_out, wanted = arguments[-2:]

    def gradient(x: Tensor | Sequence[int]) -> Tensor:
        form = (x.dtype, outline(x)) if isinstance(x, Tensor) else (d_out.dtype, x)
        return allocate(d_out, *cpu.describe_gradient(_new_symbol, _surely, _described(*form)))

    return [gradient(arguments[i]) if wanted >> i & 1 else None for i in range(count)]
