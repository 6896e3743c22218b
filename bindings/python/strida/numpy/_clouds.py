from .. import _points
from ._calls import NUMPY, Array


def furthest_point_sample(
    points_xyz: Array, num_points: int, batch_cnt: Array | None = None
) -> Array:
    """mmcv's, for (B, N, 3). With `batch_cnt`, for stacked (N, 3), as rows of the stack."""
    return _points.farthest(NUMPY, points_xyz, num_points, batch_cnt)


def ball_query(
    min_radius: float,
    max_radius: float,
    sample_num: int,
    xyz: Array,
    center_xyz: Array,
    xyz_batch_cnt: Array | None = None,
    center_xyz_batch_cnt: Array | None = None,
) -> Array:
    """`mmcv.ops.ball_query`."""
    counts = xyz_batch_cnt, center_xyz_batch_cnt
    return _points.in_ball(NUMPY, (min_radius, max_radius), sample_num, xyz, center_xyz, *counts)


def knn(
    k: int,
    xyz: Array,
    center_xyz: Array | None = None,
    transposed: bool = False,
    xyz_batch_cnt: Array | None = None,
    center_xyz_batch_cnt: Array | None = None,
) -> Array:
    """mmcv's: (B, k, M). With the counts, it gives rows (M, k) of the stack, or -1."""
    return _points.nearest(
        NUMPY, k, xyz, center_xyz, transposed, xyz_batch_cnt, center_xyz_batch_cnt
    )


def three_nn(
    target: Array,
    source: Array,
    target_batch_cnt: Array | None = None,
    source_batch_cnt: Array | None = None,
) -> tuple[Array, Array]:
    """mmcv's: distances and indices. With the counts, those are rows of the stack, or -1."""
    return _points.three_nearest(NUMPY, target, source, target_batch_cnt, source_batch_cnt)


def three_interpolate(features: Array, indices: Array, weight: Array) -> Array:
    """mmcv's, for (B, C, N), and OpenPCDet's for stacked (N, C)."""
    return _points.blended(NUMPY, features, indices, weight)


def grouping_operation(
    features: Array,
    indices: Array,
    features_batch_cnt: Array | None = None,
    indices_batch_cnt: Array | None = None,
) -> Array:
    """`mmcv.ops.grouping_operation`. An empty ball of stacked clouds gives zeros."""
    return _points.grouped(NUMPY, features, indices, features_batch_cnt, indices_batch_cnt)


def gather_points(features: Array, indices: Array) -> Array:
    """`mmcv.ops.gather_points`."""
    return _points.gathered(NUMPY, features, indices)


def boxes_iou3d(boxes_a: Array, boxes_b: Array) -> Array:
    """`mmcv.ops.boxes_iou3d`, for (x, y, z, dx, dy, dz, heading) with z at the centre."""
    return _points.overlaps(NUMPY, boxes_a, boxes_b, False)


def bev_iou(boxes_a: Array, boxes_b: Array) -> Array:
    """The same for the footprints: OpenPCDet's `boxes_iou_bev`."""
    return _points.overlaps(NUMPY, boxes_a, boxes_b, True)


def diff_iou_rotated_2d(box1: Array, box2: Array) -> Array:
    """mmcv's: the overlap of each pair of (..., 5)."""
    return _points.paired_overlaps(NUMPY, box1, box2, 5)


def diff_iou_rotated_3d(box3d1: Array, box3d2: Array) -> Array:
    """mmcv's: the overlap of each pair of (..., 7)."""
    return _points.paired_overlaps(NUMPY, box3d1, box3d2, 7)


def nms3d(boxes: Array, scores: Array, iou_threshold: float) -> Array:
    """`mmcv.ops.nms3d`, which ignores height."""
    return _points.survivors(NUMPY, "nms3d", boxes, scores, iou_threshold)


def nms3d_normal(boxes: Array, scores: Array, iou_threshold: float) -> Array:
    """`mmcv.ops.nms3d_normal`, which also ignores the heading."""
    return _points.survivors(NUMPY, "nms3d_normal", boxes, scores, iou_threshold)


def circle_nms(dets: Array, thresh: float, post_max_size: int = 83) -> Array:
    """CenterPoint's, for rows (x, y, score). `thresh` is a squared distance."""
    return _points.circle_survivors(NUMPY, dets, thresh, post_max_size)


def points_in_boxes_part(points: Array, boxes: Array) -> Array:
    """mmcv's: each point's first box, or -1. A box's z is its bottom."""
    return _points.located(NUMPY, points, boxes, False)


def points_in_boxes_all(points: Array, boxes: Array) -> Array:
    """mmcv's: (B, P, T), with 1 where a box holds a point. A box's z is its bottom."""
    return _points.located(NUMPY, points, boxes, True)
