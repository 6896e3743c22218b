"""Reductions by group: of an index, of offsets, of voxels, and of a bird's-eye view's cells."""

import math
from collections.abc import Sequence
from typing import Any

from .._framework import Array, Framework, Operand, framework_of
from .._options import check_rank, choice, fail, flag, integer, numbers

__all__ = [
    "bev_pool",
    "bev_pool_v2",
    "dynamic_scatter",
    "scatter",
    "scatter_add",
    "scatter_max",
    "scatter_mean",
    "scatter_min",
    "scatter_mul",
    "scatter_sum",
    "segment_csr",
    "voxel_mean",
    "voxelization",
]

Lists = Sequence[Any]  # each group's first slot, and the rows by slot

_REDUCTIONS = "sum", "add", "mean", "max", "min", "mul"
_TOP_BIT = -(2**63)
_NO_LIMIT = 2**31 - 1


def _counts(lists: Lists) -> Any:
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
        found = xp.module.where(_counts(lists) > 0, found ^ _TOP_BIT, 0)
    return xp.cast(found, rows.dtype)


def _reduced(xp: Framework, rows: Any, lists: Lists, reduce: str, floors: bool = False) -> Any:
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
        found = _floored_mean(xp, wide, lists, 0)
    else:
        found = xp.records[record](wide, *lists, option)
    return _unordered(xp, found, rows, lists)


def _floored_mean(xp: Framework, rows: Any, lists: Lists, start: Any) -> Any:
    """(start + sum) // count, for int64. The remainder is right even if the sum wraps around."""
    mean, total = (xp.records["segment_sum"](rows, *lists, averages) for averages in (True, False))
    counts = xp.cast(_counts(lists).clip(1, None), xp.module.int64)
    return mean + (total - mean * counts + start) // counts


def _check_stretches(xp: Framework, operator: str, argument: str, given: Any, shape: Any) -> None:
    if len(given) > len(shape) or any(
        xp.surely(n != 1) and xp.surely(n != shape[axis]) for axis, n in enumerate(given)
    ):
        fail(operator, argument, f"a shape that stretches to {tuple(shape)}", tuple(given))


def _check_out(xp: Framework, operator: str, out: Any, shape: Any, dtype: Any) -> None:
    if xp.differ(out.shape, shape) or out.dtype != dtype:
        expected = f"shape {tuple(shape)} of {dtype}"
        fail(operator, "out", expected, f"{tuple(out.shape)} of {out.dtype}")


class _Scatter:
    """The source as rows with keys. The axes along which the index may vary number the rows."""

    def __init__(self, xp: Framework, src: Any, index: Any, dim: int, size: Any) -> None:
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
        self.lists = xp.records["segments"](self.index, size)

    def by_group(self, result: Any) -> Any:
        """The inverse of `restored`."""
        moved = self.xp.module.moveaxis(result, self.axes, self.front)
        return moved.reshape(self.shape[0] * self.columns, self.channels)

    def restored(self, rows: Any) -> Any:
        moved = self.xp.module.moveaxis(rows.reshape(self.shape), self.front, self.axes)
        return self.xp.contiguous(moved)

    def winners(self, reduce: str) -> tuple[Any, Any]:
        """The extremes and their positions, from one reduction."""
        xp, rows = self.xp, _ordered(self.xp, self.rows)
        values, found = xp.records["segment_winners"](rows, *self.lists, reduce == "min")
        if xp.kind(rows) == "f":
            values = xp.records["segment_pick"](rows, *self.lists, found, values)
        else:
            values = _unordered(xp, values, self.rows, self.lists)
        if self.index.ndim == 1:
            return values, found
        # With no columns this is empty, where ONNX Runtime would refuse a lone 0.
        return values, found // (xp.module.zeros_like(found[:, :1]) + self.columns)

    def products(self) -> Any:
        xp, length = self.xp, self.index.shape[0]
        # The ones are made from the lists, so that a graph keeps their check of the index.
        ones = xp.cast(_counts(self.lists) >= 0, self.rows.dtype)
        return xp.multiply_groups(
            ones.reshape(self.shape[0], self.columns, 1),
            self.index.reshape(length, self.columns, 1),
            self.rows.reshape(length, self.columns, self.channels),
        ).reshape(self.shape[0] * self.columns, self.channels)

    def values(self, reduce: str) -> Any:
        if reduce == "mul":
            return self.products()
        return _reduced(self.xp, self.rows, self.lists, reduce, floors=True)

    def values_from(self, start: Any, reduce: str) -> Any:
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
            return _floored_mean(xp, rows, self.lists, start)
        counts = xp.cast(_counts(self.lists).clip(1, None), wide)
        return xp.records["segment_sum"](rows, *self.lists, True) + start / counts


