"""One operator of PyTorch's dispatcher.

`torch.library.custom_op` would serve, but it has no forward mode, cannot run under `torch.func`,
and imports the compiler on its first call.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ..._options import fail
from .. import _private
from .._graphs import is_symbol
from .._private import hidden_from_dynamo
from ._native import Arguments

LIBRARY = torch.library.Library("strida", "DEF")

_SAVED = object()


class Parameter(NamedTuple):
    type: str
    name: str
    default: Any = None  # None: it has none
    computed: bool = False  # whether a tensor may hold its numbers


class Operator(ABC):
    """`torch.ops.strida.<name>`. Calls give every argument, by position.

    For each set of its `computed` options, a variant takes those as tensors. Its name is
    `<name>_computed` and then theirs, or for the first option alone just that. Stored programs hold
    these names, so none changes when a record gains an option, or marks another.
    """

    def __init__(
        self,
        name: str,
        parameters: Sequence[Parameter],
        returns: str,
        first_option: int,
        run: Callable[[Arguments], Any],
        is_differentiable: bool,
    ) -> None:
        self.name = name
        self.run = run
        self.computed = {
            i: torch.float64 if "float" in each.type else torch.int64
            for i, each in enumerate(parameters)
            if each.computed
        }
        self.defaults = tuple(parameter.default for parameter in parameters)
        self.slots = [i for i, x in enumerate(parameters) if "Tensor" in x.type or x.computed]
        self.apply = _apply_for(self)
        self.is_differentiable = is_differentiable
        # Whether plain autograd records calls. A transform always does, or it would report zeros.
        self.joins_graph = is_differentiable
        self.variants: dict[tuple[int, ...], Any] = {(): self._define(name, parameters, returns)}
        for count in range(1, len(self.computed) + 1):
            for held in combinations(self.computed, count):
                named = [] if held == (first_option,) else [parameters[i].name for i in held]
                self.variants[held] = self._define(
                    "_".join([name, "computed", *named]), _as_tensors(parameters, held), returns
                )
        self.overloads = list(self.variants.values())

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
        given = list(arguments)
        for at, dtype in self.computed.items():
            given[at] = _held_if_traced(given[at], dtype)
        held = tuple(at for at in self.computed if isinstance(given[at], Tensor))
        return self.variants[held](*given)

    def complete(self, arguments: Arguments) -> Arguments:
        """The dispatcher leaves out the last arguments if they have their defaults."""
        return arguments + self.defaults[len(arguments) :]

    def autocast_to_float(self) -> None:
        """Coordinates lose whole pixels in 16 bits, so autocast runs the operator in float32."""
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

        @hidden_from_dynamo
        def on_data(*arguments: Any) -> Any:
            for parameter, value in zip(parameters, arguments, strict=False):
                if isinstance(value, Tensor) and value.layout != torch.strided:
                    fail(self.name, parameter.name, "a dense tensor", value.layout)
            return self.run(self.complete(arguments))

        @hidden_from_dynamo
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
        is_nested = _private.are_transforms_active()
        modes = torch.is_grad_enabled(), _private.is_forward_grad_enabled()

        def below(arguments: Arguments) -> Any:
            if not is_nested:
                return _private.call_below_autograd(overload, keys, arguments)
            # A Function turns both off, and the outer transforms need them.
            with torch.set_grad_enabled(modes[0]), _private.set_forward_grad_enabled(modes[1]):
                return _private.call_below_autograd(overload, keys, arguments)

        if self.is_differentiable and _private.is_transformed():
            with _private.allow_single_level_functions():
                return self.apply(*arguments, below, True)
        if self.joins_graph and modes[0] and any(map(_requires_grad, arguments)):
            return self.apply(*arguments, below, False)
        return below(arguments)


def _requires_grad(argument: Any) -> bool:
    return isinstance(argument, Tensor) and argument.requires_grad


def _as_tensors(parameters: Sequence[Parameter], held: tuple[int, ...]) -> list[Parameter]:
    """A tensor has no default, and so nothing before it may have one."""
    return [
        each if i > held[-1] else Parameter("Tensor" if i in held else each.type, each.name)
        for i, each in enumerate(parameters)
    ]


def _held_if_traced(option: Any, dtype: torch.dtype) -> Any:
    """A graph would keep a list of tensors as a constant, and so a real that is a symbol."""
    if not isinstance(option, (list, tuple)):
        return _on_host(option, dtype) if _would_freeze(option, dtype) else option
    if not any(isinstance(n, Tensor) or _would_freeze(n, dtype) for n in option):
        return option
    return torch.stack([_on_host(n, dtype) for n in option])


def _would_freeze(number: Any, dtype: torch.dtype) -> bool:
    return dtype.is_floating_point and is_symbol(number)


def _on_host(number: Any, dtype: torch.dtype) -> Tensor:
    if isinstance(number, Tensor):
        # A real where an integer belongs stays one, and is refused.
        return number.reshape(()).to("cpu", torch.promote_types(number.dtype, dtype))
    return torch.scalar_tensor(number, dtype=dtype, device="cpu")


def _apply_for(operator: Operator) -> Callable[..., Any]:
    """It takes the arguments, a function that runs them, and whether a transform or forward mode
    is on."""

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
        results = run(arguments)
        return tuple(results) if isinstance(results, list) else results  # Autograd skips a list.

    def restored(ctx: Any, tensors: Sequence[Tensor]) -> list[Any]:
        saved = iter(tensors)
        return [next(saved) if value is _SAVED else value for value in ctx.kept]

    def backward(ctx: Any, *upstream: Tensor | None) -> Arguments:
        return *operator.pull_back(ctx, restored(ctx, ctx.saved_tensors), upstream), None, None

    def jvp(ctx: Any, *tangents: Tensor | None) -> Any:
        # PyTorch has turned forward mode off, and an outer jvp would take that for a zero.
        with _private.set_forward_grad_enabled(True):
            primals = [forward_ad.unpack_dual(x, level=0).primal for x in ctx.saved_tensors]
            return operator.push_forward(restored(ctx, primals), tangents[:-2])

    return _private.single_level_function(
        operator.name, forward=forward, backward=backward, jvp=jvp
    )
