"""Pools over the stored sites in each window."""

from typing import Any, ClassVar

import torch
from torch import Tensor

from ..._options import Sizes
from .._dispatcher._shortcut import shortcut
from .._sparse import pool_maxima
from ._layer import WindowLayer
from ._maps import Map, map_for
from ._tensor import SparseConvTensor

_segment_sum = shortcut("segment_sum")


class _Pool(WindowLayer):
    _axes: ClassVar[int]

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        indice_key: Any = None,
        algo: Any = None,
        record_voxel_count: bool = False,
        name: str | None = None,
    ) -> None:
        stride = kernel_size if stride is None else stride
        super().__init__(
            self._axes, kernel_size, stride, padding, dilation, indice_key, record_voxel_count, name
        )

    def _pooled(self, features: Tensor, links: Map) -> Tensor:
        raise NotImplementedError

    def forward(self, input: SparseConvTensor) -> SparseConvTensor:
        self._check_input(input)
        links, features = map_for(self._get_name(), input, self._window(), self.indice_key)
        return self._result(input, self._pooled(features, links), links, self.indice_key)


class SparseMaxPool(_Pool):
    """As in spconv, no maximum is below zero."""

    def _pooled(self, features: Tensor, links: Map) -> Tensor:
        return pool_maxima(features, *links.inputs_of[:2], *links.outputs_of[:2], True)


class SparseAvgPool(_Pool):
    """The mean of the stored sites alone."""

    def _pooled(self, features: Tensor, links: Map) -> Tensor:
        begin, members, *_ = links.inputs_of
        # Each pair is a row of its own, and the lists are their segments.
        pairs = torch.arange(members.shape[0], dtype=torch.int32, device=members.device)
        return _segment_sum(features.index_select(0, members), begin, pairs, True)


class SparseMaxPool2d(SparseMaxPool):
    _axes = 2


class SparseMaxPool3d(SparseMaxPool):
    _axes = 3


class SparseAvgPool2d(SparseAvgPool):
    _axes = 2


class SparseAvgPool3d(SparseAvgPool):
    _axes = 3
