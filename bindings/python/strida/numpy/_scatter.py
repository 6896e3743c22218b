from collections.abc import Sequence

import numpy as np

from .. import _groups, _options
from ._calls import NUMPY, Array, as_type, call, computed_type


def bev_pool(feats: Array, coords: Array, B: int, D: int, H: int, W: int) -> Array:
    grid = _options.bev_grid(B, D, H, W)
    return call("bev_pool", feats, *call("bev_segments", coords, grid), grid)


def bev_pool_v2(
    depth: Array,
    feat: Array,
    ranks_depth: Array,
    ranks_feat: Array,
    ranks_bev: Array,
    bev_feat_shape: Sequence[int],
    interval_starts: Array | None = None,
    interval_lengths: Array | None = None,
) -> Array:
    grid, real = _options.lifted_grid(bev_feat_shape, feat.shape), computed_type(depth, feat)
    ranks = [
        x.clip(-1, 2**31 - 1).astype(np.int32) if x.dtype == np.int64 else x
        for x in (ranks_depth, ranks_feat, ranks_bev)
    ]
    return call("bev_pool_v2", as_type(real, depth), as_type(real, feat), *ranks, grid)


def scatter(
    src: Array,
    index: Array,
    dim: int = -1,
    out: Array | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Array:
    """`torch_scatter.scatter`."""
    return _groups.scatter(NUMPY, src, index, dim, out, dim_size, reduce)[0]


def scatter_sum(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> Array:
    return scatter(src, index, dim, out, dim_size, "sum")


def scatter_add(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> Array:
    return scatter(src, index, dim, out, dim_size, "add")


def scatter_mean(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> Array:
    return scatter(src, index, dim, out, dim_size, "mean")


def scatter_mul(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> Array:
    return scatter(src, index, dim, out, dim_size, "mul")


def scatter_max(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> tuple[Array, Array]:
    return _groups.scatter(NUMPY, src, index, dim, out, dim_size, "max", with_positions=True)


def scatter_min(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> tuple[Array, Array]:
    return _groups.scatter(NUMPY, src, index, dim, out, dim_size, "min", with_positions=True)


def segment_csr(src: Array, indptr: Array, out: Array | None = None, reduce: str = "sum") -> Array:
    """`torch_scatter.segment_csr`."""
    return _groups.segment_csr(NUMPY, src, indptr, out, reduce)


def dynamic_scatter(feats: Array, coors: Array, reduce_type: str = "max") -> tuple[Array, Array]:
    """`mmcv.ops.dynamic_scatter`: each voxel's features, and its coordinates, sorted."""
    return _groups.dynamic_scatter(NUMPY, feats, coors, reduce_type)
