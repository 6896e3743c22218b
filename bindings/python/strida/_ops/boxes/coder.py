"""The coder of rotated boxes."""

import math
from collections.abc import Sequence
from typing import Any

from ..._framework import AUTOCAST_TO_FLOAT, Array, Framework, Operand, framework_of
from ..._options import fail, numbers

__all__ = [
    "centres_to_corners",
    "corners_to_centres",
    "rotated_box_decode",
    "rotated_box_encode",
]

AUTOCAST_TO_FLOAT.add("code_boxes")


def _coded(operator: str, anchors: Array, other: Operand, weight: Any, decodes: bool) -> Array:
    xp = framework_of(anchors)
    is_array = isinstance(weight, xp.array_type)
    weights = weight.flatten() if is_array else numbers(operator, "weight", weight, 5)
    return xp.records["code_boxes"](anchors, other, weights, decodes)


def rotated_box_encode(anchors: Array, boxes: Operand, weight: Operand | Sequence[float]) -> Array:
    """Gives the deltas that lead from anchors to rotated boxes.

    `anchors` and `boxes` are (B, 5, N) of (x1, y1, x2, y2, degrees), and the result is (B, 5, N).
    The five deltas are the centre's moves along x and y, in units of the anchor's sides; the
    logarithms of the ratios of the widths and of the heights; and the difference of the angles'
    tangents.

    `weight` holds a factor for each delta. If it is a tensor on a GPU, the call waits for that GPU.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> anchor = torch.tensor([0.0, 0, 4, 4, 0]).reshape(1, 5, 1)
        >>> box = torch.tensor([2.0, 1, 6, 5, 0]).reshape(1, 5, 1)  # moved by 1/2 and 1/4 of a side
        >>> ops.rotated_box_encode(anchor, box, [10, 10, 5, 5, 1]).flatten().tolist()
        [5.0, 2.5, 0.0, 0.0, 0.0]
    """
    return _coded("rotated_box_encode", anchors, boxes, weight, False)


def rotated_box_decode(anchors: Array, deltas: Operand, weight: Operand | Sequence[float]) -> Array:
    """Gives the rotated boxes that deltas lead to, and so undoes `rotated_box_encode`.

    `anchors` and the result are (B, 5, N) of (x1, y1, x2, y2, degrees). `deltas` is (B, 5, N), and
    `weight` holds the five factors that they were encoded with.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> anchor = torch.tensor([0.0, 0, 4, 4, 0]).reshape(1, 5, 1)
        >>> deltas = torch.tensor([0.5, 0.25, 0, 0, 0]).reshape(1, 5, 1)  # 1/2 and 1/4 of a side
        >>> ops.rotated_box_decode(anchor, deltas, [1, 1, 1, 1, 1]).flatten().tolist()
        [2.0, 1.0, 6.0, 5.0, 0.0]
    """
    return _coded("rotated_box_decode", anchors, deltas, weight, True)


def _fields(xp: Framework, operator: str, boxes: Any, dim: int) -> Sequence[Any]:
    """Two pairs and an angle, as reals. Sums of integers might overflow."""
    if not -boxes.ndim <= dim < boxes.ndim or xp.surely(boxes.shape[dim] != 5):
        fail(operator, "boxes", f"5 fields along axis {dim}", tuple(boxes.shape))
    return xp.split(boxes if xp.kind(boxes) == "f" else xp.reals(boxes)[0], [2, 2, 1], dim)


def corners_to_centres(boxes: Array, dim: int = 1) -> Array:
    """Turns the boxes of `rotated_box_decode` into the form that the rotated operators take.

    Along axis `dim`, `boxes` holds (x1, y1, x2, y2, degrees). The result has the same shape, and
    holds (cx, cy, w, h, radians).

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> boxes = ops.corners_to_centres(torch.tensor([[0.0, 0, 4, 2, 90]]))
        >>> [round(x, 3) for x in boxes[0].tolist()]
        [2.0, 1.0, 4.0, 2.0, 1.571]
    """
    xp = framework_of(boxes)
    low, high, angle = _fields(xp, "corners_to_centres", boxes, dim)
    return xp.module.concatenate([(low + high) / 2, high - low, angle * (math.pi / 180)], dim)


def centres_to_corners(boxes: Array, dim: int = 1) -> Array:
    """Turns rotated boxes into the form of `rotated_box_encode`, undoing `corners_to_centres`.

    Along axis `dim`, `boxes` holds (cx, cy, w, h, radians). The result has the same shape, and
    holds (x1, y1, x2, y2, degrees).

    Example:
        >>> import math
        >>> import torch
        >>> import strida.torch as ops
        >>> ops.centres_to_corners(torch.tensor([[2, 1, 4, 2, math.pi / 2]])).round().tolist()
        [[0.0, 0.0, 4.0, 2.0, 90.0]]
    """
    xp = framework_of(boxes)
    centre, size, angle = _fields(xp, "centres_to_corners", boxes, dim)
    low, high = centre - size / 2, centre + size / 2
    return xp.module.concatenate([low, high, angle * (180 / math.pi)], dim)
