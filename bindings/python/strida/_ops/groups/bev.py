"""Sums into the cells of a bird's-eye view."""

from collections.abc import Sequence
from typing import Any

from ..._framework import Array, Framework, Operand, framework_of
from ..._options import check_rank, fail, integer

__all__ = [
    "bev_pool",
    "bev_pool_v2",
]


def _extents(xp: Framework, operator: str, argument: str, extents: Sequence[Any]) -> list[Any]:
    """BEVFusion's callers give them as tensors."""
    return [xp.size(integer(operator, argument, n)) for n in extents]


def bev_grid(xp: Framework, *lengths: Any) -> list[Any]:
    return _extents(xp, "bev_pool", "B, D, H and W", lengths)


def bev_pool(feats: Array, coords: Operand, B: int, D: int, H: int, W: int) -> Array:
    """Sums features into the cells of a bird's-eye view, as BEVFusion's function does.

    `feats` is (N, C), and `coords` (N, 4) holds each row's cell (h, w, d, batch), as integers, in a
    grid of the lengths `B`, `D`, `H` and `W`. The result is (B, C, D, H, W), with zeros in the
    empty cells.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> features = torch.tensor([[1.0], [2], [4]])
        >>> cells = torch.tensor([[0, 1, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0]])
        >>> ops.bev_pool(features, cells, B=1, D=1, H=2, W=2)[0, 0, 0].tolist()
        [[0.0, 3.0], [4.0, 0.0]]
    """
    xp = framework_of(feats)
    grid = bev_grid(xp, B, D, H, W)
    return xp.records["bev_pool"](feats, *xp.records["bev_segments"](coords, grid), grid)


def bev_pool_v2(
    depth: Array,
    feat: Operand,
    ranks_depth: Operand,
    ranks_feat: Operand,
    ranks_bev: Operand,
    bev_feat_shape: Sequence[int],
    interval_starts: Operand | None = None,
    interval_lengths: Operand | None = None,
) -> Array:
    """Sums features times depths into the cells of a bird's-eye view, as BEVDet's function does.

    `depth` is (B, N, D, H, W) and `feat` is (B, N, H, W, C), for N cameras and D depths.
    `ranks_depth`, `ranks_feat` and `ranks_bev` (P) hold flat indices, in row-major order. Each
    entry adds that element of `depth` times that row of `feat` to that cell. `bev_feat_shape` is
    (B, Z, Y, X, C), and the result is (B, C, Z, Y, X). The entries may come in any order, so
    `interval_starts` and `interval_lengths` are not read.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> depth = torch.tensor([0.25, 0.75]).reshape(1, 1, 2, 1, 1)  # one pixel at two depths
        >>> feat = torch.tensor([8.0]).reshape(1, 1, 1, 1, 1)
        >>> depths, pixels, cells = torch.tensor([[0, 1], [0, 0], [0, 2]])
        >>> ops.bev_pool_v2(depth, feat, depths, pixels, cells, (1, 1, 1, 3, 1)).flatten().tolist()
        [2.0, 0.0, 6.0]
    """
    xp, name = framework_of(depth), "bev_pool_v2"
    check_rank(name, "feat", feat.shape, 5)
    grid = _extents(xp, name, "bev_feat_shape", bev_feat_shape)
    if xp.differ(grid[4:], feat.shape[4:]):
        fail(name, "bev_feat_shape", f"(B, Z, Y, X, {feat.shape[4]})", tuple(grid))
    ranks = {"ranks_depth": ranks_depth, "ranks_feat": ranks_feat, "ranks_bev": ranks_bev}
    lists = [xp.indices(name, argument, x) for argument, x in ranks.items()]
    return xp.records[name](*xp.reals(depth, feat), *lists, grid[:4])
