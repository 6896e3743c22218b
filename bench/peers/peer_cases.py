"""The operators and the peers that model_calls.py leaves out, and the cost of a call."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import formulas
import paddle
import spconv.pytorch as spconv
import strida.torch as ops
import torch
import torch.nn.functional as F
import torchvision
from call_kinds import points, resize, sample
from racing import Case, Race, Races, backward_of, both_passes, images
from spconv.pytorch.utils import PointToVoxel
from torch import Tensor

ONES = [1.0] * 5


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


def voxels_of(scan: Tensor | None) -> Tensor:
    """The sorted 10 cm voxels (nnz, 4)."""
    return F.pad(ops.voxel_mean(formulas.points_of(scan), *formulas.STREET, sorted=True)[1], (1, 0))


def sparse_pooling(scan: Tensor | None) -> Races:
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


def volume_grid() -> Races:
    ours, theirs = (
        partial(f, size=(2, 1, 96, 96, 96), align_corners=False)
        for f in (ops.affine_grid, F.affine_grid)
    )
    return both_passes("PyTorch", ours, theirs, [torch.randn(2, 3, 4)], 1e-3)


def voxels(scan: Tensor | None) -> Races:
    cloud = formulas.points_of(scan)
    voxelizer = PointToVoxel(*formulas.STREET, 4, 40000, 5)
    ours = partial(ops.voxelization, cloud, *formulas.STREET, 5, 40000)
    yield "forward", Race("spconv", ours, partial(voxelizer, cloud), 0)


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    yield Case("affine_grid, volume", volume_grid)
    for layout in ("NCHW", "NHWC"):
        yield Case(f"ps_roi_pool, {layout}", partial(roi_pooling, layout))
    yield Case("box encode", partial(box_coding, False))
    yield Case("box decode", partial(box_coding, True))
    yield Case("sparse pool", partial(sparse_pooling, scan))
    yield Case("voxelization", partial(voxels, scan))
    yield Case("tiny grid_sample", partial(sample, (2, 4, 3, 4), points(6), "input grid"))
    yield Case("tiny bicubic", partial(resize, (2, 2, 2, 2), (10, 10), "bicubic"))
