"""Overlaps of boxes."""

import math
from typing import Any

from ..._framework import DETACHED, Array, Framework, Operand, framework_of
from ..._options import choice, fail, flag
from ..._records import RECORDS

__all__ = [
    "bev_iou",
    "box_iou",
    "box_iou_rotated",
    "boxes_iou3d",
    "boxes_overlap_bev",
    "diff_iou_rotated_2d",
    "diff_iou_rotated_3d",
]

# mmcv's users take these for targets.
DETACHED.update(["bev_overlap", "box_iou_rotated", "box_iou3d"])

_OVERLAP_MODES = RECORDS["box_iou_rotated"].choices("mode")


def _corners(xp: Framework, boxes: Any, fmt: str) -> Any:
    start = boxes[..., :2] if fmt == "xywh" else boxes[..., :2] - boxes[..., 2:] / 2
    return xp.module.concatenate([start, start + boxes[..., 2:]], -1)


def box_iou(boxes1: Array, boxes2: Operand, fmt: str = "xyxy") -> Array:
    """Gives the intersection over union of every pair, as `torchvision.ops.box_iou` does.

    `boxes1` is (..., N, 4) and `boxes2` is (..., M, 4), in the format `fmt`: "xyxy", "xywh" or
    "cxcywh". Their leading axes broadcast. The result is (..., N, M), in at least float32.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> square = torch.tensor([[0.0, 0, 2, 2]])
        >>> others = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 1], [3, 3, 4, 4]])
        >>> ops.box_iou(square, others).tolist()
        [[1.0, 0.5, 0.0]]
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
    gradient. A `mode` of "iou" divides the area that a pair shares by that of its union, and "iof"
    by the first box's.

    Example:
        >>> import math
        >>> import torch
        >>> import strida.torch as ops
        >>> lying = torch.tensor([[0.0, 0, 4, 2, 0]])
        >>> standing = torch.tensor([[0, 0, 4, 2, math.pi / 2]])  # They share a square of area 4.
        >>> round(ops.box_iou_rotated(lying, standing).item(), 3)
        0.333
        >>> round(ops.box_iou_rotated(lying, standing, mode="iof").item(), 3)
        0.5
    """
    name = "box_iou_rotated"
    flags = flag(name, "aligned", aligned), flag(name, "clockwise", clockwise)
    return _overlaps(name, bboxes1, bboxes2, choice(name, "mode", mode, _OVERLAP_MODES), *flags)


def boxes_iou3d(boxes_a: Array, boxes_b: Operand) -> Array:
    """Gives the intersection over union of every pair of 3-D boxes, as mmcv's function does.

    `boxes_a` (N, 7) and `boxes_b` (M, 7) hold (x, y, z, dx, dy, dz, heading), with z at the centre
    and the heading in radians. The result is (N, M), and has no gradient.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> cube = torch.tensor([[0.0, 0, 0, 2, 2, 2, 0]])
        >>> raised = torch.tensor([[0.0, 0, 1, 2, 2, 2, 0]])  # They share a volume of 4, out of 12.
        >>> round(ops.boxes_iou3d(cube, raised).item(), 3)
        0.333
    """
    return _overlaps("box_iou3d", boxes_a, boxes_b, False)


def bev_iou(boxes_a: Array, boxes_b: Operand) -> Array:
    """Gives the intersection over union of every pair of 3-D boxes, as seen from above.

    It takes the place of OpenPCDet's `boxes_iou_bev`. `boxes_a` (N, 7) and `boxes_b` (M, 7) hold
    (x, y, z, dx, dy, dz, heading), with the heading in radians. The result is (N, M), and has no
    gradient.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> cube = torch.tensor([[0.0, 0, 0, 2, 2, 2, 0]])
        >>> others = torch.tensor([[0.0, 0, 9, 2, 2, 2, 0], [1, 0, 0, 2, 2, 2, 0]])  # above, beside
        >>> [round(x, 3) for x in ops.bev_iou(cube, others)[0].tolist()]
        [1.0, 0.333]
    """
    return _overlaps("box_iou3d", boxes_a, boxes_b, True)


def boxes_overlap_bev(boxes_a: Array, boxes_b: Operand, aligned: bool = False) -> Array:
    """Gives the area that every pair of 3-D boxes shares from above, as mmcv's function does.

    `boxes_a` (N, 7) and `boxes_b` (M, 7) hold (x, y, z, dx, dy, dz, heading), with the heading in
    radians. The result is (N, M), or with `aligned` its diagonal (N), and has no gradient.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> cube = torch.tensor([[0.0, 0, 0, 2, 2, 2, 0]])
        >>> others = torch.tensor([[0.0, 0, 9, 2, 2, 2, 0], [1, 0, 0, 2, 2, 2, 0]])  # above, beside
        >>> ops.boxes_overlap_bev(cube, others).round().tolist()
        [[4.0, 2.0]]
    """
    return _overlaps("bev_overlap", boxes_a, boxes_b, flag("boxes_overlap_bev", "aligned", aligned))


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
    """Gives the intersection over union of paired rotated boxes, as mmcv's function does.

    `box1` and `box2` have one shape (..., 5), and hold (cx, cy, w, h, radians). Each box is
    compared with the one at the same place in the other array, so the result is (...). In PyTorch
    it has gradients for both, and can serve as a loss.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> predicted = torch.tensor([[0.0, 0, 2, 2, 0], [5, 5, 2, 1, 0]])
        >>> targets = torch.tensor([[1.0, 0, 2, 2, 0], [5, 5, 2, 2, 0]])
        >>> [round(x, 3) for x in ops.diff_iou_rotated_2d(predicted, targets).tolist()]
        [0.333, 0.5]
    """
    return _paired_overlaps(box1, box2, 5)


def diff_iou_rotated_3d(box3d1: Array, box3d2: Operand) -> Array:
    """Gives the intersection over union of paired 3-D boxes, as mmcv's function does.

    `box3d1` and `box3d2` have one shape (..., 7), and hold (x, y, z, dx, dy, dz, heading), with z
    at the centre and the heading in radians. Each box is compared with the one at the same place in
    the other array, so the result is (...). In PyTorch it has gradients for both, and can serve as
    a loss.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> predicted = torch.tensor([[0.0, 0, 0, 2, 2, 1, 0]])
        >>> targets = torch.tensor([[0.0, 0, 0, 2, 2, 4, 0]])  # four times as high
        >>> round(ops.diff_iou_rotated_3d(predicted, targets).item(), 3)
        0.25
    """
    return _paired_overlaps(box3d1, box3d2, 7)
