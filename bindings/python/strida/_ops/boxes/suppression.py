"""Non-maximum suppression."""

from typing import Any

from ..._framework import Array, Framework, Operand, framework_of
from ..._options import choice, fail, flag, integer, real
from ..._records import RECORDS

__all__ = [
    "batched_nms",
    "circle_nms",
    "nms",
    "nms3d",
    "nms3d_normal",
    "nms_rotated",
    "soft_nms",
]

_SUPPRESSIONS = RECORDS["nms3d"].choices("kind")
_DECAYS = RECORDS["soft_nms"].choices("method")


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

    This is non-maximum suppression. `boxes` (N, 4) holds (x1, y1, x2, y2), and `scores` is (N). An
    intersection over union above `iou_threshold` is too much, and of equal scores the earlier box
    wins. The result is the survivors' int64 rows, best first.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> boxes = torch.tensor([[0.0, 0, 4, 4], [0, 0, 4, 3], [5, 5, 9, 9]])
        >>> scores = torch.tensor([0.8, 0.9, 0.7])
        >>> ops.nms(boxes, scores, 0.5).tolist()  # Box 0 overlaps the better box 1 by 0.75.
        [1, 2]
    """
    return _survivors(framework_of(boxes), boxes, scores, None, iou_threshold)


def batched_nms(boxes: Array, scores: Operand, idxs: Operand, iou_threshold: float) -> Array:
    """Runs `nms` within each class, as `torchvision.ops.batched_nms` does.

    `boxes` (N, 4) holds (x1, y1, x2, y2), and may have the shape (0) if there are none. `scores`
    (N) and `iou_threshold` are those of `nms`, and `idxs` (N) holds each box's class, as an integer
    or a float. The result is the survivors' int64 rows, best first.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> boxes = torch.tensor([[0.0, 0, 4, 4], [0, 0, 4, 4], [0, 0, 4, 4]])
        >>> scores, classes = torch.tensor([0.8, 0.9, 0.7]), torch.tensor([0, 0, 1])
        >>> ops.batched_nms(boxes, scores, classes, 0.5).tolist()
        [1, 2]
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
    """Runs `nms` on rotated boxes, as `mmcv.ops.nms_rotated` does.

    `dets` (N, 5) holds (cx, cy, w, h, radians), and with `clockwise` the angle turns +x toward +y.
    `scores` (N) and `iou_threshold` are those of `nms`, and `labels` (N) keep classes apart. The
    result is the survivors (K, 6), each with its score, and their int64 rows (K), best first.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> boxes = torch.tensor([[0.0, 0, 8, 2, 0], [1, 0, 8, 2, 0], [0, 0, 8, 2, 1.5]])
        >>> survivors, rows = ops.nms_rotated(boxes, torch.tensor([0.75, 0.5, 0.25]), 0.5)
        >>> rows.tolist()  # Box 1 lies along box 0, and box 2 only crosses it.
        [0, 2]
        >>> survivors.tolist()
        [[0.0, 0.0, 8.0, 2.0, 0.0, 0.75], [0.0, 0.0, 8.0, 2.0, 1.5, 0.25]]
    """
    xp, boxes = framework_of(dets), dets
    if not flag("nms_rotated", "clockwise", clockwise):
        boxes = xp.module.concatenate([dets[..., :4], -dets[..., 4:]], -1)
    kept = _survivors(xp, boxes, scores, labels, iou_threshold, True)
    return xp.module.concatenate([dets[kept], scores[kept][:, None]], 1), kept


