"""One operator of PyTorch's dispatcher, and the shortcut past it that plain eager calls take.

`torch.library.custom_op` would serve, but it has no forward mode, cannot run under `torch.func`,
imports the compiler on its first call, and costs several times a small kernel.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._C._dynamo import eval_frame
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad, profiler
from torch.autograd.function import _SingleLevelFunction
from torch.compiler import is_dynamo_compiling

from ._native import Arguments

LIBRARY = torch.library.Library("strida", "DEF")

_PLAIN_TYPES = Tensor, torch.nn.Parameter
_SAVED = object()


def is_intercepted() -> bool:
    """Whether a mode, a transform or a tracer is waiting to see operators."""
    return (
        _is_torch_function_mode_enabled()
        or _len_torch_dispatch_stack() > 0
        or _are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or _is_tracing()
    )


def is_plain(tensor: Any) -> bool:
    """Whether its memory holds its values. Meta, zero and empty tensors have no address."""
    try:
        return type(tensor) in _PLAIN_TYPES and tensor.data_ptr() != 0 and not tensor.is_neg()
    except RuntimeError:  # Sparse and batched tensors have no storage.
        return False


def _hidden_from_dynamo(function: Callable[..., Any]) -> Callable[..., Any]:
    """After a graph break, dynamo would try to compile a kernel, as it does any Python frame."""
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return function


class Parameter(NamedTuple):
    type: str
    name: str
    default: Any = None  # None: it has none


class Operator(ABC):
    """`torch.ops.strida.<name>`. Calls give every argument, by position.

    If a graph may compute one of its lists, `<name>_computed` takes that as a tensor.
    """

    def __init__(
        self,
        name: str,
        parameters: Sequence[Parameter],
        returns: str,
        computed: int | None,
        run: Callable[[Arguments], Any],
    ) -> None:
        self.name = name
        self.run = run
        self.computed = computed
        self.defaults = tuple(parameter.default for parameter in parameters)
        self.slots = [
            i for i, each in enumerate(parameters) if "Tensor" in each.type or i == computed
        ]
        self.apply = _function_for(self).apply
        self.autocasts = False
        self.overloads = [self._define(name, parameters, returns)]
        if computed is not None:
            variant = list(parameters)
            variant[computed] = Parameter("Tensor", parameters[computed].name)
            self.overloads.append(self._define(f"{name}_computed", variant, returns))

    # Whether autograd records calls, and whether it does when it could only raise later.
    has_gradients: bool
    is_differentiable: bool

    @abstractmethod
    def trace(self, arguments: Arguments) -> Any:
        """The results of `run`, without their values."""

    @abstractmethod
    def kept(self, arguments: Arguments) -> list[Any]:
        """What `pull_back` and `push_forward` get in place of the arguments."""

    @abstractmethod
    def pull_back(self, ctx: Any, arguments: list[Any], upstream: Arguments) -> list[Tensor | None]:
        """A gradient or None for each argument."""

    @abstractmethod
    def push_forward(self, arguments: list[Any], tangents: Arguments) -> Any:
        """The results' tangents."""

    def __call__(self, *arguments: Any) -> Any:
        if (
            is_dynamo_compiling()
            or is_intercepted()
            or profiler._is_profiler_enabled
            or (self.autocasts and torch._C._is_any_autocast_enabled())
        ):
            return self.dispatch(arguments)
        requires_grad = False
        for slot in self.slots:
            tensor = arguments[slot]
            if tensor is None or type(tensor) is list:
                continue
            if not is_plain(tensor):
                return self.dispatch(arguments)
            requires_grad = requires_grad or tensor.requires_grad
        if requires_grad and self.has_gradients and torch.is_grad_enabled():
            return self.apply(*arguments, self.run, False)
        return self.run(arguments)

    def dispatch(self, arguments: Arguments) -> Any:
        if self.computed is not None:
            at = self.computed
            option = _stacked_if_traced(arguments[at])
            if isinstance(option, Tensor):
                return self.overloads[1](*arguments[:at], option, *arguments[at + 1 :])
        return self.overloads[0](*arguments)

    def complete(self, arguments: Arguments) -> Arguments:
        """The dispatcher leaves out the last arguments if they have their defaults."""
        return arguments + self.defaults[len(arguments) :]

    def autocast_to_float(self) -> None:
        """Coordinates lose whole pixels in 16 bits, so autocast runs the operator in float32."""
        self.autocasts = True
        for overload in self.overloads:
            for device_type in ("cpu", "cuda"):
                torch.library.register_autocast(overload, device_type, torch.float32, lib=LIBRARY)

    def _define(self, name: str, parameters: Sequence[Parameter], returns: str) -> Any:
        listed = ", ".join(
            f"{each.type} {each.name}" + ("" if each.default is None else f"={each.default}")
            for each in parameters
        )
        LIBRARY.define(f"{name}({listed}) -> {returns}", tags=[torch.Tag.pt2_compliant_tag])
        overload = getattr(torch.ops.strida, name).default

        @_hidden_from_dynamo
        def on_data(*arguments: Any) -> Any:
            return self.run(self.complete(arguments))

        @_hidden_from_dynamo
        def on_autograd(keys: Any, *arguments: Any) -> Any:
            return self._record_call(overload, keys, self.complete(arguments))

        def on_shapes(*arguments: Any) -> Any:
            return self.trace(self.complete(arguments))

        LIBRARY.impl(name, on_data, "CompositeExplicitAutograd")
        LIBRARY.impl(name, on_autograd, "Autograd", with_keyset=True)
        torch.library.register_fake(overload, on_shapes, lib=LIBRARY)
        return overload

    def _record_call(self, overload: Any, keys: Any, arguments: Arguments) -> Any:
        """The autograd kernel. As a built-in one does, it runs once for each transform."""
        transformed = _are_functorch_transforms_active()
        modes = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()

        def below(arguments: Arguments) -> Any:
            with torch._C._AutoDispatchBelowAutograd(), ExitStack() as restored:
                if transformed:  # A Function turns both off, and the outer transforms need them.
                    restored.enter_context(torch.set_grad_enabled(modes[0]))
                    restored.enter_context(forward_ad._set_fwd_grad_enabled(modes[1]))
                return overload.redispatch(keys & torch._C._after_autograd_keyset, *arguments)

        if self.is_differentiable and (transformed or forward_ad._current_level >= 0):
            with enable_single_level_autograd_function():
                return self.apply(*arguments, below, True)
        if self.has_gradients and modes[0] and torch._C._any_requires_grad(*arguments):
            return self.apply(*arguments, below, False)
        return below(arguments)


