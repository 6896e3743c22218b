"""The cases for sampling, bicubic resizing, ps_roi_pool, box coding and sparse pooling."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import formulas
import numpy as np
import paddle
import spconv.pytorch as spconv
import strida.torch as ops
import torch
import torch.nn.functional as F
import torchvision
from racing import Case, Function, Race, Races, backward_of, both_passes, images
from torch import Tensor

ONES = [1.0] * 5


def in_float(function: Function) -> Function:
    """PyTorch's 16-bit CPU sampler gives other answers than its float one, so it gets casts."""
    return lambda *inputs: function(*(x.float() for x in inputs)).to(inputs[0].dtype)


def sampling(
    shape: Sequence[int],
    size: Sequence[int],
    layout: str = "NCHW",
    dtype: torch.dtype = torch.float32,
    mode: str = "bilinear",
    padding: str = "zeros",
) -> Races:
    # Multiples of 2^-14 are exact, so both sides fall on the same side of every kink.
    grid = ((2 * torch.rand(shape[0], *size, 2) - 1) * 2**14).round() / 2**14
    ours = partial(ops.grid_sample, mode=mode, padding_mode=padding)
    theirs: Function = partial(F.grid_sample, mode=mode, padding_mode=padding, align_corners=False)
    narrow = dtype.itemsize == 2
    return both_passes(
        "PyTorch",
        ours,
        in_float(theirs) if narrow else theirs,
        [images(shape, layout, dtype), grid],
        1e-2 if narrow else 1e-4,
    )


def remapping() -> Races:
    image, grid = (
        images((1, 3, 1080, 1920), "NHWC", torch.float32),
        formulas.smooth_warp(1, 1080, 1920),
    )
    pixels = image[0].permute(1, 2, 0).numpy()
    where = (((grid[0] + 1) * torch.tensor([1920, 1080]) - 1) / 2).numpy()
    theirs = partial(cv2.remap, pixels, where, None, cv2.INTER_LINEAR)
    yield (
        "forward",
        Race("OpenCV", partial(ops.grid_sample, image, grid), theirs, 1e-3, from_pixels),
    )
    ours = partial(ops.grid_sample, grid=grid)
    yield from both_passes(
        "PyTorch",
        ours,
        partial(F.grid_sample, grid=grid, align_corners=False),
        [image.contiguous()],
        1e-3,
    )


def from_pixels(pixels: np.ndarray) -> Tensor:
    return torch.from_numpy(pixels).permute(2, 0, 1)[None]


def resizing(
    shape: Sequence[int],
    size: tuple[int, int],
    layout: str = "NCHW",
    dtype: torch.dtype = torch.float32,
) -> Races:
    image = images(shape, layout, dtype)
    ours = partial(ops.upsample_bicubic2d, output_size=size)
    theirs = partial(F.interpolate, size=size, mode="bicubic")
    yield from both_passes("PyTorch", ours, theirs, [image], 3e-2 if dtype.itemsize == 2 else 1e-3)
    if shape[0] == 1 and layout == "NHWC":
        resize = partial(
            cv2.resize, image[0].permute(1, 2, 0).numpy(), size[::-1], interpolation=cv2.INTER_CUBIC
        )
        yield "forward", Race("OpenCV", partial(ours, image), resize, 1e-3, from_pixels)


def roi_pooling(layout: str) -> Races:
    # Clear of the last row and column, where torchvision's backward is not its forward's gradient.
    rois = formulas.random_rois(side=1300)
    ours, theirs = (
        partial(pool, boxes=rois, output_size=7, spatial_scale=1 / 16)
        for pool in (ops.ps_roi_pool, torchvision.ops.ps_roi_pool)
    )
    return both_passes(
        "torchvision", ours, theirs, [images((4, 1078, 84, 84), layout, torch.float32)]
    )


def box_coding(decodes: bool) -> Races:
    count = 1_000_000
    inputs = [
        formulas.random_boxes(count),
        2 * torch.rand(1, 5, count) - 1 if decodes else formulas.random_boxes(count),
    ]
    ours = partial(ops.rotated_box_decode if decodes else ops.rotated_box_encode, weight=ONES)
    formula = formulas.box_decode if decodes else formulas.box_encode
    yield from both_passes("PyTorch eager", ours, formula, inputs)
    torch._functorch.config.donated_buffer = False  # or backward could run only once
    yield from both_passes("torch.compile", ours, torch.compile(formula), inputs)


