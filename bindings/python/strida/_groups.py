"""torch_scatter's and mmcv's reductions by group, written once for PyTorch and NumPy."""

import math
from collections.abc import Sequence
from typing import Any

from ._framework import Array, Framework
from ._options import check_rank, choice, fail, integer

Lists = Sequence[Array]  # each group's first slot, and the rows by slot

_REDUCTIONS = "sum", "add", "mean", "max", "min", "mul"
_TOP_BIT = -(2**63)


def _counts(lists: Lists) -> Array:
    """(groups, 1)."""
    return (lists[0][1:] - lists[0][:-1])[:, None]


def _is_uint64(xp: Framework, numbers: Array) -> bool:
    return xp.kind(numbers) == "u" and numbers.dtype.itemsize == 8


def _ordered(xp: Framework, numbers: Array) -> Array:
    """In a type of the kernels', with the same order."""
    if xp.kind(numbers) in "fc":
        return numbers
    wide = xp.cast(numbers, xp.module.int64)
    return wide ^ _TOP_BIT if _is_uint64(xp, numbers) else wide


def _reduced(xp: Framework, rows: Array, lists: Lists, reduce: str, floors: bool = False) -> Array:
    """A mean of integers is rounded towards zero, or with `floors` down."""
    picks, averages = reduce in ("max", "min"), reduce == "mean"
    record, flag = ("segment_extreme", reduce == "min") if picks else ("segment_sum", averages)
    if xp.kind(rows) in "fc":
        return xp.call(record, rows, *lists, flag)
    if not picks and not averages:
        return xp.cast(xp.call(record, xp.cast(rows, xp.module.int64), *lists, False), rows.dtype)
    wide, is_shifted = _ordered(xp, rows), _is_uint64(xp, rows)
    if averages and (floors or is_shifted):
        found = _floored_mean(xp, wide, lists, 0)
    else:
        found = xp.call(record, wide, *lists, flag)
    if is_shifted:
        found = xp.module.where(_counts(lists) > 0, found ^ _TOP_BIT, 0)
    return xp.cast(found, rows.dtype)


def _floored_mean(xp: Framework, rows: Array, lists: Lists, start: Array | int) -> Array:
    """(start + sum) // count, for int64. The remainder is right even if the sum wraps around."""
    mean, total = (xp.call("segment_sum", rows, *lists, averages) for averages in (True, False))
    counts = xp.cast(_counts(lists).clip(1, None), xp.module.int64)
    return mean + (total - mean * counts + start) // counts


def _check_stretches(xp: Framework, operator: str, argument: str, given: Any, shape: Any) -> None:
    if len(given) > len(shape) or any(
        xp.surely(n != 1) and xp.surely(n != m) for n, m in zip(given, shape, strict=False)
    ):
        fail(operator, argument, f"a shape that stretches to {tuple(shape)}", tuple(given))


def _check_out(xp: Framework, operator: str, out: Array, shape: Any, dtype: Any) -> None:
    if xp.differ(out.shape, shape) or out.dtype != dtype:
        expected = f"shape {tuple(shape)} of {dtype}"
        fail(operator, "out", expected, f"{tuple(out.shape)} of {out.dtype}")


