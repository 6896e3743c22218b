import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _options
from ._dispatcher._shortcut import shortcut
from ._framework import TORCH
from ._frontend import fx_leaf

_code = shortcut("code_boxes", autocasts=True)


def _weights(operator: str, weight: Tensor | Sequence[float]) -> Tensor | list[float]:
    if isinstance(weight, Tensor):
        return weight.flatten()
    return _options.numbers(operator, "weight", weight, 5)


@fx_leaf
def rotated_box_encode(anchors: Tensor, boxes: Tensor, weight: Tensor | Sequence[float]) -> Tensor:
    """The deltas from `anchors` to `boxes` (B, 5, N). Tensor weights wait for their device."""
    return _code(anchors, boxes, _weights("rotated_box_encode", weight), False)


@fx_leaf
def rotated_box_decode(anchors: Tensor, deltas: Tensor, weight: Tensor | Sequence[float]) -> Tensor:
    """The inverse of `rotated_box_encode`."""
    return _code(anchors, deltas, _weights("rotated_box_decode", weight), True)


def _fields(boxes: Tensor, dim: int) -> Sequence[Tensor]:
    """PyTorch would divide any integers in float32."""
    return (boxes if boxes.is_floating_point() else TORCH.reals(boxes)[0]).split([2, 2, 1], dim)


@fx_leaf
def corners_to_centres(boxes: Tensor, dim: int = 1) -> Tensor:
    """From the box coder's (x1, y1, x2, y2, degrees) along `dim` to (cx, cy, w, h, radians)."""
    low, high, angle = _fields(boxes, dim)
    return torch.cat([(low + high) / 2, high - low, angle * (math.pi / 180)], dim)


@fx_leaf
def centres_to_corners(boxes: Tensor, dim: int = 1) -> Tensor:
    """The inverse of `corners_to_centres`."""
    centre, size, angle = _fields(boxes, dim)
    return torch.cat([centre - size / 2, centre + size / 2, angle * (180 / math.pi)], dim)
