"""Pools over the stored sites in each window, or in each whole grid."""

from typing import Any, ClassVar

from torch import Tensor

from ..._options import Sizes
from .._dispatcher._shortcut import shortcut
from .._functions import scatter
from ._layer import WindowLayer
from ._maps import Map, map_for
from ._tensor import SparseConvTensor, check_sparse
from .modules import SparseModule

_pool_maxima = shortcut("pool_maxima")
_pool_means = shortcut("pool_means")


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

    def _pooled(self, features: Tensor, kernel_map: Map) -> Tensor:
        raise NotImplementedError

    def forward(self, input: SparseConvTensor) -> SparseConvTensor:
        """Pools the features (N, C) of `input`, and returns a row for each window with a site."""
        self._check_input(input)
        kernel_map, features = map_for(type(self).__name__, input, self._window(), self.indice_key)
        return self._result(input, self._pooled(features, kernel_map), kernel_map, self.indice_key)


class SparseMaxPool(_Pool):
    """Takes the maximum of the stored sites in each window. As in spconv, none is below zero.

    The sizes are one number, or one for each axis, and the stride defaults to the kernel's. With an
    `indice_key`, an inverse convolution can undo the pool. `algo` has no effect.
    """

    def _pooled(self, features: Tensor, kernel_map: Map) -> Tensor:
        return _pool_maxima(features, *kernel_map.inputs_of[:2], *kernel_map.outputs_of[:2], True)


class SparseAvgPool(_Pool):
    """Takes the mean of the stored sites in each window, and ignores its empty cells.

    The sizes are one number, or one for each axis, and the stride defaults to the kernel's. With an
    `indice_key`, an inverse convolution can undo the pool. `algo` has no effect.
    """

    def _pooled(self, features: Tensor, kernel_map: Map) -> Tensor:
        return _pool_means(features, *kernel_map.inputs_of[:2], *kernel_map.outputs_of[:2])


class SparseMaxPool1d(SparseMaxPool):
    """A `SparseMaxPool` for tensors with one spatial axis."""

    _axes = 1


class SparseMaxPool2d(SparseMaxPool):
    """A `SparseMaxPool` for tensors whose spatial shape is (H, W)."""

    _axes = 2


class SparseMaxPool3d(SparseMaxPool):
    """A `SparseMaxPool` for tensors whose spatial shape is (D, H, W)."""

    _axes = 3


class SparseAvgPool1d(SparseAvgPool):
    """A `SparseAvgPool` for tensors with one spatial axis."""

    _axes = 1


class SparseAvgPool2d(SparseAvgPool):
    """A `SparseAvgPool` for tensors whose spatial shape is (H, W)."""

    _axes = 2


class SparseAvgPool3d(SparseAvgPool):
    """A `SparseAvgPool` for tensors whose spatial shape is (D, H, W)."""

    _axes = 3


def _by_grid(x: SparseConvTensor, features: Tensor, reduce: str) -> Tensor:
    return scatter(features, x.indices[:, 0], 0, dim_size=x.batch_size, reduce=reduce)


class SparseGlobalMaxPool(SparseModule):
    """Takes the maximum of the rows of each grid."""

    def forward(self, input: SparseConvTensor) -> Tensor:
        """Pools the features (N, C) of `input` to (batch, C), with 0 for an empty grid."""
        check_sparse(type(self).__name__, input)
        maxima = _by_grid(input, input.features, "max")
        # In spconv, as in `torch.max`, NaN wins. Their sum is NaN there, and 0 elsewhere.
        features = input.features.detach()
        return maxima + _by_grid(input, features.where(features.isnan(), 0), "sum")


class SparseGlobalAvgPool(SparseModule):
    """Takes the mean of the rows of each grid."""

    def forward(self, input: SparseConvTensor) -> Tensor:
        """Pools the features (N, C) of `input` to (batch, C), with 0 for an empty grid."""
        check_sparse(type(self).__name__, input)
        return _by_grid(input, input.features, "mean")
