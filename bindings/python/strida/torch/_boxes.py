"""Modules of the boxes family."""

import torch
from torch import Tensor

from .. import _options
from .._options import Sizes
from ._functions import roiaware_pool3d, roipoint_pool3d


class RoIAwarePool3d(torch.nn.Module):
    """Is `roiaware_pool3d` as mmcv's module, with `out_size`, `max_pts_per_voxel` and `mode`."""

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
    """Is `roipoint_pool3d` as mmcv's module, which takes `num_sampled_points` from each box."""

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
