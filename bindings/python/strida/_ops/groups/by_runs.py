"""Groups along the last axis of their offsets (CSR), or of their index (COO)."""

import math
from typing import Any

from ..._framework import Array, Operand, framework_of
from ..._options import check_rank, choice, fail
from ._lists import (
    REDUCTIONS,
    Lists,
    check_out,
    check_stretches,
    gathered,
    keys,
    reduced,
    winners,
    written,
)
from ._scatter import Indexed, scattered

__all__ = [
    "gather_coo",
    "gather_csr",
    "segment_add_coo",
    "segment_add_csr",
    "segment_coo",
    "segment_csr",
    "segment_max_coo",
    "segment_max_csr",
    "segment_mean_coo",
    "segment_mean_csr",
    "segment_min_coo",
    "segment_min_csr",
    "segment_sum_coo",
    "segment_sum_csr",
]


def _last_axis(name: str, argument: str, src: Any, groups: Any) -> int:
    if not 1 <= groups.ndim <= src.ndim:
        fail(name, argument, f"1 to {src.ndim} axes", tuple(groups.shape))
    return groups.ndim - 1


class _Lines:
    """The source as `count` lines, each of `length` elements with `channels`."""

    def __init__(self, name: str, argument: str, src: Any, groups: Any) -> None:
        self.xp, dim = framework_of(src), _last_axis(name, argument, src, groups)
        self.xp.check_integers(name, argument, groups)
        self.leading, self.trailing = src.shape[:dim], src.shape[dim + 1 :]
        check_stretches(self.xp, name, argument, groups.shape[:dim], self.leading)
        self.count, self.length = math.prod(self.leading), src.shape[dim]
        self.channels = math.prod(self.trailing)

    def stretched(self, groups: Any) -> Any:
        """With a row for each line."""
        last = groups.shape[-1]
        return self.xp.module.broadcast_to(groups, self.leading + (last,)).reshape(self.count, last)


class _Runs(_Lines):
    """Lines that offsets cut."""

    def __init__(self, name: str, src: Any, indptr: Any) -> None:
        super().__init__(name, "indptr", src, indptr)
        self.offsets = self.stretched(self.xp.cast(indptr, self.xp.module.int64))
        self.groups = self.xp.less_one(indptr.shape[-1])
        self.rows = src.reshape(self.count * self.length, self.channels)

    def lists(self, length: Any) -> Lists:
        return self.xp.records["csr_segments"](self.offsets, length, self.groups)

    def restored(self, rows: Any) -> Any:
        return rows.reshape(*self.leading, self.groups, *self.trailing)


def _extremes(src: Any, indptr: Any, out: Any, reduce: str) -> tuple[Any, Any]:
    runs = _Runs("segment_csr", src, indptr)
    xp = runs.xp
    values, rows = winners(xp, runs.rows, runs.lists(runs.length), reduce)
    if indptr.ndim > 1:
        length = xp.module.zeros_like(rows[:, :1]) + runs.length
        rows = xp.module.where(rows < length * runs.count, rows % length.clip(1, None), length)
    return written(xp, "segment_csr", out, runs.restored(values)), runs.restored(rows)


def _by_last_axis(src: Any, index: Any, out: Any, dim_size: int | None) -> Indexed:
    dim = _last_axis("segment_coo", "index", src, index)
    return Indexed("segment_coo", src, index, dim, out, dim_size)


def segment_csr(
    src: Array, indptr: Operand, out: Operand | None = None, reduce: str = "sum"
) -> Array:
    """Reduces the runs of elements between offsets, as `torch_scatter.segment_csr` does.

    `indptr` (..., G + 1) holds rising offsets along axis `indptr.ndim - 1` of `src`: run i reaches
    from offset i up to offset i + 1. Its leading axes broadcast to those of `src`. `reduce` is
    "sum" (or "add"), "mean", "max" or "min". A mean of integers is rounded towards zero.

    The result has the shape of `src`, except that it has G elements along that axis, with 0 for an
    empty run. It is written to `out`, if that is given.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src = torch.tensor([2.0, 4, 7, 1, 4])
        >>> indptr = torch.tensor([0, 2, 2, 5])  # the runs [2, 4], [] and [7, 1, 4]
        >>> ops.segment_csr(src, indptr).tolist()
        [6.0, 0.0, 12.0]
        >>> ops.segment_csr(src, indptr, reduce="max").tolist()
        [4.0, 0.0, 7.0]
    """
    choice("segment_csr", "reduce", reduce, REDUCTIONS)
    runs = _Runs("segment_csr", src, indptr)
    values = runs.restored(reduced(runs.xp, runs.rows, runs.lists(runs.length), reduce))
    return written(runs.xp, "segment_csr", out, values)


