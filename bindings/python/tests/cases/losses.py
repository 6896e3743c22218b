import torch

from ._case import Case, constant, variable

logits = variable(lambda s: 3 * torch.randn(s.n, s.k))
target = constant(lambda s: torch.randint(s.k + 1, (s.n,)))
weight = constant(lambda s: torch.rand(s.k))

CASES = {
    "sigmoid_focal_loss": Case(
        lambda ops, *given: ops.sigmoid_focal_loss(*given, reduction="none"),
        logits,
        target,
        derivatives=1,
    ),
    "weighted_focal_loss": Case(
        lambda ops, x, target, weight: ops.sigmoid_focal_loss(x, target, 1.5, 0.5, weight),
        logits,
        target,
        weight,
        derivatives=1,
        composite=True,
        in_numpy=False,  # It adds in another order. test_losses.py has it.
    ),
}