def voxels_of(scan: Path | None) -> Tensor:
    """The sorted 10 cm voxels (nnz, 4)."""
    return F.pad(ops.voxel_mean(formulas.points_of(scan), *formulas.STREET)[1], (1, 0))


def sparse_pooling(scan: Path | None) -> Races:
    """Forward includes the neighbour map. The values are positive, as spconv floors at 0."""
    sites, grid = voxels_of(scan), (1, 128, 1024, 1024)
    values = torch.rand(len(sites), 64) + 0.1

    def ours(x: Tensor) -> Tensor:
        return ops.sparse_max_pool3d_coo(sites.t(), x, grid, 3, 2, 1)[1]

    def with_spconv(x: Tensor) -> Any:
        return spconv.SparseMaxPool3d(3, 2, 1)(spconv.SparseConvTensor(x, sites, grid[1:], 1))

    def sorted_rows(pooled: Any) -> Tensor:
        keys = (pooled.indices.long() * torch.tensor([2**30, 2**20, 2**10, 1])).sum(1)
        return pooled.features[keys.argsort()]

    ones = torch.ones_like(ours(values))
    forward, backward = partial(ours, values), backward_of(ours, [values], ones)
    yield "forward", Race("spconv", forward, partial(with_spconv, values), as_ours=sorted_rows)
    yield (
        "backward",
        Race("spconv", backward, backward_of(lambda x: with_spconv(x).features, [values], ones)),
    )

    x = paddle.sparse.sparse_coo_tensor(
        sites.t().contiguous().numpy(), values.numpy(), [*grid, 64], stop_gradient=False
    )
    with_paddle = partial(paddle.sparse.nn.functional.max_pool3d, x, 3, 2, 1)
    yield (
        "forward",
        Race("Paddle", forward, with_paddle, as_ours=lambda y: torch.tensor(y.values().numpy())),
    )
    pooled, upstream = with_paddle().values(), paddle.to_tensor(ones.numpy())
    gradient = partial(paddle.grad, pooled, x, upstream, retain_graph=True)
    yield (
        "backward",
        Race(
            "Paddle", backward, gradient, as_ours=lambda g: (torch.tensor(g[0].values().numpy()),)
        ),
    )


def all_cases(scan: Path | None) -> Iterator[Case]:
    for channels in (128, 64, 4):
        for layout in ("NCHW", "NHWC"):
            races = partial(sampling, (24, channels, 64, 176), (24, 176), layout)
            yield Case(f"grid_sample C={channels} {layout}", races, headline=channels == 64)
    yield Case("grid_sample 1080p", remapping, headline=True)
    odd = partial(sampling, (7, 19, 61, 173), (23, 171))
    yield Case("grid_sample odd sizes", odd)
    yield Case("grid_sample nearest, border", partial(odd, mode="nearest", padding="border"))
    yield Case(
        "grid_sample bicubic, reflection", partial(odd, mode="bicubic", padding="reflection")
    )
    for dtype in (torch.float16, torch.bfloat16):
        name = str(dtype).removeprefix("torch.")
        yield Case(f"grid_sample {name}", partial(odd, dtype=dtype))
        yield Case(f"bicubic {name}", partial(resizing, (8, 16, 64, 64), (128, 128), dtype=dtype))
    for shape in ((32, 32, 32, 32), (8, 64, 64, 64), (1, 3, 1080, 1920)):
        for layout in ("NCHW", "NHWC"):
            races = partial(resizing, shape, (2 * shape[2], 2 * shape[3]), layout)
            yield Case(
                f"bicubic x2 {shape} {layout}", races, headline=shape[0] == 1 and layout == "NHWC"
            )
    yield Case("bicubic odd sizes", partial(resizing, (7, 21, 93, 75), (217, 171)))
    yield Case(
        "bicubic 1080p to 224x224 NHWC", partial(resizing, (1, 3, 1080, 1920), (224, 224), "NHWC")
    )
    yield Case("bicubic 1080p to 720p NCHW", partial(resizing, (1, 3, 1080, 1920), (720, 1280)))
    for layout in ("NCHW", "NHWC"):
        yield Case(f"ps_roi_pool {layout}", partial(roi_pooling, layout), headline=layout == "NCHW")
    yield Case("box encode", partial(box_coding, False))
    yield Case("box decode", partial(box_coding, True), headline=True)
    yield Case("sparse pool", partial(sparse_pooling, scan), headline=True)
    yield Case("tiny grid_sample, from Python", partial(sampling, (2, 4, 3, 4), (2, 3)))
    yield Case("tiny bicubic, from Python", partial(resizing, (2, 2, 2, 2), (10, 10)))
