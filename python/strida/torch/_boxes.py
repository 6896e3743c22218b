import math

import torch
from torch import Tensor

from .. import _arguments
from ._define import computed_type, differentiable, forward_only
from ._native import call, operator


def _new_overlaps(
    first: Tensor, second: Tensor, mode: int = 0, paired: bool = False, *_: object
) -> Tensor:
    return first.new_empty(first.shape[:1] if paired else (first.shape[0], second.shape[0]))


_iou = differentiable("box_iou", "Tensor boxes1, Tensor boxes2", _new_overlaps)
_rotated_iou = forward_only(
    "box_iou_rotated",
    "Tensor boxes1, Tensor boxes2, int mode, bool paired, bool clockwise",
    _new_overlaps,
)


def _as_corners(boxes: Tensor, fmt: str) -> Tensor:
    if _arguments.choice("box_iou", "fmt", fmt, ("xyxy", "xywh", "cxcywh")) == 0:
        return boxes
    start = boxes[:, :2] if fmt == "xywh" else boxes[:, :2] - boxes[:, 2:] / 2
    return torch.cat([start, start + boxes[:, 2:]], 1)


def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    """`torchvision.ops.box_iou`, for (N, 4) and (M, 4). The result is at least float32."""
    _arguments.check_rank("box_iou", "boxes1", boxes1.shape, 2)
    _arguments.check_rank("box_iou", "boxes2", boxes2.shape, 2)
    real = computed_type(boxes1, boxes2)
    return _iou(_as_corners(boxes1.to(real), fmt), _as_corners(boxes2.to(real), fmt))


def box_iou_rotated(
    bboxes1: Tensor,
    bboxes2: Tensor,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
) -> Tensor:
    """`mmcv.ops.box_iou_rotated`, for boxes (cx, cy, w, h, radians). It has no gradient."""
    _arguments.check_rank("box_iou_rotated", "bboxes1", bboxes1.shape, 2)
    _arguments.check_rank("box_iou_rotated", "bboxes2", bboxes2.shape, 2)
    real = computed_type(bboxes1, bboxes2)
    number = _arguments.choice("box_iou_rotated", "mode", mode, ("iou", "iof"))
    return _rotated_iou(
        bboxes1.detach().to(real), bboxes2.detach().to(real), number, bool(aligned), bool(clockwise)
    )


def _traced_rows(boxes: Tensor, *_: object) -> Tensor:
    return boxes.new_empty(torch.library.get_ctx().new_dynamic_size(), dtype=torch.int64)


@operator("nms", _traced_rows)
def _survivors(
    boxes: Tensor, scores: Tensor, labels: Tensor | None, threshold: float, rotated: bool
) -> Tensor:
    return call("nms", boxes.device, boxes, scores, labels, threshold, rotated)[0]


def _suppress(
    boxes: Tensor, scores: Tensor, labels: Tensor | None, threshold: float, rotated: bool
) -> Tensor:
    real = computed_type(boxes, scores)
    classes = None if labels is None else labels.long()
    return _survivors(
        boxes.detach().to(real), scores.detach().to(real), classes, float(threshold), rotated
    )


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """`torchvision.ops.nms`. Of equal scores, the earlier box wins."""
    return _suppress(boxes, scores, None, iou_threshold, False)


def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    """`torchvision.ops.batched_nms`."""
    return _suppress(boxes, scores, idxs, iou_threshold, False)


def nms_rotated(
    dets: Tensor,
    scores: Tensor,
    iou_threshold: float,
    labels: Tensor | None = None,
    clockwise: bool = True,
) -> tuple[Tensor, Tensor]:
    """`mmcv.ops.nms_rotated`: the boxes that are kept, each with its score, and their rows."""
    boxes = dets if clockwise else torch.cat([dets[:, :4], -dets[:, 4:]], 1)
    kept = _suppress(boxes, scores, labels, iou_threshold, True)
    return torch.cat([dets[kept], scores[kept, None]], 1), kept


def corners_to_centres(boxes: Tensor, dim: int = 1) -> Tensor:
    """From the box coder's (x1, y1, x2, y2, degrees) along `dim` to (cx, cy, w, h, radians)."""
    low, high, angle = boxes.split([2, 2, 1], dim)
    return torch.cat([(low + high) / 2, high - low, angle * (math.pi / 180)], dim)


def centres_to_corners(boxes: Tensor, dim: int = 1) -> Tensor:
    """The inverse of `corners_to_centres`."""
    centre, size, angle = boxes.split([2, 2, 1], dim)
    return torch.cat([centre - size / 2, centre + size / 2, angle * (180 / math.pi)], dim)
