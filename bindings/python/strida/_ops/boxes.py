"""Overlaps, suppression and coding of boxes, in a plane and in space."""

import math
from collections.abc import Sequence
from typing import Any

from .._framework import AUTOCAST_TO_FLOAT, DETACHED, Array, Framework, Operand, framework_of
from .._options import choice, fail, flag, integer, numbers, real
from .._records import RECORDS

__all__ = [
    "batched_nms",
    "bev_iou",
    "box_iou",
    "box_iou_rotated",
    "boxes_iou3d",
    "centres_to_corners",
    "circle_nms",
    "corners_to_centres",
    "diff_iou_rotated_2d",
    "diff_iou_rotated_3d",
    "nms",
    "nms3d",
    "nms3d_normal",
    "nms_rotated",
    "points_in_boxes_all",
    "points_in_boxes_part",
    "rotated_box_decode",
    "rotated_box_encode",
]

AUTOCAST_TO_FLOAT.add("code_boxes")
DETACHED.update(["box_iou_rotated", "box_iou3d"])  # mmcv's users take these for targets.

_OVERLAP_MODES = RECORDS["box_iou_rotated"].choices("mode")
_SUPPRESSIONS = RECORDS["nms3d"].choices("kind")


# Overlaps.


def _corners(xp: Framework, boxes: Any, fmt: str) -> Any:
    start = boxes[..., :2] if fmt == "xywh" else boxes[..., :2] - boxes[..., 2:] / 2
    return xp.module.concatenate([start, start + boxes[..., 2:]], -1)


def box_iou(boxes1: Array, boxes2: Operand, fmt: str = "xyxy") -> Array:
    """Gives the intersection over union of every pair, as `torchvision.ops.box_iou` does.

    `boxes1` is (..., N, 4) and `boxes2` is (..., M, 4), in the format `fmt`: "xyxy", "xywh" or
    "cxcywh". Their leading axes broadcast. The result is (..., N, M), in at least float32.
    """
    xp = framework_of(boxes1)
    lists, dtype = xp.reals(boxes1, boxes2), xp.result_type(boxes1, boxes2)
    if choice("box_iou", "fmt", fmt, ("xyxy", "xywh", "cxcywh")) != 0:
        lists = [_corners(xp, x, fmt) for x in lists]
    ranks = boxes1.ndim, boxes2.ndim
    # Only the batched form has an axis for vmap to fold its own into.
    if min(ranks) < 2 or (max(ranks) == 2 and not xp.is_transformed()):
        return xp.cast(xp.records["box_iou"](*lists), dtype)
    for axis in range(-min(ranks), -2):
        n, m = boxes1.shape[axis], boxes2.shape[axis]
        if xp.surely(n != m) and xp.surely(n != 1) and xp.surely(m != 1):
            got = f"{tuple(boxes1.shape)} and {tuple(boxes2.shape)}"
            fail("box_iou", "boxes", "leading axes that broadcast", got)
    # A graph broadcasts arrays anew on each call, where it would freeze a choice between sizes.
    batch = xp.broadcast(lists[0][..., :0, :0], lists[1][..., :0, :0])[0].shape[:-2]
    count = math.prod(batch)
    stretched = [xp.module.broadcast_to(x, batch + x.shape[-2:]) for x in lists]
    found = xp.records["batched_box_iou"](*(x.reshape(count, *x.shape[-2:]) for x in stretched))
    return xp.cast(found, dtype).reshape(*batch, *found.shape[1:])


def _overlaps(record: str, first: Array, second: Operand, *options: Any) -> Array:
    xp = framework_of(first)
    found = xp.records[record](*xp.reals(first, second), *options)
    return xp.cast(found, xp.result_type(first, second))


