"""Every private name of PyTorch's that strida uses. No other module may name one.

Each is here because PyTorch has no public way to the same end, or none as fast. For each,
tests/test_private.py holds what strida assumes of it. Aliases cost an eager call nothing, and
dynamo knows them as it does their originals.
"""

import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch._C import (
    _are_functorch_transforms_active,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._C._dynamo import eval_frame
from torch._functorch import utils as functorch_utils
from torch.autograd import forward_ad, profiler
from torch.compiler import is_dynamo_compiling
from torch.fx import _symbolic_trace
from torch.overrides import has_torch_function

# A loaded library through which PyTorch's C functions and its OpenMP runtime's are found. Only
# Windows does not search the libraries that one links.
NATIVE_LIBRARY = "torch_cpu.dll" if sys.platform == "win32" else str(torch._C.__file__)

# What is watching or transforming a call.

are_transforms_active = _are_functorch_transforms_active  # those of `torch.func`
is_any_autocast_enabled = torch._C._is_any_autocast_enabled
count_dispatch_modes = _len_torch_dispatch_stack


def is_transformed() -> bool:
    """Whether `torch.func` or forward mode is on."""
    return _are_functorch_transforms_active() or forward_ad._current_level >= 0


def is_watched() -> bool:
    """Whether a compiler, a mode, a transform or the profiler is waiting to see operators.

    Every eager call asks, so this calls as few Python functions as it can.
    """
    return (
        is_dynamo_compiling()
        or has_torch_function((None,))  # Only a mode gives None one.
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or forward_ad._current_level >= 0
        or profiler._is_profiler_enabled
    )


def has_tracing_mode() -> bool:
    """Whether `make_fx` is recording, or tensors are fake."""
    keys = torch._C._TorchDispatchModeKey
    return _len_torch_dispatch_stack() > 0 and any(
        torch._C._get_dispatch_mode(key) is not None for key in (keys.PROXY, keys.FAKE)
    )


# Graphs.

check = torch._check  # of sizes
assert_async = torch._assert_async  # of a tensor


# Newer versions keep the flag for each thread, and have a function for it.
_is_fx_tracing = getattr(
    _symbolic_trace, "_get_is_fx_tracing", lambda: _symbolic_trace._is_fx_tracing_flag
)


def unless_fx_traces(
    function: Callable[..., Any], traced: Callable[..., Any]
) -> Callable[..., Any]:
    """A function that calls `function`, or `traced` while an fx tracer is running."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return (traced if _is_fx_tracing() else function)(*args, **kwargs)

    return call


def hidden_from_dynamo(function: Callable[..., Any]) -> Callable[..., Any]:
    """After a graph break, dynamo would try to compile a kernel, as it does any Python frame.

    `torch.compiler.disable` would import the compiler, and add a frame to each call.
    """
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return function


# Autograd.

is_forward_grad_enabled = torch._C._is_fwd_grad_enabled
set_forward_grad_enabled = forward_ad._set_fwd_grad_enabled
allow_single_level_functions = functorch_utils.enable_single_level_autograd_function


def call_below_autograd(overload: Any, keys: Any, arguments: tuple[Any, ...]) -> Any:
    """Passes a call on from an autograd kernel, which was given the dispatch `keys`."""
    with torch._C._AutoDispatchBelowAutograd():
        return overload.redispatch(keys & torch._C._after_autograd_keyset, *arguments)


def single_level_function(
    operator: str, for_engine: Callable[..., Any] | None = None, **methods: Callable[..., Any]
) -> Callable[..., Any]:
    """The `apply` of a new autograd function. As a dispatcher's kernel must, it serves only the
    transform that is running.

    The engine calls `for_engine` in place of `backward`, which compiled autograd still traces.
    """
    name = "Strida" + operator.title().replace("_", "")
    members = {role: staticmethod(method) for role, method in methods.items()}
    members["_compiled_autograd_key"] = staticmethod(torch.autograd.Function._compiled_autograd_key)
    function: Any = type(name, (torch.autograd.function._SingleLevelFunction,), members)
    if for_engine is not None:
        function._backward_cls.apply = for_engine
    return function.apply


def engine_needs(ctx: Any, index: int) -> bool:
    """`autograd.grad` may have been asked for only some of the inputs that require gradients."""
    try:
        return torch._C._will_engine_execute_node(ctx.next_functions[index][0])
    except RuntimeError:  # That is its answer for a leaf that it was asked for.
        return True


# Tensors, streams and modules.

parse_to = torch._C._nn._parse_to  # A mode sees this call, and not `Module.to`, which makes it.


def version_of(tensor: Tensor) -> int:
    """The number of its edits in place."""
    return tensor._version


def current_stream(device_index: int) -> int:
    """`torch.cuda.current_stream(device_index).cuda_stream`, without the object."""
    return torch._C._cuda_getCurrentRawStream(device_index)


def children_of(module: nn.Module) -> dict[str, Any]:
    """Unlike `named_children`, it keeps a child that was added twice."""
    return module._modules


def has_hooks(module: nn.Module) -> bool:
    """Whether calling it would run any forward hook, its own or one for all modules."""
    everyone = torch.nn.modules.module
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or everyone._global_forward_hooks
        or everyone._global_forward_pre_hooks
    )


class CompletesState(nn.Module):
    """A module that adds what older checkpoints lack. A hook would be missing from old pickles."""

    def complete_state(self, state_dict: dict[str, Any], prefix: str) -> None:
        """Edits `state_dict`, before the keys that start with `prefix` are loaded from it."""

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        self.complete_state(state_dict, prefix)
        super()._load_from_state_dict(state_dict, prefix, *rest)
