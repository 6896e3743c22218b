"""Inputs for the comparisons, and the plain PyTorch that some of the operators replace."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def _centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    size = (boxes[:, 2:4] - boxes[:, 0:2]).clamp(min=1)
    return boxes[:, 0:2] + size / 2, size


def _tangent(boxes: Tensor) -> Tensor:
    return torch.deg2rad(boxes[:, 4:5]).tan()


def box_encode(anchors: Tensor, boxes: Tensor) -> Tensor:
    anchor_centre, anchor_size = _centre_and_size(anchors)
    centre, size = _centre_and_size(boxes)
    shift = (centre - anchor_centre) / anchor_size
    return torch.cat([shift, (size / anchor_size).log(), _tangent(boxes) - _tangent(anchors)], 1)


def box_decode(anchors: Tensor, deltas: Tensor) -> Tensor:
    anchor_centre, anchor_size = _centre_and_size(anchors)
    centre = anchor_centre + deltas[:, 0:2] * anchor_size
    half = anchor_size * deltas[:, 2:4].exp() / 2
    angle = torch.rad2deg((_tangent(anchors) + deltas[:, 4:5]).atan())
    return torch.cat([centre - half, centre + half, angle], 1)


def deformable_attention(
    level_shapes: Sequence[Sequence[int]], value: Tensor, locations: Tensor, weights: Tensor
) -> Tensor:
    """One grid_sample for each level, with the heads as part of the batch."""
    planes = value.permute(0, 2, 3, 1).flatten(0, 1).split([h * w for h, w in level_shapes], 2)
    grids = (2 * locations - 1).transpose(1, 2).flatten(0, 1).unbind(2)
    samples = [
        F.grid_sample(plane.unflatten(2, shape), grid, align_corners=False)
        for plane, shape, grid in zip(planes, level_shapes, grids, strict=True)
    ]
    shares = weights.transpose(1, 2).flatten(0, 1).flatten(2).unsqueeze(1)
    summed = (torch.cat(samples, 3) * shares).sum(3)  # (batch * heads, channels, queries)
    return summed.view(len(value), -1, locations.shape[1]).mT.contiguous()


class AttentionLayer(torch.nn.Module):
    """Deformable DETR's layer, of 8 heads and 4 points, around `attend(value, places, shares)`."""

    def __init__(self, attend: Callable[..., Tensor], width: int, levels: int) -> None:
        super().__init__()
        self.attend, self.samples = attend, (8, levels, 4)
        self.values, self.output = (torch.nn.Linear(width, width) for _ in range(2))
        self.shares, self.offsets = (torch.nn.Linear(width, n * 32 * levels) for n in (1, 2))

    def forward(self, features: Tensor, queries: Tensor, centres: Tensor, *more: Tensor) -> Tensor:
        value = self.values(features).unflatten(2, (8, -1))
        offsets = self.offsets(queries).unflatten(2, (*self.samples, 2))
        shares = self.shares(queries).unflatten(2, (8, -1)).softmax(3).unflatten(3, (-1, 4))
        places = centres[:, :, None, None, None] + 0.05 * offsets
        result: Tensor = self.output(self.attend(value, *more, places, shares))
        return result

    def inputs(self, level_shapes: Sequence[Sequence[int]], queries: int) -> list[Tensor]:
        pixels, width = sum(h * w for h, w in level_shapes), self.values.in_features
        return [torch.randn(1, n, width) for n in (pixels, queries)] + [torch.rand(1, queries, 2)]


def random_boxes(count: int) -> Tensor:
    """(1, 5, count), like the C++ benchmark's."""
    low = torch.tensor([0.0, 0, 110, 110, -80]).view(1, 5, 1)
    return low + torch.rand(1, 5, count) * torch.tensor([100.0, 100, 90, 90, 160]).view(1, 5, 1)


def random_rois(images: int = 4, each: int = 128, side: int = 1344) -> Tensor:
    """(images * each, 5), 32 to 532 pixels a side, like the C++ benchmark's."""
    size = 32 + 500 * torch.rand(images * each, 2)
    corner = (side - size) * torch.rand(images * each, 2)
    image = torch.arange(images).repeat_interleave(each).unsqueeze(1)
    return torch.cat([image, corner, corner + size], 1)


def smooth_warp(batch: int, rows: int, cols: int) -> Tensor:
    """A turn of about three degrees with a ripple, like the C++ benchmark's."""
    y, x = torch.meshgrid(
        (2 * torch.arange(rows) + 1) / rows - 1,
        (2 * torch.arange(cols) + 1) / cols - 1,
        indexing="ij",
    )
    across = 0.97 * x - 0.03 * y + 0.01 * (9 * y).sin()
    down = 0.97 * y + 0.09 * x + 0.01 * (7 * x).sin()
    return torch.stack([across, down], -1).expand(batch, -1, -1, -1).contiguous()


