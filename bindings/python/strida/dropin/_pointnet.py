"""PointNet++'s kernels, which mmcv, OpenPCDet and others have each copied under their own names.

Clouds are batched (B, N, 3), or stacked (N, 3) with their sizes in counts.
"""

import torch
from torch import Tensor

from .. import _ops
from .._options import fail
from ..torch._framework import TORCH
from ._entries import fill, fill_adjoint


def check_xyz(entry: str, *clouds: Tensor) -> None:
    """Upstream's kernels step by three numbers, and so misread any other width."""
    for cloud in clouds:
        if TORCH.surely(cloud.shape[-1] != 3):
            fail(entry, "points", "3 coordinates each", f"shape {tuple(cloud.shape)}")


def farthest_points(xyz: Tensor, count: int) -> Tensor:
    check_xyz("furthest_point_sampling", xyz)
    return _ops.furthest_point_sample(xyz, count)


def ball_query(
    centres: Tensor, xyz: Tensor, radius: float, count: int, *counts: Tensor, least: float = 0.0
) -> Tensor:
    """The `counts` are those of `xyz`, and then of `centres`."""
    check_xyz("ball_query", centres, xyz)
    return _ops.ball_query(least, radius, count, xyz, centres, *counts)


def knn_squares(distances: Tensor) -> Tensor:
    """The search starts from 1e10, which stays for a neighbour that a small cloud lacks."""
    return distances.float().square().clamp(max=1e10)


def three_nn(unknown: Tensor, known: Tensor, *counts: Tensor) -> tuple[Tensor, Tensor]:
    """The squared distances, and the indices. A missing point is its cloud's first."""
    check_xyz("three_nn", unknown, known)
    distances, indices = _ops.three_nn(unknown, known, *counts)
    if not counts:
        return distances.square(), indices
    firsts = (counts[1].cumsum(0) - counts[1]).repeat_interleave(
        counts[0].long(), output_size=unknown.shape[0]
    )
    return distances.square(), torch.where(indices < 0, firsts[:, None], indices)


def fill_three_nn(dist2: Tensor, idx: Tensor, *arguments: Tensor) -> None:
    for out, found in zip((dist2, idx), three_nn(*arguments), strict=True):
        fill(out, found)


def _int32(indices: Tensor) -> Tensor:
    return TORCH.indices("grouping", "idx", indices)


def group_backward(d_features: Tensor, d_out: Tensor, idx: Tensor, *counts: Tensor) -> None:
    """The `counts` are those of the features, and then of `idx`."""
    rows = _int32(idx)
    if counts:
        sizes = map(_int32, counts)
        rows = TORCH.records["stack_indices"](rows, *sizes, d_features.shape[0], False)
    fill_adjoint("group_points", d_features, d_out, rows)


def gather_backward(d_features: Tensor, d_out: Tensor, idx: Tensor) -> None:
    group_backward(d_features, d_out[:, :, None], idx[:, None])


def interpolate_backward(d_features: Tensor, d_out: Tensor, idx: Tensor, weight: Tensor) -> None:
    fill_adjoint("three_interpolate", d_features, d_out, _int32(idx), weight)