def _scatter(
    src: Any,
    index: Any,
    dim: int,
    out: Any,
    dim_size: int | None,
    reduce: str,
    with_positions: bool = False,
) -> tuple[Any, Any]:
    """The values, and for an extreme, if they are asked for, the positions."""
    xp = framework_of(src)
    choice("scatter", "reduce", reduce, _REDUCTIONS)
    if not -src.ndim <= integer("scatter", "dim", dim) < src.ndim:
        fail("scatter", "dim", f"one of {src.ndim} axes", dim)
    dim = int(dim) % src.ndim
    if out is None:
        size = None if dim_size is None else xp.size(integer("scatter", "dim_size", dim_size))
        plan = _Scatter(xp, src, index, dim, size)
        if not with_positions:
            return plan.restored(plan.values(reduce)), None
        values, places = plan.winners(reduce)
        return plan.restored(values), plan.restored(places)

    check_rank("scatter", "out", out.shape, src.ndim)
    shape = *src.shape[:dim], out.shape[dim], *src.shape[dim + 1 :]
    _check_out(xp, "scatter", out, shape, src.dtype)
    plan, positions = _Scatter(xp, src, index, dim, out.shape[dim]), None
    start = plan.by_group(out)
    if reduce in ("max", "min"):
        (values, places), none = plan.winners(reduce), src.shape[dim]
        wins = (places < none) & (values < start if reduce == "min" else values > start)
        values = xp.module.where(wins, values, start)
        positions = plan.restored(xp.module.where(wins, places, none))
    else:
        values = xp.cast(plan.values_from(start, reduce), out.dtype)
    out[...] = plan.restored(values)
    return out, positions


