"""An array with an index along one axis, as rows in groups."""

import math
from typing import Any

from ..._framework import framework_of
from ..._options import check_rank, fail, integer
from ._lists import check_out, check_stretches, counts_of, integer_mean, keys, reduced, winners

_SHORT_ROW = 3


class Indexed:
    """The checked arguments. The index may vary along `dim`, and along the `others`."""

    def __init__(
        self, name: str, src: Any, index: Any, dim: int, out: Any, dim_size: int | None
    ) -> None:
        xp = framework_of(src)
        if not -src.ndim <= integer(name, "dim", dim) < src.ndim:
            fail(name, "dim", f"one of {src.ndim} axes", dim)
        dim, index = int(dim) % src.ndim, keys(xp, name, "index", index)
        if out is None:
            size = None if dim_size is None else xp.size(integer(name, "dim_size", dim_size))
        else:
            check_rank(name, "out", out.shape, src.ndim)
            size = out.shape[dim]
            check_out(xp, name, out, (*src.shape[:dim], size, *src.shape[dim + 1 :]), src.dtype)
        first = dim if index.ndim == 1 else 0
        check_stretches(xp, name, "index", (1,) * first + tuple(index.shape), src.shape)
        self.others = [
            axis
            for axis in range(first, first + index.ndim)
            if axis != dim and not xp.is_stretched(index, axis - first)
        ]
        self.xp, self.src, self.index, self.dim, self.size = xp, src, index, dim, size
        self.first = first  # the axis of `src` at which the index begins

    def groups(self, index: Any) -> Any:
        """The result's extent along `dim`. If none was given, the entries of `index` decide."""
        return self.xp.size(self.xp.greatest(index) + 1) if self.size is None else self.size

    def needs_no_sort(self) -> bool:
        """Whether atomics may add, or too few elements share each entry to repay a sort."""
        shared = [
            n for axis, n in enumerate(self.src.shape) if axis not in (self.dim, *self.others)
        ]
        return self.xp.adds_atomically(self.src) or self.xp.surely(math.prod(shared) <= _SHORT_ROW)

    def sums(self, out: Any) -> Any:
        """Of floating values, added to `out` if it is given, in float32 at the least."""
        xp, src, index, dim, first = self.xp, self.src, self.index, self.dim, self.first
        before, after = src.shape[:dim], src.shape[dim + 1 :]
        lines = math.prod(before), src.shape[dim], math.prod(after)
        size = self.groups(index)
        index = xp.cast(index, xp.module.int64)
        index = index[(*[None] * first, ..., *[None] * (src.ndim - index.ndim - first))]
        index = xp.module.broadcast_to(index, src.shape).reshape(lines)
        sums = xp.records["scatter_sum"](*xp.reals(src.reshape(lines)), index, size)
        sums = sums.reshape(*before, size, *after)
        if out is None:
            return xp.cast(sums, src.dtype)
        out[...] = xp.cast(sums + xp.cast(out, sums.dtype), src.dtype)
        return out


class Scatter:
    """The source as rows with keys. The axes along which the index may vary number the rows."""

    def __init__(self, given: Indexed) -> None:
        xp, src, index, dim, others = given.xp, given.src, given.index, given.dim, given.others
        self.xp, self.axes = xp, (dim, *others)
        self.front = tuple(range(len(self.axes)))
        if index.ndim != 1:
            index = xp.module.moveaxis(
                index[(..., *[None] * (src.ndim - index.ndim))], self.axes, self.front
            )[(..., *[0] * (src.ndim - len(self.axes)))]
        moved = xp.module.moveaxis(src, self.axes, self.front)
        index = xp.module.broadcast_to(index, moved.shape[: len(self.axes)])
        size = given.groups(index)
        self.length, self.shape = moved.shape[0], (size, *moved.shape[1:])
        self.columns = math.prod(index.shape[1:])
        self.channels = math.prod(moved.shape[len(self.axes) :])
        self.index = index.reshape(self.length, self.columns) if others else index
        self.rows = moved.reshape(self.length * self.columns, self.channels)
        self.lists = xp.records["segments"](self.index, size)

    def by_group(self, result: Any) -> Any:
        """The inverse of `restored`."""
        moved = self.xp.module.moveaxis(result, self.axes, self.front)
        return moved.reshape(self.shape[0] * self.columns, self.channels)

    def restored(self, rows: Any, per_group: bool = True) -> Any:
        """A result with a row for each group, or else each row, in the source's order of axes."""
        shape = self.shape if per_group else (self.length, *self.shape[1:])
        return self.xp.contiguous(
            self.xp.module.moveaxis(rows.reshape(shape), self.front, self.axes)
        )

    def winners(self, reduce: str) -> tuple[Any, Any]:
        """The extremes, and their positions along the axis."""
        values, found = winners(self.xp, self.rows, self.lists, reduce)
        if self.index.ndim == 1:
            return values, found
        # With no columns this is empty, where ONNX Runtime would refuse a lone 0.
        return values, found // (self.xp.module.zeros_like(found[:, :1]) + self.columns)

    def products(self) -> Any:
        xp, length = self.xp, self.length
        # The ones are made from the lists, so that a graph keeps their check of the index.
        ones = xp.cast(counts_of(self.lists) >= 0, self.rows.dtype)
        return xp.multiply_groups(
            ones.reshape(self.shape[0], self.columns, 1),
            self.index.reshape(length, self.columns, 1),
            self.rows.reshape(length, self.columns, self.channels),
        ).reshape(self.shape[0] * self.columns, self.channels)

    def values(self, reduce: str, floors: bool) -> Any:
        if reduce == "mul":
            return self.products()
        return reduced(self.xp, self.rows, self.lists, reduce, floors)

    def values_from(self, start: Any, reduce: str, floors: bool) -> Any:
        """Sums, means or products, which begin at `start`. They are rounded once."""
        xp = self.xp
        if reduce == "mul":
            return self.products() * (start * 1)  # The gradient needs a copy that stays as it is.
        is_real = xp.kind(start) in "fc"
        wide = xp.real_type(start) if is_real else xp.module.int64
        rows, start = xp.cast(self.rows, wide), xp.cast(start, wide)
        if reduce != "mean":
            return xp.records["segment_sum"](rows, *self.lists, False) + start
        if not is_real:
            return integer_mean(xp, rows, self.lists, start, floors)
        counts = xp.cast(counts_of(self.lists).clip(1, None), wide)
        return xp.records["segment_sum"](rows, *self.lists, True) + start / counts


def scattered(
    given: Indexed, out: Any, reduce: str, with_positions: bool = False, floors: bool = True
) -> tuple[Any, Any]:
    """The values, and for an extreme, if they are asked for, the positions."""
    xp, positions = given.xp, None
    if reduce in ("sum", "add") and xp.kind(given.src) == "f" and given.needs_no_sort():
        return given.sums(out), None
    plan = Scatter(given)
    if out is None:
        if not with_positions:
            return plan.restored(plan.values(reduce, floors)), None
        values, places = plan.winners(reduce)
        return plan.restored(values), plan.restored(places)

    start = plan.by_group(out)
    if reduce in ("max", "min"):
        values, places = plan.winners(reduce)
        wins = (places < plan.length) & (values < start if reduce == "min" else values > start)
        values = xp.module.where(wins, values, start)
        positions = plan.restored(xp.module.where(wins, places, plan.length))
    else:
        values = xp.cast(plan.values_from(start, reduce, floors), out.dtype)
    out[...] = plan.restored(values)
    return out, positions