class _Scatter:
    """The source as rows with keys. The axes along which the index may vary number the rows."""

    def __init__(self, xp: Framework, src: Array, index: Array, dim: int, size: Any) -> None:
        xp.check_integers("scatter", "index", index)
        if index.dtype != xp.module.int32:
            index = xp.cast(index, xp.module.int64)
        first = dim if index.ndim == 1 else 0
        _check_stretches(xp, "scatter", "index", (1,) * first + tuple(index.shape), src.shape)
        others = [
            axis
            for axis in range(first, first + index.ndim)
            if axis != dim and not xp.is_stretched(index, axis - first)
        ]
        self.xp, self.axes = xp, (dim, *others)
        self.front = tuple(range(len(self.axes)))
        if index.ndim != 1:
            index = xp.module.moveaxis(
                index[(..., *[None] * (src.ndim - index.ndim))], self.axes, self.front
            )[(..., *[0] * (src.ndim - len(self.axes)))]
        moved = xp.module.moveaxis(src, self.axes, self.front)
        index = xp.module.broadcast_to(index, moved.shape[: len(self.axes)])
        if size is None:
            size = xp.size(xp.greatest(index) + 1)
        self.shape = size, *moved.shape[1:]
        self.columns = math.prod(index.shape[1:])
        self.channels = math.prod(moved.shape[len(self.axes) :])
        self.index = index.reshape(index.shape[0], self.columns) if others else index
        self.rows = moved.reshape(index.shape[0] * self.columns, self.channels)
        self.lists = xp.call("segments", self.index, size)

    def by_group(self, result: Array) -> Array:
        """The inverse of `restored`."""
        moved = self.xp.module.moveaxis(result, self.axes, self.front)
        return moved.reshape(self.shape[0] * self.columns, self.channels)

    def restored(self, rows: Array) -> Array:
        moved = self.xp.module.moveaxis(rows.reshape(self.shape), self.front, self.axes)
        return self.xp.contiguous(moved)

    def positions(self, reduce: str) -> Array:
        rows = _ordered(self.xp, self.rows)
        found = self.xp.call("segment_position", rows, *self.lists, reduce == "min")
        if self.index.ndim == 1:
            return found
        # With no columns this is empty, where ONNX Runtime would refuse a lone 0.
        return found // (self.xp.module.zeros_like(found[:, :1]) + self.columns)

    def products(self) -> Array:
        xp, length = self.xp, self.index.shape[0]
        # The ones are made from the lists, so that a graph keeps their check of the index.
        ones = xp.cast(_counts(self.lists) >= 0, self.rows.dtype)
        return xp.multiply_groups(
            ones.reshape(self.shape[0], self.columns, 1),
            self.index.reshape(length, self.columns, 1),
            self.rows.reshape(length, self.columns, self.channels),
        ).reshape(self.shape[0] * self.columns, self.channels)

    def values(self, reduce: str) -> Array:
        if reduce == "mul":
            return self.products()
        return _reduced(self.xp, self.rows, self.lists, reduce, floors=True)

    def values_from(self, start: Array, reduce: str) -> Array:
        """Sums, means or products, which begin at `start`. They are rounded once."""
        xp = self.xp
        if reduce == "mul":
            return self.products() * (start * 1)  # The gradient needs a copy that stays as it is.
        is_real = xp.kind(start) in "fc"
        wide = xp.real_type(start) if is_real else xp.module.int64
        rows, start = xp.cast(self.rows, wide), xp.cast(start, wide)
        if reduce != "mean":
            return xp.call("segment_sum", rows, *self.lists, False) + start
        if not is_real:
            return _floored_mean(xp, rows, self.lists, start)
        counts = xp.cast(_counts(self.lists).clip(1, None), wide)
        return xp.call("segment_sum", rows, *self.lists, True) + start / counts