def segment_sum_csr(src: Array, indptr: Operand, out: Operand | None = None) -> Array:
    """Sums each run between offsets, as torch_scatter's function does.

    `src`, `indptr` and `out` are those of `segment_csr`, and so is the result.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, indptr = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 2, 5])
        >>> ops.segment_sum_csr(src, indptr).tolist()
        [6.0, 12.0]
    """
    return segment_csr(src, indptr, out, "sum")


def segment_add_csr(src: Array, indptr: Operand, out: Operand | None = None) -> Array:
    """Sums each run between offsets. It is torch_scatter's other name for `segment_sum_csr`.

    `src`, `indptr` and `out` are those of `segment_csr`, and so is the result.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, indptr = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 2, 5])
        >>> ops.segment_add_csr(src, indptr).tolist()
        [6.0, 12.0]
    """
    return segment_csr(src, indptr, out, "add")


def segment_mean_csr(src: Array, indptr: Operand, out: Operand | None = None) -> Array:
    """Averages each run between offsets, as torch_scatter's function does.

    `src`, `indptr` and `out` are those of `segment_csr`, and so is the result.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, indptr = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 2, 5])
        >>> ops.segment_mean_csr(src, indptr).tolist()
        [3.0, 4.0]
    """
    return segment_csr(src, indptr, out, "mean")


def segment_max_csr(src: Array, indptr: Operand, out: Operand | None = None) -> tuple[Array, Array]:
    """Finds the greatest of each run between offsets, as torch_scatter's function does.

    `src`, `indptr` and `out` are those of `segment_csr`. The result is that function's values, and
    their int64 positions along the axis. Where no element was chosen, as in an empty run, the
    position is the length of that axis.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, indptr = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 2, 5])
        >>> values, positions = ops.segment_max_csr(src, indptr)
        >>> values.tolist(), positions.tolist()
        ([4.0, 7.0], [1, 2])
    """
    return _extremes(src, indptr, out, "max")


def segment_min_csr(src: Array, indptr: Operand, out: Operand | None = None) -> tuple[Array, Array]:
    """Finds the least of each run between offsets, as torch_scatter's function does.

    `src`, `indptr` and `out` are those of `segment_csr`. The result is that function's values, and
    their int64 positions along the axis. Where no element was chosen, as in an empty run, the
    position is the length of that axis.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, indptr = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 2, 5])
        >>> values, positions = ops.segment_min_csr(src, indptr)
        >>> values.tolist(), positions.tolist()
        ([2.0, 1.0], [0, 3])
    """
    return _extremes(src, indptr, out, "min")


def gather_csr(src: Array, indptr: Operand, out: Operand | None = None) -> Array:
    """Copies each run's element to all of its places, as `torch_scatter.gather_csr` does.

    `indptr` (..., G + 1) holds rising offsets, and `src` has G elements along axis
    `indptr.ndim - 1`. The result is as long there as the greatest offset, with 0 outside the runs.
    With `out`, it is written there, and what lies outside the runs is kept.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> ops.gather_csr(torch.tensor([10.0, 20]), torch.tensor([0, 2, 5])).tolist()
        [10.0, 10.0, 20.0, 20.0, 20.0]
    """
    name = "gather_csr"
    runs = _Runs(name, src, indptr)
    xp = runs.xp
    if out is None:
        length = xp.size(xp.greatest(runs.offsets - 1) + 1)
    else:
        check_rank(name, "out", out.shape, src.ndim)
        length = out.shape[indptr.ndim - 1]
    lists = runs.lists(length)
    values = gathered(xp, runs.rows, lists).reshape(*runs.leading, length, *runs.trailing)
    if out is not None:
        check_out(xp, name, out, values.shape, values.dtype)
        is_listed = xp.records["segment_numbers"](*lists, False) >= 0
        places = is_listed.reshape(*runs.leading, length, *[1] * len(runs.trailing))
        values = xp.module.where(places, values, out)
    return written(xp, name, out, values)


