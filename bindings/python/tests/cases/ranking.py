"""Python has only the record of topk."""

import torch

from ._case import Case, constant

# They are distinct, since PyTorch does not say which of equals comes first.
rows = constant(lambda s: torch.rand(s.k + s.n, 20 * s.k).argsort().float())

CASES = {
    "topk": Case(
        lambda _, x: torch.ops.strida.topk(x, 33, False),
        rows,
        peer=lambda x: torch.topk(x, 33),
        halves="refused",
        in_numpy=False,
    ),
}
