"""The kernels on 3-D boxes that mmcv and OpenPCDet share. mmcv's pools take z for the `bottom`."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .. import _ops
from ..torch._framework import TORCH
from ._entries import fill, fill_first, fill_gradients, keep
from ._pointnet import check_xyz


def keep_survivors(
    suppress: Callable[..., Tensor], boxes: Tensor, rows: Tensor, threshold: float
) -> int:
    """Returns their number. The boxes come best first, and of equal scores the earlier wins."""
    kept = suppress(boxes, boxes.new_zeros(boxes.shape[0]), threshold)
    fill_first(rows, kept)
    return kept.shape[0]


def roiaware_forward(
    rois: Tensor,
    pts: Tensor,
    pts_feature: Tensor,
    argmax: Tensor,
    pts_idx_of_voxels: Tensor,
    pooled_features: Tensor,
    pool_method: int,
    *,
    bottom: bool,
) -> None:
    check_xyz("roiaware_pool3d", pts)
    *cells, slots = pts_idx_of_voxels.shape[1:]
    (features,), places = TORCH.reals(pts_feature.detach()), TORCH.reals(pts[None], rois[None])
    lists = TORCH.records["box_map"](*places, cells, bottom)
    # Upstream's first slot holds the count.
    pooled = TORCH.records["roiaware_pool3d"](features, *lists, cells, pool_method, slots - 1)
    fill(pooled_features, pooled)
    keep(argmax, features)
    keep(pts_idx_of_voxels, torch.cat([*lists, lists[0].new_full((1,), slots - 1)]))


def roiaware_backward(
    pts_idx_of_voxels: Tensor, argmax: Tensor, grad_out: Tensor, grad_in: Tensor, pool_method: int
) -> None:
    kept, most = pts_idx_of_voxels[:-1], int(pts_idx_of_voxels[-1])
    by_cell, by_point = math.prod(grad_out.shape[:4]) + 1, grad_in.shape[0] + 1
    pairs = (kept.shape[0] - by_cell - by_point) // 2
    lists = kept.split([by_cell, pairs, by_point, pairs])
    arguments = argmax, *lists, list(grad_out.shape[1:4]), pool_method, most
    fill_gradients("roiaware_pool3d", arguments, grad_out, {0: grad_in})


def roipoint_forward(
    xyz: Tensor,
    boxes3d: Tensor,
    pts_feature: Tensor,
    pooled_features: Tensor,
    pooled_empty_flag: Tensor,
    *,
    bottom: bool,
) -> None:
    check_xyz("roipoint_pool3d", xyz)
    count = pooled_features.shape[2]
    pooled, empty = _ops.roipoint_pool3d(xyz, pts_feature, boxes3d, count, not bottom)
    fill(pooled_features, pooled)
    fill(pooled_empty_flag, empty)
