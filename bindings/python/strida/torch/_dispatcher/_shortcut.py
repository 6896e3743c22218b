"""Plain eager calls skip the dispatcher, whose trips through Python cost more than a small kernel.

native/cpu/shortcut.cpp takes the steps of such a call, and is given here all it needs of PyTorch.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ..._records import cpu
from .._private import engine_needs, is_any_autocast_enabled, is_watched, single_level_function
from ._native import ON_CPU, Arguments, call_on_gpu
from ._operators import OPERATORS, Forward, as_bits
from ._shapes import spec_of

_PLAIN_TYPES = Tensor, torch.nn.Parameter

# Whether a tensor's memory holds its values. That of meta, zero, empty and negated ones does not.
is_plain = partial(cpu.is_plain, _PLAIN_TYPES)


def _steps_for(operator: Forward) -> tuple[Any, Any]:
    """The extension's steps, and the `apply` of an autograd function that takes them."""

    def wanted_by(ctx: Any) -> list[int]:
        needed = [index for index in operator.variables if ctx.needs_input_grad[index]]
        if len(needed) < 2 or is_dynamo_compiling():
            return needed
        return [index for index in needed if engine_needs(ctx, index)]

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
        is_watched=is_watched,
        spec_of=spec_of,
        still_wanted=lambda ctx: as_bits(wanted_by(ctx)),
        on_gpu=on_gpu,
        by_dispatcher=backward,
    )
    return steps, single_level_function(
        operator.name,
        for_engine=lambda ctx, d_out: steps.backward(ctx, d_out),
        forward=steps.forward,
        backward=backward,
    )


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
        if is_watched() or (autocasts and is_any_autocast_enabled()):
            return operator(*arguments)
        result = directly(arguments)
        return operator(*arguments) if result is None else result

    return call