def box_iou_rotated(
    bboxes1: Array,
    bboxes2: Operand,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
) -> Array:
    """Gives the overlap of every pair of rotated boxes, as `mmcv.ops.box_iou_rotated` does.

    `bboxes1` (N, 5) and `bboxes2` (M, 5) hold (cx, cy, w, h, radians), and with `clockwise` the
    angle turns +x toward +y. The result is (N, M), or with `aligned` its diagonal (N), and has no
    gradient. A `mode` of "iou" divides by the union's area, and "iof" by the first box's.
    """
    name = "box_iou_rotated"
    flags = flag(name, "aligned", aligned), flag(name, "clockwise", clockwise)
    return _overlaps(name, bboxes1, bboxes2, choice(name, "mode", mode, _OVERLAP_MODES), *flags)


def boxes_iou3d(boxes_a: Array, boxes_b: Operand) -> Array:
    """Gives the overlap of the volumes of every pair of 3-D boxes, as `mmcv.ops.boxes_iou3d` does.

    `boxes_a` (N, 7) and `boxes_b` (M, 7) hold (x, y, z, dx, dy, dz, heading), with z at the centre.
    The result is (N, M), and has no gradient.
    """
    return _overlaps("box_iou3d", boxes_a, boxes_b, False)


def bev_iou(boxes_a: Array, boxes_b: Operand) -> Array:
    """Gives the overlap of the footprints of every pair, as OpenPCDet's `boxes_iou_bev` does.

    `boxes_a` (N, 7) and `boxes_b` (M, 7) hold (x, y, z, dx, dy, dz, heading). The result is (N, M),
    and has no gradient.
    """
    return _overlaps("box_iou3d", boxes_a, boxes_b, True)


def _paired_overlaps(first: Array, second: Operand, fields: int) -> Array:
    xp = framework_of(first)
    if xp.differ(first.shape, second.shape) or xp.differ(first.shape[-1:], (fields,)):
        got = f"{tuple(first.shape)} and {tuple(second.shape)}"
        fail("diff_iou_rotated", "boxes", f"two of one shape (..., {fields})", got)
    shape = first.shape[:-1]
    lists = (x.reshape(math.prod(shape), fields) for x in xp.reals(first, second))
    found = xp.records["paired_box_iou"](*lists, fields == 7)
    return xp.cast(found, xp.result_type(first, second)).reshape(shape)


def diff_iou_rotated_2d(box1: Array, box2: Operand) -> Array:
    """Gives the differentiable overlap of each pair of rotated boxes, as mmcv's function does.

    `box1` and `box2` have one shape (..., 5), and hold (cx, cy, w, h, radians). The result is
    (...).
    """
    return _paired_overlaps(box1, box2, 5)


def diff_iou_rotated_3d(box3d1: Array, box3d2: Operand) -> Array:
    """Gives the differentiable overlap of each pair of 3-D boxes, as mmcv's function does.

    `box3d1` and `box3d2` have one shape (..., 7), and hold (x, y, z, dx, dy, dz, heading), with z
    at the centre. The result is (...).
    """
    return _paired_overlaps(box3d1, box3d2, 7)


# Suppression.


def _ranks(xp: Framework, values: Any) -> Any:
    """Small int64 in the same order, which are equal only where the values are."""
    # PyTorch 2.8's compiler takes them to have the values' type.
    return xp.cast(xp.module.unique(values, return_inverse=True)[1], xp.module.int64)


def _scored(xp: Framework, boxes: Any, scores: Any) -> list[Any]:
    """Both as reals. Even a double would make ties of large integers."""
    is_wide = xp.kind(scores) in "iu" and scores.dtype.itemsize == 8
    return xp.reals(boxes, _ranks(xp, scores) if is_wide else scores)


def _classes(xp: Framework, labels: Any) -> Any:
    """Detectors keep labels beside their boxes, as floats. Each value is then a class."""
    if xp.kind(labels) == "f":
        return _ranks(xp, *xp.reals(labels))
    return xp.cast(labels, xp.module.int64)


def _survivors(
    xp: Framework, boxes: Any, scores: Any, labels: Any, threshold: float, rotated: bool = False
) -> Any:
    classes = None if labels is None else _classes(xp, labels)
    options = real("nms", "iou_threshold", threshold), rotated
    return xp.records["nms"](*_scored(xp, boxes, scores), classes, *options)


