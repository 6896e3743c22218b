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


@cache
def _extension(device_type: str) -> ModuleType:
    try:
        return import_module(f"strida._{device_type}")
    except ModuleNotFoundError:
        raise ValueError(f"strida was built without support for {device_type} tensors") from None


def call(name: str, device: torch.device, *arguments: object) -> Any:
    def export(value: object) -> object:
        if isinstance(value, Tensor):
            if value.device != device:
                raise ValueError(
                    f"strida::{name}: expected tensors on {device}, got {value.device}"
                )
            return to_dlpack(value)
        return [export(item) for item in value] if isinstance(value, list) else value

    function = getattr(_extension(device.type), name)
    if device.type == "cuda":
        place = device.index, torch.cuda.current_stream(device).cuda_stream
    else:
        place = torch.get_num_threads(), 0
    return function(place, *map(export, arguments))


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
