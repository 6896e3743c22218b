from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _options
from ._frontend import as_type, computed_type, fx_leaf
from ._shortcut import shortcut

_segments = shortcut("bev_segments")
_pool = shortcut("bev_pool")
_pool_v2 = shortcut("bev_pool_v2")


@fx_leaf
def bev_pool(feats: Tensor, coords: Tensor, B: int, D: int, H: int, W: int) -> Tensor:
    """BEVFusion's: sums `feats` (N, C) into (B, C, D, H, W). A coordinate is (h, w, d, batch)."""
    grid = _options.bev_grid(B, D, H, W)
    return _pool(feats, *_segments(coords, grid), grid)


def _narrowed(ranks: Tensor) -> Tensor:
    """A rank that int32 cannot hold stays out of range."""
    return ranks.clamp(-1, 2**31 - 1).int() if ranks.dtype == torch.int64 else ranks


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
    grid = _options.lifted_grid(bev_feat_shape, feat.shape)
    real = computed_type(depth, feat)
    ranks = map(_narrowed, (ranks_depth, ranks_feat, ranks_bev))
    return _pool_v2(as_type(real, depth), as_type(real, feat), *ranks, grid)
