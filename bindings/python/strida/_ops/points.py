"""Searches of point clouds, and the features of the points that they find.

A batch of clouds is (B, N, 3). Clouds of different sizes are stacked: (N, 3) holds them in turn,
and counts (B), int32 or int64, give their sizes.
"""

from typing import Any

from .._framework import DETACHED, Array, Framework, Operand, framework_of
from .._options import check_rank, fail, flag, integer, real

__all__ = [
    "ball_query",
    "furthest_point_sample",
    "gather_points",
    "grouping_operation",
    "knn",
    "three_interpolate",
    "three_nn",
]

DETACHED.add("three_nn")  # mmcv's users take its distances for constants.


def _counts(xp: Framework, operator: str, *counts: Any) -> list[Any]:
    return [None if x is None else xp.indices(operator, "counts", x) for x in counts]


def furthest_point_sample(
    points_xyz: Array, num_points: int, batch_cnt: Operand | None = None
) -> Array:
    """Chooses each time the point farthest from those chosen, as mmcv's function does.

    `points_xyz` is (B, N, 3), and the result is int32 indices (B, `num_points`). With the clouds'
    sizes in `batch_cnt` (B), the points are stacked (N, 3), and the indices are rows of the stack.
    """
    xp, name = framework_of(points_xyz), "furthest_point_sample"
    counts, count = _counts(xp, name, batch_cnt), xp.size(integer(name, "num_points", num_points))
    return xp.records["farthest_points"](*xp.reals(points_xyz), *counts, count)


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
    itself. Spare places repeat the first.

    With the clouds' sizes in `xyz_batch_cnt` and `center_xyz_batch_cnt` (B), both are stacked, and
    the result is (M, `sample_num`). It counts within each cloud, and an empty ball begins with -1.
    """
    xp, name = framework_of(xyz), "ball_query"
    counts = _counts(xp, name, xyz_batch_cnt, center_xyz_batch_cnt)
    count = xp.size(integer(name, "sample_num", sample_num))
    radii = real(name, "max_radius", max_radius), real(name, "min_radius", min_radius)
    rows = xp.records[name](*xp.reals(xyz, center_xyz), *counts, count, *radii)
    if xyz_batch_cnt is None:
        return rows
    return xp.records["stack_indices"](rows, *counts, xyz.shape[0], True)


def knn(
    k: int,
    xyz: Array,
    center_xyz: Operand | None = None,
    transposed: bool = False,
    xyz_batch_cnt: Operand | None = None,
    center_xyz_batch_cnt: Operand | None = None,
) -> Array:
    """Finds the `k` points nearest to each centre, nearest first, as `mmcv.ops.knn` does.

    `xyz` is (B, N, 3), and `center_xyz` is (B, M, 3), or by default the points themselves. With
    `transposed`, they are (B, 3, N) and (B, 3, M). The result is int32 indices (B, k, M).

    With the clouds' sizes in `xyz_batch_cnt` and `center_xyz_batch_cnt` (B), both are stacked, and
    the result is (M, k): rows of the stack, or -1 for a missing point.
    """
    xp = framework_of(xyz)
    if center_xyz is None:
        center_xyz, center_xyz_batch_cnt = xyz, xyz_batch_cnt
    clouds = xp.reals(xyz, center_xyz)
    if flag("knn", "transposed", transposed):
        clouds = [x.swapaxes(-1, -2) for x in clouds]
    counts = _counts(xp, "knn", xyz_batch_cnt, center_xyz_batch_cnt)
    found = xp.records["knn"](*clouds, *counts, xp.size(integer("knn", "k", k)))
    return found if xyz_batch_cnt is not None else xp.contiguous(found.swapaxes(1, 2))


def three_nn(
    target: Array,
    source: Operand,
    target_batch_cnt: Operand | None = None,
    source_batch_cnt: Operand | None = None,
) -> tuple[Array, Array]:
    """Finds the three points nearest to each target, as `mmcv.ops.three_nn` does.

    `target` is (B, M, 3) and `source` is (B, N, 3). The result is the distances, which have no
    gradient, and int32 indices into `source`, both (B, M, 3).

    With the clouds' sizes in `target_batch_cnt` and `source_batch_cnt` (B), both are stacked. The
    results are then (M, 3), and the indices are rows of the stack, or -1 for a missing point.
    """
    xp = framework_of(target)
    counts = _counts(xp, "three_nn", source_batch_cnt, target_batch_cnt)
    distances, indices = xp.records["three_nn"](*xp.reals(source, target), *counts)
    return xp.cast(distances, target.dtype) if xp.kind(target) == "f" else distances, indices


def three_interpolate(features: Array, indices: Operand, weight: Operand) -> Array:
    """Sums the weighted features of three points, as mmcv's and OpenPCDet's functions do.

    `features` (B, C, N) with `indices` and `weight` (B, M, 3) gives (B, C, M). Stacked features
    (N, C) with rows of the stack and weights (M, 3) give (M, C). An index of -1 reads zeros, and
    the weights have no gradient.
    """
    xp, name = framework_of(features), "three_interpolate"
    xp.check_floating(name, "features", features)
    values, shares = xp.reals(features, weight)
    places = xp.indices(name, "indices", indices)
    return xp.cast(xp.records[name](values, places, shares), features.dtype)


def grouping_operation(
    features: Array,
    indices: Operand,
    features_batch_cnt: Operand | None = None,
    indices_batch_cnt: Operand | None = None,
) -> Array:
    """Gathers the features of groups of points, as `mmcv.ops.grouping_operation` does.

    `features` (B, C, N) at `indices` (B, M, K) gives (B, C, M, K), and stacked features (N, C) at
    (M, K) give (M, C, K). An index of -1, or an empty ball, gives zeros.

    With the clouds' sizes in `features_batch_cnt` and `indices_batch_cnt` (B), stacked indices
    count within each cloud, as `ball_query`'s do. Without, they are rows of the stack, as `knn`'s
    are.
    """
    xp, name = framework_of(features), "grouping_operation"
    places = xp.indices(name, "indices", indices)
    counts = _counts(xp, name, features_batch_cnt, indices_batch_cnt)
    if (features_batch_cnt is None) != (indices_batch_cnt is None):
        fail(name, "counts", "both or neither", "one")
    check_rank(name, "indices", places.shape, features.ndim)
    if features_batch_cnt is not None:
        places = xp.records["stack_indices"](places, *counts, features.shape[0], False)
    return xp.records["group_points"](features, places)


def gather_points(features: Array, indices: Operand) -> Array:
    """Gathers the features of some points, as `mmcv.ops.gather_points` does.

    `features` (B, C, N) at `indices` (B, M) gives (B, C, M). An index of -1 gives zeros.
    """
    xp = framework_of(features)
    check_rank("gather_points", "indices", indices.shape, 2)
    places = xp.indices("gather_points", "indices", indices)
    return xp.records["group_points"](features, places[:, None])[:, :, 0]
