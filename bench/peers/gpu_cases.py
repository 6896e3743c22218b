"""The PyTorch, torchvision or cuDNN form of the jobs in tests/cases, on the same kind of data.

A function takes the case's name, and then the values of the job's `label`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import formulas
import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision import ops

Shape = tuple[int, ...]
Function = Callable[..., Tensor]
Problem = tuple[list[Function], list[Tensor]]  # the rivals, and their differentiable arguments


@dataclass
class Name:
    parts: list[str]

    @property
    def dtype(self) -> torch.dtype:
        return torch.float16 if "half" in self.parts else torch.float32

    @property
    def channels_last(self) -> bool:
        return "NHWC" in self.parts or "NDHWC" in self.parts

    def images(self, shape: Shape) -> Tensor:
        if not self.channels_last:
            return torch.rand(shape, dtype=self.dtype)
        return torch.rand(shape[0], *shape[2:], shape[1], dtype=self.dtype).movedim(-1, 1)


def expression(name: Name, shape: Shape) -> Problem:
    functions: dict[str, Function] = {
        "gated": lambda a, b: a * b.sigmoid(),
        "where": lambda a, b: torch.where(a > b, a, b.tanh()),
        "mean_over_pixels": lambda a, _: a.mean((0, 2, 3), keepdim=True),
        "max_over_channels": lambda a, _: a.amax(1, keepdim=True),
        "argmax_over_channels": lambda a, _: a.argmax(1, keepdim=True),
        "mean_abs_difference": F.l1_loss,
    }
    return [functions[name.parts[1]]], [name.images(shape), name.images(shape)]


def transpose(name: Name, shape: Shape) -> Problem:
    other = torch.contiguous_format if name.channels_last else torch.channels_last
    return [partial(Tensor.contiguous, memory_format=other)], [name.images(shape)]


def grid_sample(name: Name, shape: Shape, size: Shape, zoom: float) -> Problem:
    if zoom:
        grid = zoom * formulas.smooth_warp(shape[0], *size)
    else:
        grid = 2 * torch.rand(shape[0], *size, 2) - 1
    padding = "border" if zoom > 1 else "zeros"
    samplers: list[Function] = [partial(F.grid_sample, padding_mode=padding, align_corners=False)]
    if grid.is_cuda and padding == "zeros":
        # cuDNN samples only with aligned corners, which is the same amount of work.
        samplers.append(torch.cudnn_grid_sampler)
    return samplers, [name.images(shape), grid.to(name.dtype)]


def affine_grid(name: Name, grid: Shape) -> Problem:
    size = [grid[0], 1, *grid[1:3]]
    return [partial(F.affine_grid, size=size, align_corners=False)], [torch.rand(grid[0], 2, 3)]


def volume(name: Name, shape: Shape) -> Problem:
    grid = formulas.smooth_volume_warp(shape[0], *shape[2:])
    return [partial(F.grid_sample, align_corners=False)], [name.images(shape), grid]


def interpolate(name: Name, shape: Shape, size: Shape, mode: str, antialias: int = 0) -> Problem:
    resize = partial(F.interpolate, size=size, mode=mode, antialias=bool(antialias))
    return [resize], [name.images(shape)]


def position_sensitive(pool: Function, name: Name, shape: Shape, each: int) -> Problem:
    rois = formulas.random_rois(shape[0], each, 1344).to(name.dtype)
    return [lambda x: pool(x, rois, 7, shape[3] / 1344)], [name.images(shape)]


def roi_align(name: Name, shape: Shape, each: int, bins: int, ratio: int) -> Problem:
    rois = formulas.random_rois(shape[0], each, 1024).to(name.dtype)
    scale = shape[3] / 1024
    return [lambda x: ops.roi_align(x, rois, bins, scale, ratio, True)], [name.images(shape)]


def attention(name: Name, value: Shape, points: Shape, *levels: Shape) -> Problem:
    """The data is that of sampling_locations, in deformable_attention.cpp."""
    offsets = 2 * torch.rand(points) - 1
    if name.parts[1] == "encoder":
        centres = [torch.cartesian_prod(*((torch.arange(n) + 0.5) / n for n in s)) for s in levels]
        own = torch.cat(centres).flip(1).view(-1, 1, 1, 1, 2)
        locations = own + 4 * offsets / torch.tensor(levels).flip(1).view(-1, 1, 2)
    else:
        locations = 0.1 + 0.8 * torch.rand(*points[:2], 1, 1, 1, 2) + 0.1 * offsets
    arguments = torch.rand(value), locations, torch.rand(points[:-1]) / 8
    return [partial(formulas.deformable_attention, levels)], [x.to(name.dtype) for x in arguments]


def nms(name: Name, count: int, reach: float, classes: int) -> Problem:
    boxes = [formulas.scattered_boxes(count, reach), torch.rand(count)]
    if classes == 1:
        return [partial(ops.nms, iou_threshold=0.5)], boxes
    labels = torch.randint(classes, (count,))
    return [partial(ops.batched_nms, idxs=labels, iou_threshold=0.5)], boxes


def take(name: Name, shape: Shape) -> Problem:
    rows = torch.randint(shape[0], (shape[0] // 2,))
    return [lambda x: x.index_select(0, rows)], [torch.rand(shape)]


def box_iou(name: Name, pairs: Shape, reach: float) -> Problem:
    return [ops.box_iou], [formulas.scattered_boxes(count, reach) for count in pairs]


def box_coder(name: Name, count: int) -> Problem:
    decodes = name.parts[0] == "box_decode"
    other = 2 * torch.rand(1, 5, count) - 1 if decodes else formulas.random_boxes(count)
    arguments = [boxes.to(name.dtype) for boxes in (formulas.random_boxes(count), other)]
    if "Nx5" in name.parts:
        arguments = [boxes.mT.contiguous().mT for boxes in arguments]
    return [formulas.box_decode if decodes else formulas.box_encode], arguments


def voxelize(name: Name, rings: int, steps: int, channels: int) -> Problem:
    """The data is that of ring_scan, in voxelize.cpp. Every point is within the range."""
    radius, angle = 3 + 47 * torch.arange(rings) / rings, 6.283 * torch.arange(steps) / steps
    x, y = torch.outer(radius, angle.cos()).flatten(), torch.outer(radius, angle.sin()).flatten()
    points = torch.stack([x, y, (x / 3).sin() - 1], 1)
    if name.parts[1] == "one_voxel":
        points.fill_(0.05)
    start, strides = torch.tensor(formulas.STREET[1][:3]), torch.tensor([1, 2**10, 2**20])

    def group(points: Tensor) -> tuple[Tensor, ...]:
        keys = (((points - start) / 0.1).long() * strides).sum(1)
        return torch.unique(keys, return_inverse=True, return_counts=True)

    if name.parts[0] == "voxelize":
        return [lambda points: group(points)[1]], [points]
    _, voxel_of_point, counts = group(points)

    def mean(features: Tensor) -> Tensor:
        sums = features.new_zeros(len(counts), channels).index_add_(0, voxel_of_point, features)
        return sums / counts.unsqueeze(1)

    return [mean], [torch.rand(len(points), channels)]


def deform_conv(name: Name, shape: Shape) -> Problem:
    def convolve(x: Tensor, offset: Tensor, mask: Tensor, weight: Tensor) -> Tensor:
        return ops.deform_conv2d(x, offset, weight, padding=1, mask=mask)

    return [convolve], [x.to(name.dtype) for x in formulas.deform_inputs(shape)]


def matmul(name: Name, sizes: Shape) -> Problem:
    return [torch.mm], [
        torch.rand(sizes[:2], dtype=name.dtype),
        torch.rand(sizes[1:], dtype=name.dtype),
    ]


def conv2d(name: Name, shape: Shape, side: int) -> Problem:
    weight = name.images((shape[1], shape[1], side, side))
    return [partial(F.conv2d, padding=side // 2)], [name.images(shape), weight]


def varlen_attn(name: Name, shape: Shape) -> Problem:
    """The sequences have one length, so they make a batch."""
    tokens = [torch.rand(shape, dtype=name.dtype).transpose(1, 2) for _ in range(3)]
    return [F.scaled_dot_product_attention], tokens


def sparse_conv(name: Name, inputs: int, outputs: int, width: int, pairs: Shape) -> Problem:
    """Gather, multiply and add, on a ready map that has as many pairs at each tap as strida's."""
    sources = [torch.randperm(inputs)[:count].sort().values for count in pairs]
    targets = [torch.randperm(outputs)[:count].sort().values for count in pairs]
    every_source, every_target = torch.cat(sources), torch.cat(targets)

    def tap_by_tap(x: Tensor, weight: Tensor) -> Tensor:
        out = x.new_zeros(outputs, width)
        for source, target, matrix in zip(sources, targets, weight.unbind(), strict=True):
            out.index_add_(0, target, x.index_select(0, source).mm(matrix))
        return out

    def at_once(x: Tensor, weight: Tensor) -> Tensor:
        rows = x.index_select(0, every_source).split(pairs)
        products = torch.cat(list(map(torch.mm, rows, weight.unbind())))
        return x.new_zeros(outputs, width).index_add_(0, every_target, products)

    shapes = (inputs, width), (len(pairs), width, width)
    return [tap_by_tap, at_once], [torch.rand(shape, dtype=name.dtype) for shape in shapes]


