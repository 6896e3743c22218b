"""Fused C++ expressions, from pipelines.cpp, beside the same steps in PyTorch."""

import math
from collections.abc import Iterator
from functools import partial

import formulas
import spconv.pytorch as spconv
import torch
import torch.nn.functional as F
from racing import Case, Function, Race, Races, call_pipeline
from spconv.pytorch.utils import PointToVoxel
from torch import Tensor

SHAPE = 8, 3, 384, 512


def smooth_images() -> Tensor:
    return F.interpolate(torch.rand(8, 3, 24, 32), SHAPE[2:], mode="bicubic")


def warping() -> Races:
    image, theta = smooth_images(), torch.eye(2, 3) + 0.05 * torch.randn(8, 2, 3)
    mean, inverse_deviation = torch.rand(3, 1, 1), 1 + torch.rand(3, 1, 1)

    def ours() -> Tensor:
        out = torch.empty(SHAPE)
        call_pipeline("warp_and_normalise", out, image, theta, mean, inverse_deviation, *SHAPE)
        return out

    def theirs(image: Tensor, theta: Tensor) -> Tensor:
        grid = F.affine_grid(theta, list(SHAPE), align_corners=False)
        return (F.grid_sample(image, grid, align_corners=False) - mean) * inverse_deviation

    for peer, function in (("PyTorch eager", theirs), ("torch.compile", torch.compile(theirs))):
        yield "forward", Race(peer, ours, partial(function, image, theta), 1e-3)


def photometric_loss() -> Races:
    image, target = smooth_images(), smooth_images()
    identity = F.affine_grid(torch.eye(2, 3)[None], [1, *SHAPE[1:]], align_corners=False)
    flow = (formulas.smooth_warp(8, *SHAPE[2:]) - identity).requires_grad_()

    # The gradient jumps where a point meets a pixel or a residual is zero, and there the two sides
    # may round either way, so its mean size along each row is compared.
    def summary(result: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        return result[0].reshape(1), result[1].abs().mean(2)

    def ours() -> tuple[Tensor, Tensor]:
        loss, d_flow = torch.empty(1), torch.empty_like(flow)
        call_pipeline("photometric_loss", loss, d_flow, image, flow, target, *SHAPE)
        return loss, d_flow

    def loss_of(flow: Tensor) -> Tensor:
        return (F.grid_sample(image, identity + flow, align_corners=False) - target).abs().mean()

    def theirs(function: Function) -> tuple[Tensor, Tensor]:
        loss = function(flow)
        return loss.detach(), torch.autograd.grad(loss, flow)[0]

    for peer, function in (("PyTorch eager", loss_of), ("torch.compile", torch.compile(loss_of))):
        yield "both", Race(peer, ours, partial(theirs, function), 2e-2, compared=summary)


def cameras() -> Races:
    features = torch.rand(6, 64, 58, 100).half()
    turns = [(math.cos(k * math.pi / 3 + 0.1), math.sin(k * math.pi / 3 + 0.1)) for k in range(6)]
    projections = torch.tensor(
        [[[1.3 * s, -1.3 * c, 0, 0], [0, 0, -2, 3.2], [c, s, 0, 0]] for c, s in turns]
    )
    steps = torch.linspace(-50, 50, 200)

    def ours() -> Tensor:
        out = torch.empty(64, 200, 200)
        call_pipeline("fuse_cameras", out, features, projections, *features.shape[1:])
        return out

    def theirs() -> Tensor:
        x, y = torch.meshgrid(steps, steps.flip(0), indexing="xy")
        ground = torch.stack([x, y, torch.zeros_like(x), torch.ones_like(x)], -1)
        projected = torch.einsum("nij,hwj->nhwi", projections, ground)
        depth = projected[..., 2:]
        grid = torch.where(depth > 0.1, projected[..., :2] / depth, -2)
        seen = (grid.abs() < 1).all(-1).sum(0)
        return F.grid_sample(features.float(), grid, align_corners=False).sum(0) / seen.clamp(min=1)

    yield "forward", Race("PyTorch", ours, theirs, 1e-3)


def scan_pooling(scan: Tensor | None) -> Races:
    points = formulas.points_of(scan)[:, :3].contiguous()
    # Positive, as spconv floors a maximum at 0.
    features, d_out = (torch.rand(len(points), 16) + 0.1).requires_grad_(), torch.rand(128, 128, 16)
    voxelizer = PointToVoxel(*formulas.STREET, 3, 100000, 1)

    def ours() -> tuple[Tensor, Tensor]:
        out, d_features = torch.empty_like(d_out), torch.empty_like(features)
        call_pipeline("pool_scan", out, d_features, points, features, d_out, *features.shape)
        return out, d_features

    def theirs() -> tuple[Tensor, Tensor]:
        _, cells, _, voxel_of = voxelizer.generate_voxel_with_id(points)
        inside = voxel_of >= 0
        sums = torch.zeros(len(cells), 16).index_add(0, voxel_of[inside], features[inside])
        means = sums / voxel_of[inside].bincount()[:, None]
        x = spconv.SparseConvTensor(means, F.pad(cells, (1, 0)), [128, 1024, 1024], 1)
        for _ in range(3):
            x = spconv.SparseMaxPool3d(3, 2, 1)(x)
        out = x.dense(channels_first=False).sum((0, 1))
        return out.detach(), torch.autograd.grad(out, features, d_out)[0]

    yield "both", Race("PyTorch and spconv", ours, theirs)


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    yield Case("fused: affine grid, sample, normalise", warping)
    yield Case("fused: photometric loss", photometric_loss)
    yield Case("job: six cameras to a bird's-eye grid", cameras)
    yield Case("job: scan to a bird's-eye map", partial(scan_pooling, scan))
