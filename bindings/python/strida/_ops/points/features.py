"""The features of the points that a search has found."""

from ..._framework import Array, Operand, framework_of
from ..._options import check_rank, fail
from ._clouds import int32_counts

__all__ = [
    "gather_points",
    "grouping_operation",
    "three_interpolate",
]


def three_interpolate(features: Array, indices: Operand, weight: Operand) -> Array:
    """Sums the weighted features of three points, as mmcv's and OpenPCDet's functions do.

    `features` (B, C, N) with `indices` and `weight` (B, M, 3) gives (B, C, M). Stacked features
    (N, C) with rows of the stack and weights (M, 3) give (M, C). An index of -1 reads zeros, and
    the weights have no gradient.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> features = torch.tensor([[[10.0, 20, 30, 40]]])
        >>> indices, weight = torch.tensor([[[0, 2, 3]]]), torch.tensor([[[0.5, 0.25, 0.25]]])
        >>> ops.three_interpolate(features, indices, weight).tolist()  # 5 + 7.5 + 10
        [[[22.5]]]
    """
    xp, name = framework_of(features), "three_interpolate"
    xp.check_floating(name, "features", features)
    values, shares = xp.reals(features, weight)
    places = xp.indices(name, "indices", indices)
    return xp.cast(xp.records[name](values, places, shares), features.dtype)


def grouping_operation(
    features: Array,
    indices: Operand,
    features_batch_cnt: Operand | None = None,
    indices_batch_cnt: Operand | None = None,
) -> Array:
    """Gathers the features of groups of points, as `mmcv.ops.grouping_operation` does.

    `features` (B, C, N) at `indices` (B, M, K) gives (B, C, M, K), and stacked features (N, C) at
    (M, K) give (M, C, K). An index of -1, or an empty ball, gives zeros.

    With the clouds' sizes in `features_batch_cnt` and `indices_batch_cnt` (B), stacked indices
    count within each cloud, as `ball_query`'s do. Without the sizes, they are rows of the stack, as
    `knn`'s are.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> features = torch.tensor([[[10.0, 20, 30, 40]]])
        >>> groups = torch.tensor([[[0, 1], [3, -1]]])
        >>> ops.grouping_operation(features, groups).tolist()
        [[[[10.0, 20.0], [40.0, 0.0]]]]
    """
    xp, name = framework_of(features), "grouping_operation"
    places = xp.indices(name, "indices", indices)
    counts = int32_counts(xp, name, features_batch_cnt, indices_batch_cnt)
    if (features_batch_cnt is None) != (indices_batch_cnt is None):
        fail(name, "counts", "both or neither", "one")
    check_rank(name, "indices", places.shape, features.ndim)
    if features_batch_cnt is not None:
        places = xp.records["stack_indices"](places, *counts, features.shape[0], False)
    return xp.records["group_points"](features, places)


def gather_points(features: Array, indices: Operand) -> Array:
    """Gathers the features of some points, as `mmcv.ops.gather_points` does.

    `features` (B, C, N) at `indices` (B, M) gives (B, C, M). An index of -1 gives zeros.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> features = torch.tensor([[[10.0, 20, 30, 40]]])
        >>> ops.gather_points(features, torch.tensor([[3, 0]])).tolist()
        [[[40.0, 10.0]]]
    """
    xp = framework_of(features)
    check_rank("gather_points", "indices", indices.shape, 2)
    places = xp.indices("gather_points", "indices", indices)
    return xp.records["group_points"](features, places[:, None])[:, :, 0]
