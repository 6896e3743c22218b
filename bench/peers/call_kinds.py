"""The kinds of call that models make, each beside its peer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import formulas
import strida.torch as ops
import torch
import torch.nn.functional as F
import torchvision
from racing import Function, Race, Races, both_passes, images
from torch import Tensor

Shape = Sequence[int]
Grid = Callable[[Shape], Tensor]  # for an input of that shape

BF16, UINT8 = torch.bfloat16, torch.uint8


def passes(
    peer: str,
    ours: Function,
    theirs: Function,
    inputs: Sequence[Tensor],
    trains: bool,
    tolerance: float = 1e-3,
) -> Races:
    tolerance = {BF16: 4e-2, UINT8: 0.011}.get(inputs[0].dtype, tolerance)
    if trains:
        yield from both_passes(peer, ours, theirs, inputs, tolerance)
    else:
        yield "forward", Race(peer, partial(ours, *inputs), partial(theirs, *inputs), tolerance)


def in_float(function: Function) -> Function:
    """As under autocast, for the peers that have no 16-bit form with the same answers."""
    return lambda *inputs: function(*(x.float() for x in inputs)).to(inputs[0].dtype)


def resize(
    shape: Shape,
    size: Shape,
    mode: str,
    layout: str = "NCHW",
    dtype: torch.dtype = torch.float32,
    trains: bool = True,
    **options: Any,
) -> Races:
    ours, theirs = (
        partial(f, size=size, mode=mode, **options) for f in (ops.interpolate, F.interpolate)
    )
    image = images(shape, layout, torch.float32)
    image = (64 + 128 * image if dtype == UINT8 else image).to(dtype)
    return passes("PyTorch", ours, theirs, [image], trains and dtype != UINT8)


def warp(shape: Shape, repeats: int = 1) -> Tensor:
    if len(shape) == 5:
        return formulas.smooth_volume_warp(shape[0], *shape[2:])
    return formulas.smooth_warp(shape[0], *shape[2:]).repeat(1, repeats, 1, 1)


def points(count: int) -> Grid:
    return lambda shape: (
        2 * torch.rand(shape[0], *[1] * (len(shape) - 3), count, len(shape) - 2) - 1
    )


def windows(rows: int, cols: int) -> Grid:
    """Neighbouring pixels around one place in each image."""

    def grid(shape: Shape) -> Tensor:
        steps = [(torch.arange(n) - n // 2) * 2.0 for n in (rows, cols)]
        y, x = torch.meshgrid(steps[0] / shape[2], steps[1] / shape[3], indexing="ij")
        return torch.stack([x, y], 2) + 2 * torch.rand(shape[0], 1, 1, 2) - 1

    return grid


def sample(
    shape: Shape,
    make_grid: Grid,
    learns: str,
    layout: str = "NCHW",
    dtype: torch.dtype = torch.float32,
    **options: Any,
) -> Races:
    """`learns` names the arguments that get a gradient."""
    # These coordinates are exact, so both sides fall on the same side of every kink.
    given = {
        "input": images(shape, layout, dtype),
        "grid": (make_grid(shape) * 4096).round() / 4096,
    }
    names = learns.split() or ["input"]

    def bound(function: Function) -> Function:
        def call(*learned: Tensor) -> Tensor:
            arguments = given | dict(zip(names, learned, strict=True))
            return function(arguments["input"], arguments["grid"])

        return call

    options.setdefault("align_corners", False)
    ours, theirs = partial(ops.grid_sample, **options), partial(F.grid_sample, **options)
    peer = in_float(theirs) if dtype == BF16 else theirs
    return passes("PyTorch", bound(ours), bound(peer), [given[x] for x in names], bool(learns))


def align(
    name: str,
    shape: Shape,
    each: int,
    bins: int,
    scale: float,
    ratio: int,
    layout: str = "NCHW",
    dtype: torch.dtype = torch.float32,
) -> Races:
    rois = formulas.random_rois(shape[0], each, int(shape[2] / scale))
    options = {"boxes": rois, "output_size": bins, "spatial_scale": scale, "sampling_ratio": ratio}
    ours, theirs = (
        partial(getattr(library, name), **options) for library in (ops, torchvision.ops)
    )
    peer = in_float(theirs) if dtype == BF16 else theirs
    return passes("torchvision", ours, peer, [images(shape, layout, dtype)], True)


def attend(
    levels: Sequence[Shape], queries: int, channels: int = 32, dtype: torch.dtype = torch.float32
) -> Races:
    each = 1, queries, 8, len(levels), 4
    inputs = [
        torch.rand(1, sum(h * w for h, w in levels), 8, channels).to(dtype),
        (torch.randint(0, 2**12, (*each, 2)) + 0.5) / 2**12,
        torch.rand(each) / 16,
    ]
    theirs: Function = partial(formulas.deformable_attention, levels)

    def ours(value: Tensor, locations: Tensor, weights: Tensor) -> Tensor:
        return ops.multi_scale_deformable_attn(value, levels, locations, weights)

    return passes("PyTorch", ours, in_float(theirs) if dtype == BF16 else theirs, inputs, True)


def suppress(count: int, reach: int, classes: int = 0) -> Races:
    arguments = [formulas.scattered_boxes(count, reach), torch.randperm(count).float()]
    arguments += [torch.randint(0, classes, (count,))] if classes else []
    name = "batched_nms" if classes else "nms"
    ours, theirs = (
        partial(getattr(library, name), *arguments, 0.5) for library in (ops, torchvision.ops)
    )
    yield "forward", Race("torchvision", ours, theirs, 0)


def overlap(first: int, second: int) -> Races:
    boxes = [formulas.scattered_boxes(count, 1000) for count in (first, second)]
    return passes("torchvision", ops.box_iou, torchvision.ops.box_iou, boxes, False)
