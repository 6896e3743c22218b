"""The points in 3-D boxes, and their features."""

from ..._framework import DETACHED, Array, Operand, framework_of
from ..._options import Sizes, check_rank, choice, fail, flag, integer, sizes
from ..._records import RECORDS

__all__ = [
    "points_in_boxes_all",
    "points_in_boxes_part",
    "roiaware_pool3d",
    "roipoint_pool3d",
]

DETACHED.add("roipoint_pool3d")  # A second stage takes it for its input.

_POOL_MODES = RECORDS["roiaware_pool3d"].choices("mode")


def _located(points: Array, boxes: Operand, every: bool) -> Array:
    """mmcv's z is a box's bottom wherever it looks for points."""
    xp = framework_of(points)
    return xp.records["points_in_boxes"](*xp.reals(points, boxes), every, True)


def points_in_boxes_part(points: Array, boxes: Operand) -> Array:
    """Finds the first box that holds each point, as `mmcv.ops.points_in_boxes_part` does.

    `points` is (B, P, 3), and `boxes` (B, T, 7) holds (x, y, z, dx, dy, dz, heading), with z at the
    bottom and the heading in radians. The result is int32 indices (B, P), with -1 for a point in no
    box.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[[0.0, 0, 1], [3, 0, 1], [9, 0, 1]]])
        >>> boxes = torch.tensor([[[0.0, 0, 0, 2, 2, 2, 0], [0, 0, 0, 8, 2, 2, 0]]])  # 2 and 8 long
        >>> ops.points_in_boxes_part(points, boxes).tolist()
        [[0, 1, -1]]
    """
    return _located(points, boxes, False)


def points_in_boxes_all(points: Array, boxes: Operand) -> Array:
    """Finds every box that holds each point, as `mmcv.ops.points_in_boxes_all` does.

    `points` is (B, P, 3), and `boxes` (B, T, 7) holds (x, y, z, dx, dy, dz, heading), with z at the
    bottom and the heading in radians. The result is int32 (B, P, T), with 1 where a box holds a
    point, and otherwise 0.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[[0.0, 0, 1], [3, 0, 1], [9, 0, 1]]])
        >>> boxes = torch.tensor([[[0.0, 0, 0, 2, 2, 2, 0], [0, 0, 0, 8, 2, 2, 0]]])  # 2 and 8 long
        >>> ops.points_in_boxes_all(points, boxes).tolist()
        [[[1, 1], [0, 1], [0, 0]]]
    """
    return _located(points, boxes, True)


def roiaware_pool3d(
    rois: Array,
    pts: Operand,
    pts_feature: Operand,
    out_size: Sizes,
    max_pts_per_voxel: int = 128,
    mode: str = "max",
    z_at_centre: bool = False,
) -> Array:
    """Pools the features of the points in each cell of each 3-D box, as mmcv's module does.

    `rois` (R, 7) holds (x, y, z, dx, dy, dz, heading), with the heading in radians. Its z is a
    box's bottom, or with `z_at_centre` its centre, as in OpenPCDet. `pts` is (P, 3), and
    `pts_feature` (P, C). A box has `out_size` cells, one number or (X, Y, Z), each of which keeps
    its first `max_pts_per_voxel` - 1 points. `mode` is "max" or "avg". The result is
    (R, X, Y, Z, C), with 0 for an empty cell.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> rois = torch.tensor([[0.0, 0, 0, 4, 2, 2, 0]])  # from x = -2 to 2
        >>> points = torch.tensor([[-1.0, 0, 1], [0.5, 0, 1], [1.5, 0, 1]])
        >>> features = torch.tensor([[10.0], [30], [20]])
        >>> ops.roiaware_pool3d(rois, points, features, (2, 1, 1)).flatten().tolist()
        [10.0, 30.0]
    """
    xp, name = framework_of(rois), "roiaware_pool3d"
    check_rank(name, "rois", rois.shape, 2)
    check_rank(name, "pts", pts.shape, 2)
    xp.check_floating(name, "pts_feature", pts_feature)
    cells, pooling = sizes(name, "out_size", out_size, 3), choice(name, "mode", mode, _POOL_MODES)
    slots = xp.size(integer(name, "max_pts_per_voxel", max_pts_per_voxel))
    if xp.surely(slots < 2):
        fail(name, "max_pts_per_voxel", "at least 2", slots)
    bottom = not flag(name, "z_at_centre", z_at_centre)
    lists = xp.records["box_map"](*xp.reals(pts[None], rois[None]), cells, bottom)
    pooled = xp.records[name](*xp.reals(pts_feature), *lists, cells, pooling, slots - 1)
    return xp.cast(pooled, pts_feature.dtype)


def roipoint_pool3d(
    points: Array,
    point_features: Operand,
    boxes3d: Operand,
    num_sampled_points: int = 512,
    z_at_centre: bool = False,
) -> tuple[Array, Array]:
    """Takes the first points in each 3-D box, with their features, as mmcv's module does.

    `points` is (B, N, 3), and `point_features` (B, N, C). `boxes3d` (B, M, 7) and `z_at_centre` are
    as for `roiaware_pool3d`. The result is (B, M, `num_sampled_points`, 3 + C), and int32 flags
    (B, M) that are 1 for the empty boxes. If a box holds too few points, they repeat in a cycle.
    The result has no gradient.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[[0.0, 0, 1], [9, 0, 1], [1, 0, 1]]])
        >>> features = torch.tensor([[[10.0], [20], [30]]])
        >>> boxes = torch.tensor([[[0.0, 0, 0, 4, 2, 2, 0]]])  # from x = -2 to 2
        >>> pooled, is_empty = ops.roipoint_pool3d(points, features, boxes, 3)
        >>> pooled[0, 0].tolist()
        [[0.0, 0.0, 1.0, 10.0], [1.0, 0.0, 1.0, 30.0], [0.0, 0.0, 1.0, 10.0]]
        >>> is_empty.tolist()
        [[0]]
    """
    xp, name = framework_of(points), "roipoint_pool3d"
    xp.check_floating(name, "point_features", point_features)
    pooled, empty = xp.records[name](
        *xp.reals(points, point_features, boxes3d),
        xp.size(integer(name, "num_sampled_points", num_sampled_points)),
        not flag(name, "z_at_centre", z_at_centre),
    )
    return xp.cast(pooled, point_features.dtype), empty
