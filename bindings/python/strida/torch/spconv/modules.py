"""Containers for sparse layers, and dense layers that take sparse tensors."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from .._private import children_of
from ._folding import NORMS, RECTIFIERS, epilogue_of
from ._norms import AnyRows, on_features
from ._tensor import SparseConvTensor

Identity = nn.Identity


class SparseModule(nn.Module):
    """In a `SparseSequential`, a subclass is given the whole tensor, and not only its features."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name


def is_spconv_module(module: nn.Module) -> bool:
    """Returns whether `module` takes a whole `SparseConvTensor`, and not only its features."""
    return isinstance(module, SparseModule)


class SparseSequential(SparseModule):
    """Runs modules in turn. It takes them by position, by keyword or in an OrderedDict.

    One that is not a `SparseModule` is given the features, even if they have no rows. Where no
    gradient is needed, a convolution applies a batch norm in `eval()` and a ReLU that follow it.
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
    """Ends a sparse network, by making its tensor dense."""

    def forward(self, input: SparseConvTensor) -> Tensor:
        """Returns `input` as (batch, C, *spatial_shape), with zeros away from the sites."""
        return input.dense()


def _on_either(module: nn.Module, forward: Callable[[Tensor], Tensor], input: Any) -> Any:
    if not isinstance(input, SparseConvTensor):
        return forward(input)
    if not torch.compiler.is_compiling():
        return input.replace_feature(on_features(module, forward, input.features))
    with AnyRows():
        return input.replace_feature(on_features(module, forward, input.features))


class SparseBatchNorm(nn.BatchNorm1d):
    """Is `nn.BatchNorm1d`, and also takes a `SparseConvTensor`."""

    def forward(self, input: Any) -> Any:
        """Normalises `input`, or if it is sparse its features (N, C)."""
        return _on_either(self, super().forward, input)


class SparseSyncBatchNorm(nn.SyncBatchNorm):
    """Is `nn.SyncBatchNorm`, and also takes a `SparseConvTensor`."""

    def forward(self, input: Any) -> Any:
        """Normalises `input`, or if it is sparse its features (N, C)."""
        return _on_either(self, super().forward, input)


class SparseReLU(nn.ReLU):
    """Is `nn.ReLU`, and also takes a `SparseConvTensor`."""

    def forward(self, input: Any) -> Any:
        """Rectifies `input`, or if it is sparse its features (N, C)."""
        return _on_either(self, super().forward, input)


NORMS.update([SparseBatchNorm.forward, SparseSyncBatchNorm.forward])
RECTIFIERS.add(SparseReLU.forward)


class SparseIdentity(nn.Identity):
    """Is `nn.Identity`, under spconv's name."""
