"""`pointnet2_ops._ext`, of Pointnet2_PyTorch. Its entry points return their results."""

import torch
from torch import Tensor

from .. import _ops
from . import _pointnet
from ._entries import named

# Upstream takes a point whose squared distance from the origin is at most this for padding.
_PADDING = 1e-3


def furthest_point_sampling(points: Tensor, nsamples: int) -> Tensor:
    # Point 0 is chosen first, so a copy of it is never the farthest.
    is_padding = points.square().sum(-1, keepdim=True) <= _PADDING
    return _pointnet.farthest_points(torch.where(is_padding, points[:, :1], points), nsamples)


def three_nn(unknowns: Tensor, knows: Tensor) -> list[Tensor]:
    return list(_pointnet.three_nn(unknowns, knows))


def ball_query(new_xyz: Tensor, xyz: Tensor, radius: float, nsample: int) -> Tensor:
    return _pointnet.ball_query(new_xyz, xyz, radius, nsample)


def gather_points(points: Tensor, idx: Tensor) -> Tensor:
    return _ops.gather_points(points, idx).contiguous()


def group_points(points: Tensor, idx: Tensor) -> Tensor:
    return _ops.grouping_operation(points, idx).contiguous()


def three_interpolate(points: Tensor, idx: Tensor, weight: Tensor) -> Tensor:
    return _ops.three_interpolate(points, idx, weight).contiguous()


def gather_points_grad(grad_out: Tensor, idx: Tensor, n: int) -> Tensor:
    d_points = grad_out.new_empty(*grad_out.shape[:2], n)
    _pointnet.gather_backward(d_points, grad_out, idx)
    return d_points


def group_points_grad(grad_out: Tensor, idx: Tensor, n: int) -> Tensor:
    d_points = grad_out.new_empty(*grad_out.shape[:2], n)
    _pointnet.group_backward(d_points, grad_out, idx)
    return d_points


def three_interpolate_grad(grad_out: Tensor, idx: Tensor, weight: Tensor, m: int) -> Tensor:
    d_points = grad_out.new_empty(*grad_out.shape[:2], m)
    _pointnet.interpolate_backward(d_points, grad_out, idx, weight)
    return d_points


MODULES = {
    "pointnet2_ops._ext": named(
        ball_query,
        furthest_point_sampling,
        gather_points,
        gather_points_grad,
        group_points,
        group_points_grad,
        three_interpolate,
        three_interpolate_grad,
        three_nn,
    )
}
