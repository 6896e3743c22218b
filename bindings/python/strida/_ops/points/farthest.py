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
    """Chooses points that are spread over a cloud, as `mmcv.ops.furthest_point_sample` does.

    It begins at the first finite point, and then each time chooses the point that is farthest from
    those already chosen.

    `points_xyz` is (B, N, D), and the result is int32 indices (B, `num_points`). With the clouds'
    sizes in `batch_cnt` (B), the points are stacked: (N, D) holds the clouds in turn, and the
    indices are rows of that stack.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [4, 0, 0], [10, 0, 0]]])
        >>> ops.furthest_point_sample(points, 3).tolist()
        [[0, 3, 2]]
    """
    xp, name = framework_of(points_xyz), "furthest_point_sample"
    counts = int32_counts(xp, name, batch_cnt)
    count = xp.size(integer(name, "num_points", num_points))
    return xp.records["farthest_points"](*xp.reals(points_xyz), *counts, count)


def furthest_point_sample_with_dist(
    points_dist: Array, num_points: int, start: Operand | None = None
) -> Array:
    """Runs `furthest_point_sample` on a matrix of distances, as mmcv's function does.

    Row i of `points_dist` (B, N, N) holds the distances from point i. Each cloud begins at its
    point 0, or at the one in `start` (B). The result is int32 indices (B, `num_points`).

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> distances = torch.tensor([[[0.0, 1, 5], [1, 0, 4], [5, 4, 0]]])
        >>> ops.furthest_point_sample_with_dist(distances, 2).tolist()
        [[0, 2]]
    """
    xp, name = framework_of(points_dist), "furthest_point_sample_with_dist"
    count = xp.size(integer(name, "num_points", num_points))
    starts = _starts(xp, name, start)
    return xp.records["farthest_points_by_distance"](*xp.reals(points_dist), starts, count)


def stack_farthest_point_sample(
    xyz: Array, xyz_batch_cnt: Operand, npoint: int | Operand, start: Operand | None = None
) -> Array:
    """Runs `furthest_point_sample` with a count for each cloud, as OpenPCDet's function does.

    `xyz` (N, D) holds the clouds in turn, and `xyz_batch_cnt` (B) gives their sizes. `npoint` is
    the number of points to choose: one for all clouds, or an array (B). Each cloud begins at its
    first point, or at the index within it that `start` (B) holds. The result is the int32 rows of
    the stack that were chosen, for each cloud in turn.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> xyz = torch.tensor([[0.0, 0, 0], [1, 0, 0], [5, 0, 0], [10, 0, 0], [12, 0, 0]])
        >>> sizes, wanted = torch.tensor([3, 2]), torch.tensor([2, 1])
        >>> ops.stack_farthest_point_sample(xyz, sizes, wanted).tolist()
        [0, 2, 3]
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

    `src` is (N, D). `batch` (N) holds each point's cloud, in rising order, and `batch_size` is the
    number of clouds. In their place, `ptr` (B + 1) may hold the clouds' offsets. A cloud of n
    points gives ceil(`ratio` * n), where the ratio is one number or (B), and 0.5 by default. It
    begins at its first point, or with `random_start` at one that the framework's generator draws.
    The result is int64 rows of `src`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[0.0, 0], [1, 0], [10, 0], [4, 0]])
        >>> ops.fps(points, ratio=0.5, random_start=False).tolist()
        [0, 2]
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
