from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _groups, _options
from ._framework import TORCH
from ._frontend import fx_leaf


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
    return _groups.scatter(TORCH, src, index, dim, out, dim_size, reduce)[0]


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
    return _groups.scatter(TORCH, src, index, dim, out, dim_size, "max", with_positions=True)


@fx_leaf
def scatter_min(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    return _groups.scatter(TORCH, src, index, dim, out, dim_size, "min", with_positions=True)


@fx_leaf
def segment_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum"
) -> Tensor:
    """`torch_scatter.segment_csr`."""
    return _groups.segment_csr(TORCH, src, indptr, out, reduce)


@fx_leaf
def dynamic_scatter(
    feats: Tensor, coors: Tensor, reduce_type: str = "max"
) -> tuple[Tensor, Tensor]:
    """`mmcv.ops.dynamic_scatter`: each voxel's features, and its coordinates, sorted."""
    return _groups.dynamic_scatter(TORCH, feats, coors, reduce_type)


class DynamicScatter(torch.nn.Module):
    """mmcv's. As there, the voxels' size and range are only kept."""

    def __init__(
        self, voxel_size: Sequence[float], point_cloud_range: Sequence[float], average_points: bool
    ) -> None:
        super().__init__()
        self.voxel_size, self.point_cloud_range = voxel_size, point_cloud_range
        self.average_points = _options.flag("DynamicScatter", "average_points", average_points)

    def forward(self, points: Tensor, coors: Tensor) -> tuple[Tensor, Tensor]:
        return dynamic_scatter(points, coors, "mean" if self.average_points else "max")