def segment_coo(
    src: Array,
    index: Operand,
    out: Operand | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Array:
    """Reduces the elements that share an index, as `torch_scatter.segment_coo` does.

    This is `scatter` along axis `index.ndim - 1`. `index` (..., N) holds each element's group, and
    need not be sorted. `src`, `out`, `dim_size` and the result's shape are those of `scatter`.
    `reduce` is "sum" (or "add"), "mean", "max" or "min". A mean of integers is rounded towards
    zero.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 0, 1, 1, 1])
        >>> ops.segment_coo(src, index, dim_size=3, reduce="max").tolist()
        [4.0, 7.0, 0.0]
    """
    choice("segment_coo", "reduce", reduce, REDUCTIONS)
    return scattered(_by_last_axis(src, index, out, dim_size), out, reduce, floors=False)[0]


def segment_sum_coo(
    src: Array, index: Operand, out: Operand | None = None, dim_size: int | None = None
) -> Array:
    """Sums each run of an index, as torch_scatter's function does.

    `src`, `index`, `out` and `dim_size` are those of `segment_coo`, and so is the result.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 0, 1, 1, 1])
        >>> ops.segment_sum_coo(src, index).tolist()
        [6.0, 12.0]
    """
    return segment_coo(src, index, out, dim_size, "sum")


def segment_add_coo(
    src: Array, index: Operand, out: Operand | None = None, dim_size: int | None = None
) -> Array:
    """Sums each run of an index. It is torch_scatter's other name for `segment_sum_coo`.

    `src`, `index`, `out` and `dim_size` are those of `segment_coo`, and so is the result.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 0, 1, 1, 1])
        >>> ops.segment_add_coo(src, index).tolist()
        [6.0, 12.0]
    """
    return segment_coo(src, index, out, dim_size, "add")


def segment_mean_coo(
    src: Array, index: Operand, out: Operand | None = None, dim_size: int | None = None
) -> Array:
    """Averages each run of an index, as torch_scatter's function does.

    `src`, `index`, `out` and `dim_size` are those of `segment_coo`, and so is the result.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 0, 1, 1, 1])
        >>> ops.segment_mean_coo(src, index).tolist()
        [3.0, 4.0]
    """
    return segment_coo(src, index, out, dim_size, "mean")


def segment_max_coo(
    src: Array, index: Operand, out: Operand | None = None, dim_size: int | None = None
) -> tuple[Array, Array]:
    """Finds the greatest of each run of an index, as torch_scatter's function does.

    `src`, `index`, `out` and `dim_size` are those of `segment_coo`. The result is that function's
    values, and their int64 positions along the axis. Where no element was chosen, as in an empty
    run, the position is the length of that axis.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 0, 1, 1, 1])
        >>> values, positions = ops.segment_max_coo(src, index)
        >>> values.tolist(), positions.tolist()
        ([4.0, 7.0], [1, 2])
    """
    return scattered(_by_last_axis(src, index, out, dim_size), out, "max", with_positions=True)


def segment_min_coo(
    src: Array, index: Operand, out: Operand | None = None, dim_size: int | None = None
) -> tuple[Array, Array]:
    """Finds the least of each run of an index, as torch_scatter's function does.

    `src`, `index`, `out` and `dim_size` are those of `segment_coo`. The result is that function's
    values, and their int64 positions along the axis. Where no element was chosen, as in an empty
    run, the position is the length of that axis.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 4, 7, 1, 4]), torch.tensor([0, 0, 1, 1, 1])
        >>> values, positions = ops.segment_min_coo(src, index)
        >>> values.tolist(), positions.tolist()
        ([2.0, 1.0], [0, 3])
    """
    return scattered(_by_last_axis(src, index, out, dim_size), out, "min", with_positions=True)


def gather_coo(src: Array, index: Operand, out: Operand | None = None) -> Array:
    """Copies each group's element to its members, as `torch_scatter.gather_coo` does.

    `index` (..., N) names elements along axis `index.ndim - 1` of `src`, and its leading axes
    broadcast to those of `src`. The result has the shape of `src`, except that it has N elements
    along that axis. It is written to `out`, if that is given.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> ops.gather_coo(torch.tensor([10.0, 20]), torch.tensor([0, 0, 1, 1, 1])).tolist()
        [10.0, 10.0, 20.0, 20.0, 20.0]
    """
    name = "gather_coo"
    lines = _Lines(name, "index", src, index)
    xp, dim, length = lines.xp, index.ndim - 1, index.shape[-1]
    groups = keys(xp, name, "index", index)
    groups = lines.stretched(groups).swapaxes(0, 1) if dim else groups
    lists = xp.records["segments"](groups, lines.length)
    rows = xp.module.moveaxis(src, dim, 0).reshape(lines.length * lines.count, lines.channels)
    found = gathered(xp, rows, lists).reshape(length, *lines.leading, *lines.trailing)
    return written(xp, name, out, xp.contiguous(xp.module.moveaxis(found, 0, dim)))
