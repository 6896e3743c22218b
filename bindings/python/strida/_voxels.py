"""mmcv's voxelization, written once for PyTorch and NumPy."""

from collections.abc import Sequence
from typing import Any

from ._framework import Array, Framework
from ._options import fail, flag, integer, numbers

_NAME = "voxelization"
_NO_LIMIT = 2**31 - 1


def _grid(xp: Framework, points: Array, size: Sequence[float], bounds: Sequence[float]) -> Any:
    """The first arguments of the records."""
    if xp.kind(points) != "f":
        fail(_NAME, "points", "a floating type", points.dtype)
    sizes, ends = numbers(_NAME, "voxel_size", size, 3), numbers(_NAME, "coors_range", bounds, 6)
    return *xp.reals(points), sizes, ends


def _limit(xp: Framework, argument: str, given: int, least: int) -> Any:
    """None for -1. In a graph, the record refuses a -1 that a tensor brings later."""
    limit = xp.size(integer(_NAME, argument, given))
    if xp.surely(limit == -1):
        return None
    if xp.surely(limit < least):
        fail(_NAME, argument, f"at least {least}, or -1", limit)
    return limit


def voxels(
    xp: Framework,
    points: Array,
    size: Sequence[float],
    bounds: Sequence[float],
    max_points: int,
    max_voxels: int,
    is_sorted: bool,
    mean: bool,
) -> Any:
    """Each voxel's points or their mean, its (z, y, x), and its number of points."""
    wide, *grid = _grid(xp, points, size, bounds)
    by_first_point = not flag(_NAME, "sorted", is_sorted)
    limits = _limit(xp, "max_points", max_points, 1), _limit(xp, "max_voxels", max_voxels, 0)
    if not mean and any(limit is None for limit in limits):
        return xp.call("voxel_coordinates", wide, *grid)
    most, most_voxels = (_NO_LIMIT if limit is None else limit for limit in limits)
    sites, begin, listed = xp.call("voxel_map", wide, *grid, most_voxels, by_first_point)
    features = xp.cast(xp.call("voxel_features", wide, begin, listed, most, mean), points.dtype)
    counts = (begin[1:] - begin[:-1]).clip(None, most)
    return features, xp.cast(sites[:, 1:], xp.module.int32), counts
