"""Searches for the points near each query."""

from typing import Any

from ..._framework import DETACHED, Array, Operand, framework_of
from ..._options import Sizes, flag, integer, real, sizes
from ._clouds import as_rows, clouds_of, int32_counts

__all__ = [
    "ball_query",
    "knn",
    "knn_distances",
    "knn_edges",
    "radius",
    "three_nn",
    "voxel_query",
]

DETACHED.update(["knn_distances", "three_nn"])  # Their users take distances for constants.


def ball_query(
    min_radius: float,
    max_radius: float,
    sample_num: int,
    xyz: Array,
    center_xyz: Operand,
    xyz_batch_cnt: Operand | None = None,
    center_xyz_batch_cnt: Operand | None = None,
) -> Array:
    """Finds the first points within reach of each centre, as `mmcv.ops.ball_query` does.

    `xyz` is (B, N, 3) and `center_xyz` is (B, M, 3). The result is the int32 indices
    (B, M, `sample_num`) of points from `min_radius` up to `max_radius` away, or at the centre
    itself. If a ball holds fewer points, its first one fills the spare places.

    With the clouds' sizes in `xyz_batch_cnt` and `center_xyz_batch_cnt` (B), both arrays are
    stacked: (N, 3) and (M, 3) hold the clouds in turn. The result is then (M, `sample_num`). Its
    indices count within each cloud, and an empty ball begins with -1.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> xyz = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [2, 0, 0], [9, 0, 0]]])
        >>> centres = torch.tensor([[[0.0, 0, 0], [9, 0, 0]]])
        >>> ops.ball_query(0, 1.5, 3, xyz, centres).tolist()
        [[[0, 1, 0], [3, 3, 3]]]
    """
    xp, name = framework_of(xyz), "ball_query"
    counts = int32_counts(xp, name, xyz_batch_cnt, center_xyz_batch_cnt)
    count = xp.size(integer(name, "sample_num", sample_num))
    radii = real(name, "max_radius", max_radius), real(name, "min_radius", min_radius)
    rows = xp.records[name](*xp.reals(xyz, center_xyz), *counts, count, *radii)
    if xyz_batch_cnt is None:
        return rows
    return xp.records["stack_indices"](rows, *counts, xyz.shape[0], True)


def _nearest(
    record: str, k: int, xyz: Any, centres: Any, transposed: bool, counts: Any, centre_counts: Any
) -> Any:
    xp = framework_of(xyz)
    if centres is None:
        centres, centre_counts = xyz, counts
    clouds = xp.reals(xyz, centres)
    if flag("knn", "transposed", transposed):
        clouds = [x.swapaxes(-1, -2) for x in clouds]
    stacks = int32_counts(xp, "knn", counts, centre_counts)
    return xp.records[record](*clouds, *stacks, xp.size(integer("knn", "k", k)))


def knn(
    k: int,
    xyz: Array,
    center_xyz: Operand | None = None,
    transposed: bool = False,
    xyz_batch_cnt: Operand | None = None,
    center_xyz_batch_cnt: Operand | None = None,
) -> Array:
    """Finds the `k` points nearest to each centre, nearest first, as `mmcv.ops.knn` does.

    `xyz` is (B, N, D), and `center_xyz` is (B, M, D), or by default the points themselves. With
    `transposed`, they are (B, D, N) and (B, D, M). The result is int32 indices (B, k, M).

    With the clouds' sizes in `xyz_batch_cnt` and `center_xyz_batch_cnt` (B), both arrays are
    stacked: (N, D) and (M, D) hold the clouds in turn. The result is then (M, k), and holds rows of
    the stack, or -1 where a cloud has too few points.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> xyz = torch.tensor([[[0.0, 0], [1, 0], [4, 0], [10, 0]]])
        >>> ops.knn(2, xyz, torch.tensor([[[3.0, 0]]])).tolist()
        [[[2], [1]]]
    """
    xp = framework_of(xyz)
    found = _nearest("knn", k, xyz, center_xyz, transposed, xyz_batch_cnt, center_xyz_batch_cnt)
    return found if xyz_batch_cnt is not None else xp.contiguous(found.swapaxes(1, 2))


def knn_distances(
    k: int,
    xyz: Array,
    center_xyz: Operand | None = None,
    transposed: bool = False,
    xyz_batch_cnt: Operand | None = None,
    center_xyz_batch_cnt: Operand | None = None,
) -> tuple[Array, Array]:
    """Finds the `k` points nearest to each centre, as `knn` does, with their distances.

    `k`, `xyz`, `center_xyz`, `transposed`, `xyz_batch_cnt` and `center_xyz_batch_cnt` are those of
    `knn`. The result is the unsquared distances, which have no gradient, and then the indices that
    `knn` gives. Both have one shape, and a missing point is infinitely far.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> xyz = torch.tensor([[[3.0, 4], [0, 2], [9, 9]]])
        >>> distances, indices = ops.knn_distances(2, xyz, torch.zeros((1, 1, 2)))
        >>> distances.tolist(), indices.tolist()
        ([[[2.0], [5.0]]], [[[1], [0]]])
    """
    xp, counts = framework_of(xyz), (xyz_batch_cnt, center_xyz_batch_cnt)
    found = _nearest("knn_distances", k, xyz, center_xyz, transposed, *counts)
    distances, indices = (
        x if xyz_batch_cnt is not None else xp.contiguous(x.swapaxes(1, 2)) for x in found
    )
    return xp.cast(distances, xyz.dtype) if xp.kind(xyz) == "f" else distances, indices


