"""spconv 2, which is `strida.torch.spconv`, and what its voxel generator needs of cumm."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
import torch

from ..torch import spconv
from ._entries import absent, named


class Tensor:
    """Is cumm's, as far as it carries arrays to the voxel generator and back."""

    def __init__(self, array: np.ndarray) -> None:
        self._array, self.shape, self.ndim = array, list(array.shape), array.ndim

    def numpy(self) -> np.ndarray:
        return self._array.copy()

    def numpy_view(self) -> np.ndarray:
        return self._array

    def cpu(self) -> "Tensor":
        return self


def from_numpy(array: np.ndarray) -> Tensor:
    return Tensor(array)


class Point2VoxelCPU:
    """Is `PointToVoxel` on cumm's tensors. Its number of axes is that of `vsize_xyz`."""

    def __init__(
        self,
        vsize_xyz: Sequence[float],
        coors_range_xyz: Sequence[float],
        num_point_features: int,
        max_num_voxels: int,
        max_num_points_per_voxel: int,
    ) -> None:
        self._generator = spconv.utils.PointToVoxel(
            vsize_xyz, coors_range_xyz, num_point_features, max_num_voxels, max_num_points_per_voxel
        )
        self.grid_size = self._generator.grid_size

    def _voxels(self, points: Tensor, clear_voxels: bool, empty_mean: bool) -> tuple[Tensor, ...]:
        # PyTorch takes no array that is read-only or runs backward.
        rows = torch.from_numpy(np.require(points.numpy_view(), requirements=["C", "W"]))
        return tuple(Tensor(x.numpy()) for x in self._generator(rows, clear_voxels, empty_mean))

    def point_to_voxel(self, points: Tensor, clear_voxels: bool = True) -> tuple[Tensor, ...]:
        return self._voxels(points, clear_voxels, False)

    def point_to_voxel_empty_mean(
        self, points: Tensor, clear_voxels: bool = True
    ) -> tuple[Tensor, ...]:
        return self._voxels(points, clear_voxels, True)


def is_sparse_conv(module: torch.nn.Module) -> bool:
    return isinstance(module, spconv.conv.SparseConvolution)


def _own(module: ModuleType) -> dict[str, Any]:
    """The public classes and functions that it defines."""
    return {
        name: member
        for name, member in vars(module).items()
        if not name.startswith("_") and getattr(member, "__module__", "") == module.__name__
    }


_ALGO = named(spconv.ConvAlgo)
_CONV_4D = absent(
    "spconv.pytorch", "SparseConv4d SparseConvTranspose4d SparseInverseConv4d SubMConv4d"
)
_POOL_4D = absent("spconv.pytorch", "SparseMaxPool4d")
_NAMING = absent("spconv.pytorch", "assign_name_for_sparse_modules")

MODULES: dict[str, dict[str, Any]] = {
    "cumm": {},
    "cumm.tensorview": named(Tensor, from_numpy),
    "spconv": {"__version__": "2.3.8", "SPCONV_VERSION_NUMBERS": [2, 3, 8], **_ALGO},
    "spconv.constants": {"ALL_WEIGHT_IS_KRSC": True, "FILTER_HWIO": False},
    "spconv.core": _ALGO,
    "spconv.pytorch": {
        **{name: x for name in spconv.__all__ if isinstance(x := getattr(spconv, name), type)},
        **_CONV_4D,
        **_POOL_4D,
        **_NAMING,
        **absent("spconv.pytorch", "RemoveGrid"),
    },
    "spconv.pytorch.conv": _own(spconv.conv) | _CONV_4D,
    "spconv.pytorch.core": named(spconv.SparseConvTensor),
    "spconv.pytorch.functional": _own(spconv.functional)
    | absent(
        "spconv.pytorch.functional",
        """implicit_gemm indice_avgpool_implicit_gemm indice_conv indice_inverse_conv indice_maxpool
        indice_maxpool_implicit_gemm indice_subm_conv""",
    ),
    "spconv.pytorch.hash": absent("spconv.pytorch.hash", "HashTable"),
    "spconv.pytorch.identity": named(spconv.Identity),
    "spconv.pytorch.modules": _own(spconv.modules) | named(is_sparse_conv) | _NAMING,
    "spconv.pytorch.ops": _ALGO
    | absent(
        "spconv.pytorch.ops",
        """get_conv_output_size get_deconv_output_size get_indice_pairs
        get_indice_pairs_implicit_gemm""",
    ),
    "spconv.pytorch.pool": _own(spconv.pool) | _POOL_4D,
    "spconv.pytorch.tables": _own(spconv.tables),
    "spconv.pytorch.utils": _own(spconv.utils),
    "spconv.utils": {f"Point2VoxelCPU{axes}d": Point2VoxelCPU for axes in (1, 2, 3)}
    | absent(
        "spconv.utils",
        "Point2VoxelCPU4d Point2VoxelGPU1d Point2VoxelGPU2d Point2VoxelGPU3d Point2VoxelGPU4d",
    ),
}
