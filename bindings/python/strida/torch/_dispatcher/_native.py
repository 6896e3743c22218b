"""Calls the extension on the tensors' own memory, with PyTorch's threads or current stream."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from ... import _options
from ..._records import RECORDS, Record, cpu, records_of
from .._private import current_stream

Arguments = tuple[Any, ...]

_LEVELS = ("exact", "atomics", "torch")
_level = "exact"  # Not for each thread: backward passes run on autograd's own.


def set_determinism(level: str) -> str:
    """Chooses how a GPU adds scattered terms, for the whole process, and returns the old choice.

    A `level` of "exact", the default, gives the same bits on every run. "atomics" uses
    floating-point atomics, whose order varies. "torch" is exact while
    `torch.use_deterministic_algorithms` is on, and otherwise uses atomics. The CPU is always exact.

    Example:
        >>> import strida.torch as ops
        >>> previous = ops.set_determinism("atomics")
        >>> previous
        'exact'
        >>> ops.set_determinism(previous)
        'atomics'
    """
    global _level
    _options.choice("set_determinism", "level", level, _LEVELS)
    previous, _level = _level, level
    return previous


def _uses_atomics() -> bool:
    if _level == "torch":
        return not torch.are_deterministic_algorithms_enabled()
    return _level == "atomics"


def adds_atomically(tensor: Tensor) -> bool:
    """A graph that is stored must not depend on the setting of the process that made it."""
    if not tensor.is_cuda or torch.jit.is_tracing() or torch.compiler.is_exporting():
        return False
    return _uses_atomics()


def _allows_tf32() -> bool:
    """From PyTorch 2.9 on, the older flag cannot be read once the newer one has been set."""
    flags = torch.backends.cuda.matmul
    precision = getattr(flags, "fp32_precision", None)
    return bool(flags.allow_tf32 if precision is None else precision == "tf32")


@cache
def records_for(device_type: str) -> dict[str, Record]:
    # PyTorch for ROCm calls its devices "cuda".
    backend = "hip" if device_type == "cuda" and torch.version.hip else device_type
    try:
        return records_of(import_module(f"strida._{backend}"))
    except ModuleNotFoundError:
        message = f"strida was built without support for {backend} tensors"
        if backend in ("cuda", "hip"):
            compiler = "nvcc" if backend == "cuda" else "hipcc"
            message += f". Install it from source, with {compiler} on the PATH"
        raise ValueError(message) from None


def allocate(model: Tensor, dtype: str, shape: Sequence[int], order: Sequence[int]) -> Tensor:
    if order:
        return torch.empty_permuted(shape, order, dtype=getattr(torch, dtype), device=model.device)
    return model.new_empty(shape, dtype=getattr(torch, dtype))


# Newer versions of PyTorch show a tensor's memory without making a capsule for it.
_exchange = getattr(Tensor, "__dlpack_c_exchange_api__", None)
ON_CPU = _exchange if cpu.can_exchange(_exchange) else to_dlpack, allocate, Tensor.new_empty


def check_device(name: str, device: torch.device, tensor: Tensor) -> Tensor:
    if tensor.device != device:
        raise ValueError(f"strida::{name}: expected tensors on {device}, got {tensor.device}")
    return tensor


def call_on_gpu(name: str, direction: str, device: torch.device, arguments: Arguments) -> Any:
    function = getattr(records_for(device.type)[name], direction)
    blocks: list[torch.UntypedStorage] = []  # PyTorch orders their reuse on the stream.

    def take(size: int) -> int:
        # Not torch.empty, which fills its memory under use_deterministic_algorithms.
        blocks.append(torch.UntypedStorage(size, device=device))
        return blocks[-1].data_ptr()

    def expose(tensor: Tensor) -> Any:
        return to_dlpack(check_device(name, device, tensor))

    # PyTorch switches devices, because it can switch back without making a context there.
    with torch.cuda.device(device.index):
        stream = current_stream(device.index)
        place = device.index, stream, _uses_atomics(), _allows_tf32(), take
        return function((expose, allocate, Tensor.new_empty), place, arguments)


def kernel(name: str, direction: str, leader: int) -> Callable[[Arguments], Any]:
    """A record's "forward" or "backward", on the device of argument number `leader`."""
    on_cpu = getattr(RECORDS[name], direction)
    get_num_threads = torch.get_num_threads

    def run(arguments: Arguments) -> Any:
        if arguments[leader].is_cpu:
            return on_cpu(ON_CPU, get_num_threads(), arguments)
        return call_on_gpu(name, direction, arguments[leader].device, arguments)

    return run
