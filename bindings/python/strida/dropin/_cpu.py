"""Keeps on the CPU what a program would put on a GPU.

The program still sees that there is no GPU, and that its tensors are not on one, so that wherever
it has a path for the CPU it takes that.
"""

import inspect
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any

import torch
import torch.distributed
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..torch._private import parse_to
from ._streams import Event, Stream

_TYPES = [f"{x}Tensor" for x in "BFloat16 Bool Byte Char Double Float Half Int Long Short".split()]
_IDLE = "reset_peak_memory_stats", "set_device", "set_rng_state", "synchronize"

# These take a device by position, at this place. All others take it by keyword.
_DEVICE_AT = {Tensor.to: 1, parse_to: 0}
_BACKWARD = Tensor.backward, torch.autograd.backward, torch.autograd.grad


def _is_gpu(device: Any) -> bool:
    """A bare number names a GPU, and `get_device()` gives -1 for the CPU."""
    if isinstance(device, torch.device):
        return device.type == "cuda"
    return device.startswith("cuda") if isinstance(device, str) else type(device) is int


def _torch_is_calling() -> bool:
    """Of the call that the mode is handling."""
    frame: Any = inspect.currentframe()
    return frame.f_back.f_back.f_globals.get("__name__", "").partition(".")[0] == "torch"


class _TensorType(type):
    """Is `torch.cuda.FloatTensor` or its kin. mmengine needs each to differ from the CPU's."""

    on_cpu: Any

    def __call__(cls, *args: Any, device: Any = None, **kwargs: Any) -> Tensor:
        return cls.on_cpu(*args, **kwargs)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.on_cpu)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.on_cpu, name)


def _type_on_cpu(kind: Any) -> Any:
    if isinstance(kind, str):
        return kind.replace("cuda.", "")
    return kind.on_cpu if isinstance(kind, _TensorType) else kind


class _OnCpu(TorchFunctionMode):
    """Replacing the factories instead would hide them from TorchScript and from other modes."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, at = kwargs or {}, _DEVICE_AT.get(func)
        if _is_gpu(kwargs.get("device")):
            kwargs = {**kwargs, "device": "cpu"}
        if kwargs.get("pin_memory"):
            kwargs = {**kwargs, "pin_memory": False}
        if at is not None and len(args) > at and _is_gpu(args[at]):
            args = *args[:at], "cpu", *args[at + 1 :]
        # PyTorch itself makes a device to check a name, and needs to get that one.
        if func is torch.device and args and _is_gpu(args[0]) and not _torch_is_calling():
            return torch.device("cpu")
        if func is Tensor.type and len(args) > 1:
            args = args[0], _type_on_cpu(args[1]), *args[2:]
        # Segmentation's metrics count labels so, and only CUDA's kernel takes integers.
        if func in (torch.histc, Tensor.histc) and args and not args[0].is_floating_point():
            return func(args[0].double(), *args[1:], **kwargs).to(args[0].dtype)
        # A mode is off within a call that it handles, and backward passes run the program's code.
        if func in _BACKWARD and hasattr(torch.overrides, "redispatch_function"):
            with self:
                return torch.overrides.redispatch_function(func, types, args, kwargs)
        return func(*args, **kwargs)


def _stays(tensor: Tensor, *_: Any, memory_format: Any = None, **__: Any) -> Tensor:
    return tensor.to("cpu", memory_format=memory_format or torch.preserve_format)


class _AnyDevice(nullcontext[None]):
    def __init__(self, device: Any) -> None:
        super().__init__()


def _wrap(owner: Any, name: str, change: Callable[..., Any]) -> None:
    """`change` is given the original, and then the call's arguments."""
    original = getattr(owner, name)
    setattr(owner, name, wraps(original)(lambda *args, **kw: change(original, *args, **kw)))


def _start(start: Any, thread: Any) -> None:
    """Each thread has its own modes."""
    run = thread.run

    def run_on_cpu() -> None:
        del thread.run
        with _OnCpu():
            run()

    thread.run = run_on_cpu
    start(thread)


def _with_gloo(initialise: Any, backend: Any = None, *args: Any, **kwargs: Any) -> Any:
    kwargs.pop("device_id", None)
    return initialise("gloo" if "nccl" in str(backend).lower() else backend, *args, **kwargs)


def _without_ids(
    initialise: Any,
    wrapper: Any,
    module: Any,
    device_ids: Any = None,
    output_device: Any = None,
    *args: Any,
    **kwargs: Any,
) -> None:
    initialise(wrapper, module, None, None, *args, **kwargs)


def keep_on_cpu() -> None:
    replaced = {
        **{name: _TensorType(name, (), {"on_cpu": getattr(torch, name)}) for name in _TYPES},
        # Dynamo's tables need a function of its own for each name.
        **{name: lambda *args, **kwargs: None for name in _IDLE},
        "current_device": lambda: 0,
        "device": _AnyDevice,
        "device_count": lambda: 1,  # Programs divide by it.
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "is_available": lambda: False,
        "get_device_name": lambda device=None: "CPU",
        "Event": Event,
        "Stream": Stream,
        "current_stream": lambda device=None: Stream(),
        "stream": lambda stream: nullcontext(),
    }
    vars(torch.cuda).update(replaced)
    for name in "cuda", "pin_memory", "record_stream":
        setattr(Tensor, name, _stays)
    # This comes before PyTorch's own for CUDA, and leaves a checkpoint's data where it was read.
    torch.serialization.register_package(
        15, lambda storage: None, lambda storage, location: storage if _is_gpu(location) else None
    )
    if torch.distributed.is_available():
        _wrap(torch.distributed, "init_process_group", _with_gloo)
        _wrap(torch.nn.parallel.DistributedDataParallel, "__init__", _without_ids)
    _wrap(torch, "set_default_device", lambda put, device: put(None if _is_gpu(device) else device))
    _wrap(torch, "set_default_tensor_type", lambda set_type, t: set_type(_type_on_cpu(t)))
    _wrap(threading.Thread, "start", _start)
    _OnCpu().__enter__()
