"""Points by voxel."""

import torch
from torch import Tensor

from ... import _ops
from ..._ops.groups._lists import counts_of
from ..._ops.groups.voxels import by_voxel
from ..._options import fail
from ...torch._framework import TORCH
from .._entries import fill, fill_first, fill_gradients, named


def _grid(voxel_size: Tensor, coors_range: Tensor, axes: int) -> tuple[list[float], list[float]]:
    if axes != 3:
        fail("voxelization", "NDim", 3, axes)
    return voxel_size.tolist(), coors_range.tolist()


def dynamic_voxelize_forward(
    points: Tensor, voxel_size: Tensor, coors_range: Tensor, coors: Tensor, NDim: int = 3
) -> None:
    grid = _grid(voxel_size, coors_range, NDim)
    fill(coors, TORCH.records["voxel_coordinates"](*TORCH.reals(points), *grid))


def hard_voxelize_forward(
    points: Tensor,
    voxel_size: Tensor,
    coors_range: Tensor,
    voxels: Tensor,
    coors: Tensor,
    num_points_per_voxel: Tensor,
    voxel_num: Tensor,
    max_points: int,
    max_voxels: int,
    NDim: int = 3,
    deterministic: bool = True,
) -> None:
    grid = _grid(voxel_size, coors_range, NDim)
    found = _ops.voxelization(points, *grid, max_points, max_voxels, deterministic)
    for out, rows in zip((voxels, coors, num_points_per_voxel), found, strict=True):
        fill_first(out, rows)
    voxel_num.fill_(found[0].shape[0])


def dynamic_point_to_voxel_forward(feats: Tensor, coors: Tensor, reduce_type: str) -> list[Tensor]:
    """The voxels' features and coordinates, each point's voxel or -1, and each voxel's count."""
    features, cells, lists = by_voxel(feats, coors, reduce_type)
    voxels = TORCH.records["segment_numbers"](*lists, False)
    return [features, cells, voxels, counts_of(lists)[:, 0]]


def dynamic_point_to_voxel_backward(
    grad_feats: Tensor,
    grad_reduced_feats: Tensor,
    feats: Tensor,
    reduced_feats: Tensor,
    coors_idx: Tensor,
    reduce_count: Tensor,
    reduce_type: str,
) -> None:
    # The points that were dropped make a first group, whose gradient is zero.
    lists = TORCH.records["segments"](coors_idx + 1, reduce_count.shape[0] + 1)
    d_out = torch.nn.functional.pad(grad_reduced_feats, (0, 0, 1, 0))
    record = "segment_extreme" if reduce_type == "max" else "segment_sum"
    fill_gradients(record, (feats, *lists, reduce_type == "mean"), d_out, {0: grad_feats})


ENTRIES = named(
    dynamic_point_to_voxel_backward,
    dynamic_point_to_voxel_forward,
    dynamic_voxelize_forward,
    hard_voxelize_forward,
)
