"""Sparse convolution beside spconv, which is right on one thread only, and beside yardsticks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import formulas
import spconv.pytorch as peer
import strida.torch.spconv as ours
import torch
from backbone import SHAPE, backbone, by_site, voxels_of
from racing import Case, Race, Races, on_one_thread
from torch import Tensor, nn

peer.ops.get_current_stream = lambda: 0  # Its backward pass asks CUDA for one.

Scene = tuple[Tensor, Tensor, list[int], int]  # the arguments of a SparseConvTensor


def scans(scan: Tensor | None, count: int = 1) -> Scene:
    features, indices = voxels_of(formulas.points_of(scan))
    batch = [indices + torch.tensor([n, 0, 0, 0], dtype=torch.int32) for n in range(count)]
    return features.repeat(count, 1), torch.cat(batch), SHAPE, count


def solid_block() -> Scene:
    indices = torch.ones(1, 40, 40, 40).nonzero().int().contiguous()
    return torch.rand(len(indices), 4), indices, SHAPE, 1


def twin_backbones(activation: type[nn.Module]) -> dict[Any, nn.Module]:
    models = {library: backbone(library, activation).eval() for library in (ours, peer)}
    models[ours].load_state_dict(models[peer].state_dict())
    return models


def whole_backbone(make_scene: Callable[[], Scene]) -> Races:
    scene = make_scene()
    models = twin_backbones(nn.ReLU)

    @torch.no_grad()
    def infer(library: Any) -> Any:
        return models[library](library.SparseConvTensor(*scene))

    def train(library: Any, model: nn.Module) -> tuple[Tensor, ...]:
        out = model(library.SparseConvTensor(*scene))
        return torch.autograd.grad(out.features.square().sum(), list(model.parameters()))

    def training(twins: dict[Any, nn.Module]) -> Race:
        steps = on_one_thread(train, ours, twins[ours]), on_one_thread(train, peer, twins[peer])
        return Race("spconv, 1 thread each", *steps)

    alone = on_one_thread(infer, ours)
    yield (
        "forward",
        Race("spconv, 1 thread each", alone, on_one_thread(infer, peer), compared=by_site),
    )
    # Among millions of ReLUs, one input may round to either side of zero, and move the gradients.
    yield "both", replace(training(models), checked_as=training(twin_backbones(nn.Tanh)))
    yield "forward", Race("itself on 1 thread", partial(infer, ours), alone, 0, compared=by_site)


def maps(scan: Tensor | None) -> Races:
    """The backbone's eight."""
    _, indices, shape, _ = scans(scan)
    layers = [x for x in backbone(ours).modules() if isinstance(x, ours.conv.SparseConvolution)]
    distinct = {layer.indice_key: layer for layer in layers}.values()

    def with_ours() -> Tensor:
        x = ours.SparseConvTensor(indices, indices, shape, 1)
        for layer in distinct:
            links, _ = layer._map(x)
            assert links is not None
            x = links.result(x, indices, None)
        return x.indices.sum(0)

    def with_peer() -> Tensor:
        sites, grid = indices, shape
        for x in distinct:
            window = x.kernel_size, x.stride, x.padding, x.dilation
            sites = peer.ops.get_indice_pairs(
                sites, 1, grid, peer.ConvAlgo.Native, *window, [0, 0, 0], x.subm
            )[0]
            grid = grid if x.subm else peer.ops.get_conv_output_size(grid, *window)
        return sites.sum(0)

    yield (
        "forward",
        Race("spconv, 1 thread each", on_one_thread(with_ours), on_one_thread(with_peer), 0),
    )


def layer_rate(scan: Tensor | None, channels: int) -> Races:
    """The yardstick multiplies as many rows as the map has pairs, in pieces that fit the cache."""
    _, indices, shape, _ = scans(scan)
    x = ours.SparseConvTensor(torch.rand(len(indices), channels), indices, shape, 1)
    x = ours.SparseMaxPool3d(3, 2, 1)(x)
    layer = ours.SubMConv3d(channels, channels, 3, bias=False, indice_key=0).requires_grad_(False)
    x = layer(x)
    rows = torch.rand(len(x.indice_dict[0].inputs_of.members) // 27, channels)
    matrix, product = torch.rand(channels, channels), torch.empty_like(rows)

    def multiply() -> None:
        for _ in range(27):
            torch.mm(rows, matrix, out=product)

    yield (
        "forward",
        Race("torch.mm, 1 thread each", on_one_thread(layer, x), on_one_thread(multiply), None),
    )


def depthwise(scan: Tensor | None, channels: int) -> Races:
    """The yardstick only adds up the rows that each output's pairs name."""
    _, indices, shape, _ = scans(scan)
    x = ours.SparseConvTensor(torch.rand(len(indices), channels), indices, shape, 1)
    x = ours.SparseMaxPool3d(3, 2, 1)(x)
    layer = ours.SubMConv3d(channels, channels, 3, groups=channels, bias=False, indice_key=0)
    x = layer.requires_grad_(False)(x)
    begin, members, *_ = x.indice_dict[0].inputs_of
    read = partial(nn.functional.embedding_bag, members, x.features, begin[:-1], mode="sum")
    yield (
        "forward",
        Race("embedding_bag, 1 thread each", on_one_thread(layer, x), on_one_thread(read), None),
    )


def densifying(scan: Tensor | None) -> Races:
    with torch.no_grad():
        x = backbone(ours)(ours.SparseConvTensor(*scans(scan)))
    theirs = peer.SparseConvTensor(x.features, x.indices, x.spatial_shape, 1)
    yield "forward", Race("spconv", x.dense, theirs.dense, 0)
    yield "forward", Race("a fill", x.dense, partial(x.dense().fill_, 1), None)


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    scenes: dict[str, Callable[[], Scene]] = {
        "a scan": partial(scans, scan),
        "ten scans": partial(scans, scan, 10),
        "a solid block": solid_block,
    }
    for name, make_scene in scenes.items():
        yield Case(f"spconv: VoxelBackBone8x, {name}", partial(whole_backbone, make_scene))
    yield Case("spconv: the backbone's maps", partial(maps, scan))
    for channels in (32, 64, 128):
        yield Case(f"spconv: a layer of {channels} channels", partial(layer_rate, scan, channels))
        yield Case(f"spconv: depthwise, {channels} channels", partial(depthwise, scan, channels))
    yield Case("spconv: dense()", partial(densifying, scan))
