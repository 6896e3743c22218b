import math
from collections.abc import Sequence

import numpy as np

from .. import _boxes, _options
from ._calls import NUMPY, Array, call


def rotated_box_encode(anchors: Array, boxes: Array, weight: Sequence[float]) -> Array:
    return call("code_boxes", anchors, boxes, np.ravel(weight), False)


def rotated_box_decode(anchors: Array, deltas: Array, weight: Sequence[float]) -> Array:
    return call("code_boxes", anchors, deltas, np.ravel(weight), True)


def _fields(operator: str, boxes: Array, dim: int) -> list[Array]:
    if boxes.shape[dim] != 5:
        _options.fail(operator, "boxes", f"5 fields along axis {dim}", boxes.shape)
    return np.split(boxes, [2, 4], dim)


def corners_to_centres(boxes: Array, dim: int = 1) -> Array:
    low, high, angle = _fields("corners_to_centres", boxes, dim)
    return np.concatenate([(low + high) / 2, high - low, angle * (np.pi / 180)], dim)


def centres_to_corners(boxes: Array, dim: int = 1) -> Array:
    centre, size, angle = _fields("centres_to_corners", boxes, dim)
    return np.concatenate([centre - size / 2, centre + size / 2, angle * (180 / np.pi)], dim)


def box_iou(boxes1: Array, boxes2: Array, fmt: str = "xyxy") -> Array:
    lists, real = _boxes.corners(NUMPY, boxes1, boxes2, fmt), NUMPY.result_type(boxes1, boxes2)
    if min(boxes1.ndim, boxes2.ndim) < 2 or max(boxes1.ndim, boxes2.ndim) == 2:
        return NUMPY.cast(call("box_iou", *lists), real)
    batch = np.broadcast_shapes(boxes1.shape[:-2], boxes2.shape[:-2])
    stretched = [np.broadcast_to(x, batch + x.shape[-2:]) for x in lists]
    out = call("batched_box_iou", *(x.reshape(math.prod(batch), *x.shape[-2:]) for x in stretched))
    return NUMPY.cast(out, real).reshape(batch + out.shape[1:])


def box_iou_rotated(
    bboxes1: Array,
    bboxes2: Array,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
) -> Array:
    return _boxes.rotated_overlaps(NUMPY, bboxes1, bboxes2, mode, aligned, clockwise)


def nms(boxes: Array, scores: Array, iou_threshold: float) -> Array:
    return _boxes.survivors(NUMPY, boxes, scores, None, iou_threshold)


def batched_nms(boxes: Array, scores: Array, idxs: Array, iou_threshold: float) -> Array:
    return _boxes.survivors_by_class(NUMPY, boxes, scores, idxs, iou_threshold)


def nms_rotated(
    dets: Array,
    scores: Array,
    iou_threshold: float,
    labels: Array | None = None,
    clockwise: bool = True,
) -> tuple[Array, Array]:
    return _boxes.rotated_survivors(NUMPY, dets, scores, iou_threshold, labels, clockwise)
