"""What a comparison with a peer is made of."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

Function = Callable[..., Tensor]


@dataclass
class Race:
    """Two calls whose results agree within `tolerance`, as a share of the largest value."""

    peer: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    tolerance: float | None = 1e-4  # None: the peer is only a yardstick
    as_ours: Callable[[Any], Any] = lambda result: result
    compared: Callable[[Any], Any] = lambda result: result  # applied to both
    checked_as: "Race | None" = None  # for a race whose own results turn on rounding


Races = Iterator[tuple[str, Race]]  # each with its pass


@dataclass
class Case:
    name: str
    races: Callable[[], Races]
    headline: bool = False


def backward_of(function: Function, inputs: Sequence[Tensor], d_out: Tensor) -> Callable[[], Any]:
    leaves = [x.detach().requires_grad_() for x in inputs]
    return partial(torch.autograd.grad, function(*leaves), leaves, d_out, retain_graph=True)


def both_passes(
    peer: str, ours: Function, theirs: Function, inputs: Sequence[Tensor], tolerance: float = 1e-4
) -> Races:
    yield "forward", Race(peer, partial(ours, *inputs), partial(theirs, *inputs), tolerance)
    d_out = torch.rand_like(ours(*inputs))
    yield (
        "backward",
        Race(peer, backward_of(ours, inputs, d_out), backward_of(theirs, inputs, d_out), tolerance),
    )


def on_one_thread(call: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    def run() -> Any:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return call(*arguments)
        finally:
            torch.set_num_threads(threads)

    return run


def images(shape: Sequence[int], layout: str, dtype: torch.dtype) -> Tensor:
    memory = torch.channels_last if layout == "NHWC" else torch.contiguous_format
    return torch.rand(tuple(shape)).to(dtype).contiguous(memory_format=memory)


@cache
def _library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(__file__).parents[2] / f"build/bench/bench/lib{name}.so"))


def call_pipeline(name: str, *arguments: Tensor | int, library: str = "pipelines") -> None:
    """Calls a function of that library's .cpp file on contiguous tensors and sizes."""
    assert all(x.is_contiguous() for x in arguments if isinstance(x, Tensor))
    words = (x.data_ptr() if isinstance(x, Tensor) else x for x in arguments)
    getattr(_library(library), name)(*map(ctypes.c_int64, words))


def read_scan(path: Path, floats_per_point: int = 0) -> Tensor:
    """(points, 4), by the examples' reader."""
    points = ctypes.POINTER(ctypes.c_float)()
    count = _library("pipelines").read_scan(
        ctypes.byref(points), bytes(path), ctypes.c_int64(floats_per_point)
    )
    if count < 0:
        raise SystemExit(1)
    return torch.tensor(np.ctypeslib.as_array(points, (count, 4)))
