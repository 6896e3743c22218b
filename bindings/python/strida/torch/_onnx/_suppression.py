"""Suppression in standard nodes."""

import numpy as np
from onnxscript import opset20 as op

from ._values import Value, all_float, as_double, as_float, constant, count_to, is_computed


def _ranks(scores: Value) -> Value:
    """Distinct positive scores in the same order, where NaN is best and the earlier row wins."""
    bounded = op.Min(as_double(scores), constant(1e300, np.float64))
    keys = op.Where(op.IsNaN(scores), constant(np.inf, np.float64), bounded)
    count = op.Shape(scores)
    best_first = op.TopK(keys, count)[1]
    return op.ScatterElements(scores, best_first, as_float(count - count_to(count)))


def _proper(boxes: Value) -> Value:
    """A box with swapped or NaN corners overlaps nothing. The node would sort its corners."""
    x1, y1, x2, y2 = (op.Gather(boxes, constant([field]), axis=1) for field in range(4))
    return op.Where(op.And(x1 < x2, y1 < y2), boxes, 0.0)


def nms(boxes: Value, scores: Value, labels: Value, threshold: float, rotated: bool) -> Value:
    if rotated or is_computed(threshold) or not all_float(boxes, scores):
        return None
    limit = np.float32(threshold)
    limit = np.nextafter(limit, np.float32(0)) if float(limit) > threshold else limit
    first, ranks = constant([0]), _ranks(scores)
    if labels is None:
        by_class = op.Unsqueeze(ranks, first)
    else:
        classes = op.Unsqueeze(op.Unique(labels)[0], constant([1]))
        by_class = op.Where(op.Equal(classes, labels), ranks, 0.0)
    triples = op.NonMaxSuppression(
        op.Unsqueeze(_proper(boxes), first),
        op.Unsqueeze(by_class, first),
        op.Shape(scores),
        constant([limit], np.float32),
        constant([0.5], np.float32),
    )
    rows = op.Gather(triples, constant(2), axis=1)
    if labels is None:
        return rows
    # They come class by class.
    return op.Gather(rows, op.TopK(op.Gather(ranks, rows), op.Shape(rows))[1])
