"""Softmax and statistics within the groups of an index."""

import math
from typing import Any

from ..._framework import Array, Operand
from ..._options import flag, real
from ._lists import counts_of, reduced, written
from ._scatter import Indexed, Scatter

__all__ = [
    "scatter_log_softmax",
    "scatter_logsumexp",
    "scatter_softmax",
    "scatter_std",
]


def _statistic(name: str, plan: Scatter, record: str, *options: Any) -> Any:
    plan.xp.check_floating(name, "src", plan.rows)
    return plan.xp.records[record](*plan.xp.reals(plan.rows), *plan.lists, *options)


def scatter_softmax(
    src: Array, index: Operand, dim: int = -1, dim_size: int | None = None
) -> Array:
    """Takes the softmax within each group, as `torch_scatter.scatter_softmax` does.

    `src` is floating, and `index`, `dim` and `dim_size` are those of `scatter`. The result has the
    shape of `src`.

    Example:
        >>> import math
        >>> import torch
        >>> import strida.torch as ops
        >>> src = torch.tensor([0, math.log(3), 9])  # The first two weigh 1 and 3.
        >>> [round(x, 3) for x in ops.scatter_softmax(src, torch.tensor([0, 0, 1])).tolist()]
        [0.25, 0.75, 1.0]
    """
    plan = Scatter(Indexed("scatter_softmax", src, index, dim, None, dim_size))
    shares = _statistic("scatter_softmax", plan, "segment_softmax", False, 0.0)
    return plan.restored(plan.xp.cast(shares, src.dtype), per_group=False)


def scatter_log_softmax(
    src: Array, index: Operand, dim: int = -1, eps: float = 1e-12, dim_size: int | None = None
) -> Array:
    """Gives the logarithm of `scatter_softmax`, as `torch_scatter.scatter_log_softmax` does.

    `src`, `index`, `dim` and `dim_size` are those of `scatter_softmax`. `eps` is added to each
    group's sum of exp(x - its maximum). The result has the shape of `src`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([1.0, 1, 5, 5, 5]), torch.tensor([0, 0, 1, 1, 1])
        >>> [round(x, 2) for x in ops.scatter_log_softmax(src, index).tolist()]  # -ln(2), -ln(3)
        [-0.69, -0.69, -1.1, -1.1, -1.1]
    """
    name = "scatter_log_softmax"
    plan = Scatter(Indexed(name, src, index, dim, None, dim_size))
    shares = _statistic(name, plan, "segment_softmax", True, real(name, "eps", eps))
    return plan.restored(plan.xp.cast(shares, src.dtype), per_group=False)


def scatter_logsumexp(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
    eps: float = 1e-12,
) -> Array:
    """Gives the logarithm of each group's sum of exponentials, as torch_scatter's function does.

    `src` is floating, `index`, `dim` and `dim_size` are those of `scatter`, and `eps` is that of
    `scatter_log_softmax`. The result has the shape of `scatter`'s, with 0 for an empty group. With
    `out`, its values join their groups, and the result is written there.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([0.0, 0, 5]), torch.tensor([0, 0, 1])
        >>> [round(x, 3) for x in ops.scatter_logsumexp(src, index).tolist()]  # ln(1 + 1), and 5
        [0.693, 5.0]
    """
    name = "scatter_logsumexp"
    plan = Scatter(Indexed(name, src, index, dim, out, dim_size))
    xp, found = plan.xp, _statistic(name, plan, "segment_logsumexp", real(name, "eps", eps))
    if out is not None:
        start = xp.cast(plan.by_group(out), found.dtype)
        both = xp.module.maximum(start, found) + xp.module.log1p(xp.module.exp(-abs(start - found)))
        terms = reduced(xp, plan.rows > -math.inf, plan.lists, "max")
        found = xp.module.where(terms, both, start)
    return written(xp, name, out, plan.restored(xp.cast(found, src.dtype)))


def scatter_std(
    src: Array,
    index: Operand,
    dim: int = -1,
    out: Operand | None = None,
    dim_size: int | None = None,
    unbiased: bool = True,
) -> Array:
    """Gives each group's standard deviation, as `torch_scatter.scatter_std` does.

    `src` is floating, and `index`, `dim` and `dim_size` are those of `scatter`, as is the result's
    shape. The squared deviations of n elements are divided by max(n, 1) + 1e-6, with n - 1 for n if
    `unbiased`. With `out`, their sum starts from its values, and the result is written there.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> src, index = torch.tensor([1.0, 3, 5, 7, 7]), torch.tensor([0, 0, 0, 1, 1])
        >>> [round(x, 3) for x in ops.scatter_std(src, index).tolist()]
        [2.0, 0.0]
    """
    name = "scatter_std"
    plan = Scatter(Indexed(name, src, index, dim, out, dim_size))
    unbiased = flag(name, "unbiased", unbiased)
    xp, found = plan.xp, _statistic(name, plan, "segment_std", unbiased)
    if out is not None:
        divisors = xp.cast((counts_of(plan.lists) - int(unbiased)).clip(1, None), found.dtype)
        start = xp.cast(plan.by_group(out), found.dtype) / (divisors + 1e-6)
        # A root has no derivative at 0, and the record's is right where nothing is added.
        is_added = start != 0
        variances = xp.module.where(is_added, found * found + start, 1)
        found = xp.module.where(is_added, xp.module.sqrt(variances), found)
    return written(xp, name, out, plan.restored(xp.cast(found, src.dtype)))
