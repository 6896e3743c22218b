"""The dense layers of the C++ library, from tensors.cpp, beside PyTorch's."""

from collections.abc import Iterator
from functools import partial

import torch
import torch.nn.functional as F
from racing import Case, Race, Races, backward_of, call_pipeline, images
from torch import Tensor

call = partial(call_pipeline, library="tensors")

# (N, C, H, W), the filters, their side, the stride and the groups.
CONVOLUTIONS = [
    ((1, 32, 240, 320), 32, 3, 1, 1),
    ((1, 64, 248, 216), 64, 3, 1, 1),
    ((8, 128, 28, 28), 128, 3, 1, 1),
    ((1, 512, 25, 38), 512, 3, 1, 1),
    ((1, 128, 200, 300), 128, 3, 2, 1),
    ((1, 32, 240, 320), 32, 1, 1, 1),
    ((1, 64, 200, 300), 256, 1, 1, 1),
    ((8, 1024, 14, 14), 256, 1, 1, 1),
    ((1, 3, 800, 1200), 64, 7, 2, 1),
    ((8, 144, 56, 56), 144, 3, 1, 144),
]


def convolution(
    shape: tuple[int, ...], filters: int, side: int, stride: int, groups: int, layout: str
) -> Races:
    x = images(shape, layout, torch.float32)
    weight = torch.randn(filters, shape[1] // groups, side, side)
    theirs = partial(F.conv2d, stride=stride, padding=side // 2, groups=groups)
    d_out = torch.rand_like(theirs(x, weight))
    sizes = *shape, *weight.shape[:3], stride, layout == "NHWC"

    def in_memory(y: Tensor) -> Tensor:
        return y.permute(0, 2, 3, 1) if layout == "NHWC" else y

    def forward() -> Tensor:
        out = torch.empty_like(d_out)
        call("conv2d", in_memory(out), 0, 0, in_memory(x), weight, *sizes)
        return out

    def backward() -> tuple[Tensor, Tensor]:
        d_x, d_weight = torch.empty_like(x), torch.empty_like(weight)
        call("conv2d", in_memory(d_out), in_memory(d_x), d_weight, in_memory(x), weight, *sizes)
        return d_x, d_weight

    # A model in either layout has its weights so too.
    own = weight.contiguous(memory_format=torch.channels_last) if layout == "NHWC" else weight
    yield "forward", Race("PyTorch", forward, partial(theirs, x, own))
    yield "backward", Race("PyTorch", backward, backward_of(theirs, [x, own], d_out))


def attention(*shape: int) -> Races:
    tokens, d_out = torch.randn(3, *shape), torch.randn(shape)
    theirs = F.scaled_dot_product_attention

    def forward() -> Tensor:
        out = torch.empty(shape)
        call("attention", out, 0, tokens, *shape)
        return out

    def backward() -> tuple[Tensor, ...]:
        d_tokens = torch.empty_like(tokens)
        call("attention", d_out, d_tokens, tokens, *shape)
        return d_tokens.unbind()

    yield "forward", Race("PyTorch", forward, partial(theirs, *tokens))
    yield "backward", Race("PyTorch", backward, backward_of(theirs, tokens.unbind(), d_out))


def linear(rows: int, depth: int, columns: int) -> Races:
    x, weight = torch.randn(rows, depth), torch.randn(columns, depth)

    def ours() -> Tensor:
        out = torch.empty(rows, columns)
        call("linear", out, x, weight, rows, depth, columns)
        return out

    yield "forward", Race("PyTorch", ours, partial(F.linear, x, weight))


def all_cases(_: Tensor | None) -> Iterator[Case]:
    for shape, filters, side, stride, groups in CONVOLUTIONS:
        kind = f"{side} x {side}{', stride 2' * (stride > 1)}{', depthwise' * (groups > 1)}"
        for layout in ("NCHW", "NHWC"):
            races = partial(convolution, shape, filters, side, stride, groups, layout)
            yield Case(f"conv2d {kind}, {shape} to {filters}, {layout}", races)
    for sizes in (
        (16, 4, 1024, 16),
        (128, 8, 48, 16),
        (1, 8, 950, 32),
        (4, 8, 1024, 64),
        (8, 12, 197, 64),
    ):
        yield Case(f"attention {sizes}", partial(attention, *sizes))
    for product in (950, 256, 2048), (950, 2048, 256), (100, 256, 256):
        yield Case(f"matmul by a transposed weight {product}", partial(linear, *product))