def scatter(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Array:
    """Reduces the elements that share an index along an axis, as `torch_scatter.scatter` does.

    `src` is floating or integers. `index` holds each element's group along axis `dim`: it has one
    axis of that length, or a shape that stretches to that of `src` from the left. `reduce` is "sum"
    (or "add"), "mean", "mul", "max" or "min". A mean of integers is rounded down.

    The result has the shape of `src`, but for `dim_size` groups along `dim`. By default the
    greatest index decides their number, which waits for a GPU. An empty group gives 0, or for "mul"
    1. With `out`, the reduction starts from its values, and is written there.
    """
    return _scatter(src, index, dim, out, dim_size, reduce)[0]


def scatter_sum(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
) -> Array:
    """Sums the elements that share an index, as `torch_scatter.scatter_sum` does.

    `src`, `index`, `dim`, `out` and `dim_size` are those of `scatter`. The result has the shape of
    `src`, but for one element for each group along `dim`.
    """
    return scatter(src, index, dim, out, dim_size, "sum")


def scatter_add(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
) -> Array:
    """Is another name for `scatter_sum`, as in torch_scatter.

    `src`, `index`, `dim`, `out` and `dim_size` are those of `scatter`. The result has the shape of
    `src`, but for one element for each group along `dim`.
    """
    return scatter(src, index, dim, out, dim_size, "add")


def scatter_mean(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
) -> Array:
    """Averages the elements that share an index, as `torch_scatter.scatter_mean` does.

    `src`, `index`, `dim`, `out` and `dim_size` are those of `scatter`. The result has the shape of
    `src`, but for one element for each group along `dim`.
    """
    return scatter(src, index, dim, out, dim_size, "mean")


def scatter_mul(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
) -> Array:
    """Multiplies the elements that share an index, as `torch_scatter.scatter_mul` does.

    `src`, `index`, `dim`, `out` and `dim_size` are those of `scatter`. The result has the shape of
    `src`, but for one element for each group along `dim`.
    """
    return scatter(src, index, dim, out, dim_size, "mul")


def scatter_max(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
) -> tuple[Array, Array]:
    """Finds the greatest of the elements that share an index, as `torch_scatter.scatter_max` does.

    `src`, `index`, `dim`, `out` and `dim_size` are those of `scatter`. The result is the values and
    their int64 positions along `dim`. Both have the shape of `src`, but for one element for each
    group along `dim`. Where no element was chosen, the position is the length of that axis.
    """
    return _scatter(src, index, dim, out, dim_size, "max", with_positions=True)


def scatter_min(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
) -> tuple[Array, Array]:
    """Finds the least of the elements that share an index, as `torch_scatter.scatter_min` does.

    `src`, `index`, `dim`, `out` and `dim_size` are those of `scatter`. The result is the values and
    their int64 positions along `dim`. Both have the shape of `src`, but for one element for each
    group along `dim`. Where no element was chosen, the position is the length of that axis.
    """
    return _scatter(src, index, dim, out, dim_size, "min", with_positions=True)


def segment_csr(
    src: Array, indptr: Operand, out: Operand | None = None, reduce: str = "sum"
) -> Array:
    """Reduces the runs of elements between offsets, as `torch_scatter.segment_csr` does.

    `indptr` (..., G + 1) holds rising offsets along the axis of `src` that matches its own last,
    and its leading axes stretch to those of `src`. `reduce` is "sum" (or "add"), "mean", "max" or
    "min". A mean of integers is rounded towards zero. The result has the shape of `src`, but for G
    along that axis, with 0 for an empty run. It is written to `out`, if that is given.
    """
    xp, name, dim = framework_of(src), "segment_csr", indptr.ndim - 1
    choice(name, "reduce", reduce, _REDUCTIONS[:-1])
    xp.check_integers(name, "indptr", indptr)
    if not 0 <= dim < src.ndim:
        fail(name, "indptr", f"1 to {src.ndim} axes", tuple(indptr.shape))
    leading, length, trailing = src.shape[:dim], src.shape[dim], src.shape[dim + 1 :]
    _check_stretches(xp, name, "indptr", indptr.shape[:dim], leading)
    lines, offsets, channels = math.prod(leading), indptr.shape[dim], math.prod(trailing)
    stretched = xp.module.broadcast_to(xp.cast(indptr, xp.module.int64), leading + (offsets,))
    groups = xp.less_one(offsets)
    lists = xp.records["csr_segments"](stretched.reshape(lines, offsets), length, groups)
    found = _reduced(xp, src.reshape(lines * length, channels), lists, reduce)
    values = found.reshape(*leading, groups, *trailing)
    if out is None:
        return values
    _check_out(xp, name, out, values.shape, values.dtype)
    out[...] = values
    return out  # type: ignore[return-value]


def dynamic_scatter(feats: Array, coors: Operand, reduce_type: str = "max") -> tuple[Array, Array]:
    """Reduces the features of the points in each voxel, as `mmcv.ops.dynamic_scatter` does.

    `feats` is (N, C), and `coors` (N, 3) or (N, 4) holds each point's voxel, as integers. A point
    with a negative coordinate is dropped. `reduce_type` is "max", "sum" or "mean". The result is
    the voxels' features (V, C), and their coordinates (V, 3) or (V, 4), sorted.
    """
    xp = framework_of(feats)
    choice("dynamic_scatter", "reduce_type", reduce_type, ("max", "sum", "mean"))
    xp.check_integers("dynamic_scatter", "coors", coors)
    cells, *lists = xp.records["voxel_segments"](xp.cast(coors, xp.module.int64))
    return _reduced(xp, feats, lists, reduce_type, floors=True), xp.cast(cells, coors.dtype)


def _extents(xp: Framework, operator: str, argument: str, extents: Sequence[Any]) -> list[Any]:
    """BEVFusion's callers give them as tensors."""
    return [xp.size(integer(operator, argument, n)) for n in extents]


def bev_pool(feats: Array, coords: Operand, B: int, D: int, H: int, W: int) -> Array:
    """Sums features into the cells of a bird's-eye view, as BEVFusion's function does.

    `feats` is (N, C), and `coords` (N, 4) holds each row's cell (h, w, d, batch), as integers, in a
    grid of the lengths `B`, `D`, `H` and `W`. The result is (B, C, D, H, W), with zeros in the
    empty cells.
    """
    xp = framework_of(feats)
    grid = _extents(xp, "bev_pool", "B, D, H and W", (B, D, H, W))
    return xp.records["bev_pool"](feats, *xp.records["bev_segments"](coords, grid), grid)


def bev_pool_v2(
    depth: Array,
    feat: Operand,
    ranks_depth: Operand,
    ranks_feat: Operand,
    ranks_bev: Operand,
    bev_feat_shape: Sequence[int],
    interval_starts: Operand | None = None,
    interval_lengths: Operand | None = None,
) -> Array:
    """Sums features times depths into the cells of a bird's-eye view, as BEVDet's function does.

    `depth` is (B, N, D, H, W) and `feat` is (B, N, H, W, C). `ranks_depth`, `ranks_feat` and
    `ranks_bev` (P) count in row-major order: each entry adds that element of `depth` times that row
    of `feat` to that cell. `bev_feat_shape` is (B, Z, Y, X, C), and the result is (B, C, Z, Y, X).
    The entries may come in any order, so `interval_starts` and `interval_lengths` are not read.
    """
    xp, name = framework_of(depth), "bev_pool_v2"
    check_rank(name, "feat", feat.shape, 5)
    grid = _extents(xp, name, "bev_feat_shape", bev_feat_shape)
    if xp.differ(grid[4:], feat.shape[4:]):
        fail(name, "bev_feat_shape", f"(B, Z, Y, X, {feat.shape[4]})", tuple(grid))
    ranks = {"ranks_depth": ranks_depth, "ranks_feat": ranks_feat, "ranks_bev": ranks_bev}
    lists = [xp.indices(name, argument, x) for argument, x in ranks.items()]
    return xp.records[name](*xp.reals(depth, feat), *lists, grid[:4])


def _limit(xp: Framework, argument: str, given: int, least: int) -> Any:
    """None for -1. In a graph, the record refuses a -1 that a tensor brings later."""
    limit = xp.size(integer("voxelization", argument, given))
    if xp.surely(limit == -1):
        return None
    if xp.surely(limit < least):
        fail("voxelization", argument, f"at least {least}, or -1", limit)
    return limit


def _voxels(
    points: Any,
    size: Sequence[float],
    bounds: Sequence[float],
    max_points: int,
    max_voxels: int,
    is_sorted: bool,
    mean: bool,
) -> Any:
    """Each voxel's points or their mean, its (z, y, x), and its number of points."""
    xp, name = framework_of(points), "voxelization"
    xp.check_floating(name, "points", points)
    grid = numbers(name, "voxel_size", size, 3), numbers(name, "coors_range", bounds, 6)
    (wide,), by_first_point = xp.reals(points), not flag(name, "sorted", is_sorted)
    limits = _limit(xp, "max_points", max_points, 1), _limit(xp, "max_voxels", max_voxels, 0)
    if not mean and any(limit is None for limit in limits):
        return xp.records["voxel_coordinates"](wide, *grid)
    most, most_voxels = (_NO_LIMIT if limit is None else limit for limit in limits)
    sites, begin, listed = xp.records["voxel_map"](wide, *grid, most_voxels, by_first_point)
    features = xp.cast(xp.records["voxel_features"](wide, begin, listed, most, mean), points.dtype)
    counts = (begin[1:] - begin[:-1]).clip(None, most)
    return features, xp.cast(sites[:, 1:], xp.module.int32), counts


def voxelization(
    points: Array,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20000,
    deterministic: bool = True,
    sorted: bool = False,
) -> Array | tuple[Array, Array, Array]:
    """Gathers points by voxel, as `mmcv.ops.voxelization` does.

    The rows of `points` (P, F) begin with (x, y, z). `voxel_size` is a voxel's (x, y, z), and
    `coors_range` is the grid's least (x, y, z) and then its greatest. Points outside are dropped.

    The result is the voxels' first points (V, `max_points`, F), padded with zeros, their int32
    (z, y, x) (V, 3), and their numbers of points (V). There are at most `max_voxels`, in the order
    of their first points, or with `sorted` by (z, y, x). If either limit is -1, the result is only
    each point's (z, y, x) (P, 3), or -1 for a point outside. It is the same on every run, whatever
    `deterministic` says.
    """
    flag("voxelization", "deterministic", deterministic)
    return _voxels(points, voxel_size, coors_range, max_points, max_voxels, sorted, mean=False)


def voxel_mean(
    points: Array,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = -1,
    max_voxels: int = -1,
    sorted: bool = False,
) -> tuple[Array, Array, Array]:
    """Averages the first points of each voxel.

    `points` (P, F), `voxel_size`, `coors_range`, `max_points`, `max_voxels` and `sorted` are those
    of `voxelization`, but a limit of -1 is none. The result is the voxels' means (V, F), their
    int32 (z, y, x) (V, 3), and their numbers of points (V).
    """
    return _voxels(points, voxel_size, coors_range, max_points, max_voxels, sorted, mean=True)
