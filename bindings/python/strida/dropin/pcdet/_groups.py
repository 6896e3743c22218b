"""BEVFusion's pooling, whose grid is (B, D, H, W, C) here, and DSVT's ranks."""

from torch import Tensor

from ... import _ops
from ..._options import integer
from ...torch._framework import TORCH
from .._entries import fill, fill_adjoint, named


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
    extents = [TORCH.size(integer("bev_pool", "B, D, H and W", n)) for n in grid]
    lists = TORCH.records["bev_segments"](geom_feats, extents)
    d_x = out_grad.new_empty(geom_feats.shape[0], out_grad.shape[-1])
    fill_adjoint("bev_pool", d_x, out_grad.movedim(-1, 1), *lists, extents)
    return d_x


def _ingroup_inds(group_inds: Tensor, out_inds: Tensor) -> None:
    fill(out_inds, _ops.ingroup_inds(group_inds))


MODULES = {
    "pcdet.ops.bev_pool.bev_pool_ext": named(bev_pool_backward, bev_pool_forward),
    "pcdet.ops.ingroup_inds.ingroup_inds_cuda": {"forward": _ingroup_inds},
}
