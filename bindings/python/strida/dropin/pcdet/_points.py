"""PointNet++'s kernels. The leading integers repeat the tensors' sizes, and are not read."""

from typing import Any

from torch import Tensor

from ... import _ops
from ...torch._framework import TORCH
from .. import _pointnet
from .._entries import absent, fill


def _voxel_query(
    m: int,
    z: int,
    y: int,
    x: int,
    nsample: int,
    radius: float,
    z_range: int,
    y_range: int,
    x_range: int,
    new_xyz: Tensor,
    xyz: Tensor,
    new_coords: Tensor,
    point_indices: Tensor,
    idx: Tensor,
) -> None:
    """An empty query begins with -1."""
    _pointnet.check_xyz("voxel_query", new_xyz, xyz)
    voxels = (TORCH.indices("voxel_query", "voxels", v) for v in (new_coords, point_indices))
    options = nsample, float(radius), [z_range, y_range, x_range]
    fill(idx, TORCH.records["voxel_query"](*TORCH.reals(xyz, new_xyz), *voxels, *options))


def _stack_farthest_points(
    xyz: Tensor, temp: Tensor, xyz_batch_cnt: Tensor, idx: Tensor, npoint: Tensor
) -> None:
    _pointnet.check_xyz("stack_farthest_point_sampling", xyz)
    fill(idx, _ops.stack_farthest_point_sample(xyz, xyz_batch_cnt, npoint))


_IN_BOTH: dict[str, Any] = dict.fromkeys(
    ["farthest_point_sampling_wrapper", "furthest_point_sampling_wrapper"],  # until version 0.3
    lambda b, n, m, xyz, temp, idx: fill(idx, _pointnet.farthest_points(xyz, m)),
)

_BATCHED = {
    "ball_query_wrapper": lambda b, n, m, radius, nsample, new_xyz, xyz, idx: fill(
        idx, _pointnet.ball_query(new_xyz, xyz, radius, nsample)
    ),
    "gather_points_wrapper": lambda b, c, n, m, points, idx, out: fill(
        out, _ops.gather_points(points, idx)
    ),
    "gather_points_grad_wrapper": lambda b, c, n, m, d_out, idx, d_points: (
        _pointnet.gather_backward(d_points, d_out, idx)
    ),
    "group_points_wrapper": lambda b, c, n, m, nsample, points, idx, out: fill(
        out, _ops.grouping_operation(points, idx)
    ),
    "group_points_grad_wrapper": lambda b, c, n, m, nsample, d_out, idx, d_points: (
        _pointnet.group_backward(d_points, d_out, idx)
    ),
    "three_nn_wrapper": lambda b, n, m, unknown, known, dist2, idx: _pointnet.fill_three_nn(
        dist2, idx, unknown, known
    ),
    "three_interpolate_wrapper": lambda b, c, m, n, points, idx, weight, out: fill(
        out, _ops.three_interpolate(points, idx, weight)
    ),
    "three_interpolate_grad_wrapper": lambda b, c, n, m, d_out, idx, weight, d_points: (
        _pointnet.interpolate_backward(d_points, d_out, idx, weight)
    ),
}

_STACKED = {
    "ball_query_wrapper": lambda b, m, radius, nsample, new_xyz, new_cnt, xyz, cnt, idx: fill(
        idx, _pointnet.ball_query(new_xyz, xyz, radius, nsample, cnt, new_cnt)
    ),
    "group_points_wrapper": lambda b, m, c, nsample, points, cnt, idx, idx_cnt, out: fill(
        out, _ops.grouping_operation(points, idx, cnt, idx_cnt)
    ),
    "group_points_grad_wrapper": lambda b, m, c, n, nsample, d_out, idx, idx_cnt, cnt, d_points: (
        _pointnet.group_backward(d_points, d_out, idx, cnt, idx_cnt)
    ),
    "stack_farthest_point_sampling_wrapper": _stack_farthest_points,
    "three_nn_wrapper": lambda unknown, unknown_cnt, known, known_cnt, dist2, idx: (
        _pointnet.fill_three_nn(dist2, idx, unknown, known, unknown_cnt, known_cnt)
    ),
    "three_interpolate_wrapper": lambda points, idx, weight, out: fill(
        out, _ops.three_interpolate(points, idx, weight)
    ),
    "three_interpolate_grad_wrapper": lambda d_out, idx, weight, d_points: (
        _pointnet.interpolate_backward(d_points, d_out, idx, weight)
    ),
    "voxel_query_wrapper": _voxel_query,
} | absent(
    "pointnet2_stack_cuda",
    """query_stacked_local_neighbor_idxs_wrapper_stack vector_pool_grad_wrapper
    query_three_nn_by_stacked_local_idxs_wrapper_stack vector_pool_wrapper""",
)

MODULES = {
    "pcdet.ops.pointnet2.pointnet2_batch.pointnet2_batch_cuda": _IN_BOTH | _BATCHED,
    "pcdet.ops.pointnet2.pointnet2_stack.pointnet2_stack_cuda": _IN_BOTH | _STACKED,
}
