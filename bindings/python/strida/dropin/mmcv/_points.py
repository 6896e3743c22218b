"""PointNet++'s kernels. The trailing integers repeat the tensors' sizes, and are not read."""

from typing import Any

from torch import Tensor

from ... import _ops
from .. import _pointnet
from .._entries import fill


def _knn(
    xyz: Tensor, new_xyz: Tensor, idx: Tensor, dist2: Tensor, b: int, n: int, m: int, nsample: int
) -> None:
    _pointnet.check_xyz("knn", xyz, new_xyz)
    distances, indices = (x.transpose(1, 2) for x in _ops.knn_distances(nsample, xyz, new_xyz))
    fill(idx, indices)
    fill(dist2, _pointnet.knn_squares(distances))


ENTRIES: dict[str, Any] = {
    "ball_query_forward": lambda new_xyz, xyz, idx, b, n, m, min_radius, max_radius, nsample: fill(
        idx, _pointnet.ball_query(new_xyz, xyz, max_radius, nsample, least=min_radius)
    ),
    "stack_ball_query_forward": lambda new_xyz, new_cnt, xyz, cnt, idx, max_radius, nsample: fill(
        idx, _pointnet.ball_query(new_xyz, xyz, max_radius, nsample, cnt, new_cnt)
    ),
    "furthest_point_sampling_forward": lambda xyz, temp, idx, b, n, m: fill(
        idx, _pointnet.farthest_points(xyz, m)
    ),
    "furthest_point_sampling_with_dist_forward": lambda distances, temp, idx, b, n, m: fill(
        idx, _ops.furthest_point_sample_with_dist(distances, m)
    ),
    "gather_points_forward": lambda points, idx, out, b, c, n, npoints: fill(
        out, _ops.gather_points(points, idx)
    ),
    "gather_points_backward": lambda d_out, idx, d_points, b, c, n, npoints: (
        _pointnet.gather_backward(d_points, d_out, idx)
    ),
    "group_points_forward": lambda points, idx, out, b, c, n, npoints, nsample: fill(
        out, _ops.grouping_operation(points, idx)
    ),
    "group_points_backward": lambda d_out, idx, d_points, b, c, n, npoints, nsample: (
        _pointnet.group_backward(d_points, d_out, idx)
    ),
    "stack_group_points_forward": lambda points, cnt, idx, idx_cnt, out, b, c, m, nsample: fill(
        out, _ops.grouping_operation(points, idx, cnt, idx_cnt)
    ),
    "stack_group_points_backward": lambda d_out, idx, idx_cnt, cnt, d_points, b, c, m, n, nsample: (
        _pointnet.group_backward(d_points, d_out, idx, cnt, idx_cnt)
    ),
    "knn_forward": _knn,
    "three_nn_forward": lambda unknown, known, dist2, idx, b, n, m: _pointnet.fill_three_nn(
        dist2, idx, unknown, known
    ),
    "three_interpolate_forward": lambda points, idx, weight, out, b, c, m, n: fill(
        out, _ops.three_interpolate(points, idx, weight)
    ),
    "three_interpolate_backward": lambda d_out, idx, weight, d_points, b, c, n, m: (
        _pointnet.interpolate_backward(d_points, d_out, idx, weight)
    ),
}