def nms(boxes: Array, scores: Operand, iou_threshold: float) -> Array:
    """Drops each box that overlaps a better survivor too much, as `torchvision.ops.nms` does.

    `boxes` (N, 4) holds (x1, y1, x2, y2), and `scores` is (N). An overlap above `iou_threshold` is
    too much, and of equal scores the earlier box wins. The result is the survivors' int64 rows,
    best first.
    """
    return _survivors(framework_of(boxes), boxes, scores, None, iou_threshold)


def batched_nms(boxes: Array, scores: Operand, idxs: Operand, iou_threshold: float) -> Array:
    """Is `nms` within each class, as `torchvision.ops.batched_nms` is.

    `boxes` is (N, 4), or (0) for none. `scores` (N) and `iou_threshold` are those of `nms`, and
    `idxs` (N) holds each box's class, as an integer or a float. The result is the survivors' int64
    rows, best first.
    """
    xp, is_none = framework_of(boxes), boxes.ndim == 1 and boxes.shape[0] == 0
    return _survivors(xp, boxes.reshape(0, 4) if is_none else boxes, scores, idxs, iou_threshold)


def nms_rotated(
    dets: Array,
    scores: Operand,
    iou_threshold: float,
    labels: Operand | None = None,
    clockwise: bool = True,
) -> tuple[Array, Array]:
    """Is `nms` for rotated boxes, as `mmcv.ops.nms_rotated` is.

    `dets` (N, 5) holds (cx, cy, w, h, radians), and with `clockwise` the angle turns +x toward +y.
    `scores` (N) and `iou_threshold` are those of `nms`, and `labels` (N) keep classes apart. The
    result is the survivors (K, 6), each with its score, and their int64 rows (K), best first.
    """
    xp, boxes = framework_of(dets), dets
    if not flag("nms_rotated", "clockwise", clockwise):
        boxes = xp.module.concatenate([dets[..., :4], -dets[..., 4:]], -1)
    kept = _survivors(xp, boxes, scores, labels, iou_threshold, True)
    return xp.module.concatenate([dets[kept], scores[kept][:, None]], 1), kept


def _survivors3d(kind: str, boxes: Array, scores: Operand, threshold: float) -> Array:
    xp = framework_of(boxes)
    options = real(kind, "threshold", threshold), _SUPPRESSIONS.index(kind)
    return xp.records["nms3d"](*_scored(xp, boxes, scores), *options)


def nms3d(boxes: Array, scores: Operand, iou_threshold: float) -> Array:
    """Is `nms` for the footprints of 3-D boxes, as `mmcv.ops.nms3d` is.

    `boxes` (N, 7) holds (x, y, z, dx, dy, dz, heading). `scores` (N) and `iou_threshold` are those
    of `nms`. The result is the survivors' int64 rows, best first.
    """
    return _survivors3d("nms3d", boxes, scores, iou_threshold)


def nms3d_normal(boxes: Array, scores: Operand, iou_threshold: float) -> Array:
    """Is `nms3d` as if every heading were 0, as `mmcv.ops.nms3d_normal` is.

    `boxes` (N, 7), `scores` (N) and `iou_threshold` are those of `nms3d`. The result is the
    survivors' int64 rows, best first.
    """
    return _survivors3d("nms3d_normal", boxes, scores, iou_threshold)


def circle_nms(dets: Array, thresh: float, post_max_size: int = 83) -> Array:
    """Drops each centre that is near a better survivor, as CenterPoint's function does.

    `dets` (N, 3) holds (x, y, score), and a squared distance of at most `thresh` is near. The
    result is the int64 rows of at most `post_max_size` survivors, best first.
    """
    xp, name = framework_of(dets), "circle_nms"
    if dets.ndim != 2 or xp.surely(dets.shape[1] != 3):
        fail(name, "dets", "shape (N, 3)", tuple(dets.shape))
    kept = _survivors3d(name, dets[:, :2], dets[:, 2], thresh)
    if post_max_size is None:
        return kept
    return kept[: xp.size(integer(name, "post_max_size", post_max_size))]


# Points in boxes.


