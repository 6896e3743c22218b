"""Deformable convolution, matmul and scatter."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import formulas
import onnx
import strida.torch as ops
import torch
import torch.nn.functional as F
import torchvision
from onnx_peer import in_onnx_runtime
from racing import Case, Race, Races, both_passes
from torch import Tensor


def with_onnx_runtime(x: Tensor, offset: Tensor, mask: Tensor, weight: Tensor) -> Callable[[], Any]:
    node = onnx.helper.make_node(
        "DeformConv", ["x", "w", "offset", "", "mask"], ["y"], pads=[1] * 4
    )
    return in_onnx_runtime(node, {"x": x, "w": weight, "offset": offset, "mask": mask})


def deforming(shape: tuple[int, ...]) -> Races:
    def layer(library: Any, x: Tensor, offset: Tensor, mask: Tensor, weight: Tensor) -> Tensor:
        return library.deform_conv2d(x, offset, weight, padding=1, mask=mask)

    inputs = formulas.deform_inputs(shape)
    ours = partial(layer, ops)
    yield from both_passes("torchvision", ours, partial(layer, torchvision.ops), inputs)
    forward = partial(ours, *inputs)
    yield (
        "forward",
        Race(
            "ONNX Runtime",
            forward,
            with_onnx_runtime(*inputs),
            as_ours=lambda y: torch.from_numpy(y[0]),
        ),
    )
    yield (
        "forward",
        Race("a plain conv2d", forward, partial(F.conv2d, inputs[0], inputs[3], padding=1), None),
    )


def multiplying(*sizes: int) -> Races:
    return both_passes(
        "PyTorch", ops.matmul, torch.mm, [torch.rand(sizes[:2]), torch.rand(sizes[1:])]
    )


def scattering(scan: Tensor | None, reduce: str, spread: str) -> Races:
    cells = ops.voxelization(formulas.points_of(scan), *formulas.STREET, -1, -1)
    assert isinstance(cells, Tensor)
    index = cells.unique(dim=0, return_inverse=True)[1]
    groups = int(index.max()) + 1
    index = {"voxels": index, "one group": 0 * index, "mostly empty": index // 100 * 100}[spread]
    ours = partial(ops.scatter, index=index, dim=0, dim_size=groups, reduce=reduce)
    # No two values are equal, since PyTorch shares a maximum's gradient among ties.
    values = 1 + torch.randperm(64 * len(index)).view(-1, 64).float()
    return both_passes(
        "PyTorch", ours, partial(formulas.scatter, index, groups, reduce), [values], 1e-3
    )


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    for shape in (1, 256, 50, 84), (1, 64, 128, 128):
        yield Case(f"deform_conv2d {shape}", partial(deforming, shape))
    yield Case("matmul, YOLO's masks", partial(multiplying, 100, 32, 25600))
    yield Case("matmul, a pillar network", partial(multiplying, 384000, 10, 64))
    for reduce, spread in (
        ("mean", "voxels"),
        ("max", "voxels"),
        ("max", "one group"),
        ("max", "mostly empty"),
    ):
        yield Case(f"scatter {reduce}, {spread}", partial(scattering, scan, reduce, spread))
