"""Plain eager calls skip the dispatcher, whose trips through Python cost more than a small kernel.

Every step here is paid on each call, so the code is flatter than it would otherwise be.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch._C import (
    _are_functorch_transforms_active,
    _is_any_autocast_enabled,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad, profiler
from torch.compiler import is_dynamo_compiling

from ._dispatch import autograd_function
from ._native import Arguments
from ._operators import OPERATORS, Forward
from ._shapes import outline

_PLAIN_TYPES = Tensor, torch.nn.Parameter
# Asking the engine what it needs may take as long as a backward pass over this many elements.
_WORTH_ASKING = 1 << 14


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


def is_plain(tensor: Any) -> bool:
    """Whether its memory holds its values. Meta, zero and empty tensors have no address."""
    try:
        return type(tensor) in _PLAIN_TYPES and tensor.data_ptr() != 0 and not tensor.is_neg()
    except RuntimeError:  # Sparse and batched tensors have no storage.
        return False


def _engine_needs(ctx: Any, index: int) -> bool:
    """`autograd.grad` may have been asked for only some of the inputs that require gradients."""
    try:
        return torch._C._will_engine_execute_node(ctx.next_functions[index][0])
    except RuntimeError:  # That is its answer for a leaf that it was asked for.
        return True


def _function_for(operator: Forward) -> Any:
    """Its `apply` takes the inputs, and then all the arguments in one tuple."""
    count, variables, run = operator.count, operator.variables, operator.run
    is_linear = operator.record.is_linear
    kernel = None if operator.backward is None else operator.backward.kernel
    bits_for = {
        (*needed, False): sum(needed[index] << index for index in variables)
        for needed in product([False, True], repeat=count)
    }

    def forward(ctx: Any, *given: Any) -> Tensor:
        arguments = given[-1]
        if is_linear:
            ctx.around = (outline(given[0]),), arguments[count:]
            ctx.save_for_backward(*given[1:-1])
        else:
            ctx.around = (), arguments[count:]
            ctx.save_for_backward(*given[:-1])
        return run(arguments)

    def backward(ctx: Any, d_out: Tensor) -> Arguments:
        before, after = ctx.around
        arguments = before + ctx.saved_tensors + after
        bits = bits_for[ctx.needs_input_grad]
        if bits & (bits - 1) and d_out.numel() >= _WORTH_ASKING:
            bits = sum(1 << i for i in variables if bits >> i & 1 and _engine_needs(ctx, i))
        if kernel is None or is_grad_enabled() or _is_watched() or not is_plain(d_out):
            wanted = [index for index in variables if bits >> index & 1]
            return *operator.gradients(list(arguments), d_out, wanted)[:count], None
        return *kernel(arguments + (d_out, bits)), None

    return autograd_function(operator.name, forward, backward)


def shortcut(name: str, autocasts: bool = False) -> Callable[..., Any]:
    """Calls a record's operator. With `autocasts`, autocast runs it in float32."""
    operator = OPERATORS[name]
    count, computed, run = operator.count, operator.computed, operator.run
    apply = _function_for(operator).apply
    if autocasts:
        operator.autocast_to_float()

    def call(*arguments: Any) -> Any:
        if _is_watched() or (autocasts and _is_any_autocast_enabled()):
            return operator(*arguments)
        inputs, requires_grad = arguments[:count], False
        for tensor in inputs:
            if tensor is None:
                continue
            if not is_plain(tensor):
                return operator(*arguments)
            requires_grad = requires_grad or tensor.requires_grad
        if computed and type(arguments[computed]) is not list:
            if not is_plain(arguments[computed]):
                return operator(*arguments)
            arguments = *inputs, arguments[computed].tolist(), *arguments[computed + 1 :]
        if requires_grad and operator.joins_graph and is_grad_enabled():
            return apply(*inputs, arguments)
        return run(arguments)

    return call
