"""Pools over the stored sites in each window, or in each whole grid.

Example:
    >>> import torch
    >>> from strida.torch.spconv import SparseConvTensor, pool
    >>> x = SparseConvTensor.from_dense(torch.tensor([[[1.0], [3], [0], [8]]]))
    >>> pool.SparseAvgPool1d(2)(x).features.tolist()
    [[2.0], [8.0]]
"""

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

    This is the base class of the pools of 1, 2 and 3 axes, which are the ones to make.
    `kernel_size`, `stride`, `padding` and `dilation` are each one number, or one for each axis, and
    the stride defaults to the kernel's. With an `indice_key`, an inverse convolution can undo the
    pool. `algo` has no effect.

    Example:
        >>> import strida.torch.spconv as spconv
        >>> isinstance(spconv.SparseMaxPool3d(2), spconv.pool.SparseMaxPool)
        True
    """

    def _pooled(self, features: Tensor, kernel_map: Map) -> Tensor:
        return _pool_maxima(features, *kernel_map.without_taps(), True)


class SparseAvgPool(_Pool):
    """Takes the mean of the stored sites in each window, and ignores its empty cells.

    This is the base class of the pools of 1, 2 and 3 axes, which are the ones to make.
    `kernel_size`, `stride`, `padding` and `dilation` are each one number, or one for each axis, and
    the stride defaults to the kernel's. With an `indice_key`, an inverse convolution can undo the
    pool. `algo` has no effect.

    Example:
        >>> import strida.torch.spconv as spconv
        >>> isinstance(spconv.SparseAvgPool3d(2), spconv.pool.SparseAvgPool)
        True
    """

    def _pooled(self, features: Tensor, kernel_map: Map) -> Tensor:
        return _pool_means(features, *kernel_map.without_taps())


class SparseMaxPool1d(SparseMaxPool):
    """Takes the maximum of the stored sites in each window along one axis.

    Its arguments are those of `SparseMaxPool`. As in spconv, no maximum is below zero.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0], [0, 1], [0, 6]])  # (batch, x)
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [3], [5]]), indices, [8], 1)
        >>> y = spconv.SparseMaxPool1d(2)(x)
        >>> y.indices.tolist(), y.features.tolist()
        ([[0, 0], [0, 3]], [[3.0], [5.0]])
    """

    _axes = 1


class SparseMaxPool2d(SparseMaxPool):
    """Takes the maximum of the stored sites in each window over (H, W).

    Its arguments are those of `SparseMaxPool`. As in spconv, no maximum is below zero.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0, 0], [0, 1, 1], [0, 6, 6]])  # (batch, y, x)
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [3], [5]]), indices, [8, 8], 1)
        >>> y = spconv.SparseMaxPool2d(2)(x)
        >>> y.indices.tolist(), y.features.tolist()
        ([[0, 0, 0], [0, 3, 3]], [[3.0], [5.0]])
    """

    _axes = 2


class SparseMaxPool3d(SparseMaxPool):
    """Takes the maximum of the stored sites in each window over (D, H, W).

    Its arguments are those of `SparseMaxPool`. As in spconv, no maximum is below zero.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0, 0, 0], [0, 1, 1, 1], [0, 6, 6, 6]])  # (batch, z, y, x)
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [3], [5]]), indices, [8, 8, 8], 1)
        >>> y = spconv.SparseMaxPool3d(2)(x)
        >>> y.indices.tolist(), y.features.tolist()
        ([[0, 0, 0, 0], [0, 3, 3, 3]], [[3.0], [5.0]])
    """

    _axes = 3


class SparseAvgPool1d(SparseAvgPool):
    """Takes the mean of the stored sites in each window along one axis.

    Its arguments are those of `SparseAvgPool`. A window's empty cells do not count.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0], [0, 1], [0, 6]])  # (batch, x)
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [3], [5]]), indices, [8], 1)
        >>> y = spconv.SparseAvgPool1d(2)(x)
        >>> y.indices.tolist(), y.features.tolist()
        ([[0, 0], [0, 3]], [[2.0], [5.0]])
    """

    _axes = 1


class SparseAvgPool2d(SparseAvgPool):
    """Takes the mean of the stored sites in each window over (H, W).

    Its arguments are those of `SparseAvgPool`. A window's empty cells do not count.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0, 0], [0, 1, 1], [0, 6, 6]])  # (batch, y, x)
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [3], [5]]), indices, [8, 8], 1)
        >>> y = spconv.SparseAvgPool2d(2)(x)
        >>> y.indices.tolist(), y.features.tolist()
        ([[0, 0, 0], [0, 3, 3]], [[2.0], [5.0]])
    """

    _axes = 2


class SparseAvgPool3d(SparseAvgPool):
    """Takes the mean of the stored sites in each window over (D, H, W).

    Its arguments are those of `SparseAvgPool`. A window's empty cells do not count.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0, 0, 0], [0, 1, 1, 1], [0, 6, 6, 6]])  # (batch, z, y, x)
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [3], [5]]), indices, [8, 8, 8], 1)
        >>> y = spconv.SparseAvgPool3d(2)(x)
        >>> y.indices.tolist(), y.features.tolist()
        ([[0, 0, 0, 0], [0, 3, 3, 3]], [[2.0], [5.0]])
    """

    _axes = 3


def _by_grid(x: SparseConvTensor, features: Tensor, reduce: str) -> Tensor:
    return scatter(features, x.indices[:, 0], 0, dim_size=x.batch_size, reduce=reduce)


class SparseGlobalMaxPool(SparseModule):
    """Takes each channel's maximum over all the sites of each grid of the batch.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 1], [0, 5], [1, 2]])  # two sites in grid 0, one in grid 1
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [3], [-8]]), indices, [8], 2)
        >>> spconv.SparseGlobalMaxPool()(x).tolist()
        [[3.0], [-8.0]]
    """

    def forward(self, input: SparseConvTensor) -> Tensor:
        """Pools the features (N, C) of `input` to (batch, C), with 0 for an empty grid."""
        check_sparse(type(self).__name__, input)
        maxima = _by_grid(input, input.features, "max")
        # In spconv, as in `torch.max`, NaN wins. Their sum is NaN there, and 0 elsewhere.
        features = input.features.detach()
        return maxima + _by_grid(input, features.where(features.isnan(), 0), "sum")


class SparseGlobalAvgPool(SparseModule):
    """Takes each channel's mean over all the sites of each grid of the batch.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 1], [0, 5], [1, 2]])  # two sites in grid 0, one in grid 1
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [3], [-8]]), indices, [8], 2)
        >>> spconv.SparseGlobalAvgPool()(x).tolist()
        [[2.0], [-8.0]]
    """

    def forward(self, input: SparseConvTensor) -> Tensor:
        """Pools the features (N, C) of `input` to (batch, C), with 0 for an empty grid."""
        check_sparse(type(self).__name__, input)
        return _by_grid(input, input.features, "mean")
