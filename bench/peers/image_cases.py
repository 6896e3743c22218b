"""Resizing and warping of photographs, beside OpenCV and fast_image_resize."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import cykooz_resizer as fir
import formulas
import numpy as np
import strida.torch as ops
import torch
import torch.nn.functional as F
from call_kinds import BF16, UINT8, resize
from racing import Case, Race, Races
from torch import Tensor

Size = tuple[int, int]

HD = 1080, 1920
FLOAT = torch.float32


def photograph(size: Size, channels: int, dtype: torch.dtype) -> tuple[Tensor, np.ndarray]:
    """The same memory as (1, C, H, W) and as (H, W, C). No filter overshoots a byte."""
    pixels = (64 + 128 * torch.rand(*size, channels)).to(dtype)
    return pixels.permute(2, 0, 1)[None], pixels.numpy()


def beside(
    peer: str, ours: Callable[[], Tensor], theirs: Callable[[], Any], **others: Any
) -> Races:
    """Bytes may differ by 2, since the peers round more often."""

    def from_pixels(pixels: np.ndarray) -> Tensor:
        return torch.from_numpy(np.atleast_3d(pixels)).permute(2, 0, 1)[None]

    tolerance = 0.016 if ours().dtype == UINT8 else 1e-3
    yield "forward", Race(peer, ours, theirs, tolerance, **{"as_ours": from_pixels, **others})


def resizing(before: Size, after: Size, channels: int, dtype: torch.dtype, mode: str) -> Races:
    image, pixels = photograph(before, channels, dtype)
    flag = cv2.INTER_CUBIC if mode == "bicubic" else cv2.INTER_LINEAR
    theirs = partial(cv2.resize, pixels, after[::-1], interpolation=flag)
    return beside("OpenCV", partial(ops.interpolate, image, after, mode=mode), theirs)


def filtering(before: Size, after: Size, channels: int, mode: str) -> Races:
    image, pixels = photograph(before, channels, UINT8)
    kind = {1: fir.PixelType.U8, 3: fir.PixelType.U8x3, 4: fir.PixelType.U8x4}[channels]
    source = fir.ImageData(*before[::-1], kind, pixels.tobytes())
    result = fir.ImageData(*after[::-1], kind)
    window = fir.FilterType.lanczos3 if mode == "lanczos" else fir.FilterType.catmull_rom
    options = {
        count: fir.ResizeOptions(
            fir.ResizeAlg.convolution(window), False, thread_pool=fir.ResizerThreadPool(count)
        )
        for count in range(2, cv2.getNumberOfCPUs() + 1)
    }
    alone = fir.ResizeOptions(fir.ResizeAlg.convolution(window), False)
    resizer = fir.Resizer()

    def as_ours(_: None) -> Tensor:
        flat = torch.frombuffer(bytearray(result.get_buffer()), dtype=UINT8)
        return flat[: result.width * result.height * channels].view(1, *after, -1).movedim(3, 1)

    return beside(
        "fast_image_resize",
        partial(ops.interpolate, image, after, mode=mode, antialias=True),
        lambda: resizer.resize(source, result, options.get(torch.get_num_threads(), alone)),
        as_ours=as_ours,
    )


def remapping(size: Size, channels: int, dtype: torch.dtype) -> Races:
    image, pixels = photograph(size, channels, dtype)
    grid = formulas.smooth_warp(1, *size)
    where = (((grid[0] + 1) * torch.tensor(size[::-1]) - 1) / 2).numpy()
    theirs = partial(cv2.remap, pixels, where, None, cv2.INTER_LINEAR)
    return beside("OpenCV", partial(ops.grid_sample, image, grid), theirs)


def turning(size: Size, channels: int, keeps_grid: bool) -> Races:
    """A grid that is not kept is made on each call, and passes through memory."""
    image, pixels = photograph(size, channels, UINT8)
    theta = torch.tensor([[[0.9, -0.1, 0.02], [0.3, 0.9, -0.01]]])
    half = np.diag([size[1] / 2, size[0] / 2, 1])
    half[:2, 2] = half.diagonal()[:2] - 0.5
    matrix = (half @ F.pad(theta[0], (0, 0, 0, 1)).double().numpy() @ np.linalg.inv(half))[:2]
    matrix[:, 2] += half[:2, 2]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    make_grid = partial(ops.affine_grid, theta, image.shape)
    grid = make_grid()
    return beside(
        "OpenCV",
        lambda: ops.grid_sample(image, grid if keeps_grid else make_grid()),
        partial(cv2.warpAffine, pixels, matrix, size[::-1], flags=flags),
    )


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    moves = {
        "1080p to 450 x 800": (HD, (450, 800)),
        "1080p to 224": (HD, (224, 224)),
        "1080p halved": (HD, (540, 960)),
        "480 x 640 to 800 x 1066": ((480, 640), (800, 1066)),
    }
    for channels in 1, 3, 4:
        kind = f"uint8 x {channels}"
        for name, sizes in moves.items():
            yield Case(
                f"bilinear, {kind}, {name}", partial(resizing, *sizes, channels, UINT8, "bilinear")
            )
        yield Case(f"remap, {kind}, 1080p", partial(remapping, HD, channels, UINT8))
        for keeps_grid in True, False:
            name = f"affine warp, {kind}, 720p, with a {'kept' if keeps_grid else 'new'} grid"
            yield Case(name, partial(turning, (720, 1280), channels, keeps_grid))
    for mode in "bicubic", "lanczos":
        for channels, before, after in (
            (1, HD, (224, 398)),
            (3, HD, (224, 398)),
            (4, HD, (224, 398)),
            (3, (375, 500), (224, 224)),
            (3, (480, 640), (800, 1066)),
        ):
            name = f"{before[0]} x {before[1]} to {after[0]} x {after[1]}"
            yield Case(
                f"antialiased {mode}, uint8 x {channels}, {name}",
                partial(filtering, before, after, channels, mode),
            )
    for name, sizes in list(moves.items())[:3]:
        yield Case(f"bilinear, float x 3, {name}", partial(resizing, *sizes, 3, FLOAT, "bilinear"))
    for name, after in ("doubled", (2160, 3840)), ("to 224", (224, 224)):
        yield Case(
            f"bicubic, float x 3, 1080p {name}", partial(resizing, HD, after, 3, FLOAT, "bicubic")
        )
    yield Case("remap, float x 3, 1080p", partial(remapping, HD, 3, FLOAT))
    for mode in "nearest", "bilinear":
        for dtype in FLOAT, BF16:
            for shape in (2, 128, 40, 40), (4, 64, 96, 128):
                size = 2 * shape[2], 2 * shape[3]
                yield Case(
                    f"{mode} doubling, NHWC {str(dtype)[6:]}, {shape}",
                    partial(resize, shape, size, mode, "NHWC", dtype, trains=False),
                )
