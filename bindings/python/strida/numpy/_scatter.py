from collections.abc import Sequence

from .. import _groups
from ._calls import NUMPY, Array


def bev_pool(feats: Array, coords: Array, B: int, D: int, H: int, W: int) -> Array:
    return _groups.bev_pool(NUMPY, feats, coords, (B, D, H, W))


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
    ranks = ranks_depth, ranks_feat, ranks_bev
    return _groups.bev_pool_v2(NUMPY, depth, feat, ranks, bev_feat_shape)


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
