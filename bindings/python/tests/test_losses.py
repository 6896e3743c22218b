"""The losses are their formulas."""

import numpy as np
import pytest
import strida.numpy
import strida.torch as ops
import torch
from comparing import assert_same
from formulas import focal_losses


@pytest.mark.parametrize("gamma", [0.0, 1.5, 2.0])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_sigmoid_focal_loss(device, gamma, reduction):
    target, weight = torch.randint(6, (40,)), torch.rand(5, dtype=torch.float64)

    def expected(x):
        by_row = torch.cat([weight, torch.ones(1)])[target, None]
        losses = focal_losses(x, target, gamma, 0.3) * by_row
        return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / 40}[reduction]

    def ours(x):
        return ops.sigmoid_focal_loss(
            x, target.to(device), gamma, 0.3, weight.to(device), reduction
        )

    logits = 5 * torch.randn(40, 5, dtype=torch.float64)
    assert_same(ours, expected, [logits], device, atol=1e-9)
    arguments = logits.numpy(), target.numpy(), gamma, 0.3, weight.numpy(), reduction
    np.testing.assert_allclose(strida.numpy.sigmoid_focal_loss(*arguments), expected(logits))


def test_no_rows_cost_nothing():
    assert ops.sigmoid_focal_loss(torch.zeros(0, 3), torch.zeros(0, dtype=torch.int64)) == 0


def test_mistakes_are_named():
    logits, target = torch.zeros(2, 3), torch.tensor([0, 3])
    for message, call in {
        "got 4 in row 1": lambda: ops.sigmoid_focal_loss(logits, target + 1),
        "target: expected integers": lambda: ops.sigmoid_focal_loss(logits, logits[:, 0]),
        r"weight: expected shape .3": lambda: ops.sigmoid_focal_loss(logits, target, weight=target),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