def scatter(name: Name, rows: int, channels: int, groups: int, used: int) -> Problem:
    reduce = partial(formulas.scatter, torch.randint(used, (rows,)), groups, name.parts[1])
    return [reduce], [torch.rand(rows, channels)]


def bev_pool(name: Name, depths: int, rows: int, cols: int, side: int, channels: int) -> Problem:
    cells = formulas.frustum_cells(depths, rows, cols, side)
    if name.parts[1] == "v1":
        return [partial(formulas.bev_pool, cells, side)], [torch.rand(len(cells), channels)]
    inputs = [torch.rand(1, 6, depths, rows, cols), torch.rand(1, 6, rows, cols, channels)]
    return [partial(formulas.lift_and_pool, cells, side)], inputs


def knn(name: Name, sizes: Shape) -> Problem:
    def search(points: Tensor, queries: Tensor) -> Tensor:
        return torch.cdist(queries, points).topk(min(16, sizes[1]), largest=False).indices

    return [search], [torch.rand(sizes[0], count, 3) for count in sizes[1:]]


def group_points(name: Name, shape: Shape, points: int) -> Problem:
    indices = torch.randint(points, (shape[0], 1, shape[2] * shape[3])).expand(*shape[:2], -1)
    return [partial(torch.gather, dim=2, index=indices)], [torch.rand(*shape[:2], points)]


