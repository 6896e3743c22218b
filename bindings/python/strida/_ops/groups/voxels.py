"""Points by voxel."""

from collections.abc import Sequence
from typing import Any

from ..._framework import Array, Framework, Operand, framework_of
from ..._options import check_rank, choice, fail, flag, integer, numbers, real
from ._lists import Lists, reduced

__all__ = [
    "dynamic_scatter",
    "dynamic_scatter_with_id",
    "grid_cluster",
    "voxel_mean",
    "voxelization",
]

_NO_LIMIT = 2**31 - 1


def by_voxel(feats: Any, coors: Any, reduce_type: str) -> tuple[Any, Any, Lists]:
    xp = framework_of(feats)
    choice("dynamic_scatter", "reduce_type", reduce_type, ("max", "sum", "mean"))
    xp.check_integers("dynamic_scatter", "coors", coors)
    cells, *lists = xp.records["voxel_segments"](xp.cast(coors, xp.module.int64))
    return reduced(xp, feats, lists, reduce_type, floors=True), xp.cast(cells, coors.dtype), lists


def dynamic_scatter(feats: Array, coors: Operand, reduce_type: str = "max") -> tuple[Array, Array]:
    """Reduces the features of the points in each voxel, as `mmcv.ops.dynamic_scatter` does.

    `feats` is (N, C), and `coors` (N, 3) or (N, 4) holds each point's voxel, as integers. A point
    with a negative coordinate is dropped. `reduce_type` is "max", "sum" or "mean". The result is
    the voxels' features (V, C), and their coordinates (V, 3) or (V, 4), sorted.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> features = torch.tensor([[1.0], [2], [5]])
        >>> voxel_of_point = torch.tensor([[0, 0, 7], [0, 0, 3], [0, 0, 7]])
        >>> means, voxels = ops.dynamic_scatter(features, voxel_of_point, "mean")
        >>> means.tolist(), voxels.tolist()
        ([[2.0], [3.0]], [[0, 0, 3], [0, 0, 7]])
    """
    return by_voxel(feats, coors, reduce_type)[:2]


def dynamic_scatter_with_id(
    feats: Array, coors: Operand, reduce_type: str = "max"
) -> tuple[Array, Array, Array]:
    """Reduces features by voxel, as `dynamic_scatter` does, and also gives each point's voxel.

    `feats` (N, C), `coors` and `reduce_type` are those of `dynamic_scatter`. After its two results
    comes each point's int32 row in them (N), or -1 for a point that is dropped.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> features = torch.tensor([[1.0], [2], [5], [9]])
        >>> voxel_of_point = torch.tensor([[0, 0, 7], [0, 0, 3], [0, 0, 7], [-1, -1, -1]])
        >>> maxima, voxels, rows = ops.dynamic_scatter_with_id(features, voxel_of_point)
        >>> maxima.tolist(), rows.tolist()
        ([[2.0], [5.0]], [1, 0, 1, -1])
    """
    features, cells, lists = by_voxel(feats, coors, reduce_type)
    return features, cells, framework_of(feats).records["segment_numbers"](*lists, False)


def _limit(xp: Framework, argument: str, given: int, least: int) -> Any:
    """None for -1. In a graph, the record refuses a -1 that a tensor brings later."""
    limit = xp.size(integer("voxelization", argument, given))
    if xp.holds_now(limit == -1):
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

    The rows of `points` (P, F) begin with (x, y, z). `voxel_size` holds a voxel's sides along
    (x, y, z), in the points' unit, and `coors_range` is the grid's least (x, y, z) and then its
    greatest. Points outside are dropped.

    The result is the voxels' first points (V, `max_points`, F), padded with zeros, their int32
    (z, y, x) (V, 3), and their numbers of points (V). There are at most `max_voxels`, in the order
    of their first points, or with `sorted` by (z, y, x). If either limit is -1, the result is only
    each point's (z, y, x) (P, 3), or -1 for a point outside. It is the same on every run, whatever
    `deterministic` says.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[2.25, 0, 0], [0.5, 0, 0], [2.75, 0, 0]])
        >>> size, bounds = (1, 1, 1), (0, 0, 0, 4, 1, 1)  # four voxels along x
        >>> voxels, zyx, counts = ops.voxelization(points, size, bounds, max_points=2)
        >>> voxels[:, :, 0].tolist()  # the x of each voxel's points
        [[2.25, 2.75], [0.5, 0.0]]
        >>> zyx.tolist(), counts.tolist()
        ([[0, 0, 2], [0, 0, 0]], [2, 1])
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
    """Averages the points in each voxel, or only its first ones.

    `points` (P, F), `voxel_size`, `coors_range`, `max_points`, `max_voxels` and `sorted` are those
    of `voxelization`, but -1 means that there is no limit. The result is the voxels' means (V, F),
    their int32 (z, y, x) (V, 3), and their numbers of points (V).

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[2.25, 0, 0], [0.5, 0, 0], [2.75, 0, 0]])
        >>> means, zyx, counts = ops.voxel_mean(points, (1, 1, 1), (0, 0, 0, 4, 1, 1))
        >>> means.tolist()
        [[2.5, 0.0, 0.0], [0.5, 0.0, 0.0]]
        >>> zyx.tolist(), counts.tolist()
        ([[0, 0, 2], [0, 0, 0]], [2, 1])
    """
    return _voxels(points, voxel_size, coors_range, max_points, max_voxels, sorted, mean=True)


def grid_cluster(
    pos: Array,
    size: Operand | Sequence[float],
    start: Operand | Sequence[float] | None = None,
    end: Operand | Sequence[float] | None = None,
) -> Array:
    """Numbers each point's cell in a regular grid, as `torch_cluster.grid_cluster` does.

    `pos` is (N, D), or (N) for one axis. `size`, `start` and `end` each have D numbers: a cell's
    sides, and the grid's corners, which default to those of the points. The result is int64 (N).
    The cells' numbers run fastest along the first axis, and a point that is not finite gets -1.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[0.0, 0], [0.5, 0.5], [2.5, 0], [0, 1.5]])
        >>> ops.grid_cluster(points, (1, 1)).tolist()  # The grid is three cells wide.
        [0, 0, 2, 3]
    """
    xp, name = framework_of(pos), "grid_cluster"
    check_rank(name, "pos", pos.shape, 1, 2)

    def option(argument: str, given: Any) -> Any:
        if isinstance(given, xp.array_type):
            return xp.cast(given, xp.module.float64).flatten()
        return [] if given is None else [real(name, argument, x) for x in given]

    grid = option("size", size), option("start", start), option("end", end)
    return xp.records[name](*xp.reals(pos[:, None] if pos.ndim == 1 else pos), *grid)
