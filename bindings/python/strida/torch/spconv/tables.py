"""Modules that make or take lists of sparse tensors.

Example:
    >>> import torch
    >>> from strida.torch.spconv import Identity, SparseConvTensor, SparseReLU, tables
    >>> x = SparseConvTensor.from_dense(torch.tensor([[[-1.0], [2]]]))
    >>> branches = tables.ConcatTable().add(SparseReLU()).add(Identity())
    >>> tables.AddTable()(branches(x)).features.tolist()  # a residual block
    [[-1.0], [4.0]]
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ..._options import fail
from .._private import children_of
from ._tensor import SparseConvTensor, check_sparse, features_beside
from .functional import sparse_add
from .modules import SparseModule


def _aligned_features(table: SparseModule, tensors: Sequence[SparseConvTensor]) -> list[Tensor]:
    name = type(table).__name__
    if not isinstance(tensors, (list, tuple)) or not tensors:
        fail(name, "input", "a list of sparse tensors", tensors)
    for x in tensors:
        check_sparse(name, x)
    first, *others = tensors
    return [first.features, *(features_beside(first, x, name) for x in others)]


class ConcatTable(SparseModule):
    """Gives one input to each of the modules that were added, and returns a list of results.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor.from_dense(torch.tensor([[[-1.0], [2]]]))
        >>> branches = spconv.ConcatTable().add(spconv.SparseReLU()).add(spconv.Identity())
        >>> [y.features.tolist() for y in branches(x)]
        [[[0.0], [2.0]], [[-1.0], [2.0]]]
    """

    def add(self, module: nn.Module) -> "ConcatTable":
        """Appends `module`, and returns this table."""
        self.add_module(str(len(children_of(self))), module)
        return self

    def forward(self, input: Any) -> list[Any]:
        """Returns each module's result for `input`."""
        return [module(input) for module in children_of(self).values() if module is not None]


class JoinTable(SparseModule):
    """Joins the channels of tensors that have the same sites in the same order.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor.from_dense(torch.tensor([[[1.0], [2]]]))
        >>> spconv.JoinTable()([x, x.minus()]).features.tolist()
        [[1.0, -1.0], [2.0, -2.0]]
    """

    def forward(self, input: Sequence[SparseConvTensor]) -> SparseConvTensor:
        """Returns the first of `input`, with the features of all side by side."""
        features = _aligned_features(self, input)
        return input[0].replace_feature(torch.cat(features, 1))


class AddTable(SparseModule):
    """Adds tensors that have the same sites in the same order.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor.from_dense(torch.tensor([[[1.0], [2]]]))
        >>> spconv.AddTable()([x, x.replace_feature(10 * x.features)]).features.tolist()
        [[11.0], [22.0]]
    """

    def forward(self, input: Sequence[SparseConvTensor]) -> SparseConvTensor:
        """Returns the first of `input`, with the sum of the features (N, C) of all."""
        first, *others = _aligned_features(self, input)
        for other in others:
            if other.shape[1] != first.shape[1]:
                fail("AddTable", "features", f"{first.shape[1]} channels", other.shape[1])
        return input[0].replace_feature(sum(others, first))


class AddTableMisaligned(SparseModule):
    """Adds tensors whose sites may differ. The result has the sites of all.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> a = spconv.SparseConvTensor.from_dense(torch.tensor([[[1.0], [2], [0]]]))
        >>> b = spconv.SparseConvTensor.from_dense(torch.tensor([[[0.0], [10], [20]]]))
        >>> spconv.tables.AddTableMisaligned()([a, b]).features.tolist()
        [[1.0], [12.0], [20.0]]
    """

    def forward(self, input: Sequence[SparseConvTensor]) -> SparseConvTensor:
        """Returns the `functional.sparse_add` of `input`."""
        return sparse_add(*input)
