from collections.abc import Sequence

from torch import Tensor

from .. import _options, _voxels
from ._framework import TORCH
from ._frontend import fx_leaf


@fx_leaf
def voxelization(
    points: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20000,
    deterministic: bool = True,
    sorted: bool = False,
) -> Tensor | tuple[Tensor, Tensor, Tensor]:
    """`mmcv.ops.voxelization`. It is deterministic whatever that argument says.

    Gives the voxels' points (V, max_points, F), their (z, y, x), and their numbers of points. The
    voxels come in the order of their first points, or with `sorted` by (z, y, x). If either limit
    is -1, it gives only each point's (z, y, x), or -1 for a point outside.
    """
    _options.flag("voxelization", "deterministic", deterministic)
    grid = voxel_size, coors_range
    return _voxels.voxels(TORCH, points, *grid, max_points, max_voxels, sorted, mean=False)


@fx_leaf
def voxel_mean(
    points: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = -1,
    max_voxels: int = -1,
    sorted: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """Like `voxelization`, with the mean (V, F) of each voxel's points. A limit of -1 is none."""
    grid = voxel_size, coors_range
    return _voxels.voxels(TORCH, points, *grid, max_points, max_voxels, sorted, mean=True)
