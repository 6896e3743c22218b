import torch
from torch import Tensor

from .. import _options
from ._frontend import as_type, computed_type, fx_leaf
from ._shortcut import shortcut

_iou = shortcut("box_iou")
_batched_iou = shortcut("batched_box_iou")
_rotated_iou = shortcut("box_iou_rotated", detaches=True)  # mmcv's users take it for a target.
_survivors = shortcut("nms")


def _corners(boxes: Tensor, fmt: str) -> Tensor:
    if _options.box_format(fmt) == "xyxy":
        return boxes
    start = boxes[..., :2] if fmt == "xywh" else boxes[..., :2] - boxes[..., 2:] / 2
    return torch.cat([start, start + boxes[..., 2:]], -1)


@fx_leaf
def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    """`torchvision.ops.box_iou`, for (..., N, 4) and (..., M, 4). It gives at least float32."""
    real = computed_type(boxes1, boxes2)
    first, second = _corners(as_type(real, boxes1), fmt), _corners(as_type(real, boxes2), fmt)
    ranks = first.dim(), second.dim()
    # Only the batched form has an axis for vmap to fold its own into.
    if min(ranks) < 2 or (max(ranks) == 2 and not torch._C._are_functorch_transforms_active()):
        return _iou(first, second)
    batch = torch.broadcast_tensors(first[..., :0, :0], second[..., :0, :0])[0].shape[:-2]
    out = _batched_iou(*(x.expand(1, *batch, -1, -1).flatten(0, -3) for x in (first, second)))
    return out.view(*batch, *out.shape[1:])


@fx_leaf
def box_iou_rotated(
    bboxes1: Tensor,
    bboxes2: Tensor,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
) -> Tensor:
    """`mmcv.ops.box_iou_rotated`, for boxes (cx, cy, w, h, radians). It has no gradient."""
    real = computed_type(bboxes1, bboxes2)
    options = _options.rotated_overlap(mode, aligned, clockwise)
    return _rotated_iou(as_type(real, bboxes1), as_type(real, bboxes2), *options)


def _suppress(
    boxes: Tensor, scores: Tensor, labels: Tensor | None, threshold: float, rotated: bool
) -> Tensor:
    # Float32 would make ties of large integers.
    real = computed_type(boxes, scores) if scores.dtype.is_floating_point else torch.float64
    classes = None if labels is None else as_type(torch.int64, labels)
    return _survivors(
        as_type(real, boxes), as_type(real, scores), classes, float(threshold), rotated
    )


@fx_leaf
def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """`torchvision.ops.nms`. Of equal scores, the earlier box wins."""
    return _suppress(boxes, scores, None, iou_threshold, False)


@fx_leaf
def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    """`torchvision.ops.batched_nms`, which also takes `torch.empty(0)` for no boxes."""
    rows = boxes.view(0, 4) if boxes.dim() == 1 and len(boxes) == 0 else boxes
    return _suppress(rows, scores, idxs, iou_threshold, False)


@fx_leaf
def nms_rotated(
    dets: Tensor,
    scores: Tensor,
    iou_threshold: float,
    labels: Tensor | None = None,
    clockwise: bool = True,
) -> tuple[Tensor, Tensor]:
    """`mmcv.ops.nms_rotated`: the boxes that are kept, each with its score, and their rows."""
    boxes = dets if clockwise else torch.cat([dets[..., :4], -dets[..., 4:]], -1)
    kept = _suppress(boxes, scores, labels, iou_threshold, True)
    return torch.cat([dets[kept], scores[kept, None]], 1), kept
