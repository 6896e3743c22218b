"""Scans, selections, sorts and two camera jobs of the C++ library, from tensors.cpp."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch.nn.functional as F
from racing import Case, Race, Races, call_pipeline
from torch import Tensor


def filling(name: str, like: Tensor, *arguments: Tensor | int) -> Callable[[], Tensor]:
    """A call of that function, whose first argument is a new array like this one."""

    def call() -> Tensor:
        out = torch.empty_like(like, memory_format=torch.contiguous_format)
        call_pipeline(name, out, *arguments, library="tensors")
        return out

    return call


def beside_a_copy(name: str, theirs: Callable[[], Tensor], *arguments: Tensor | int) -> Races:
    """The copy reads and writes as many bytes in all as the inputs and the result have."""
    result = theirs()
    ours = filling(name, result, *arguments)
    floats = torch.rand(sum(x.nbytes for x in (result, *arguments) if isinstance(x, Tensor)) // 8)
    yield "forward", Race("PyTorch", ours, theirs)
    yield "forward", Race("a copy", ours, filling("copy", floats, floats, len(floats)), None)


def running_sums(rows: int, cols: int, axis: int) -> Races:
    x = torch.rand(rows, cols)
    return beside_a_copy("cumsum", partial(x.cumsum, axis), x, rows, cols, axis)


def chosen_rows(rows: int, cols: int, share: float) -> Races:
    x, mask = torch.rand(rows, cols), torch.rand(rows) < share
    return beside_a_copy("compress", lambda: x[mask], mask, x, rows, cols, int(mask.sum()))


def positions(share: float) -> Races:
    mask = torch.rand(4000, 4000) < share
    return beside_a_copy("nonzero", mask.nonzero, mask, *mask.shape, int(mask.sum()))


def sorting(rows: int, cols: int, axis: int) -> Races:
    x = torch.randn(rows, cols)
    yield (
        "forward",
        Race("PyTorch", filling("sort", x, x, rows, cols, axis), lambda: x.sort(axis)[0], 0),
    )


def sorting_keys(count: int, below: int) -> Races:
    x = torch.randint(below, (count,))
    yield (
        "forward",
        Race("PyTorch", filling("argsort", x, x, count), partial(x.argsort, stable=True), 0),
    )


def nv12(height: int, width: int) -> Races:
    frame = torch.randint(256, (height * 3 // 2, width), dtype=torch.uint8)
    arguments = torch.empty(1, 3, 640, 640), frame, height, width, 640
    yield (
        "forward",
        Race(
            "a plain loop", filling("nv12", *arguments), filling("nv12_by_hand", *arguments), 1e-3
        ),
    )


def cost_volume() -> Races:
    pair, d_out = torch.rand(2, 32, 96, 288), torch.rand(64, 96, 288)

    def ours() -> tuple[Tensor, Tensor]:
        d_pair = torch.empty_like(pair)
        return filling("cost_volume", d_out, d_pair, pair, d_out, *pair.shape[1:], 64)(), d_pair

    def theirs() -> tuple[Tensor, Tensor]:
        left, right = leaf = pair.detach().requires_grad_()
        padded = F.pad(right, (63, 0))
        costs = torch.stack(
            [(left - padded[..., 63 - d :][..., :288]).abs().mean(0) for d in range(64)]
        )
        return costs.detach(), torch.autograd.grad(costs, leaf, d_out)[0]

    yield "both", Race("PyTorch", ours, theirs)


def all_cases(_: Tensor | None) -> Iterator[Case]:
    for scan in (
        (1, 16_000_000, 1),
        (4000, 4000, 1),
        (4000, 4000, 0),
        (1, 500_000, 1),
        (2_000_000, 8, 1),
    ):
        yield Case(f"cumsum of {scan[:2]} along {scan[2]}", partial(running_sums, *scan))
    for rows, cols, share in (
        (16_000_000, 1, 0.5),
        (4_000_000, 4, 0.5),
        (4_000_000, 3, 0.9),
        (120_000, 4, 0.5),
    ):
        yield Case(f"compress {share:.0%} of {rows, cols}", partial(chosen_rows, rows, cols, share))
    for share in 0.02, 0.5:
        yield Case(f"nonzero, {share:.0%} of (4000, 4000)", partial(positions, share))
    for lines in (
        (1, 2_000_000, 1),
        (1000, 1000, 1),
        (1000, 1000, 0),
        (10_000, 100, 1),
        (100_000, 8, 1),
    ):
        yield Case(f"sort {lines[:2]} along {lines[2]}", partial(sorting, *lines))
    for count, below in (2_000_000, 1 << 20), (2_000_000, 1 << 62):
        yield Case(
            f"argsort of {count} int64 below 2^{below.bit_length() - 1}",
            partial(sorting_keys, count, below),
        )
    for height, width in (1080, 1920), (1024, 1224), (2160, 3840):
        yield Case(
            f"job: NV12 {width} x {height} to a letterboxed 640", partial(nv12, height, width)
        )
    yield Case("job: a stereo cost volume of 64 disparities", cost_volume)