def _located(points: Array, boxes: Operand, every: bool) -> Array:
    """mmcv's z is a box's bottom here, and nowhere else."""
    xp = framework_of(points)
    return xp.records["points_in_boxes"](*xp.reals(points, boxes), every, True)


def points_in_boxes_part(points: Array, boxes: Operand) -> Array:
    """Finds the first box that holds each point, as `mmcv.ops.points_in_boxes_part` does.

    `points` is (B, P, 3), and `boxes` (B, T, 7) holds (x, y, z, dx, dy, dz, heading), with z at the
    bottom. The result is int32 indices (B, P), with -1 for a point in no box.
    """
    return _located(points, boxes, False)


def points_in_boxes_all(points: Array, boxes: Operand) -> Array:
    """Finds every box that holds each point, as `mmcv.ops.points_in_boxes_all` does.

    `points` is (B, P, 3), and `boxes` (B, T, 7) holds (x, y, z, dx, dy, dz, heading), with z at the
    bottom. The result is int32 (B, P, T), with 1 where a box holds a point, and otherwise 0.
    """
    return _located(points, boxes, True)


# The box coder.


def _coded(operator: str, anchors: Array, other: Operand, weight: Any, decodes: bool) -> Array:
    xp = framework_of(anchors)
    is_array = isinstance(weight, xp.array_type)
    weights = weight.flatten() if is_array else numbers(operator, "weight", weight, 5)
    return xp.records["code_boxes"](anchors, other, weights, decodes)


def rotated_box_encode(anchors: Array, boxes: Operand, weight: Operand | Sequence[float]) -> Array:
    """Gives the deltas that lead from anchors to rotated boxes.

    `anchors` and `boxes` are (B, 5, N) of (x1, y1, x2, y2, degrees), and the result is (B, 5, N).
    `weight` holds a factor for each of the five deltas; a tensor of them waits for its device.
    """
    return _coded("rotated_box_encode", anchors, boxes, weight, False)


def rotated_box_decode(anchors: Array, deltas: Operand, weight: Operand | Sequence[float]) -> Array:
    """Gives the rotated boxes that deltas lead to, and so undoes `rotated_box_encode`.

    `anchors` and the result are (B, 5, N) of (x1, y1, x2, y2, degrees). `deltas` is (B, 5, N), and
    `weight` holds the five factors that they were encoded with.
    """
    return _coded("rotated_box_decode", anchors, deltas, weight, True)


def _fields(xp: Framework, operator: str, boxes: Any, dim: int) -> Sequence[Any]:
    """Two pairs and an angle, as reals. Sums of integers might overflow."""
    if not -boxes.ndim <= dim < boxes.ndim or xp.surely(boxes.shape[dim] != 5):
        fail(operator, "boxes", f"5 fields along axis {dim}", tuple(boxes.shape))
    return xp.split(boxes if xp.kind(boxes) == "f" else xp.reals(boxes)[0], [2, 2, 1], dim)


def corners_to_centres(boxes: Array, dim: int = 1) -> Array:
    """Turns the box coder's boxes into the form that the rotated operators take.

    Along axis `dim`, `boxes` holds (x1, y1, x2, y2, degrees). The result has the same shape, and
    holds (cx, cy, w, h, radians).
    """
    xp = framework_of(boxes)
    low, high, angle = _fields(xp, "corners_to_centres", boxes, dim)
    return xp.module.concatenate([(low + high) / 2, high - low, angle * (math.pi / 180)], dim)


def centres_to_corners(boxes: Array, dim: int = 1) -> Array:
    """Turns rotated boxes into the box coder's form, and so undoes `corners_to_centres`.

    Along axis `dim`, `boxes` holds (cx, cy, w, h, radians). The result has the same shape, and
    holds (x1, y1, x2, y2, degrees).
    """
    xp = framework_of(boxes)
    centre, size, angle = _fields(xp, "centres_to_corners", boxes, dim)
    low, high = centre - size / 2, centre + size / 2
    return xp.module.concatenate([low, high, angle * (180 / math.pi)], dim)
