"""Boxes are (x, y, z, dx, dy, dz, heading), with z at the centre."""

from collections.abc import Callable
from functools import partial

from torch import Tensor

from ... import _ops
from ...torch._framework import TORCH
from .. import _boxes3d
from .._entries import fill

# How far outside a box's sides upstream still finds a point, on each device.
_CPU_MARGIN, _GPU_MARGIN = 1e-2, 1e-5


def _filling(overlaps: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., int]:
    def entry(boxes_a: Tensor, boxes_b: Tensor, out: Tensor) -> int:
        fill(out, overlaps(boxes_a, boxes_b))
        return 1

    return entry


def _paired_bev_iou(boxes_a: Tensor, boxes_b: Tensor) -> Tensor:
    footprint = [0, 1, 3, 4, 6]
    return _ops.box_iou_rotated(boxes_a[:, footprint], boxes_b[:, footprint], aligned=True)


def _widened(boxes: Tensor, margin: float) -> Tensor:
    wide = boxes.detach().clone()
    wide[..., 3:5] += 2 * margin
    return wide


def _points_in_boxes_gpu(boxes: Tensor, pts: Tensor, box_idx_of_points: Tensor) -> int:
    places = TORCH.reals(pts, _widened(boxes, _GPU_MARGIN))
    fill(box_idx_of_points, TORCH.records["points_in_boxes"](*places, False, False))
    return 1


def _points_in_boxes_cpu(boxes: Tensor, pts: Tensor, pts_indices: Tensor) -> int:
    places = TORCH.reals(pts[None], _widened(boxes, _CPU_MARGIN)[None])
    fill(pts_indices, TORCH.records["points_in_boxes"](*places, True, False)[0].T)
    return 1


def _roipoint_forward(xyz: Tensor, boxes3d: Tensor, *others: Tensor) -> None:
    _boxes3d.roipoint_forward(xyz, _widened(boxes3d, _GPU_MARGIN), *others, bottom=False)


_paired_overlap = _filling(partial(_ops.boxes_overlap_bev, aligned=True))

MODULES = {
    "pcdet.ops.iou3d_nms.iou3d_nms_cuda": {
        "boxes_aligned_iou_bev_cpu": _filling(_paired_bev_iou),
        "boxes_aligned_overlap_bev_gpu": _paired_overlap,
        "boxes_iou_bev_cpu": _filling(_ops.bev_iou),
        "boxes_iou_bev_gpu": _filling(_ops.bev_iou),
        "boxes_overlap_bev_gpu": _filling(_ops.boxes_overlap_bev),
        "nms_gpu": partial(_boxes3d.keep_survivors, _ops.nms3d),
        "nms_normal_gpu": partial(_boxes3d.keep_survivors, _ops.nms3d_normal),
        "paired_boxes_overlap_bev_gpu": _paired_overlap,
    },
    "pcdet.ops.roiaware_pool3d.roiaware_pool3d_cuda": {
        "backward": _boxes3d.roiaware_backward,
        "forward": partial(_boxes3d.roiaware_forward, bottom=False),
        "points_in_boxes_cpu": _points_in_boxes_cpu,
        "points_in_boxes_gpu": _points_in_boxes_gpu,
    },
    "pcdet.ops.roipoint_pool3d.roipoint_pool3d_cuda": {"forward": _roipoint_forward},
}
