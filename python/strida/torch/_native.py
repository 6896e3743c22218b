"""Calls the extension on the tensors' own memory, with PyTorch's threads or current stream."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch.library import CustomOpDef
from torch.utils.dlpack import to_dlpack

from .. import _arguments

_LEVELS = ("exact", "atomics", "torch")
_level = "exact"  # Not for each thread: backward passes run on autograd's own.


def set_determinism(level: str) -> str:
    """Chooses how a GPU sums gradients, for the whole process, and returns the previous choice.

    "exact" gives the same bits on every run, and "atomics" need not. "torch" is exact while
    `torch.use_deterministic_algorithms` is on.
    """
    global _level
    _arguments.choice("set_determinism", "level", level, _LEVELS)
    previous, _level = _level, level
    return previous


def _uses_atomics() -> bool:
    if _level == "torch":
        return not torch.are_deterministic_algorithms_enabled()
    return _level == "atomics"


@cache
def _extension(device_type: str) -> ModuleType:
    # PyTorch for ROCm calls its devices "cuda".
    backend = "hip" if device_type == "cuda" and torch.version.hip else device_type
    try:
        return import_module(f"strida._{backend}")
    except ModuleNotFoundError:
        raise ValueError(f"strida was built without support for {backend} tensors") from None


class _Blocks:
    """What one call takes from PyTorch's allocator, which orders any reuse on the stream."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.taken: list[torch.UntypedStorage] = []

    def allocate(self, size: int) -> int:
        # Not torch.empty, which fills its memory under use_deterministic_algorithms.
        self.taken.append(torch.UntypedStorage(size, device=self.device))
        return self.taken[-1].data_ptr()

    def tensor(self, address: int, dtype: str, shape: list[int]) -> Tensor:
        """Unlike one from DLPack, it is known to the allocator, and so to `record_stream`."""
        result = torch.empty(0, dtype=getattr(torch, dtype), device=self.device)
        for block in self.taken:
            if 0 <= (offset := address - block.data_ptr()) < block.nbytes():
                return result.set_(block, offset // result.itemsize, shape)
        return result.new_empty(shape)  # An empty array has no block.


def call(name: str, device: torch.device, *arguments: object) -> list[Tensor]:
    """Returns the results that the extension sizes itself, if there are any."""

    def export(value: object) -> object:
        if isinstance(value, Tensor):
            if value.device != device:
                raise ValueError(
                    f"strida::{name}: expected tensors on {device}, got {value.device}"
                )
            return to_dlpack(value)
        return [export(item) for item in value] if isinstance(value, list) else value

    function = getattr(_extension(device.type), name)
    if device.type == "cpu":
        arrays = function(torch.get_num_threads(), *map(export, arguments))
        return [torch.from_dlpack(array) for array in arrays or ()]

    blocks = _Blocks(device)
    # PyTorch switches devices, because it can switch back without making a context there.
    with torch.cuda.device(device.index):
        stream = torch._C._cuda_getCurrentRawStream(device.index)
        place = device.index, stream, _uses_atomics(), blocks.allocate
        arrays = function(place, *map(export, arguments))
        return [blocks.tensor(*array) for array in arrays or ()]


def memory_format(like: Tensor) -> torch.memory_format:
    nhwc = like.is_contiguous(memory_format=torch.channels_last) and not like.is_contiguous()
    return torch.channels_last if nhwc else torch.contiguous_format


def operator(
    name: str, allocate: Callable[..., Any]
) -> Callable[[Callable[..., Any]], CustomOpDef]:
    """Defines a custom operator whose results, for tracing, are those that `allocate` makes."""

    def define(function: Callable[..., Any]) -> CustomOpDef:
        defined = torch.library.custom_op(f"strida::{name}", function, mutates_args=())
        defined.register_fake(allocate)
        return defined

    return define


def autocast_to_float(defined: CustomOpDef) -> None:
    """Coordinates lose whole pixels in 16 bits, so autocast runs these operators in float32."""
    for device_type in ("cpu", "cuda"):
        defined.register_autocast(device_type, torch.float32)


def save_two_tensors(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    """Keeps, for backward, an operator's two tensors and the options that follow them."""
    ctx.save_for_backward(*inputs[:2])
    ctx.options = inputs[2:]
