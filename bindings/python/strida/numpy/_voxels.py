from collections.abc import Sequence

from .. import _options, _voxels
from .._options import Sizes
from ._calls import NUMPY, Array, call


def voxelization(
    points: Array,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20000,
    deterministic: bool = True,
    sorted: bool = False,
) -> Array | tuple[Array, Array, Array]:
    _options.flag("voxelization", "deterministic", deterministic)
    grid = voxel_size, coors_range
    return _voxels.voxels(NUMPY, points, *grid, max_points, max_voxels, sorted, mean=False)


def voxel_mean(
    points: Array,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = -1,
    max_voxels: int = -1,
    sorted: bool = False,
) -> tuple[Array, Array, Array]:
    grid = voxel_size, coors_range
    return _voxels.voxels(NUMPY, points, *grid, max_points, max_voxels, sorted, mean=True)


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
