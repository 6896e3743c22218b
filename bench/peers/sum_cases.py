"""Sums over lists, beside the quickest that PyTorch has for each."""

from collections.abc import Iterator
from functools import partial

import formulas
import strida.torch as ops
import torch
import torch.nn.functional as F
from racing import Case, Race, Races, both_passes
from torch import Tensor

DEPTHS, ROWS, COLS, SIDE, CHANNELS = 118, 32, 88, 360, 80


def runs(rows: int, channels: int, groups: int) -> Races:
    values, members = torch.rand(rows, channels), torch.arange(rows)
    offsets = F.pad(torch.randint(rows, (groups,)).sort().values, (1, 0))
    offsets[-1] = rows
    theirs = partial(F.embedding_bag, members, values, offsets[:-1], mode="sum")
    yield "forward", Race("embedding_bag", partial(ops.segment_csr, values, offsets), theirs)


def adding(shape: tuple[int, ...], dim: int, groups: int) -> Races:
    values, index = torch.rand(shape), torch.randint(groups, shape)
    summed = *shape[:dim], groups, *shape[dim + 1 :]
    ours = partial(ops.scatter_sum, values, index, dim, dim_size=groups)
    yield (
        "forward",
        Race("scatter_add_", ours, lambda: torch.zeros(summed).scatter_add_(dim, index, values)),
    )


def pooling() -> Races:
    cells = formulas.frustum_cells(DEPTHS, ROWS, COLS, SIDE)
    coords = torch.stack([cells // SIDE, cells % SIDE, 0 * cells, 0 * cells], 1)
    rows = torch.rand(len(cells), CHANNELS)
    ours = partial(ops.bev_pool, coords=coords, B=1, D=1, H=SIDE, W=SIDE)
    yield from both_passes("PyTorch", ours, partial(formulas.bev_pool, cells, SIDE), [rows])
    yield "forward", Race("one read", partial(ours, rows), rows.sum, None)


def lifting(depths: int, rows: int, cols: int, side: int, channels: int) -> Races:
    cells = formulas.frustum_cells(depths, rows, cols, side)
    pixels = torch.arange(6 * rows * cols).view(6, 1, -1).expand(6, depths, -1).flatten()
    order = cells.argsort(stable=True)
    ranks = [x.int() for x in (order, pixels[order], cells[order])]
    starts = torch.searchsorted(ranks[2], torch.arange(side * side)).int()

    def ours(depth: Tensor, feat: Tensor) -> Tensor:
        return ops.bev_pool_v2(
            depth, feat, ranks[0], ranks[1], ranks[2], (1, 1, side, side, channels)
        )

    def in_bags(depth: Tensor, feat: Tensor) -> Tensor:
        weights = depth.flatten().index_select(0, ranks[0])
        sums = F.embedding_bag(
            ranks[1], feat.view(-1, channels), starts, mode="sum", per_sample_weights=weights
        )
        return sums.t().contiguous().view(1, channels, 1, side, side)

    inputs = [torch.rand(1, 6, depths, rows, cols), torch.rand(1, 6, rows, cols, channels)]
    return both_passes("embedding_bag", ours, in_bags, inputs)


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    for sizes in (70000, 64, 16000), (500000, 32, 5000), (200000, 4, 50000):
        yield Case("segment_csr, {:,} x {} into {:,}".format(*sizes), partial(runs, *sizes))
    yield Case("scatter_sum, 1,000,000 into 20,000", partial(adding, (1000000,), 0, 20000))
    yield Case("scatter_sum, full index, down", partial(adding, (50000, 32), 0, 5000))
    yield Case("scatter_sum, full index, across", partial(adding, (64, 30000), 1, 2000))
    yield Case("bev_pool", pooling)
    yield Case("bev_pool_v2, BEVFusion", partial(lifting, DEPTHS, ROWS, COLS, SIDE, CHANNELS))
    yield Case("bev_pool_v2, BEVDet", partial(lifting, 59, 16, 44, 128, 64))
