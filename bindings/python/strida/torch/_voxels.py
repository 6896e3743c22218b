from collections.abc import Sequence

from torch import Tensor

from .. import _options
from ._frontend import as_type, fx_leaf, widened
from ._shortcut import shortcut

_coordinates = shortcut("voxel_coordinates")
_voxel_map = shortcut("voxel_map")
_features = shortcut("voxel_features")


def _group(
    points: Tensor, grid: _options.Options, max_points: int, max_voxels: int, mean: bool
) -> tuple[Tensor, Tensor, Tensor]:
    most = _options.voxel_limit("max_points", max_points, 1)
    wide = widened("voxelization", "points", points)
    sites, begin, listed = _voxel_map(
        wide, *grid, _options.voxel_limit("max_voxels", max_voxels, 0)
    )
    features = as_type(points.dtype, _features(wide, begin, listed, most, mean))
    return features, sites[:, 1:].int(), (begin[1:] - begin[:-1]).clamp(max=most)


@fx_leaf
def voxelization(
    points: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20000,
    deterministic: bool = True,
) -> Tensor | tuple[Tensor, Tensor, Tensor]:
    """`mmcv.ops.voxelization`, sorted by (z, y, x). It is deterministic whatever the last argument.

    Gives the voxels' points (V, max_points, F), their (z, y, x), and their numbers of points. If
    either limit is -1, gives only each point's (z, y, x), or -1 for a point outside.
    """
    grid = _options.voxel_grid(voxel_size, coors_range)
    if max_points == -1 or max_voxels == -1:
        return _coordinates(widened("voxelization", "points", points), *grid)
    return _group(points, grid, max_points, max_voxels, False)


@fx_leaf
def voxel_mean(
    points: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = -1,
    max_voxels: int = -1,
) -> tuple[Tensor, Tensor, Tensor]:
    """Like `voxelization`, with the mean (V, F) of each voxel's points. A limit of -1 is none."""
    grid = _options.voxel_grid(voxel_size, coors_range)
    return _group(points, grid, max_points, max_voxels, True)