def scatter(
    xp: Framework,
    src: Array,
    index: Array,
    dim: int,
    out: Array | None,
    dim_size: int | None,
    reduce: str,
    with_positions: bool = False,
) -> tuple[Array, Array]:
    """The values, and for an extreme, if they are asked for, the positions."""
    choice("scatter", "reduce", reduce, _REDUCTIONS)
    if not -src.ndim <= integer("scatter", "dim", dim) < src.ndim:
        fail("scatter", "dim", f"one of {src.ndim} axes", dim)
    dim = int(dim) % src.ndim
    if out is None:
        size = None if dim_size is None else xp.size(integer("scatter", "dim_size", dim_size))
        plan = _Scatter(xp, src, index, dim, size)
        positions = plan.restored(plan.positions(reduce)) if with_positions else None
        return plan.restored(plan.values(reduce)), positions

    check_rank("scatter", "out", out.shape, src.ndim)
    shape = *src.shape[:dim], out.shape[dim], *src.shape[dim + 1 :]
    _check_out(xp, "scatter", out, shape, src.dtype)
    plan, positions = _Scatter(xp, src, index, dim, out.shape[dim]), None
    start = plan.by_group(out)
    if reduce in ("max", "min"):
        values, places, none = plan.values(reduce), plan.positions(reduce), src.shape[dim]
        wins = (places < none) & (values < start if reduce == "min" else values > start)
        values = xp.module.where(wins, values, start)
        positions = plan.restored(xp.module.where(wins, places, none))
    else:
        values = xp.cast(plan.values_from(start, reduce), out.dtype)
    out[...] = plan.restored(values)
    return out, positions


def segment_csr(xp: Framework, src: Array, indptr: Array, out: Array | None, reduce: str) -> Array:
    name, dim = "segment_csr", indptr.ndim - 1
    choice(name, "reduce", reduce, _REDUCTIONS[:-1])
    xp.check_integers(name, "indptr", indptr)
    if not 0 <= dim < src.ndim:
        fail(name, "indptr", f"1 to {src.ndim} axes", tuple(indptr.shape))
    leading, length, trailing = src.shape[:dim], src.shape[dim], src.shape[dim + 1 :]
    _check_stretches(xp, name, "indptr", indptr.shape[:dim], leading)
    lines, offsets, channels = math.prod(leading), indptr.shape[dim], math.prod(trailing)
    stretched = xp.module.broadcast_to(xp.cast(indptr, xp.module.int64), (*leading, offsets))
    groups = xp.less_one(offsets)
    lists = xp.call("csr_segments", stretched.reshape(lines, offsets), length, groups)
    found = _reduced(xp, src.reshape(lines * length, channels), lists, reduce)
    values = found.reshape(*leading, groups, *trailing)
    if out is None:
        return values
    _check_out(xp, name, out, values.shape, values.dtype)
    out[...] = values
    return out


def dynamic_scatter(xp: Framework, feats: Array, coors: Array, reduce: str) -> tuple[Array, Array]:
    choice("dynamic_scatter", "reduce_type", reduce, ("max", "sum", "mean"))
    xp.check_integers("dynamic_scatter", "coors", coors)
    cells, *lists = xp.call("voxel_segments", xp.cast(coors, xp.module.int64))
    return _reduced(xp, feats, lists, reduce, floors=True), xp.cast(cells, coors.dtype)


def _extents(xp: Framework, operator: str, argument: str, extents: Sequence[Any]) -> list[Any]:
    """BEVFusion's callers give them as tensors."""
    return [xp.size(integer(operator, argument, n)) for n in extents]


def bev_pool(xp: Framework, feats: Array, coords: Array, extents: Sequence[Any]) -> Array:
    grid = _extents(xp, "bev_pool", "B, D, H and W", extents)
    return xp.call("bev_pool", feats, *xp.call("bev_segments", coords, grid), grid)


def bev_pool_v2(
    xp: Framework, depth: Array, feat: Array, ranks: Sequence[Array], shape: Sequence[Any]
) -> Array:
    name = "bev_pool_v2"
    check_rank(name, "feat", feat.shape, 5)
    grid = _extents(xp, name, "bev_feat_shape", shape)
    if xp.differ(grid[4:], feat.shape[4:]):
        fail(name, "bev_feat_shape", f"(B, Z, Y, X, {feat.shape[4]})", tuple(grid))
    arguments = "ranks_depth", "ranks_feat", "ranks_bev"
    lists = [xp.indices(name, each, x) for each, x in zip(arguments, ranks, strict=True)]
    return xp.call(name, *xp.reals(depth, feat), *lists, grid[:4])
