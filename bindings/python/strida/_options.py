"""Checks the arguments that become the records' options, for every family and module.

The extension checks the rest. All errors are ValueErrors.
"""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NoReturn

Shape = Sequence[int]
Sizes = int | Sequence[int]
Options = tuple[Any, ...]


def fail(operator: str, argument: str, expected: object, got: object) -> NoReturn:
    raise ValueError(f"strida::{operator}: {argument}: expected {expected}, got {got}")


def choice(operator: str, argument: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        fail(operator, argument, f"one of {', '.join(choices)}", repr(value))
    return choices.index(value)


def _is_traceable(value: Any) -> bool:
    """A tensor or a compiler's symbol, whose value a graph must not keep."""
    return hasattr(value, "requires_grad") or hasattr(value, "node")


def _plain(value: Any) -> Any:
    """NumPy's scalars, and its arrays of one element, as Python's numbers."""
    return value.item() if getattr(value, "size", None) == 1 else value


def flag(operator: str, argument: str, value: Any) -> bool:
    """Anything else that has a truth, such as text, is most likely another argument."""
    if value is True or value is False:
        return value
    number = value.item() if hasattr(value, "numel") and value.numel() == 1 else _plain(value)
    if not isinstance(number, Integral) or number not in (0, 1):
        fail(operator, argument, "a bool, 0 or 1", repr(value))
    return bool(number)


def optional_flag(operator: str, argument: str, value: Any) -> bool:
    return value is not None and flag(operator, argument, value)


def integer(operator: str, argument: str, value: Any) -> Any:
    """An int. A tensor of one, or a symbol, is kept as it is."""
    if type(value) is not int:
        if _is_traceable(value):
            if hasattr(value, "dtype") and ("int" not in str(value.dtype) or value.numel() != 1):
                fail(operator, argument, "an integer", repr(value))
            return value
        value = _plain(value)
        if isinstance(value, bool) or not isinstance(value, Integral):
            fail(operator, argument, "an integer", repr(value))
    return value


def real(operator: str, argument: str, value: Any) -> Any:
    """A float. A tensor of one, or a symbol, is kept as it is."""
    if type(value) is float or _is_traceable(value):
        return value
    value = _plain(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        fail(operator, argument, "a number", repr(value))
    return float(value)


def check_rank(operator: str, argument: str, shape: Shape, *ranks: int) -> None:
    if len(shape) not in ranks:
        fail(operator, argument, " or ".join(str(rank) for rank in ranks) + " axes", tuple(shape))


def check_groups(operator: str, groups: int, in_channels: int, out_channels: int) -> None:
    if integer(operator, "groups", groups) < 1 or in_channels % groups or out_channels % groups:
        fail(operator, "groups", f"a divisor of {in_channels} and {out_channels}", groups)


def per_axis(value: Any, count: int) -> list[Any]:
    if isinstance(value, (int, float)):
        return [value] * count
    is_list = isinstance(value, (tuple, list, Sequence)) or getattr(value, "ndim", 0) > 0
    return list(value) if is_list else [value] * count


def sizes(operator: str, argument: str, value: Sizes, count: int, least: int = 1) -> list[int]:
    """One number for every axis, or one for each. A tracer's tensors are kept as they are."""
    values = per_axis(value, count)
    fits = len(values) == count
    for size in values:
        if isinstance(size, (float, bool)) or (isinstance(size, int) and size < least):
            fits = False
    if not fits:
        fail(operator, argument, f"1 or {count} integers of at least {least}", value)
    return values


def numbers(operator: str, argument: str, values: Sequence[float], count: int) -> list[float]:
    if len(values) != count:
        fail(operator, argument, f"{count} numbers", len(values))
    return [real(operator, argument, value) for value in values]
