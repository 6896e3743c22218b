from collections.abc import Sequence

import numpy as np

from .. import _options
from .._options import Sizes
from ._calls import Array, call, widened


def _group(
    points: Array, grid: _options.Options, max_points: int, max_voxels: int, mean: bool
) -> tuple[Array, Array, Array]:
    most = _options.voxel_limit("max_points", max_points, 1)
    wide = widened("voxelization", "points", points)
    sites, begin, listed = call(
        "voxel_map", wide, *grid, _options.voxel_limit("max_voxels", max_voxels, 0)
    )
    features = call("voxel_features", wide, begin, listed, most, mean)
    counts = np.minimum(np.diff(begin), most)
    return features.astype(points.dtype, copy=False), sites[:, 1:].astype(np.int32), counts


def voxelization(
    points: Array,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20000,
    deterministic: bool = True,
) -> Array | tuple[Array, Array, Array]:
    grid = _options.voxel_grid(voxel_size, coors_range)
    if max_points == -1 or max_voxels == -1:
        return call("voxel_coordinates", widened("voxelization", "points", points), *grid)
    return _group(points, grid, max_points, max_voxels, False)


def voxel_mean(
    points: Array,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = -1,
    max_voxels: int = -1,
) -> tuple[Array, Array, Array]:
    grid = _options.voxel_grid(voxel_size, coors_range)
    return _group(points, grid, max_points, max_voxels, True)


def sparse_max_pool3d_coo(
    indices: Array,
    values: Array,
    shape: Sequence[int],
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> tuple[Array, Array]:
    grid = _options.sparse_grid(indices.shape, shape)
    window = _options.window(kernel_size, stride, padding, dilation, ceil_mode)
    sites, *links, _ = call("pool_map", indices.T, grid, *window)
    return sites.T, call("pool_maxima", values, *links, False)