def _stacked_if_traced(option: Any) -> Any:
    """`torch.jit.trace` gives sizes as tensors, and would take a list of them for a constant."""
    tensors = [] if isinstance(option, Tensor) else [n for n in option if isinstance(n, Tensor)]
    if not tensors:
        return option
    return torch.stack([n if isinstance(n, Tensor) else tensors[0].new_full((), n) for n in option])


def _function_for(operator: Operator) -> Any:
    """Its `apply` takes the arguments, a function that runs them, and whether a transform or
    forward mode is on."""

    def forward(ctx: Any, *arguments: Any) -> Any:
        run, ctx.is_transformed = arguments[-2:]
        arguments = arguments[:-2]
        kept, tensors = operator.kept(arguments), []
        for slot in operator.slots:
            if isinstance(kept[slot], Tensor):
                tensors.append(kept[slot])
                kept[slot] = _SAVED
        ctx.kept = kept
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*tensors)
        if ctx.is_transformed:
            ctx.save_for_forward(*tensors)
        return run(arguments)

    def restored(ctx: Any, tensors: Sequence[Tensor]) -> list[Any]:
        saved = iter(tensors)
        return [next(saved) if value is _SAVED else value for value in ctx.kept]

    def backward(ctx: Any, *upstream: Tensor | None) -> Arguments:
        return *operator.pull_back(ctx, restored(ctx, ctx.saved_tensors), upstream), None, None

    def jvp(ctx: Any, *tangents: Tensor | None) -> Any:
        # PyTorch has turned forward mode off, and an outer jvp would take that for a zero.
        with forward_ad._set_fwd_grad_enabled(True):
            primals = [torch._unpack_dual(x, 0)[0] for x in ctx.saved_tensors]
            return operator.push_forward(restored(ctx, primals), tangents[:-2])

    methods = {method.__name__: staticmethod(method) for method in (forward, backward, jvp)}
    name = "Strida" + operator.name.title().replace("_", "")
    return type(name, (_SingleLevelFunction,), methods)