def max_pool2d(name: Name, shape: Shape) -> Problem:
    return [partial(F.max_pool2d, kernel_size=3, stride=1, padding=1)], [torch.rand(shape)]


def sigmoid_focal_loss(name: Name, shape: Shape) -> Problem:
    is_target = F.one_hot(torch.randint(shape[1] + 1, shape[:1]), shape[1] + 1)[:, :-1]
    loss = partial(ops.sigmoid_focal_loss, targets=is_target.to(name.dtype))
    return [loss], [10 * torch.rand(shape) - 8]


def topk(name: Name, sizes: Shape) -> Problem:
    return [lambda x: x.topk(sizes[1]).values], [torch.rand(sizes[0])]


def cumsum(name: Name, shape: Shape, axis: int) -> Problem:
    return [lambda x: x.cumsum(axis)], [torch.rand(shape)]


def compress(name: Name, points: int) -> Problem:
    mask = torch.rand(points) < 0.5
    return [lambda x: x[mask]], [torch.rand(points, 4)]


# By the first part of a name. A job that has no entry is timed alone.
PEERS: dict[str, Callable[..., Problem]] = {
    "affine_grid": affine_grid,
    "attention": attention,
    "bev_pool": bev_pool,
    "bicubic": interpolate,
    "box_decode": box_coder,
    "box_encode": box_coder,
    "box_iou": box_iou,
    "compress": compress,
    "conv2d": conv2d,
    "cumsum": cumsum,
    "deform_conv": deform_conv,
    "expression": expression,
    "grid_sample": grid_sample,
    "group_points": group_points,
    "interpolate": interpolate,
    "knn": knn,
    "matmul": matmul,
    "max_pool2d": max_pool2d,
    "nms": nms,
    "ps_roi_align": partial(position_sensitive, partial(ops.ps_roi_align, sampling_ratio=2)),
    "ps_roi_pool": partial(position_sensitive, ops.ps_roi_pool),
    "roi_align": roi_align,
    "scatter": scatter,
    "sigmoid_focal_loss": sigmoid_focal_loss,
    "sparse_conv": sparse_conv,
    "take": take,
    "topk": topk,
    "transpose": transpose,
    "varlen_attn": varlen_attn,
    "volume": volume,
    "voxel_mean": voxelize,
    "voxelize": voxelize,
}
