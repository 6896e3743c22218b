"""Plain eager calls skip the dispatcher, whose trips through Python cost more than a small kernel.

native/cpu/shortcut.cpp takes the steps of such a call, and is given here all it needs of PyTorch.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _is_any_autocast_enabled,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad, profiler
from torch.compiler import is_dynamo_compiling

from ..._records import cpu
from ._dispatch import autograd_function
from ._native import ON_CPU, Arguments, call_on_gpu
from ._operators import OPERATORS, Forward
from ._shapes import outline

_PLAIN_TYPES = Tensor, torch.nn.Parameter

# Whether a tensor's memory holds its values. That of meta, zero, empty and negated ones does not.
is_plain = partial(cpu.is_plain, _PLAIN_TYPES)


def _is_watched() -> bool:
    """Whether a compiler, a mode, a transform or the profiler is waiting to see operators."""
    return (
        is_dynamo_compiling()
        or _is_torch_function_mode_enabled()
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or forward_ad._current_level >= 0
        or profiler._is_profiler_enabled
    )


def _engine_needs(ctx: Any, index: int) -> bool:
    """`autograd.grad` may have been asked for only some of the inputs that require gradients."""
    try:
        return torch._C._will_engine_execute_node(ctx.next_functions[index][0])
    except RuntimeError:  # That is its answer for a leaf that it was asked for.
        return True


def _steps_for(operator: Forward) -> tuple[Any, Any]:
    """The extension's steps, and the `apply` of an autograd function that takes them."""

    def wanted_by(ctx: Any) -> list[int]:
        needed = [index for index in operator.variables if ctx.needs_input_grad[index]]
        if len(needed) < 2 or is_dynamo_compiling():
            return needed
        return [index for index in needed if _engine_needs(ctx, index)]

    def backward(ctx: Any, d_out: Tensor) -> Arguments:
        before, after = ctx.around
        arguments = [*before, *ctx.saved_tensors, *after]
        return *operator.gradients(arguments, d_out, wanted_by(ctx))[: operator.count], None

    def on_gpu(direction: str, leader: Tensor, arguments: Arguments) -> Any:
        return call_on_gpu(operator.name, direction, leader.device, arguments)

    steps = cpu.Shortcut(
        operator.name,
        plain_types=_PLAIN_TYPES,
        on_cpu=ON_CPU,
        get_num_threads=torch.get_num_threads,
        is_grad_enabled=torch.is_grad_enabled,
        is_watched=_is_watched,
        outline=outline,
        still_wanted=lambda ctx: sum(1 << index for index in wanted_by(ctx)),
        on_gpu=on_gpu,
        by_dispatcher=backward,
    )
    function = autograd_function(operator.name, forward=steps.forward, backward=backward)
    # The engine calls this, and compiled autograd traces `backward`.
    function._backward_cls.apply = lambda ctx, d_out: steps.backward(ctx, d_out)
    return steps, function.apply


def shortcut(name: str, autocasts: bool = False, detaches: bool = False) -> Callable[..., Any]:
    """Calls a record's operator.

    With `autocasts`, autocast runs it in float32. With `detaches`, its result requires no gradient.
    """
    operator = OPERATORS[name]
    if autocasts:
        operator.autocast_to_float()
    if detaches:
        operator.joins_graph = False
    steps, apply = _steps_for(operator)
    directly = partial(steps.call, apply if operator.joins_graph else None)

    def call(*arguments: Any) -> Any:
        if _is_watched() or (autocasts and _is_any_autocast_enabled()):
            return operator(*arguments)
        result = directly(arguments)
        return operator(*arguments) if result is None else result

    return call
