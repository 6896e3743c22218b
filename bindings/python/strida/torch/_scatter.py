from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _groups
from ._frontend import as_type, fx_leaf
from ._shortcut import shortcut

_RECORDS = {
    name: shortcut(name) for name in ("segments", "segment_sum", "segment_extreme", "voxel_map")
}
_positions = shortcut("segment_position")


def _call(name: str, first: Tensor, *rest: Any) -> Any:
    if name == "segment_position":
        return _positions(first.detach(), *rest)
    return _RECORDS[name](first, *rest)


def _multiply_groups(rows: Tensor, groups: Tensor, count: int) -> Tensor:
    index = groups.long().unsqueeze(1).expand_as(rows)
    return rows.new_ones(count, rows.shape[1]).scatter_reduce(0, index, rows, "prod")


_GROUPING = _groups.Framework(
    module=torch,
    call=_call,
    cast=lambda tensor, dtype: as_type(dtype, tensor),
    arange=lambda count, beside: torch.arange(count, device=beside.device),
    strides=lambda tensor: tensor.stride(),
    contiguous=lambda tensor: tensor.contiguous(),
    is_floating=lambda tensor: tensor.is_floating_point(),
    multiply_groups=_multiply_groups,
)


@fx_leaf
def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """`torch_scatter.scatter`."""
    return _groups.scatter(_GROUPING, src, index, dim, out, dim_size, reduce)[0]


@fx_leaf
def scatter_sum(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    return scatter(src, index, dim, out, dim_size, "sum")


@fx_leaf
def scatter_add(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    return scatter(src, index, dim, out, dim_size, "add")


@fx_leaf
def scatter_mean(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    return scatter(src, index, dim, out, dim_size, "mean")


@fx_leaf
def scatter_mul(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    return scatter(src, index, dim, out, dim_size, "mul")


@fx_leaf
def scatter_max(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    return _groups.scatter(_GROUPING, src, index, dim, out, dim_size, "max", with_positions=True)


@fx_leaf
def scatter_min(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    return _groups.scatter(_GROUPING, src, index, dim, out, dim_size, "min", with_positions=True)


@fx_leaf
def segment_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum"
) -> Tensor:
    """`torch_scatter.segment_csr`."""
    return _groups.segment_csr(_GROUPING, src, indptr, out, reduce)


@fx_leaf
def dynamic_scatter(
    feats: Tensor, coors: Tensor, reduce_type: str = "max"
) -> tuple[Tensor, Tensor]:
    """`mmcv.ops.dynamic_scatter`: each voxel's features, and its coordinates, sorted."""
    return _groups.dynamic_scatter(_GROUPING, feats, coors, reduce_type)


class DynamicScatter(torch.nn.Module):
    """mmcv's. As there, the voxels' size and range are only kept."""

    def __init__(
        self, voxel_size: Sequence[float], point_cloud_range: Sequence[float], average_points: bool
    ) -> None:
        super().__init__()
        self.voxel_size, self.point_cloud_range = voxel_size, point_cloud_range
        self.average_points = average_points

    def forward(self, points: Tensor, coors: Tensor) -> tuple[Tensor, Tensor]:
        return dynamic_scatter(points, coors, "mean" if self.average_points else "max")
