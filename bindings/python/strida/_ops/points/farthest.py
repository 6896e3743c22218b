"""Farthest point sampling."""

from collections.abc import Sequence
from typing import Any

from ..._framework import Array, Framework, Operand, framework_of
from ..._options import flag, integer, real
from ._clouds import as_rows, clouds_of, int32_counts

__all__ = [
    "fps",
    "furthest_point_sample",
    "furthest_point_sample_with_dist",
    "stack_farthest_point_sample",
]


def _starts(xp: Framework, operator: str, start: Any) -> Any:
    if start is None:
        return None
    xp.check_integers(operator, "start", start)
    return xp.cast(start, xp.module.int64)


def furthest_point_sample(
    points_xyz: Array, num_points: int, batch_cnt: Operand | None = None
) -> Array:
    """Chooses each time the point farthest from those chosen, as mmcv's function does.

    `points_xyz` is (B, N, D), and the result is int32 indices (B, `num_points`). With the clouds'
    sizes in `batch_cnt` (B), the points are stacked (N, D), and the indices are rows of the stack.
    """
    xp, name = framework_of(points_xyz), "furthest_point_sample"
    counts = int32_counts(xp, name, batch_cnt)
    count = xp.size(integer(name, "num_points", num_points))
    return xp.records["farthest_points"](*xp.reals(points_xyz), *counts, count)


def furthest_point_sample_with_dist(
    points_dist: Array, num_points: int, start: Operand | None = None
) -> Array:
    """Is `furthest_point_sample` by a matrix of distances, as mmcv's function is.

    Row i of `points_dist` (B, N, N) holds the distances from point i. Each cloud begins at its
    point 0, or at the one in `start` (B). The result is int32 indices (B, `num_points`).
    """
    xp, name = framework_of(points_dist), "furthest_point_sample_with_dist"
    count = xp.size(integer(name, "num_points", num_points))
    starts = _starts(xp, name, start)
    return xp.records["farthest_points_by_distance"](*xp.reals(points_dist), starts, count)


def stack_farthest_point_sample(
    xyz: Array, xyz_batch_cnt: Operand, npoint: int | Operand, start: Operand | None = None
) -> Array:
    """Is `furthest_point_sample` with a count for each cloud, as OpenPCDet's function is.

    `xyz` (N, D) stacks clouds of the sizes `xyz_batch_cnt` (B). `npoint` is one count, or (B) of
    them. Each cloud begins at its first point, or at the index within it that `start` (B) holds.
    The result is the int32 rows of the stack that were chosen, for each cloud in turn.
    """
    xp, name = framework_of(xyz), "stack_farthest_point_sample"
    (counts,) = int32_counts(xp, name, xyz_batch_cnt)
    if getattr(npoint, "ndim", 0) > 0:
        picks = xp.indices(name, "npoint", npoint)
        total = xp.size(picks.sum())
    else:
        count = xp.size(integer(name, "npoint", npoint))
        picks = xp.ones(counts, counts.shape, xp.module.int32) * count
        total = counts.shape[0] * count
    starts = _starts(xp, name, start)
    return xp.records["farthest_points_each"](*xp.reals(xyz), counts, picks, starts, total)


def fps(
    src: Array,
    batch: Operand | None = None,
    ratio: float | Operand | None = None,
    random_start: bool = True,
    batch_size: int | None = None,
    ptr: Operand | Sequence[int] | None = None,
) -> Array:
    """Chooses a share of each cloud by farthest points, as `torch_cluster.fps` does.

    `src` is (N, D). `batch` (N) holds each point's cloud, in rising order, out of `batch_size`; or
    `ptr` (B + 1) holds the clouds' offsets. A cloud of n points gives ceil(`ratio` * n), where the
    ratio is one number or (B), and 0.5 by default. It begins at its first point, or with
    `random_start` at one that the framework's generator draws. The result is int64 rows of `src`.
    """
    xp, name = framework_of(src), "fps"
    if ptr is None:
        (counts,) = clouds_of(xp, name, batch_size, (src, batch))
    else:
        offsets: Any = ptr
        if not isinstance(ptr, xp.array_type):
            offsets = xp.from_list(src, ptr)
        counts = xp.indices(name, "ptr", offsets[1:] - offsets[:-1])
    share = 0.5 if ratio is None else ratio
    if not isinstance(share, xp.array_type):
        share = real(name, "ratio", share)
    # In float32, as in torch_cluster. In double, 0.07 of 100 points would be eight.
    wanted = xp.module.ceil(xp.cast(counts, xp.module.float32) * share)
    starts = None
    if flag(name, "random_start", random_start):
        starts = xp.cast(xp.random(counts) * counts, xp.module.int64)
    picks = xp.cast(wanted, xp.module.int64)
    return xp.cast(
        stack_farthest_point_sample(as_rows(src), counts, picks, starts), xp.module.int64
    )
