"""The cases whose peers are PyTorch's and torchvision's other operators."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import formulas
import strida.torch as ops
import torch
import torch.nn.functional as F
import torchvision
from racing import Case, Race, Races, both_passes, images
from spconv.pytorch.utils import PointToVoxel


def overlaps() -> Races:
    boxes = [formulas.scattered_boxes(2000, 1000) for _ in range(2)]
    return both_passes("torchvision", ops.box_iou, torchvision.ops.box_iou, boxes)


def suppression(count: int, classes: int = 0) -> Races:
    arguments = [formulas.scattered_boxes(count, 1000), torch.randperm(count).float()]
    arguments += [torch.randint(0, classes, (count,))] if classes else []
    name = "batched_nms" if classes else "nms"
    ours, theirs = (
        partial(getattr(library, name), *arguments, 0.5) for library in (ops, torchvision.ops)
    )
    yield "forward", Race("torchvision", ours, theirs, 0)


def aligning(name: str, shape: Sequence[int], each: int, scale: float, ratio: int) -> Races:
    rois = formulas.random_rois(shape[0], each, int(shape[2] / scale))
    ours, theirs = (
        partial(
            getattr(library, name),
            boxes=rois,
            output_size=7,
            spatial_scale=scale,
            sampling_ratio=ratio,
        )
        for library in (ops, torchvision.ops)
    )
    return both_passes("torchvision", ours, theirs, [torch.rand(tuple(shape))])


def interpolation(
    shape: Sequence[int], size: Sequence[int], layout: str, dtype: torch.dtype, **options: Any
) -> Races:
    ours, theirs = (partial(f, size=size, **options) for f in (ops.interpolate, F.interpolate))
    if dtype == torch.uint8:
        pixels = (64 + 128 * images(shape, layout, torch.float32)).to(dtype)
        yield "forward", Race("PyTorch", partial(ours, pixels), partial(theirs, pixels), 0.011)
    else:
        yield from both_passes("PyTorch", ours, theirs, [images(shape, layout, dtype)], 1e-3)


def volumes(channels: int, side: int) -> Races:
    size = 2, channels, side, side, side
    theta = torch.eye(3, 4) + 0.1 * torch.randn(2, 3, 4)
    grid = ((F.affine_grid(theta, list(size), False) * 2**13).round() + 0.5) / 2**13
    theirs = partial(F.grid_sample, align_corners=False)
    return both_passes("PyTorch", ops.grid_sample, theirs, [torch.rand(size), grid])


def volume_grid() -> Races:
    ours, theirs = (
        partial(f, size=(2, 1, 96, 96, 96), align_corners=False)
        for f in (ops.affine_grid, F.affine_grid)
    )
    return both_passes("PyTorch", ours, theirs, [torch.randn(2, 3, 4)], 1e-3)


def voxels(scan: Path | None) -> Races:
    points = formulas.points_of(scan)
    voxelizer = PointToVoxel(*formulas.STREET, 4, 40000, 5)
    ours = partial(ops.voxelization, points, *formulas.STREET, 5, 40000)
    yield (
        "forward",
        Race(
            "spconv",
            ours,
            partial(voxelizer, points),
            0,
            lambda result: formulas.by_coordinates(*result),
        ),
    )


def all_cases(scan: Path | None) -> Iterator[Case]:
    yield Case("box_iou 2000 x 2000", overlaps)
    yield Case("nms 1,000", partial(suppression, 1000))
    yield Case("nms 20,000", partial(suppression, 20000), headline=True)
    yield Case("batched_nms 20,000 in 80 classes", partial(suppression, 20000, 80))
    yield Case(
        "roi_align 1,000 rois",
        partial(aligning, "roi_align", (2, 256, 100, 136), 500, 1 / 8, 2),
        headline=True,
    )
    yield Case(
        "roi_align adaptive", partial(aligning, "roi_align", (2, 256, 50, 68), 150, 1 / 16, -1)
    )
    yield Case("roi_align 10 rois", partial(aligning, "roi_align", (2, 256, 100, 136), 5, 1 / 8, 2))
    yield Case(
        "ps_roi_align", partial(aligning, "ps_roi_align", (4, 1078, 84, 84), 128, 1 / 16, -1)
    )
    photo, features = (1, 3, 1080, 1920), (8, 64, 64, 64)
    for mode in ("nearest", "nearest-exact", "bilinear", "bicubic"):
        yield Case(
            f"interpolate {mode} x2 {features}",
            partial(interpolation, features, (128, 128), "NCHW", torch.float32, mode=mode),
        )
    yield Case(
        "interpolate bilinear x2 NHWC",
        partial(interpolation, features, (128, 128), "NHWC", torch.float32, mode="bilinear"),
    )
    for dtype, layout in ((torch.float32, "NCHW"), (torch.uint8, "NHWC")):
        kind = f"{str(dtype).removeprefix('torch.')} {layout}"
        for mode, antialias in (
            ("nearest", False),
            ("bilinear", False),
            ("bilinear", True),
            ("bicubic", True),
        ):
            name = f"interpolate {mode}{' antialiased' * antialias} 1080p to 360p {kind}"
            yield Case(
                name,
                partial(
                    interpolation, photo, (360, 640), layout, dtype, mode=mode, antialias=antialias
                ),
            )
    yield Case("grid_sample volume C=1", partial(volumes, 1, 96))
    yield Case("grid_sample volume C=16", partial(volumes, 16, 48))
    yield Case("affine_grid volume", volume_grid)
    yield Case("voxelization", partial(voxels, scan))
