"""OpenPCDet's VoxelBackBone8x with KITTI's settings, over spconv or strida's form of it."""

from collections import OrderedDict
from typing import Any

import strida.torch as ops
import torch
import torch.nn.functional as F
from torch import Tensor, nn

SHAPE = [41, 1600, 1408]
VOXELS = [0.05, 0.05, 0.1], [0, -40, -3, 70.4, 40, 1]


def voxels_of(points: Tensor) -> tuple[Tensor, Tensor]:
    """The features and the indices."""
    means, cells, _ = ops.voxel_mean(points, *VOXELS, 5, 40000)
    return means, F.pad(cells, (1, 0))


def backbone(library: Any, activation: type[nn.Module] = nn.ReLU) -> nn.Module:
    """Its state has OpenPCDet's names."""

    def block(layer: Any, before: int, after: int, key: str, size: Any = 3, **window: Any) -> Any:
        convolution = layer(before, after, size, bias=False, indice_key=key, **window)
        norm = nn.BatchNorm1d(after, 1e-3, 0.01)
        return library.SparseSequential(convolution, norm, activation())

    def stage(number: int, before: int, after: int, padding: Any) -> Any:
        return library.SparseSequential(
            block(
                library.SparseConv3d, before, after, f"spconv{number}", stride=2, padding=padding
            ),
            *(block(library.SubMConv3d, after, after, f"subm{number}") for _ in range(2)),
        )

    return library.SparseSequential(
        OrderedDict(
            conv_input=block(library.SubMConv3d, 4, 16, "subm1"),
            conv1=library.SparseSequential(block(library.SubMConv3d, 16, 16, "subm1")),
            conv2=stage(2, 16, 32, 1),
            conv3=stage(3, 32, 64, 1),
            conv4=stage(4, 64, 64, (0, 1, 1)),
            conv_out=block(
                library.SparseConv3d, 64, 128, "spconv_down2", (3, 1, 1), stride=(2, 1, 1)
            ),
        )
    )


def by_site(x: Any) -> tuple[Tensor, Tensor]:
    """The features and the indices, sorted. spconv numbers new sites as it finds them."""
    keys = torch.zeros(len(x.indices), dtype=torch.int64)
    for column, extent in zip(x.indices.t(), [x.batch_size, *x.spatial_shape], strict=True):
        keys = keys * extent + column
    return x.features[keys.argsort()], x.indices[keys.argsort()]
