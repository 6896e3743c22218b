"""The ways in which callers say which cloud a stacked point belongs to."""

import math
from typing import Any

from ..._framework import Framework
from ..._options import fail, integer


def int32_counts(xp: Framework, operator: str, *counts: Any) -> list[Any]:
    return [None if x is None else xp.indices(operator, "counts", x) for x in counts]


def as_rows(points: Any) -> Any:
    """torch_cluster takes all axes after the first for the coordinates."""
    if points.ndim == 2:
        return points
    return points.reshape(points.shape[0], math.prod(points.shape[1:]))


def clouds_of(xp: Framework, operator: str, count: Any, *stacks: tuple[Any, Any]) -> list[Any]:
    """The sizes of `count` clouds in each stack, which is its points and their clouds' numbers."""
    given = [batch for _, batch in stacks if batch is not None]
    if not given:
        return [xp.ones(points, (1,), xp.module.int32) * points.shape[0] for points, _ in stacks]
    for batch in given:
        xp.check_integers(operator, "batch", batch)
    batches = [
        xp.ones(points, points.shape[:1], xp.module.int64) - 1
        if batch is None
        else xp.cast(batch, xp.module.int64)
        for points, batch in stacks
    ]
    for (points, _), batch in zip(stacks, batches, strict=True):
        if xp.differ(batch.shape, points.shape[:1]):
            fail(operator, "batch", f"shape ({points.shape[0]},)", tuple(batch.shape))
    if count is None:
        count = xp.greatest(xp.module.concatenate(batches)) + 1
    size = xp.size(integer(operator, "batch_size", count))
    return [xp.records["cloud_sizes"](batch, size) for batch in batches]
