"""Losses of detectors."""

from .._framework import Array, Operand, framework_of
from .._options import choice, fail, real

__all__ = ["sigmoid_focal_loss"]


def sigmoid_focal_loss(
    input: Array,
    target: Operand,
    gamma: float = 2.0,
    alpha: float = 0.25,
    weight: Operand | None = None,
    reduction: str = "mean",
) -> Array:
    """Gives the focal loss of logits, as `mmcv.ops.sigmoid_focal_loss` does.

    `input` is (N, C), and `target` (N) holds each row's class, or C for the background. Where p is
    a logit's sigmoid, the target's column costs -`alpha` (1 - p)^`gamma` ln p, and each other one
    -(1 - alpha) p^gamma ln(1 - p). `weight` (C) multiplies the rows of each class. A `reduction` of
    "none" gives (N, C), "sum" adds all of those up, and "mean" divides that sum by N.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> logits, target = torch.zeros((1, 2)), torch.tensor([0])  # Both have p = 1/2.
        >>> losses = ops.sigmoid_focal_loss(logits, target, reduction="none")
        >>> [round(x, 3) for x in losses[0].tolist()]  # ln(2) / 16 and 3 ln(2) / 16
        [0.043, 0.13]
    """
    xp, name = framework_of(input), "sigmoid_focal_loss"
    choice(name, "reduction", reduction, ("none", "mean", "sum"))
    xp.check_floating(name, "input", input)
    xp.check_integers(name, "target", target)
    classes = xp.cast(target, xp.module.int64)
    options = real(name, "gamma", gamma), real(name, "alpha", alpha)
    losses = xp.records[name](*xp.reals(input), classes, *options)
    if weight is not None:
        if xp.differ(weight.shape, input.shape[1:]):
            fail(name, "weight", f"shape ({input.shape[1]},)", tuple(weight.shape))
        factors = [xp.cast(weight, losses.dtype), xp.ones(losses, (1,), losses.dtype)]
        losses = losses * xp.module.concatenate(factors)[classes][:, None]
    if reduction != "none":
        losses = losses.sum()
    if reduction == "mean":
        losses = losses / xp.module.ones_like(classes).sum().clip(1, None)
    return xp.cast(losses, input.dtype)
