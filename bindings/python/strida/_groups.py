"""torch_scatter's and mmcv's reductions by group, written once for PyTorch and NumPy."""

import math
from collections.abc import Sequence

from ._framework import Array, Framework
from ._options import check_rank, choice, fail

Lists = Sequence[Array]  # each group's first slot, and the rows by slot

_REDUCTIONS = "sum", "add", "mean", "max", "min", "mul"


def _exact_doubles(xp: Framework, integers: Array, terms: int) -> Array:
    doubles = xp.cast(integers, xp.module.float64)
    if math.prod(doubles.shape) > 0 and float(abs(doubles).max()) * terms >= 2**53:
        fail("scatter", "src", "integers whose sums stay below 2^53", "larger ones")
    return doubles


def _counts(lists: Lists) -> Array:
    """(groups, 1), and at least 1."""
    return (lists[0][1:] - lists[0][:-1]).clip(1, None)[:, None]


def _reduced(xp: Framework, rows: Array, lists: Lists, reduce: str) -> Array:
    picks = reduce in ("max", "min")
    if not xp.is_floating(rows):
        doubles = _exact_doubles(xp, rows, 1 if picks else len(rows))
        found = _reduced(xp, doubles, lists, reduce if picks else "sum")
        return xp.cast(found // _counts(lists) if reduce == "mean" else found, rows.dtype)
    if picks:
        return xp.call("segment_extreme", rows, *lists, reduce == "min")
    return xp.call("segment_sum", rows, *lists, reduce == "mean")


class _Scatter:
    """The source as rows with keys. The axes along which the index varies number the rows."""

    def __init__(self, xp: Framework, src: Array, index: Array, dim: int, size: int | None) -> None:
        if not -src.ndim <= dim < src.ndim:
            fail("scatter", "dim", f"one of {src.ndim} axes", dim)
        dim %= src.ndim
        shape = [*[1] * (dim if index.ndim == 1 else 0), *index.shape]
        shape += [1] * (src.ndim - len(shape))
        if len(shape) > src.ndim or any(
            n not in (1, m) for n, m in zip(shape, src.shape, strict=True)
        ):
            fail(
                "scatter",
                "index",
                f"a shape that stretches to {tuple(src.shape)}",
                tuple(index.shape),
            )
        index = (
            xp.module.broadcast_to(index.reshape(shape), src.shape)
            if src.ndim > 1 or shape != [len(src)]
            else index
        )
        steps = xp.strides(index)
        others = [
            axis
            for axis in range(src.ndim)
            if axis != dim and (steps[axis] != 0 or src.shape[axis] == 0) and src.shape[axis] != 1
        ]
        self.xp, self.axes = xp, (dim, *others)
        self.front = tuple(range(len(self.axes)))
        moved = xp.module.moveaxis(src, self.axes, self.front)
        index = xp.module.moveaxis(index, self.axes, self.front)[
            (..., *[0] * (src.ndim - len(self.axes)))
        ]
        self.inner = math.prod(index.shape[1:])
        is_empty = math.prod(index.shape) == 0
        if size is None:
            size = 0 if is_empty else max(int(index.max()) + 1, 0)
        self.shape = size, *moved.shape[1:]
        self.keys = index.reshape(len(index), self.inner)
        if self.inner > 1 and not is_empty:
            outside = (self.keys < 0) | (self.keys >= size)
            if outside.any():
                row = int(xp.cast(outside.any(1), xp.module.int32).argmax())
                got = f"{int(self.keys[row][outside[row]][0])} in row {row}"
                fail("scatter", "index", f"numbers from 0 to below {size}", got)
            self.keys = xp.cast(self.keys, xp.module.int64) * self.inner + xp.arange(
                self.inner, index
            )
        self.keys = self.keys.reshape(len(index) * self.inner)
        self.rows = moved.reshape(len(self.keys), math.prod(moved.shape[len(self.axes) :]))
        self.lists = xp.call("segments", self.keys, size * self.inner)

    def restored(self, rows: Array) -> Array:
        return self.xp.contiguous(
            self.xp.module.moveaxis(rows.reshape(self.shape), self.front, self.axes)
        )

    def values(self, reduce: str) -> Array:
        if reduce == "mul":
            return self.restored(
                self.xp.multiply_groups(self.rows, self.keys, len(self.lists[0]) - 1)
            )
        return self.restored(_reduced(self.xp, self.rows, self.lists, reduce))

    def counts(self) -> Array:
        shape = len(self.lists[0]) - 1, self.rows.shape[1]
        return self.restored(self.xp.module.broadcast_to(_counts(self.lists), shape))

    def positions(self, reduce: str) -> Array:
        xp = self.xp
        rows = self.rows if xp.is_floating(self.rows) else _exact_doubles(xp, self.rows, 1)
        found = xp.call("segment_position", rows, *self.lists, reduce == "min")
        return self.restored(found // self.inner if self.inner > 1 else found)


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
    if out is not None:
        check_rank("scatter", "out", out.shape, src.ndim)
        dim_size = out.shape[dim] if -src.ndim <= dim < src.ndim else None
    plan = _Scatter(xp, src, index, dim, dim_size)
    picks = reduce in ("max", "min")
    positions = plan.positions(reduce) if picks and (with_positions or out is not None) else None
    values = plan.values("sum" if reduce == "mean" and out is not None else reduce)
    if out is None:
        return values, positions
    if tuple(out.shape) != tuple(values.shape) or out.dtype != values.dtype:
        expected = f"shape {tuple(values.shape)} of {values.dtype}"
        fail("scatter", "out", expected, f"{tuple(out.shape)} of {out.dtype}")
    if positions is not None:
        wins = (positions < src.shape[dim]) & (values < out if reduce == "min" else values > out)
        positions = xp.module.where(wins, positions, src.shape[dim])
        values = xp.module.where(wins, values, out)
    elif reduce == "mul":
        values = values * (out * 1)  # A copy, as the gradient needs what is about to be replaced.
    elif reduce == "mean":
        values = (
            (values + out) / plan.counts()
            if xp.is_floating(src)
            else (values + out) // plan.counts()
        )
    else:
        values = values + out
    out[...] = values
    return out, positions


def segment_csr(xp: Framework, src: Array, indptr: Array, out: Array | None, reduce: str) -> Array:
    choice("segment_csr", "reduce", reduce, _REDUCTIONS[:-1])
    dim = indptr.ndim - 1
    if not 0 <= dim < src.ndim or indptr.shape[dim] == 0 or xp.is_floating(indptr):
        fail(
            "segment_csr",
            "indptr",
            f"integers, in 1 to {src.ndim} axes",
            f"{tuple(indptr.shape)} of {indptr.dtype}",
        )
    leading, length, trailing = tuple(src.shape[:dim]), src.shape[dim], tuple(src.shape[dim + 1 :])
    if any(n not in (1, m) for n, m in zip(indptr.shape, leading, strict=False)):
        fail(
            "segment_csr", "indptr", f"leading axes that stretch to {leading}", tuple(indptr.shape)
        )
    batch, groups = math.prod(leading), indptr.shape[dim] - 1
    bounds = xp.module.broadcast_to(indptr, (*leading, groups + 1)).reshape(batch, groups + 1)
    if batch * max(length, groups + 1) >= 2**31 - 1:
        fail("segment_csr", "src", "fewer than 2^31 - 1 rows and groups", tuple(src.shape))
    wrong = (bounds < 0) | (bounds > length)
    wrong[:, 1:] |= bounds[:, 1:] < bounds[:, :-1]
    if wrong.any():
        place = int(xp.cast(wrong, xp.module.int32).argmax()) % (groups + 1)
        fail(
            "segment_csr",
            "indptr",
            f"rising numbers from 0 to {length}",
            f"{int(bounds[wrong][0])} in row {place}",
        )
    # Each problem gains a group for the rows before the next one's first.
    begin = (bounds + length * xp.arange(batch, src)[:, None]).reshape(batch * (groups + 1))
    begin = xp.module.concatenate([begin, begin[-1:] if batch > 0 else xp.arange(1, src)])
    lists = [xp.cast(x, xp.module.int32) for x in (begin, xp.arange(batch * length, src))]
    found = _reduced(xp, src.reshape(batch * length, math.prod(trailing)), lists, reduce)
    values = found.reshape(batch, groups + 1, math.prod(trailing))[:, :groups].reshape(
        *leading, groups, *trailing
    )
    if out is None:
        return xp.contiguous(values)
    if tuple(out.shape) != tuple(values.shape):
        fail("segment_csr", "out", f"shape {tuple(values.shape)}", tuple(out.shape))
    out[...] = values
    return out


def dynamic_scatter(xp: Framework, feats: Array, coors: Array, reduce: str) -> tuple[Array, Array]:
    """The coordinates become points in voxels of side 1, with any batch folded into the depth."""
    choice("dynamic_scatter", "reduce_type", reduce, ("max", "sum", "mean"))
    if coors.ndim != 2 or coors.shape[1] not in (3, 4) or xp.is_floating(coors):
        fail(
            "dynamic_scatter",
            "coors",
            "integers (N, 3) or (N, 4)",
            f"{tuple(coors.shape)} of {coors.dtype}",
        )
    wide = xp.cast(coors, xp.module.int64)
    extents = (
        [max(int(n) + 1, 1) for n in xp.module.amax(wide, 0)]
        if len(coors)
        else [1] * coors.shape[1]
    )
    grid = extents[-1], extents[-2], math.prod(extents[:-2])
    if max(grid) > 2**24:
        fail(
            "dynamic_scatter",
            "coors",
            "at most 2^24 voxels along x, y, and batch and z together",
            extents,
        )
    depth = wide[:, -3]
    if coors.shape[1] == 4:
        depth = xp.module.where((wide[:, 0] < 0) | (depth < 0), -1, wide[:, 0] * extents[1] + depth)
    points = xp.cast(xp.module.stack([wide[:, -1], wide[:, -2], depth], 1), xp.module.float32)
    sites, *lists = xp.call(
        "voxel_map", points, [1.0] * 3, [0.0, 0.0, 0.0, *map(float, grid)], 2**31 - 1
    )
    if coors.shape[1] == 4:
        sites = xp.module.stack(
            [sites[:, 1] // extents[1], sites[:, 1] % extents[1], sites[:, 2], sites[:, 3]], 1
        )
    return _reduced(xp, feats, lists, reduce), xp.contiguous(
        xp.cast(sites[:, -coors.shape[1] :], coors.dtype)
    )