def knn_edges(
    x: Array,
    y: Operand,
    k: int,
    batch_x: Operand | None = None,
    batch_y: Operand | None = None,
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Array:
    """Pairs each query with its `k` nearest points, as `torch_cluster.knn` does.

    `x` (N, D) holds the points, and `y` (M, D) the queries. `batch_x` (N) and `batch_y` (M) hold
    their clouds, in rising order, and `batch_size` is the number of clouds. With `cosine`, the
    least angle is nearest. The result is int64 (2, E) of (query, point), nearest first.
    `num_workers` has no effect.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points, queries = torch.tensor([[0.0], [1], [4], [10]]), torch.tensor([[3.0], [9]])
        >>> ops.knn_edges(points, queries, 2).tolist()
        [[0, 0, 1, 1], [2, 1, 3, 2]]
    """
    xp, name = framework_of(x), "knn_edges"
    counts = clouds_of(xp, name, batch_size, (x, batch_x), (y, batch_y))
    clouds = xp.reals(as_rows(x), as_rows(y))
    if flag(name, "cosine", cosine):
        clouds = [each / xp.module.sqrt((each * each).sum(1))[:, None] for each in clouds]
    found = xp.records["knn"](*clouds, *counts, xp.size(integer(name, "k", k)))
    queries, ranks = xp.module.where(found >= 0)
    return xp.module.stack([queries, xp.cast(found[queries, ranks], xp.module.int64)])


def radius(
    x: Array,
    y: Operand,
    r: float,
    batch_x: Operand | None = None,
    batch_y: Operand | None = None,
    max_num_neighbors: int = 32,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Array:
    """Pairs each query with the points that are nearer than `r`, as `torch_cluster.radius` does.

    `x` (N, D), `y` (M, D), `batch_x`, `batch_y`, `num_workers` and `batch_size` are those of
    `knn_edges`. A query keeps its first `max_num_neighbors` points, by index. The result is int64
    (2, E) of (query, point).

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points, queries = torch.tensor([[0.0], [1], [4], [10]]), torch.tensor([[3.0], [9]])
        >>> ops.radius(points, queries, 2.5).tolist()
        [[0, 0, 1], [1, 2, 3]]
    """
    xp, name = framework_of(x), "radius"
    counts = clouds_of(xp, name, batch_size, (x, batch_x), (y, batch_y))
    most = xp.size(integer(name, "max_num_neighbors", max_num_neighbors))
    clouds = xp.reals(as_rows(x), as_rows(y))
    return xp.records["radius_search"](*clouds, *counts, real(name, "r", r), most, False)


def voxel_query(
    max_range: Sizes,
    radius: float,
    nsample: int,
    xyz: Array,
    new_xyz: Operand,
    new_coords: Operand,
    point_indices: Operand,
) -> tuple[Array, Array]:
    """Finds points in the voxels about each query, as OpenPCDet's function does.

    `point_indices` (B, Z, Y, X) holds each voxel's row of `xyz` (N, 3), or -1. The queries are
    `new_xyz` (M, 3), in the voxels `new_coords` (M, 4) of (batch, z, y, x). Each walks the voxels
    up to `max_range` (z, y, x) away, and keeps the first `nsample` points within `radius`.

    The result is int32 rows (M, `nsample`), whose spare places repeat the first, and bools (M) for
    the queries that found none, whose rows are 0.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> xyz = torch.tensor([[0.5, 0.5, 0.5], [1.5, 0.5, 0.5], [3.5, 0.5, 0.5]])
        >>> table = torch.tensor([[[[0, 1, -1, 2]]]])  # four voxels along x
        >>> query, voxel = torch.tensor([[1.25, 0.5, 0.5]]), torch.tensor([[0, 0, 0, 1]])
        >>> rows, is_empty = ops.voxel_query((0, 0, 1), 1.0, 3, xyz, query, voxel, table)
        >>> rows.tolist(), is_empty.tolist()
        ([[0, 1, 0]], [False])
    """
    xp, name = framework_of(xyz), "voxel_query"
    rows = xp.records[name](
        *xp.reals(xyz, new_xyz),
        xp.indices(name, "new_coords", new_coords),
        xp.indices(name, "point_indices", point_indices),
        xp.size(integer(name, "nsample", nsample)),
        real(name, "radius", radius),
        sizes(name, "max_range", max_range, 3, least=0),
    )
    return rows.clip(0, None), (rows[:, :1] >= 0).sum(1) == 0


def three_nn(
    target: Array,
    source: Operand,
    target_batch_cnt: Operand | None = None,
    source_batch_cnt: Operand | None = None,
) -> tuple[Array, Array]:
    """Finds the three points nearest to each target, as `mmcv.ops.three_nn` does.

    `target` is (B, M, 3) and `source` is (B, N, 3). The result is the distances, which have no
    gradient, and int32 indices into `source`, both (B, M, 3).

    With the clouds' sizes in `target_batch_cnt` and `source_batch_cnt` (B), both arrays are
    stacked: (M, 3) and (N, 3) hold the clouds in turn. The results are then (M, 3), and the indices
    are rows of the stack, or -1 for a missing point.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> source = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [4, 0, 0], [10, 0, 0]]])
        >>> distances, indices = ops.three_nn(torch.tensor([[[3.0, 0, 0]]]), source)
        >>> distances.tolist(), indices.tolist()
        ([[[1.0, 2.0, 3.0]]], [[[2, 1, 0]]])
    """
    xp = framework_of(target)
    counts = int32_counts(xp, "three_nn", source_batch_cnt, target_batch_cnt)
    distances, indices = xp.records["three_nn"](*xp.reals(source, target), *counts)
    return xp.cast(distances, target.dtype) if xp.kind(target) == "f" else distances, indices
