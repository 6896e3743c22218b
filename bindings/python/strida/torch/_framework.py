"""PyTorch, for the code that is shared with NumPy."""

from typing import Any

import torch
from torch import Tensor

from .._framework import Framework
from ._frontend import as_type
from ._shortcut import shortcut

_RECORDS = {
    name: shortcut(name)
    for name in (
        *("segments", "segment_sum", "segment_extreme", "segment_position", "voxel_map"),
        *("farthest_points", "knn", "ball_query", "three_nn", "group_points", "three_interpolate"),
        *("box_iou3d", "paired_box_iou", "nms3d", "points_in_boxes"),
    )
}


def _call(name: str, first: Tensor, *rest: Any) -> Any:
    return _RECORDS[name](first.detach() if name == "segment_position" else first, *rest)


def _multiply_groups(rows: Tensor, groups: Tensor, count: int) -> Tensor:
    index = groups.long().unsqueeze(1).expand_as(rows)
    return rows.new_ones(count, rows.shape[1]).scatter_reduce(0, index, rows, "prod")


TORCH = Framework(
    module=torch,
    call=_call,
    cast=lambda tensor, dtype: as_type(dtype, tensor),
    arange=lambda count, beside: torch.arange(count, device=beside.device),
    strides=lambda tensor: tensor.stride(),
    contiguous=lambda tensor: tensor.contiguous(),
    is_floating=lambda tensor: tensor.is_floating_point(),
    multiply_groups=_multiply_groups,
    constant=lambda tensor: tensor.detach(),
    repeat=lambda values, counts, total: values.repeat_interleave(counts, output_size=total),
)
