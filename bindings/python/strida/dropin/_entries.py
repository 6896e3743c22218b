"""What the tables of entry points share."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import torch
from torch import Tensor

from .._options import fail
from ..torch._dispatcher._operators import OPERATORS
from ..torch._framework import TORCH
from ._finder import Modules


class Absent:
    """An entry point that strida lacks. As a class, it can also be registered and derived from."""

    entry: str

    def __new__(cls, *args: Any, **kwargs: Any) -> NoReturn:  # type: ignore[misc]
        raise NotImplementedError(
            f"strida.dropin does not supply {cls.entry}. "
            "`python -m strida.dropin --list` prints what it does."
        )


def absent(module: str, names: str) -> dict[str, type[Absent]]:
    return {name: type(name, (Absent,), {"entry": f"{module}.{name}"}) for name in names.split()}


def named(*entries: Callable[..., Any]) -> dict[str, Any]:
    return {entry.__name__: entry for entry in entries}


def merged(modules: Modules) -> dict[str, Any]:
    """The members of all the `modules`, for a package that offers them too."""
    return {name: member for members in modules.values() for name, member in members.items()}


def fill(out: Tensor, result: Tensor) -> None:
    """Upstream's kernels write to the caller's memory, which may be flat or have axes of one."""
    if TORCH.surely(out.numel() != result.numel()):
        fail("dropin", "an output", f"room for {tuple(result.shape)}", tuple(out.shape))
    out.copy_(result.detach().reshape(out.shape))


def fill_first(out: Tensor, rows: Tensor) -> None:
    if torch.jit.is_tracing():  # It would lose a write to a view.
        return fill(out, torch.cat([rows.to(out), out[rows.shape[0] :]]))
    fill(out[: rows.shape[0]], rows)


def keep(scratch: Tensor, tensor: Tensor) -> None:
    """Makes `scratch`, which upstream only hands on to its backward pass, a copy of `tensor`.

    Upstream's kernels put the winners' places there. A record finds those from its input.
    """
    scratch.data = tensor.detach().clone()


def gradients(record: str, arguments: Sequence[Any], d_out: Tensor, *wanted: int) -> list[Tensor]:
    """Runs only the backward pass of `record`, for the `wanted` ones of its `arguments`.

    Of an input in which it is linear only the shape counts, so its gradient's buffer will do.
    """
    real, operator = TORCH.computed_type(arguments[0]), OPERATORS[record]
    *given, d_out = (
        TORCH.cast(x.detach(), real) if isinstance(x, Tensor) and x.is_floating_point() else x
        for x in (*arguments, d_out)
    )
    found: Any = operator.gradients(operator.kept(tuple(given)), d_out, list(wanted))
    return [TORCH.cast(found[index], arguments[index].dtype) for index in wanted]


def fill_gradients(
    record: str, arguments: Sequence[Any], d_out: Tensor, outs: dict[int, Tensor]
) -> None:
    """`outs` holds the buffers by their arguments' places."""
    for out, found in zip(outs.values(), gradients(record, arguments, d_out, *outs), strict=True):
        fill(out, found)


def fill_adjoint(record: str, out: Tensor, d_out: Tensor, *others: Any) -> None:
    """For a record that is linear in its first input, whose gradient `out` receives."""
    fill_gradients(record, (out, *others), d_out, {0: out})
