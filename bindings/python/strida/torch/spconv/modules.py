"""Containers for sparse layers, and dense layers that take sparse tensors.

Example:
    >>> import torch
    >>> from strida.torch.spconv import SparseConvTensor, modules
    >>> x = SparseConvTensor.from_dense(torch.tensor([[[-1.0], [0], [2]]]))
    >>> modules.SparseSequential(torch.nn.ReLU(), modules.ToDense())(x).tolist()
    [[[0.0, 0.0, 2.0]]]
"""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from .._private import children_of
from ._folding import NORMS, RECTIFIERS, epilogue_of
from ._norms import AnyRows, on_features
from ._tensor import SparseConvTensor


class SparseModule(nn.Module):
    """Marks a module that takes a whole `SparseConvTensor`, and not only its features.

    Derive your own sparse blocks from it, so that a `SparseSequential` gives them the tensor.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> class Double(spconv.SparseModule):
        ...     def forward(self, x):
        ...         return x.replace_feature(2 * x.features)
        >>> x = spconv.SparseConvTensor.from_dense(torch.tensor([[[1.0], [0], [3]]]))
        >>> spconv.SparseSequential(Double())(x).features.tolist()
        [[2.0], [6.0]]
    """

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name


def is_spconv_module(module: nn.Module) -> bool:
    """Returns whether `module` takes a whole `SparseConvTensor`, and not only its features.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> spconv.modules.is_spconv_module(spconv.SubMConv3d(4, 16, 3))
        True
        >>> spconv.modules.is_spconv_module(torch.nn.ReLU())
        False
    """
    return isinstance(module, SparseModule)


class SparseSequential(SparseModule):
    """Runs modules in turn. It takes them by position, by keyword or in an OrderedDict.

    A module that is not a `SparseModule` is given the features, even if they have no rows. Where no
    gradient is needed, a convolution applies a batch norm in `eval()` and a ReLU that follow it.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor.from_dense(torch.tensor([[[1.0], [3], [0], [8]]]))
        >>> model = spconv.SparseSequential(spconv.SparseMaxPool1d(2), torch.nn.ReLU6())
        >>> model(x).features.tolist()
        [[3.0], [6.0]]
    """

    def __init__(self, /, *modules: Any, **named: nn.Module) -> None:
        super().__init__()
        is_dict = len(modules) == 1 and isinstance(modules[0], OrderedDict)
        for name, module in (
            *(modules[0].items() if is_dict else enumerate(modules)),
            *named.items(),
        ):
            self.add(module, str(name))

    def add(self, module: nn.Module, name: str | None = None) -> None:
        """Appends `module` under `name`, which defaults to its position and must be new."""
        name = str(len(self)) if name is None else name
        if name in children_of(self):
            raise ValueError(f"strida::SparseSequential: the name {name!r} is taken")
        self.add_module(name, module)

    def __len__(self) -> int:
        return len(children_of(self))

    def __iter__(self) -> Iterator[Any]:
        return iter(children_of(self).values())

    def __getitem__(self, index: int) -> Any:
        return list(self)[index]

    def forward(self, input: Any) -> Any:
        """Passes `input`, sparse or dense, through each module, and returns the last result."""
        if not torch.compiler.is_compiling():
            return self._through_each(input)
        with AnyRows():
            return self._through_each(input)

    def _through_each(self, input: Any) -> Any:
        modules, done = list(self), 0
        for at, module in enumerate(modules):
            if at < done:
                continue
            is_sparse = isinstance(input, SparseConvTensor)
            if is_sparse and (epilogue := epilogue_of(modules[at : at + 3], input.features)):
                input, done = module._convolved(input, epilogue), at + 2 + epilogue.relu
            elif is_spconv_module(module) or not is_sparse:
                input = module(input)
            else:
                input = input.replace_feature(on_features(module, module, input.features))
        return input


class ToDense(SparseModule):
    """Ends a sparse network, by making its tensor dense.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor(torch.tensor([[5.0]]), torch.tensor([[0, 2]]), [4], 1)
        >>> spconv.ToDense()(x).tolist()
        [[[0.0, 0.0, 5.0, 0.0]]]
    """

    def forward(self, input: SparseConvTensor) -> Tensor:
        """Returns `input` as `(batch, C, *spatial_shape)`, with zeros away from the sites."""
        return input.dense()


def _on_either(module: nn.Module, forward: Callable[[Tensor], Tensor], input: Any) -> Any:
    if not isinstance(input, SparseConvTensor):
        return forward(input)
    if not torch.compiler.is_compiling():
        return input.replace_feature(on_features(module, forward, input.features))
    with AnyRows():
        return input.replace_feature(on_features(module, forward, input.features))


class SparseBatchNorm(nn.BatchNorm1d):
    """Normalises each channel over the sites, as `nn.BatchNorm1d` does over rows.

    It has that module's arguments, and takes a `SparseConvTensor` or a dense tensor.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor.from_dense(torch.tensor([[[10.0], [0], [30]]]))
        >>> spconv.SparseBatchNorm(1)(x).features.round().tolist()  # The empty cell does not count.
        [[-1.0], [1.0]]
    """

    def forward(self, input: Any) -> Any:
        """Normalises `input`, or if it is sparse its features (N, C)."""
        return _on_either(self, super().forward, input)


class SparseSyncBatchNorm(nn.SyncBatchNorm):
    """Normalises each channel over the sites of all processes, as `nn.SyncBatchNorm` does.

    It has that module's arguments, and takes a `SparseConvTensor` or a dense tensor.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> norm = spconv.modules.SparseSyncBatchNorm(1).eval()
        >>> norm.running_mean[0], norm.running_var[0] = 20, 100
        >>> x = spconv.SparseConvTensor.from_dense(torch.tensor([[[10.0], [0], [40]]]))
        >>> norm(x).features.round().tolist()
        [[-1.0], [2.0]]
    """

    def forward(self, input: Any) -> Any:
        """Normalises `input`, or if it is sparse its features (N, C)."""
        return _on_either(self, super().forward, input)


class SparseReLU(nn.ReLU):
    """Applies `nn.ReLU` to the features of a `SparseConvTensor`, or to a dense tensor.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor.from_dense(torch.tensor([[[-1.0], [0], [2]]]))
        >>> spconv.SparseReLU()(x).features.tolist()  # Both sites stay.
        [[0.0], [2.0]]
    """

    def forward(self, input: Any) -> Any:
        """Rectifies `input`, or if it is sparse its features (N, C)."""
        return _on_either(self, super().forward, input)


NORMS.update([SparseBatchNorm.forward, SparseSyncBatchNorm.forward])
RECTIFIERS.add(SparseReLU.forward)


class Identity(nn.Identity):
    """Returns its input, sparse or dense, as `nn.Identity` does.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor.from_dense(torch.ones(1, 4, 1))
        >>> spconv.Identity()(x) is x
        True
    """


class SparseIdentity(nn.Identity):
    """Returns its input, sparse or dense. It is spconv's other name for `Identity`.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> x = spconv.SparseConvTensor.from_dense(torch.ones(1, 4, 1))
        >>> spconv.SparseIdentity()(x) is x
        True
    """
