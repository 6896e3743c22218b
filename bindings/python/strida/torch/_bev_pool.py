from collections.abc import Sequence

from torch import Tensor

from .. import _groups
from ._framework import TORCH
from ._frontend import fx_leaf


@fx_leaf
def bev_pool(feats: Tensor, coords: Tensor, B: int, D: int, H: int, W: int) -> Tensor:
    """BEVFusion's: sums `feats` (N, C) into (B, C, D, H, W). A coordinate is (h, w, d, batch)."""
    return _groups.bev_pool(TORCH, feats, coords, (B, D, H, W))


@fx_leaf
def bev_pool_v2(
    depth: Tensor,
    feat: Tensor,
    ranks_depth: Tensor,
    ranks_feat: Tensor,
    ranks_bev: Tensor,
    bev_feat_shape: Sequence[int],
    interval_starts: Tensor | None = None,
    interval_lengths: Tensor | None = None,
) -> Tensor:
    """BEVDet's. The ranks may be in any order, so the intervals are not read."""
    ranks = ranks_depth, ranks_feat, ranks_bev
    return _groups.bev_pool_v2(TORCH, depth, feat, ranks, bev_feat_shape)
