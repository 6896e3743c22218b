"""BEVFusion's pooling, whose grid is (B, D, H, W, C) here, and DSVT's ranks."""

from torch import Tensor

from ... import _ops
from ..._ops.groups.bev import bev_grid
from ...torch._framework import TORCH
from .._entries import fill, gradients, named


def bev_pool_forward(
    x: Tensor, geom_feats: Tensor, interval_lengths: Tensor, interval_starts: Tensor, *grid: int
) -> Tensor:
    return _ops.bev_pool(x, geom_feats, *grid).movedim(1, -1).contiguous()


def bev_pool_backward(
    out_grad: Tensor,
    geom_feats: Tensor,
    interval_lengths: Tensor,
    interval_starts: Tensor,
    *grid: int,
) -> Tensor:
    extents = bev_grid(TORCH, *grid)
    lists = TORCH.records["bev_segments"](geom_feats, extents)
    like_x = out_grad.new_empty(geom_feats.shape[0], out_grad.shape[-1])
    return gradients("bev_pool", (like_x, *lists, extents), out_grad.movedim(-1, 1), 0)[0]


def _ingroup_inds(group_inds: Tensor, out_inds: Tensor) -> None:
    fill(out_inds, _ops.ingroup_inds(group_inds))


MODULES = {
    "pcdet.ops.bev_pool.bev_pool_ext": named(bev_pool_backward, bev_pool_forward),
    "pcdet.ops.ingroup_inds.ingroup_inds_cuda": {"forward": _ingroup_inds},
}