def smooth_volume_warp(batch: int, depth: int, rows: int, cols: int) -> Tensor:
    """smooth_warp in each slice, and a like move across the slices."""
    z, y, x = torch.meshgrid(
        [(2 * torch.arange(n) + 1) / n - 1 for n in (depth, rows, cols)], indexing="ij"
    )
    across = (0.97 * z + 0.03 * x + 0.01 * (5 * y).sin()).unsqueeze(3)
    return torch.cat([smooth_warp(depth, rows, cols), across], 3).repeat(batch, 1, 1, 1, 1)


def rotated_boxes(count: int, reach: float) -> Tensor:
    """(count, 5) of (cx, cy, w, h, radians), 10 to 70 pixels a side."""
    low, span = torch.tensor([0, 0, 10, 10, -3.1]), torch.tensor([reach, reach, 60, 60, 6.2])
    return low + torch.rand(count, 5) * span


def scattered_boxes(count: int, reach: float) -> Tensor:
    """(count, 4) of corners, 10 to 70 pixels a side."""
    boxes = rotated_boxes(count, reach)
    return torch.cat([boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]], 1)


STREET = [0.1, 0.1, 0.1], [-51.2, -51.2, -4, 51.2, 51.2, 8.8]  # the voxels' size and range


def points_of(scan: Tensor | None) -> Tensor:
    """(points, 4) of a scan, or of rings on uneven ground."""
    if scan is not None:
        return scan.clone()
    ring = torch.polar(torch.linspace(3, 30, 24)[:, None], torch.linspace(0, 6.283, 2000)).flatten()
    return torch.stack([ring.real, ring.imag, (ring.real / 3).sin() - 1, ring.abs()], 1)


def deform_inputs(shape: Sequence[int]) -> list[Tensor]:
    """The input, offset, mask and weight of a 3 x 3 layer that keeps its input's shape."""
    batch, channels, *size = shape
    offset, mask = 4 * torch.rand(batch, 18, *size) - 2, torch.rand(batch, 9, *size)
    return [torch.rand(tuple(shape)), offset, mask, torch.randn(channels, channels, 3, 3)]


def scatter(index: Tensor, groups: int, reduce: str, rows: Tensor) -> Tensor:
    return rows.new_zeros(groups, rows.shape[1]).scatter_reduce(
        0, index[:, None].expand_as(rows), rows, reduce.replace("max", "amax"), include_self=False
    )


def frustum_cells(depths: int, rows: int, cols: int, side: int) -> Tensor:
    """The cell of each (camera, depth, row, column) of six cameras, whose rays fan out."""
    angle = 6.283 * torch.arange(6 * cols).view(6, 1, 1, cols) / (6 * cols)
    reach = 0.49 * torch.arange(depths).view(depths, 1, 1) / depths
    x, y = (((0.5 + reach * share) * side).long() for share in (angle.cos(), angle.sin()))
    return (x * side + y).expand(6, depths, rows, cols).flatten()


def bev_pool(cells: Tensor, side: int, rows: Tensor) -> Tensor:
    sums = rows.new_zeros(side * side, rows.shape[1]).index_add_(0, cells, rows)
    return sums.t().contiguous().view(1, -1, 1, side, side)


def lift_and_pool(cells: Tensor, side: int, depth: Tensor, feat: Tensor) -> Tensor:
    return bev_pool(cells, side, (depth[..., None] * feat[:, :, None]).flatten(0, -2))


def cloud_and_queries(scan: Tensor | None, times: int = 1) -> tuple[Tensor, Tensor]:
    """16,384 points of a scan, in its order, and a quarter of them. More scans lie side by side."""
    points = points_of(scan)[:, :3]
    chosen = points[torch.randperm(len(points))[:16384].sort().values]
    cloud = torch.cat([chosen + torch.tensor([150.0 * i, 0, 0]) for i in range(times)])
    return cloud, cloud[torch.randperm(len(cloud))[: len(cloud) // 4]]


def solid_boxes(count: int, reach: float) -> Tensor:
    """Cars within `reach` of the origin."""
    low = torch.tensor([-reach, -reach, -2, 3, 1.5, 1.4, -3.1])
    return low + torch.rand(count, 7) * (torch.tensor([reach, reach, 0, 5, 2, 2, 3.1]) - low)


def focal_losses(logits: Tensor, target: Tensor, gamma: float, alpha: float) -> Tensor:
    is_target = target[:, None] == torch.arange(logits.shape[1])
    right = torch.where(is_target, logits, -logits)
    costs = -torch.nn.functional.logsigmoid(right) * (-right).sigmoid() ** gamma
    return torch.where(is_target, alpha * costs, (1 - alpha) * costs)
