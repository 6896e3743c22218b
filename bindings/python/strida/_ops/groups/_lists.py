"""Rows (N, C) of any type, and the lists of their groups."""

from collections.abc import Sequence
from typing import Any

from ..._framework import Framework
from ..._options import fail

Lists = Sequence[Any]  # each group's first slot, and the rows by slot

REDUCTIONS = "sum", "add", "mean", "max", "min"
_TOP_BIT = -(2**63)


def counts_of(lists: Lists) -> Any:
    """(groups, 1)."""
    return (lists[0][1:] - lists[0][:-1])[:, None]


def _is_uint64(xp: Framework, values: Any) -> bool:
    return xp.kind(values) == "u" and values.dtype.itemsize == 8


def _ordered(xp: Framework, values: Any) -> Any:
    """In a type of the kernels', with the same order."""
    if xp.kind(values) in "fc":
        return values
    wide = xp.cast(values, xp.module.int64)
    return wide ^ _TOP_BIT if _is_uint64(xp, values) else wide


def _unordered(xp: Framework, found: Any, rows: Any, lists: Lists) -> Any:
    """Each group's result for `_ordered` integers, in the type of the `rows` that those were."""
    if _is_uint64(xp, rows):
        found = xp.module.where(counts_of(lists) > 0, found ^ _TOP_BIT, 0)
    return xp.cast(found, rows.dtype)


def reduced(xp: Framework, rows: Any, lists: Lists, reduce: str, floors: bool = False) -> Any:
    """A mean of integers is rounded towards zero, or with `floors` down."""
    picks, averages = reduce in ("max", "min"), reduce == "mean"
    record, option = ("segment_extreme", reduce == "min") if picks else ("segment_sum", averages)
    if xp.kind(rows) in "fc":
        return xp.records[record](rows, *lists, option)
    if not picks and not averages:
        return xp.cast(
            xp.records[record](xp.cast(rows, xp.module.int64), *lists, False), rows.dtype
        )
    wide = _ordered(xp, rows)
    if averages and (floors or _is_uint64(xp, rows)):
        found = integer_mean(xp, wide, lists, 0, True)
    else:
        found = xp.records[record](wide, *lists, option)
    return _unordered(xp, found, rows, lists)


def integer_mean(xp: Framework, rows: Any, lists: Lists, start: Any, floors: bool) -> Any:
    """(start + sum) / count, for int64. The remainder is right even if the sum wraps around."""
    mean, total = (xp.records["segment_sum"](rows, *lists, averages) for averages in (True, False))
    counts = xp.cast(counts_of(lists).clip(1, None), xp.module.int64)
    rest = total - mean * counts + start
    floored = mean + rest // counts
    if floors:
        return floored
    return xp.module.where((floored < 0) & (rest % counts != 0), floored + 1, floored)


def winners(xp: Framework, rows: Any, lists: Lists, reduce: str) -> tuple[Any, Any]:
    """The extremes and their rows, from one reduction. Where none was chosen, the row is N."""
    wide = _ordered(xp, rows)
    values, found = xp.records["segment_winners"](wide, *lists, reduce == "min")
    if xp.kind(rows) == "f":
        return xp.records["segment_pick"](wide, *lists, found, values), found
    return _unordered(xp, values, rows, lists), found


def gathered(xp: Framework, values: Any, lists: Lists) -> Any:
    """Each row's share of `values` (groups, C)."""
    wide = values if xp.kind(values) in "fc" else xp.cast(values, xp.module.int64)
    return xp.cast(xp.records["segment_gather"](wide, *lists), values.dtype)


def keys(xp: Framework, operator: str, argument: str, index: Any) -> Any:
    """As int32 or int64."""
    xp.check_integers(operator, argument, index)
    return index if index.dtype == xp.module.int32 else xp.cast(index, xp.module.int64)


def check_stretches(xp: Framework, operator: str, argument: str, given: Any, shape: Any) -> None:
    if len(given) > len(shape) or any(
        xp.surely(n != 1) and xp.surely(n != shape[axis]) for axis, n in enumerate(given)
    ):
        fail(operator, argument, f"a shape that stretches to {tuple(shape)}", tuple(given))


def check_out(xp: Framework, operator: str, out: Any, shape: Any, dtype: Any) -> None:
    if xp.differ(out.shape, shape) or out.dtype != dtype:
        expected = f"shape {tuple(shape)} of {dtype}"
        fail(operator, "out", expected, f"{tuple(out.shape)} of {out.dtype}")


def written(xp: Framework, operator: str, out: Any, values: Any) -> Any:
    """`values`, or if it is given `out`, which then holds them."""
    if out is None:
        return values
    check_out(xp, operator, out, values.shape, values.dtype)
    out[...] = values
    return out
