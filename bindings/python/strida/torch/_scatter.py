"""Modules of the groups family."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _options
from ._functions import dynamic_scatter


class DynamicScatter(torch.nn.Module):
    """Reduces the features of the points in each voxel, as mmcv's module does.

    It calls `dynamic_scatter`, for the mean if `average_points` is set, and otherwise for the
    maximum. As in mmcv, `voxel_size` and `point_cloud_range` are kept as attributes, and have no
    effect.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> layer = ops.DynamicScatter((1, 1, 1), (0, 0, 0, 8, 8, 8), average_points=True)
        >>> voxel_of_point = torch.tensor([[0, 0, 7], [0, 0, 3], [0, 0, 7]])
        >>> means, voxels = layer(torch.tensor([[1.0], [2], [5]]), voxel_of_point)
        >>> means.tolist(), voxels.tolist()
        ([[2.0], [3.0]], [[0, 0, 3], [0, 0, 7]])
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
