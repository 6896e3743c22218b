from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _arguments
from ._define import computed_type, forward_only, linear
from ._native import call, operator

_NO_LIMIT = 2**31 - 1


def _new_coordinates(points: Tensor, *_: object) -> Tensor:
    return points.new_empty(points.shape[0], 3, dtype=torch.int32)


_coordinates = forward_only(
    "voxel_coordinates", "Tensor points, float[] size, float[] bounds", _new_coordinates
)


def _traced_map(points: Tensor, *_: object) -> list[Tensor]:
    voxels = torch.library.get_ctx().new_dynamic_size()
    lists = [
        points.new_empty(length, dtype=torch.int32) for length in (voxels + 1, points.shape[0])
    ]
    return [points.new_empty(voxels, 4, dtype=torch.int64), *lists]


@operator("voxel_map", _traced_map)
def _voxel_map(points: Tensor, size: list[float], bounds: list[float], most: int) -> list[Tensor]:
    return call("voxel_map", points.device, points, size, bounds, most)


def _new_features(points: Tensor, begin: Tensor, listed: Tensor, most: int, mean: bool) -> Tensor:
    return points.new_empty(begin.shape[0] - 1, *([] if mean else [most]), points.shape[1])


_features = linear(
    "voxel_features",
    "Tensor points, Tensor begin, Tensor listed, int most, bool mean",
    _new_features,
)


def _grid(
    points: Tensor, size: Sequence[float], bounds: Sequence[float]
) -> tuple[Tensor, list[float], list[float]]:
    _arguments.check_rank("voxelization", "points", points.shape, 2)
    return (
        points.detach().to(computed_type(points)),
        _arguments.numbers("voxelization", "voxel_size", size, 3),
        _arguments.numbers("voxelization", "coors_range", bounds, 6),
    )


def _group(
    points: Tensor,
    size: Sequence[float],
    bounds: Sequence[float],
    max_points: int,
    max_voxels: int,
    mean: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    (most,) = _arguments.sizes(
        "voxelization", "max_points", _NO_LIMIT if max_points == -1 else max_points, 1
    )
    sites, begin, listed = _voxel_map(
        *_grid(points, size, bounds), _NO_LIMIT if max_voxels == -1 else max_voxels
    )
    features = _features(points.to(computed_type(points)), begin, listed, most, mean)
    return features.to(points.dtype), sites[:, 1:].int(), (begin[1:] - begin[:-1]).clamp(max=most)


def voxelization(
    points: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20000,
    deterministic: bool = True,
) -> Tensor | tuple[Tensor, Tensor, Tensor]:
    """`mmcv.ops.voxelization`, sorted by (z, y, x). It is deterministic whatever the last argument.

    Gives the voxels' points (V, max_points, F), their (z, y, x), and their numbers of points. If
    either limit is -1, gives only each point's (z, y, x), or -1 for a point outside.
    """
    if max_points == -1 or max_voxels == -1:
        return _coordinates(*_grid(points, voxel_size, coors_range))
    return _group(points, voxel_size, coors_range, max_points, max_voxels, False)


def voxel_mean(
    points: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = -1,
    max_voxels: int = -1,
) -> tuple[Tensor, Tensor, Tensor]:
    """Like `voxelization`, with the mean (V, F) of each voxel's points. A limit of -1 is none."""
    return _group(points, voxel_size, coors_range, max_points, max_voxels, True)
