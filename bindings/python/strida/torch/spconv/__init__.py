"""Sparse convolutional networks, in place of `spconv.pytorch`.

A `SparseConvTensor` stores features only at the occupied cells of its grids, which are called its
sites. The layers have spconv's names and arguments, and load its checkpoints.

Example:
    >>> import torch
    >>> import strida.torch.spconv as spconv
    >>> indices = torch.tensor([[0, 0, 0, 0], [0, 1, 1, 1], [0, 6, 6, 6]])  # (batch, z, y, x)
    >>> x = spconv.SparseConvTensor(torch.ones(3, 4), indices, [8, 8, 8], batch_size=1)
    >>> backbone = spconv.SparseSequential(
    ...     spconv.SubMConv3d(4, 16, 3),
    ...     torch.nn.ReLU(),
    ...     spconv.SparseConv3d(16, 32, 2, stride=2),
    ... )
    >>> y = backbone(x)
    >>> y.indices.tolist()
    [[0, 0, 0, 0], [0, 3, 3, 3]]
    >>> y.dense().shape
    torch.Size([1, 32, 4, 4, 4])
"""

from . import conv, functional, modules, pool, tables, utils
from ._checkpoints import convert_state_dict
from ._tensor import SparseConvTensor
from .conv import (
    ConvAlgo,
    SparseConv1d,
    SparseConv2d,
    SparseConv3d,
    SparseConvTranspose1d,
    SparseConvTranspose2d,
    SparseConvTranspose3d,
    SparseInverseConv1d,
    SparseInverseConv2d,
    SparseInverseConv3d,
    SubMConv1d,
    SubMConv2d,
    SubMConv3d,
)
from .modules import (
    Identity,
    SparseBatchNorm,
    SparseIdentity,
    SparseModule,
    SparseReLU,
    SparseSequential,
    ToDense,
)
from .pool import (
    SparseAvgPool1d,
    SparseAvgPool2d,
    SparseAvgPool3d,
    SparseGlobalAvgPool,
    SparseGlobalMaxPool,
    SparseMaxPool1d,
    SparseMaxPool2d,
    SparseMaxPool3d,
)
from .tables import AddTable, ConcatTable, JoinTable

__all__ = [
    "AddTable",
    "ConcatTable",
    "ConvAlgo",
    "Identity",
    "JoinTable",
    "SparseAvgPool1d",
    "SparseAvgPool2d",
    "SparseAvgPool3d",
    "SparseBatchNorm",
    "SparseConv1d",
    "SparseConv2d",
    "SparseConv3d",
    "SparseConvTensor",
    "SparseConvTranspose1d",
    "SparseConvTranspose2d",
    "SparseConvTranspose3d",
    "SparseGlobalAvgPool",
    "SparseGlobalMaxPool",
    "SparseIdentity",
    "SparseInverseConv1d",
    "SparseInverseConv2d",
    "SparseInverseConv3d",
    "SparseMaxPool1d",
    "SparseMaxPool2d",
    "SparseMaxPool3d",
    "SparseModule",
    "SparseReLU",
    "SparseSequential",
    "SubMConv1d",
    "SubMConv2d",
    "SubMConv3d",
    "ToDense",
    "conv",
    "convert_state_dict",
    "functional",
    "modules",
    "pool",
    "tables",
    "utils",
]
