"""Groups that an index in any order names."""

from ..._framework import Array, Operand, framework_of
from ..._options import check_rank, choice
from ._lists import REDUCTIONS, keys
from ._scatter import Indexed, scattered

__all__ = [
    "ingroup_inds",
    "scatter",
    "scatter_add",
    "scatter_max",
    "scatter_mean",
    "scatter_min",
    "scatter_mul",
    "scatter_sum",
]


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
    choice("scatter", "reduce", reduce, (*REDUCTIONS, "mul"))
    return scattered(Indexed("scatter", src, index, dim, out, dim_size), out, reduce)[0]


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
    given = Indexed("scatter", src, index, dim, out, dim_size)
    return scattered(given, out, "max", with_positions=True)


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
    given = Indexed("scatter", src, index, dim, out, dim_size)
    return scattered(given, out, "min", with_positions=True)


def ingroup_inds(group_inds: Array) -> Array:
    """Gives each row's rank within its group, as OpenPCDet's function does.

    `group_inds` (N) holds each row's group, as an integer from 0. The result (N) has its type, and
    holds the number of earlier rows of that group.
    """
    xp, name = framework_of(group_inds), "ingroup_inds"
    check_rank(name, "group_inds", group_inds.shape, 1)
    index = keys(xp, name, "group_inds", group_inds)
    lists = xp.records["segments"](index, xp.size(xp.greatest(index) + 1))
    return xp.cast(xp.records["segment_numbers"](*lists, True), group_inds.dtype)
