"""Overlaps and suppression, and the points in 3-D boxes, whose z is at the bottom."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ... import _ops
from .. import _boxes3d
from .._entries import fill, fill_first, named

_MODES = "iou", "iof"
_METHODS = "naive", "linear", "gaussian"
_MOST_CORNERS = 8  # of the intersection of two rectangles


def _enlarged(boxes: Tensor, offset: int) -> Tensor:
    """With an offset of 1, a box includes the pixel at its second corner."""
    return torch.cat([boxes[:, :2], boxes[:, 2:] + offset], 1) if offset else boxes


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    return _ops.nms(_enlarged(boxes, offset), scores, iou_threshold)


def softnms(
    boxes: Tensor,
    scores: Tensor,
    dets: Tensor,
    iou_threshold: float,
    sigma: float,
    min_score: float,
    method: int,
    offset: int,
) -> Tensor:
    options = iou_threshold, sigma, min_score, _METHODS[method], offset
    picked, rows = _ops.soft_nms(boxes, scores, *options)
    fill_first(dets, picked)
    return rows


def nms_rotated(dets: Tensor, scores: Tensor, *others: Any) -> Tensor:
    """mmcv's kernels never read the labels, so models were tuned with classes that compete."""
    iou_threshold, multi_label = others[-2:]  # What comes before them differs between versions.
    return _ops.nms_rotated(dets[:, :5], scores, iou_threshold)[1]


def _nms3d(
    suppress: Callable[..., Tensor],
    boxes: Tensor,
    keep: Tensor,
    num_out: Tensor,
    nms_overlap_thresh: float,
) -> None:
    num_out.fill_(_boxes3d.keep_survivors(suppress, boxes, keep, nms_overlap_thresh))


def _unturned(corners: Tensor) -> Tensor:
    low, high = corners.double().split(2, 1)
    return torch.cat([(low + high) / 2, high - low, torch.zeros_like(low[:, :1])], 1)


def bbox_overlaps(
    bboxes1: Tensor, bboxes2: Tensor, ious: Tensor, mode: int, aligned: bool, offset: int
) -> None:
    first, second = _enlarged(bboxes1, offset), _enlarged(bboxes2, offset)
    if _MODES[mode] == "iou" and not aligned:
        return fill(ious, _ops.box_iou(first, second))
    # Only the record for rotated boxes has the other forms.
    box_iou_rotated(_unturned(first), _unturned(second), ious, mode, aligned)


def box_iou_rotated(
    boxes1: Tensor, boxes2: Tensor, ious: Tensor, mode_flag: int, aligned: bool
) -> None:
    fill(ious, _ops.box_iou_rotated(boxes1, boxes2, _MODES[mode_flag], aligned))


def diff_iou_rotated_sort_vertices_forward(
    vertices: Tensor, mask: Tensor, num_valid: Tensor
) -> Tensor:
    """Orders the `vertices` (B, N, 24, 2) that `mask` marks about the origin, in a closed loop.

    mmcv computes the overlap in Python, and asks only for this order, which no record gives. Spare
    places of the result (B, N, 9) repeat the first, and so add no area.
    """
    angles = torch.atan2(vertices[..., 1], vertices[..., 0]) % math.tau
    angles, order = angles.masked_fill(~mask, math.inf).sort(stable=True)
    # Boxes that nearly coincide give a corner several times. The least steps in angle are dropped.
    steps = angles.diff(prepend=torch.full_like(angles[..., :1], -math.tau))
    steps = steps.masked_fill(angles.isinf(), -1)
    places = steps.topk(_MOST_CORNERS).indices.sort().values
    corners = torch.where(steps.gather(-1, places) < 0, order[..., :1], order.gather(-1, places))
    return torch.cat([corners, order[..., :1]], -1).int()


ENTRIES: dict[str, Any] = {
    **named(bbox_overlaps, box_iou_rotated, diff_iou_rotated_sort_vertices_forward),
    **named(nms, nms_rotated, softnms),
    "iou3d_boxes_overlap_bev_forward": lambda boxes_a, boxes_b, overlaps: fill(
        overlaps, _ops.boxes_overlap_bev(boxes_a, boxes_b)
    ),
    "iou3d_nms3d_forward": partial(_nms3d, _ops.nms3d),
    "iou3d_nms3d_normal_forward": partial(_nms3d, _ops.nms3d_normal),
    "points_in_boxes_all_forward": lambda boxes, pts, out: fill(
        out, _ops.points_in_boxes_all(pts, boxes)
    ),
    "points_in_boxes_cpu_forward": lambda boxes, pts, out: fill(
        out, _ops.points_in_boxes_all(pts[None], boxes[None])[0].T
    ),
    "points_in_boxes_part_forward": lambda boxes, pts, out: fill(
        out, _ops.points_in_boxes_part(pts, boxes)
    ),
    "roiaware_pool3d_backward": _boxes3d.roiaware_backward,
    "roiaware_pool3d_forward": partial(_boxes3d.roiaware_forward, bottom=True),
    "roipoint_pool3d_forward": partial(_boxes3d.roipoint_forward, bottom=True),
}
