import torch
from torch import Tensor

from .. import _boxes
from ._dispatcher._shortcut import shortcut
from ._framework import TORCH
from ._frontend import as_type, fx_leaf

_iou = shortcut("box_iou")
_batched_iou = shortcut("batched_box_iou")


@fx_leaf
def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    """`torchvision.ops.box_iou`, for (..., N, 4) and (..., M, 4). It gives at least float32."""
    first, second = _boxes.corners(TORCH, boxes1, boxes2, fmt)
    ranks, real = (first.dim(), second.dim()), TORCH.result_type(boxes1, boxes2)
    # Only the batched form has an axis for vmap to fold its own into.
    if min(ranks) < 2 or (max(ranks) == 2 and not torch._C._are_functorch_transforms_active()):
        return as_type(real, _iou(first, second))
    batch = torch.broadcast_tensors(first[..., :0, :0], second[..., :0, :0])[0].shape[:-2]
    out = _batched_iou(*(x.expand(1, *batch, -1, -1).flatten(0, -3) for x in (first, second)))
    return as_type(real, out).view(*batch, *out.shape[1:])


@fx_leaf
def box_iou_rotated(
    bboxes1: Tensor,
    bboxes2: Tensor,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
) -> Tensor:
    """`mmcv.ops.box_iou_rotated`, for boxes (cx, cy, w, h, radians). It has no gradient."""
    return _boxes.rotated_overlaps(TORCH, bboxes1, bboxes2, mode, aligned, clockwise)


@fx_leaf
def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """`torchvision.ops.nms`. Of equal scores, the earlier box wins."""
    return _boxes.survivors(TORCH, boxes, scores, None, iou_threshold)


@fx_leaf
def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    """`torchvision.ops.batched_nms`, which also takes `torch.empty(0)` for no boxes."""
    return _boxes.survivors_by_class(TORCH, boxes, scores, idxs, iou_threshold)


@fx_leaf
def nms_rotated(
    dets: Tensor,
    scores: Tensor,
    iou_threshold: float,
    labels: Tensor | None = None,
    clockwise: bool = True,
) -> tuple[Tensor, Tensor]:
    """`mmcv.ops.nms_rotated`: the boxes that are kept, each with its score, and their rows."""
    return _boxes.rotated_survivors(TORCH, dets, scores, iou_threshold, labels, clockwise)
