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

    The result has the shape of `src`, except that it has `dim_size` groups along `dim`. By default
    the greatest index decides their number, and on a GPU the call waits to read it. An empty group
    gives 0, or 1 for "mul". With `out`, the reduction starts from its values, and is written there.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> rows, index = torch.tensor([[1.0, 10], [2, 20], [3, 30]]), torch.tensor([0, 2, 0])
        >>> ops.scatter(rows, index, dim=0).tolist()
        [[4.0, 40.0], [0.0, 0.0], [2.0, 20.0]]
        >>> ops.scatter(rows, index, dim=0, reduce="max").tolist()
        [[3.0, 30.0], [0.0, 0.0], [2.0, 20.0]]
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
    `src`, except that it has one element for each group along `dim`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 7, 4, 1]), torch.tensor([0, 1, 0, 1])
        >>> ops.scatter_sum(src, index).tolist()
        [6.0, 8.0]
    """
    return scatter(src, index, dim, out, dim_size, "sum")


def scatter_add(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
) -> Array:
    """Sums the elements that share an index. It is torch_scatter's other name for `scatter_sum`.

    `src`, `index`, `dim`, `out` and `dim_size` are those of `scatter`. The result has the shape of
    `src`, except that it has one element for each group along `dim`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 7, 4, 1]), torch.tensor([0, 1, 0, 1])
        >>> ops.scatter_add(src, index).tolist()
        [6.0, 8.0]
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
    `src`, except that it has one element for each group along `dim`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 7, 4, 1]), torch.tensor([0, 1, 0, 1])
        >>> ops.scatter_mean(src, index).tolist()
        [3.0, 4.0]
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
    `src`, except that it has one element for each group along `dim`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 7, 4, 1]), torch.tensor([0, 1, 0, 1])
        >>> ops.scatter_mul(src, index).tolist()
        [8.0, 7.0]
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
    their int64 positions along `dim`. Both have the shape of `src`, except that they have one
    element for each group along `dim`. Where no element was chosen, as in an empty group, the
    position is the length of that axis.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 7, 4, 1]), torch.tensor([0, 1, 0, 1])
        >>> values, positions = ops.scatter_max(src, index)
        >>> values.tolist(), positions.tolist()
        ([4.0, 7.0], [2, 1])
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
    their int64 positions along `dim`. Both have the shape of `src`, except that they have one
    element for each group along `dim`. Where no element was chosen, as in an empty group, the
    position is the length of that axis.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([2.0, 7, 4, 1]), torch.tensor([0, 1, 0, 1])
        >>> values, positions = ops.scatter_min(src, index)
        >>> values.tolist(), positions.tolist()
        ([2.0, 1.0], [0, 3])
    """
    given = Indexed("scatter", src, index, dim, out, dim_size)
    return scattered(given, out, "min", with_positions=True)


def ingroup_inds(group_inds: Array) -> Array:
    """Gives each row's rank within its group, as OpenPCDet's function does.

    `group_inds` (N) holds each row's group, as an integer from 0. The result (N) has its type, and
    holds the number of earlier rows of that group.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> ops.ingroup_inds(torch.tensor([2, 0, 2, 2, 0])).tolist()
        [0, 0, 1, 2, 1]
    """
    xp, name = framework_of(group_inds), "ingroup_inds"
    check_rank(name, "group_inds", group_inds.shape, 1)
    index = keys(xp, name, "group_inds", group_inds)
    lists = xp.records["segments"](index, xp.size(xp.greatest(index) + 1))
    return xp.cast(xp.records["segment_numbers"](*lists, True), group_inds.dtype)
