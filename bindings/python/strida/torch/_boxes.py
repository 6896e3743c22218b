"""Modules of the boxes family."""

import torch
from torch import Tensor

from .. import _options
from .._options import Sizes
from ._functions import roiaware_pool3d, roipoint_pool3d


class RoIAwarePool3d(torch.nn.Module):
    """Pools the features of the points in each cell of each 3-D box, as mmcv's module does.

    It calls `roiaware_pool3d` with its `out_size`, `max_pts_per_voxel` and `mode`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> pool = ops.RoIAwarePool3d((2, 1, 1), mode="avg")
        >>> rois = torch.tensor([[0.0, 0, 0, 4, 2, 2, 0]])  # from x = -2 to 2
        >>> points = torch.tensor([[-1.0, 0, 1], [0.5, 0, 1], [1.5, 0, 1]])
        >>> pool(rois, points, torch.tensor([[10.0], [30], [20]])).flatten().tolist()
        [10.0, 25.0]
    """

    def __init__(self, out_size: Sizes, max_pts_per_voxel: int = 128, mode: str = "max") -> None:
        super().__init__()
        _options.sizes("RoIAwarePool3d", "out_size", out_size, 3)
        _options.choice("RoIAwarePool3d", "mode", mode, ("max", "avg"))
        self.out_size, self.max_pts_per_voxel, self.mode = out_size, max_pts_per_voxel, mode

    def forward(self, rois: Tensor, pts: Tensor, pts_feature: Tensor) -> Tensor:
        """Pools the `pts_feature` (P, C) of `pts` (P, 3) in `rois` (R, 7), as (R, X, Y, Z, C)."""
        options = self.out_size, self.max_pts_per_voxel, self.mode
        return roiaware_pool3d(rois, pts, pts_feature, *options)


class RoIPointPool3d(torch.nn.Module):
    """Takes `num_sampled_points` points and their features from each 3-D box.

    It takes the place of mmcv's module, and calls `roipoint_pool3d`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[[9.0, 0, 1], [1, 0, 1]]])
        >>> features = torch.tensor([[[10.0], [20]]])
        >>> boxes = torch.tensor([[[0.0, 0, 0, 4, 2, 2, 0]]])  # from x = -2 to 2
        >>> pooled, is_empty = ops.RoIPointPool3d(1)(points, features, boxes)
        >>> pooled[0, 0].tolist(), is_empty.tolist()
        ([[1.0, 0.0, 1.0, 20.0]], [[0]])
    """

    def __init__(self, num_sampled_points: int = 512) -> None:
        super().__init__()
        self.num_sampled_points = num_sampled_points

    def forward(
        self, points: Tensor, point_features: Tensor, boxes3d: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Takes the `points` (B, N, 3) and `point_features` (B, N, C) in `boxes3d` (B, M, 7).

        The result is (B, M, num_sampled_points, 3 + C), and int32 flags (B, M) for the empty boxes.
        """
        return roipoint_pool3d(points, point_features, boxes3d, self.num_sampled_points)
