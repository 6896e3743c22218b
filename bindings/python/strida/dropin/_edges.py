"""The pairs (2, E) of (query, point) that torch_cluster's and pyg-lib's searches give."""

from torch import Tensor

from .._options import fail
from ..torch._framework import TORCH


def without_loops(pairs: Tensor) -> Tensor:
    return pairs[:, pairs[0] != pairs[1]]


def only_neighbours(pairs: Tensor, queries: Tensor) -> Tensor:
    if TORCH.surely(pairs.shape[1] != queries.shape[0]):
        found = f"one for {pairs.shape[1]} of {queries.shape[0]}"
        fail("nearest", "y", "a point in the cloud of each finite point of x", found)
    return pairs[1]
