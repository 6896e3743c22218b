"""In place of `spconv.pytorch`: `import strida.torch.spconv as spconv`."""

from . import conv, modules, pool
from ._checkpoints import convert_state_dict
from ._tensor import SparseConvTensor
from .conv import (
    ConvAlgo,
    SparseConv2d,
    SparseConv3d,
    SparseConvTranspose2d,
    SparseConvTranspose3d,
    SparseInverseConv2d,
    SparseInverseConv3d,
    SubMConv2d,
    SubMConv3d,
)
from .modules import Identity, SparseModule, SparseSequential, ToDense
from .pool import SparseAvgPool2d, SparseAvgPool3d, SparseMaxPool2d, SparseMaxPool3d

__all__ = [
    "ConvAlgo",
    "Identity",
    "SparseAvgPool2d",
    "SparseAvgPool3d",
    "SparseConv2d",
    "SparseConv3d",
    "SparseConvTensor",
    "SparseConvTranspose2d",
    "SparseConvTranspose3d",
    "SparseInverseConv2d",
    "SparseInverseConv3d",
    "SparseMaxPool2d",
    "SparseMaxPool3d",
    "SparseModule",
    "SparseSequential",
    "SubMConv2d",
    "SubMConv3d",
    "ToDense",
    "conv",
    "convert_state_dict",
    "modules",
    "pool",
]
