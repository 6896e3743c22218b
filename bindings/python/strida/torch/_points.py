import torch
from torch import Tensor

from .. import _options, _points
from ._framework import TORCH
from ._frontend import fx_leaf


@fx_leaf
def furthest_point_sample(
    points_xyz: Tensor, num_points: int, batch_cnt: Tensor | None = None
) -> Tensor:
    """mmcv's, for (B, N, 3). With `batch_cnt`, for stacked (N, 3), as rows of the stack."""
    return _points.farthest(TORCH, points_xyz, num_points, batch_cnt)


@fx_leaf
def ball_query(
    min_radius: float,
    max_radius: float,
    sample_num: int,
    xyz: Tensor,
    center_xyz: Tensor,
    xyz_batch_cnt: Tensor | None = None,
    center_xyz_batch_cnt: Tensor | None = None,
) -> Tensor:
    """`mmcv.ops.ball_query`."""
    counts = xyz_batch_cnt, center_xyz_batch_cnt
    return _points.in_ball(TORCH, (min_radius, max_radius), sample_num, xyz, center_xyz, *counts)


@fx_leaf
def knn(
    k: int,
    xyz: Tensor,
    center_xyz: Tensor | None = None,
    transposed: bool = False,
    xyz_batch_cnt: Tensor | None = None,
    center_xyz_batch_cnt: Tensor | None = None,
) -> Tensor:
    """mmcv's: (B, k, M). With the counts, it gives rows (M, k) of the stack, or -1."""
    return _points.nearest(
        TORCH, k, xyz, center_xyz, transposed, xyz_batch_cnt, center_xyz_batch_cnt
    )


@fx_leaf
def three_nn(
    target: Tensor,
    source: Tensor,
    target_batch_cnt: Tensor | None = None,
    source_batch_cnt: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """mmcv's: distances and indices. With the counts, those are rows of the stack, or -1."""
    return _points.three_nearest(TORCH, target, source, target_batch_cnt, source_batch_cnt)


@fx_leaf
def three_interpolate(features: Tensor, indices: Tensor, weight: Tensor) -> Tensor:
    """mmcv's, for (B, C, N), and OpenPCDet's for stacked (N, C)."""
    return _points.blended(TORCH, features, indices, weight)


@fx_leaf
def grouping_operation(
    features: Tensor,
    indices: Tensor,
    features_batch_cnt: Tensor | None = None,
    indices_batch_cnt: Tensor | None = None,
) -> Tensor:
    """`mmcv.ops.grouping_operation`. An index of -1, or an empty ball, gives zeros.

    With the counts, stacked indices count within each cloud, as `ball_query`'s do. Without, they
    are rows of the stack, as `knn`'s are.
    """
    return _points.grouped(TORCH, features, indices, features_batch_cnt, indices_batch_cnt)


@fx_leaf
def gather_points(features: Tensor, indices: Tensor) -> Tensor:
    """`mmcv.ops.gather_points`."""
    return _points.gathered(TORCH, features, indices)


@fx_leaf
def boxes_iou3d(boxes_a: Tensor, boxes_b: Tensor) -> Tensor:
    """`mmcv.ops.boxes_iou3d`, for (x, y, z, dx, dy, dz, heading) with z at the centre."""
    return _points.overlaps(TORCH, boxes_a, boxes_b, False)


@fx_leaf
def bev_iou(boxes_a: Tensor, boxes_b: Tensor) -> Tensor:
    """The same for the footprints: OpenPCDet's `boxes_iou_bev`."""
    return _points.overlaps(TORCH, boxes_a, boxes_b, True)


@fx_leaf
def diff_iou_rotated_2d(box1: Tensor, box2: Tensor) -> Tensor:
    """mmcv's: the overlap of each pair of (..., 5)."""
    return _points.paired_overlaps(TORCH, box1, box2, 5)


@fx_leaf
def diff_iou_rotated_3d(box3d1: Tensor, box3d2: Tensor) -> Tensor:
    """mmcv's: the overlap of each pair of (..., 7)."""
    return _points.paired_overlaps(TORCH, box3d1, box3d2, 7)


@fx_leaf
def nms3d(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """`mmcv.ops.nms3d`, which ignores height."""
    return _points.survivors(TORCH, "nms3d", boxes, scores, iou_threshold)


@fx_leaf
def nms3d_normal(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """`mmcv.ops.nms3d_normal`, which also ignores the heading."""
    return _points.survivors(TORCH, "nms3d_normal", boxes, scores, iou_threshold)


@fx_leaf
def circle_nms(dets: Tensor, thresh: float, post_max_size: int = 83) -> Tensor:
    """CenterPoint's, for rows (x, y, score). `thresh` is a squared distance."""
    return _points.circle_survivors(TORCH, dets, thresh, post_max_size)


@fx_leaf
def points_in_boxes_part(points: Tensor, boxes: Tensor) -> Tensor:
    """mmcv's: each point's first box, or -1. A box's z is its bottom."""
    return _points.located(TORCH, points, boxes, False)


@fx_leaf
def points_in_boxes_all(points: Tensor, boxes: Tensor) -> Tensor:
    """mmcv's: (B, P, T), with 1 where a box holds a point. A box's z is its bottom."""
    return _points.located(TORCH, points, boxes, True)


class QueryAndGroup(torch.nn.Module):
    """mmcv's, without its `uniform_sample`. With no `max_radius`, it groups the nearest points."""

    def __init__(
        self,
        max_radius: float | None,
        sample_num: int,
        min_radius: float = 0.0,
        use_xyz: bool = True,
        return_grouped_xyz: bool = False,
        normalize_xyz: bool = False,
    ) -> None:
        super().__init__()
        if normalize_xyz and max_radius is None:
            raise ValueError("strida::QueryAndGroup: normalize_xyz needs a max_radius")
        self.max_radius, self.min_radius, self.sample_num = max_radius, min_radius, sample_num
        name = self._get_name()
        self.use_xyz = _options.flag(name, "use_xyz", use_xyz)
        self.normalize_xyz = _options.flag(name, "normalize_xyz", normalize_xyz)
        self.return_grouped_xyz = _options.flag(name, "return_grouped_xyz", return_grouped_xyz)

    def forward(
        self, points_xyz: Tensor, center_xyz: Tensor, features: Tensor | None = None
    ) -> Tensor | tuple[Tensor, Tensor]:
        if self.max_radius is None:
            indices = knn(self.sample_num, points_xyz, center_xyz).transpose(1, 2)
        else:
            indices = ball_query(
                self.min_radius, self.max_radius, self.sample_num, points_xyz, center_xyz
            )
        xyz = grouping_operation(points_xyz.transpose(1, 2), indices)
        out = xyz - center_xyz.transpose(1, 2)[..., None]
        if self.normalize_xyz and self.max_radius is not None:
            out = out / self.max_radius
        if features is not None:
            grouped = grouping_operation(features, indices)
            out = torch.cat([out, grouped], 1) if self.use_xyz else grouped
        return (out, xyz) if self.return_grouped_xyz else out
