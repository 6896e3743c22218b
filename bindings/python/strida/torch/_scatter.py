"""Modules of the groups family."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _options
from ._functions import dynamic_scatter


class DynamicScatter(torch.nn.Module):
    """Is `dynamic_scatter` as mmcv's module: the mean with `average_points`, or else the maximum.

    As there, `voxel_size` and `point_cloud_range` are only kept.
    """

    def __init__(
        self, voxel_size: Sequence[float], point_cloud_range: Sequence[float], average_points: bool
    ) -> None:
        super().__init__()
        self.voxel_size, self.point_cloud_range = voxel_size, point_cloud_range
        self.average_points = _options.flag("DynamicScatter", "average_points", average_points)

    def forward(self, points: Tensor, coors: Tensor) -> tuple[Tensor, Tensor]:
        """Reduces `points` (N, C) by their voxels `coors`, (N, 3) or (N, 4).

        The result is the voxels' features (V, C), and their coordinates, sorted.
        """
        return dynamic_scatter(points, coors, "mean" if self.average_points else "max")
