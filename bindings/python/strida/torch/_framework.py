"""PyTorch, for the code that is shared with NumPy."""

from typing import Any

import torch
from torch import Tensor

from .._framework import Framework
from ._dispatcher._shortcut import shortcut
from ._frontend import as_type
from ._graphs import always_holds, is_stretched, less_one, size_from

_RECORDS = {
    name: shortcut(name)
    for name in (
        *("segments", "csr_segments", "voxel_segments", "bev_segments"),
        *("segment_sum", "segment_extreme", "segment_position", "bev_pool", "bev_pool_v2"),
        *("voxel_coordinates", "voxel_map", "voxel_features"),
        *("farthest_points", "knn", "ball_query", "stack_indices"),
        *("group_points", "three_interpolate"),
        *("nms", "nms3d", "paired_box_iou", "points_in_boxes"),
    )
}
# mmcv's users take these for targets and constants.
_RECORDS |= {
    name: shortcut(name, detaches=True) for name in ("box_iou_rotated", "box_iou3d", "three_nn")
}


def _call(name: str, *arguments: Any) -> Any:
    return _RECORDS[name](*arguments)


def _kind(tensor: Tensor) -> str:
    dtype = tensor.dtype
    if dtype.is_floating_point or dtype.is_complex:
        return "f" if dtype.is_floating_point else "c"
    return "b" if dtype == torch.bool else "i" if dtype.is_signed else "u"


def _greatest(integers: Tensor) -> Tensor:
    return torch.cat([integers.flatten(), integers.new_full((1,), -1)]).max()


def _multiply_groups(ones: Tensor, groups: Tensor, rows: Tensor) -> Tensor:
    start = ones.expand(-1, -1, rows.shape[2])
    return start.scatter_reduce(0, groups.long().expand_as(rows), rows, "prod")


TORCH = Framework(
    module=torch,
    call=_call,
    cast=lambda tensor, dtype: as_type(dtype, tensor),
    contiguous=lambda tensor: tensor.contiguous(),
    kind=_kind,
    size=size_from,
    less_one=less_one,
    surely=always_holds,
    is_stretched=is_stretched,
    greatest=_greatest,
    multiply_groups=_multiply_groups,
)
