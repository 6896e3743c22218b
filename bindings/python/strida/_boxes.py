"""Overlaps and suppression of boxes in a plane, written once for PyTorch and NumPy."""

from ._framework import Array, Framework
from ._options import choice, flag, real
from ._records import RECORDS

_OVERLAP_MODES = RECORDS["box_iou_rotated"].choices("mode")


def corners(xp: Framework, first: Array, second: Array, fmt: str) -> list[Array]:
    """Both as reals, in the format "xyxy"."""
    lists = xp.reals(first, second)
    if choice("box_iou", "fmt", fmt, ("xyxy", "xywh", "cxcywh")) == 0:
        return lists
    starts = [x[..., :2] if fmt == "xywh" else x[..., :2] - x[..., 2:] / 2 for x in lists]
    return [
        xp.module.concatenate([start, start + x[..., 2:]], -1)
        for start, x in zip(starts, lists, strict=True)
    ]


def rotated_overlaps(
    xp: Framework, first: Array, second: Array, mode: str, aligned: bool, clockwise: bool
) -> Array:
    name = "box_iou_rotated"
    flags = flag(name, "aligned", aligned), flag(name, "clockwise", clockwise)
    number = choice(name, "mode", mode, _OVERLAP_MODES)
    found = xp.call(name, *xp.reals(first, second), number, *flags)
    return xp.cast(found, xp.result_type(first, second))


def _classes(xp: Framework, labels: Array) -> Array:
    """Detectors keep labels beside their boxes, as floats. Each value is then a class."""
    if xp.kind(labels) == "f":
        return xp.ranks(*xp.reals(labels))
    return xp.cast(labels, xp.module.int64)


def survivors(
    xp: Framework,
    boxes: Array,
    scores: Array,
    labels: Array | None,
    threshold: float,
    rotated: bool = False,
) -> Array:
    classes = None if labels is None else _classes(xp, labels)
    options = real("nms", "iou_threshold", threshold), rotated
    return xp.call("nms", *xp.scored(boxes, scores), classes, *options)


def survivors_by_class(
    xp: Framework, boxes: Array, scores: Array, labels: Array, threshold: float
) -> Array:
    is_none = boxes.ndim == 1 and boxes.shape[0] == 0
    return survivors(xp, boxes.reshape(0, 4) if is_none else boxes, scores, labels, threshold)


def rotated_survivors(
    xp: Framework,
    dets: Array,
    scores: Array,
    threshold: float,
    labels: Array | None,
    clockwise: bool,
) -> tuple[Array, Array]:
    boxes = dets
    if not flag("nms_rotated", "clockwise", clockwise):
        boxes = xp.module.concatenate([dets[..., :4], -dets[..., 4:]], -1)
    kept = survivors(xp, boxes, scores, labels, threshold, True)
    return xp.module.concatenate([dets[kept], scores[kept][:, None]], 1), kept
