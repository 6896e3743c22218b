"""The focal loss. A loss with no weights passes an empty tensor of them."""

import torch
from torch import Tensor

from ... import _ops
from .._entries import fill, fill_gradients, named


def sigmoid_focal_loss_forward(
    input: Tensor, target: Tensor, weight: Tensor, output: Tensor, gamma: float, alpha: float
) -> None:
    weights = weight if weight.numel() else None
    fill(output, _ops.sigmoid_focal_loss(input, target, gamma, alpha, weights, "none"))


def sigmoid_focal_loss_backward(
    input: Tensor, target: Tensor, weight: Tensor, grad_input: Tensor, gamma: float, alpha: float
) -> None:
    """Gives each loss's own derivative, which mmcv then multiplies by the upstream gradient."""
    factors = input.new_ones(())
    if weight.numel():
        factors = torch.cat([weight, weight.new_ones(1)])[target, None]
    arguments = input, target, float(gamma), float(alpha)
    fill_gradients("sigmoid_focal_loss", arguments, factors.expand_as(input), {0: grad_input})


ENTRIES = named(sigmoid_focal_loss_backward, sigmoid_focal_loss_forward)
