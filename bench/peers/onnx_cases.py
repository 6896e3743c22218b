"""Exported layers in ONNX Runtime, with strida's nodes and with the standard ones."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import formulas
import strida.onnx
import strida.torch as ops
import torch
from onnx_peer import call_of
from racing import Case, Race, Races
from torch import Tensor

LEVELS = [(100, 134), (50, 67), (25, 34), (13, 17)]


class Bare(torch.nn.Module):
    def __init__(self, attend: Callable[..., Tensor]) -> None:
        super().__init__()
        self.attend = attend

    def forward(self, value: Tensor, places: Tensor, shares: Tensor) -> Tensor:
        return self.attend(value, places, shares)


def attention(queries: int, whole: bool) -> Races:
    def ours(value: Tensor, places: Tensor, shares: Tensor) -> Tensor:
        return ops.multi_scale_deformable_attn(value, LEVELS, places, shares)

    def exported(attend: Callable[..., Tensor]) -> Callable[[], Any]:
        torch.manual_seed(0)
        layer = formulas.AttentionLayer(attend, 256, len(LEVELS))
        inputs = layer.inputs(LEVELS, queries)
        if not whole:
            samples = 1, queries, *layer.samples
            inputs = [inputs[0].unflatten(2, (8, 32)), torch.rand(*samples, 2), torch.rand(samples)]
        model = (layer if whole else Bare(attend)).eval()
        names = ["a", "b", "c"]
        program = torch.onnx.export(model, tuple(inputs), input_names=names, verbose=False)
        feeds = dict(zip(names, inputs, strict=True))
        return call_of(program.model_proto.SerializeToString(), feeds, strida.onnx.library_path())

    calls = exported(ours), exported(partial(formulas.deformable_attention, LEVELS))
    yield "forward", Race("GridSample nodes", *calls, compared=lambda y: torch.from_numpy(y[0]))


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    for queries in sum(h * w for h, w in LEVELS), 900:
        name = f"ONNX attention, {queries:,} queries"
        yield Case(name, partial(attention, queries, False))
        yield Case(f"{name}, with its four linear layers", partial(attention, queries, True))
