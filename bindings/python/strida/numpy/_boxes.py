import math
from collections.abc import Sequence

import numpy as np

from .. import _options
from ._calls import Array, as_type, call, computed_type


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


def _corners(boxes: Array, fmt: str) -> Array:
    if _options.box_format(fmt) == "xyxy":
        return boxes
    start = boxes[..., :2] if fmt == "xywh" else boxes[..., :2] - boxes[..., 2:] / 2
    return np.concatenate([start, start + boxes[..., 2:]], -1)


def box_iou(boxes1: Array, boxes2: Array, fmt: str = "xyxy") -> Array:
    real = computed_type(boxes1, boxes2)
    lists = _corners(as_type(real, boxes1), fmt), _corners(as_type(real, boxes2), fmt)
    if min(boxes1.ndim, boxes2.ndim) < 2 or max(boxes1.ndim, boxes2.ndim) == 2:
        return call("box_iou", *lists)
    batch = np.broadcast_shapes(boxes1.shape[:-2], boxes2.shape[:-2])
    stretched = [np.broadcast_to(x, batch + x.shape[-2:]) for x in lists]
    out = call("batched_box_iou", *(x.reshape(math.prod(batch), *x.shape[-2:]) for x in stretched))
    return out.reshape(batch + out.shape[1:])


def box_iou_rotated(
    bboxes1: Array,
    bboxes2: Array,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
) -> Array:
    real = computed_type(bboxes1, bboxes2)
    options = _options.rotated_overlap(mode, aligned, clockwise)
    return call("box_iou_rotated", as_type(real, bboxes1), as_type(real, bboxes2), *options)


def _suppress(
    boxes: Array, scores: Array, labels: Array | None, threshold: float, rotated: bool
) -> Array:
    real = computed_type(boxes, scores) if scores.dtype.kind == "f" else np.float64
    classes = None if labels is None else labels.astype(np.int64, copy=False)
    return call(
        "nms", as_type(real, boxes), as_type(real, scores), classes, float(threshold), rotated
    )


def nms(boxes: Array, scores: Array, iou_threshold: float) -> Array:
    return _suppress(boxes, scores, None, iou_threshold, False)


def batched_nms(boxes: Array, scores: Array, idxs: Array, iou_threshold: float) -> Array:
    rows = boxes.reshape(0, 4) if boxes.shape == (0,) else boxes
    return _suppress(rows, scores, idxs, iou_threshold, False)


def nms_rotated(
    dets: Array,
    scores: Array,
    iou_threshold: float,
    labels: Array | None = None,
    clockwise: bool = True,
) -> tuple[Array, Array]:
    boxes = dets if clockwise else np.concatenate([dets[..., :4], -dets[..., 4:]], -1)
    kept = _suppress(boxes, scores, labels, iou_threshold, True)
    return np.concatenate([dets[kept], scores[kept, None]], 1), kept