def soft_nms(
    boxes: Array,
    scores: Operand,
    iou_threshold: float = 0.3,
    sigma: float = 0.5,
    min_score: float = 1e-3,
    method: str = "linear",
    offset: int = 0,
) -> tuple[Array, Array]:
    """Lowers the scores of the boxes that overlap a better one, as `mmcv.ops.soft_nms` does.

    `boxes` (N, 4) holds (x1, y1, x2, y2), with `offset`, 0 or 1, added to their sides, and `scores`
    is (N). Where the intersection over union (IoU) is at least `iou_threshold`, the `method`
    "naive" multiplies a score by 0, and "linear" by 1 - IoU. "gaussian" always multiplies it by
    exp(-IoU * IoU / `sigma`). A box that falls below `min_score` is dropped.

    The result is the picked boxes (K, 5), each with its lowered score, and their int64 rows (K).

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> boxes = torch.tensor([[0.0, 0, 4, 4], [0, 0, 4, 3], [5, 5, 9, 9]])
        >>> picked, rows = ops.soft_nms(boxes, torch.tensor([0.75, 0.5, 0.25]))
        >>> rows.tolist(), picked[:, 4].tolist()  # Box 1 has an IoU of 3/4 with box 0.
        ([0, 2, 1], [0.75, 0.25, 0.125])
    """
    xp, name = framework_of(boxes), "soft_nms"
    decayed, rows = xp.records[name](
        *xp.reals(boxes, scores),
        real(name, "iou_threshold", iou_threshold),
        real(name, "sigma", sigma),
        real(name, "min_score", min_score),
        choice(name, "method", method, _DECAYS),
        flag(name, "offset", offset),
    )
    decayed = xp.cast(decayed, scores.dtype) if xp.kind(scores) == "f" else decayed
    return xp.module.concatenate([boxes[rows], decayed[:, None]], 1), rows


def _survivors3d(kind: str, boxes: Array, scores: Operand, threshold: float) -> Array:
    xp = framework_of(boxes)
    options = real(kind, "threshold", threshold), _SUPPRESSIONS.index(kind)
    return xp.records["nms3d"](*_scored(xp, boxes, scores), *options)


def nms3d(boxes: Array, scores: Operand, iou_threshold: float) -> Array:
    """Runs `nms` on 3-D boxes as seen from above, as `mmcv.ops.nms3d` does.

    `boxes` (N, 7) holds (x, y, z, dx, dy, dz, heading), with the heading in radians. `scores` (N)
    and `iou_threshold` are those of `nms`. The result is the survivors' int64 rows, best first.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> car = [0.0, 0, 0, 8, 2, 1, 0]
        >>> above, across = [0.0, 0, 9, 8, 2, 1, 0], [0.0, 0, 0, 8, 2, 1, 1.5]
        >>> scores = torch.tensor([0.9, 0.8, 0.7])
        >>> ops.nms3d(torch.tensor([car, above, across]), scores, 0.5).tolist()
        [0, 2]
    """
    return _survivors3d("nms3d", boxes, scores, iou_threshold)


def nms3d_normal(boxes: Array, scores: Operand, iou_threshold: float) -> Array:
    """Runs `nms3d` as if every heading were 0, as `mmcv.ops.nms3d_normal` does.

    `boxes` (N, 7), `scores` (N) and `iou_threshold` are those of `nms3d`. The result is the
    survivors' int64 rows, best first.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> car, across = [0.0, 0, 0, 8, 2, 1, 0], [0.0, 0, 0, 8, 2, 1, 1.5]
        >>> ops.nms3d_normal(torch.tensor([car, across]), torch.tensor([0.9, 0.8]), 0.5).tolist()
        [0]
    """
    return _survivors3d("nms3d_normal", boxes, scores, iou_threshold)


def circle_nms(dets: Array, thresh: float, post_max_size: int = 83) -> Array:
    """Drops each centre that is near a better survivor, as CenterPoint's function does.

    `dets` (N, 3) holds (x, y, score), and a squared distance of at most `thresh` is near. The
    result is the int64 rows of at most `post_max_size` survivors, best first.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> centres = torch.tensor([[0, 0, 0.9], [1, 1, 0.8], [3, 0, 0.7]])
        >>> ops.circle_nms(centres, 4.0).tolist()  # a radius of 2
        [0, 2]
    """
    xp, name = framework_of(dets), "circle_nms"
    if dets.ndim != 2 or xp.surely(dets.shape[1] != 3):
        fail(name, "dets", "shape (N, 3)", tuple(dets.shape))
    kept = _survivors3d(name, dets[:, :2], dets[:, 2], thresh)
    if post_max_size is None:
        return kept
    return kept[: xp.size(integer(name, "post_max_size", post_max_size))]
