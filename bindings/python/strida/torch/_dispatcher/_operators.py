"""Each record's two passes as operators, and their derivatives in terms of one another.

Write f(x) for a forward pass, and B(x, u) for its backward pass given the upstream gradient u. Let
D(x, v) be the derivative of f along a direction v of one input. It is f itself, with v in that
input's place, if f is linear in it; otherwise the record names another that computes it. Since
<v, B(x, u)> = <u, D(x, v)>, the derivatives of B are D and the backward pass of D.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from torch import Tensor

from ..._records import RECORDS, Option, Record
from .._frontend import as_type, computed_type
from .._onnx._torchscript import register_symbolic
from . import _shapes
from ._batching import register_batching
from ._dispatch import Operator, Parameter
from ._native import Arguments, kernel

_TYPES = {
    "flag": ("bool", False),
    "choice": ("int", 0),
    "integer": ("SymInt", 0),
    "real": ("float", 0.0),
    "integers": ("SymInt[]", []),
    "reals": ("float[]", []),
}


def _option_parameter(option: Option) -> Parameter:
    spelling, zero = _TYPES[option.kind]
    return Parameter(spelling, option.name, zero if option.optional else None, option.computed)


def as_bits(indices: Iterable[int]) -> int:
    bits = 0
    for index in indices:
        bits |= 1 << index
    return bits


def _plus(total: Tensor | None, term: Tensor | None) -> Tensor | None:
    return term if total is None else total if term is None else total + term


class Forward(Operator):
    """Takes the record's inputs and options."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.count = len(record.inputs)
        self.variables = record.variables
        self.parameters = [
            *(Parameter("Tensor?" if x.optional else "Tensor", x.name) for x in record.inputs),
            *map(_option_parameter, record.options),
        ]
        super().__init__(
            record.name,
            self.parameters,
            "Tensor" if len(record.results) == 1 else "Tensor[]",
            self.count,
            kernel(record.name, "forward", 0),
            is_differentiable=bool(self.variables),
        )
        self.backward = None if record.backward is None else Backward(self)

    def trace(self, arguments: Arguments) -> Any:
        return _shapes.traced_results(self.record, arguments)

    def kept(self, arguments: Arguments) -> list[Any]:
        kept = list(arguments)
        if self.record.is_linear:
            kept[0] = _shapes.spec_of(kept[0])
        return kept

    def pull_back(self, ctx: Any, arguments: list[Any], upstream: Arguments) -> list[Tensor | None]:
        if upstream[0] is None:
            return [None] * len(arguments)
        return self.gradients(arguments, upstream[0], self.wanted_by(ctx, ctx.needs_input_grad))

    def push_forward(self, arguments: list[Any], tangents: Arguments) -> Tensor | None:
        total = None
        for index, direction in enumerate(tangents):
            if direction is not None:
                derivative, along = self.derivative(arguments, index, direction)
                data = direction if index == 0 else arguments[0]
                total = _plus(total, as_type(data.dtype, derivative(*along)))
        return total

    def refusal(self, index: int, derivative: str) -> NotImplementedError:
        name = self.parameters[index].name
        return NotImplementedError(
            f"strida::{self.name} has no autograd formula for {derivative} by {name}. "
            "Detach it if it should count as a constant."
        )

    def wanted_by(self, ctx: Any, needed: Sequence[bool]) -> list[int]:
        """Autograd gives a constant no gradient, as in torchvision. A transform would call it 0."""
        if ctx.is_transformed:
            for slot in self.slots:
                if needed[slot] and slot not in self.variables:
                    raise self.refusal(slot, "the gradient")
        return [index for index in self.variables if needed[index]]

    def gradients(
        self, arguments: list[Any], d_out: Tensor, wanted: list[int]
    ) -> list[Tensor | None]:
        """One for each of the `kept` arguments, which is None unless its index is `wanted`."""
        gradients: list[Tensor | None] = [None] * len(arguments)
        if not wanted:
            return gradients
        if self.backward is None:
            raise self.refusal(wanted[0], "the gradient")
        bits = as_bits(wanted)
        found = self.backward(*self.backward.joined(arguments, d_out, bits))
        if len(self.variables) == 1:
            found = (found,)
        for index, gradient in zip(self.variables, found, strict=True):
            if bits >> index & 1:
                gradients[index] = gradient
        return gradients

    def derivative(
        self, arguments: list[Any], index: int, direction: Tensor
    ) -> tuple["Forward", Arguments]:
        """The operator D for one input, and its arguments."""
        if index in self.variables:
            input = self.record.inputs[index]
            if input.role == "linear":
                along = [*arguments[:index], direction, *arguments[index + 1 :]]
                stale = [i for i, each in enumerate(self.record.inputs) if each.holds_result]
                return self, tuple(None if i in stale else x for i, x in enumerate(along))
            if input.tangent is not None:
                real = computed_type(arguments[0])  # Tangents take no 16-bit types.
                inputs = [as_type(real, x) for x in (*arguments[: self.count], direction)]
                return OPERATORS[input.tangent], (*inputs, *arguments[self.count :])
        raise self.refusal(index, "forward mode or a second derivative")

    def curvature(
        self,
        arguments: list[Any],
        d_out: Tensor,
        directions: Iterable[tuple[int, Tensor | None]],
        wanted: list[int],
    ) -> list[Tensor | None]:
        """The Hessian of <d_out, f> times the directions, as `gradients` gives it."""
        total: list[Tensor | None] = [None] * len(arguments)
        for index, direction in directions:
            if direction is None:
                continue
            derivative, along = self.derivative(arguments, index, direction)
            others = [i for i in wanted if i != index or derivative is not self]
            upstream = as_type(along[0].dtype, d_out)
            terms = derivative.gradients(derivative.kept(along), upstream, others)
            for i in others:
                total[i] = _plus(total[i], as_type(arguments[i].dtype, terms[i]))
        return total


class Backward(Operator):
    """Takes the arguments that `forward` has kept, d_out, and the wanted inputs as bits.

    The optional options come last, since only there may a stored program lack them.
    Gives a tensor for each input that has a gradient, which is empty if it is not wanted.
    """

    def __init__(self, forward: Forward) -> None:
        self.forward = forward
        parameters = list(forward.parameters)
        self.d_out_at = sum(each.default is None for each in parameters)
        if forward.record.is_linear:
            parameters[0] = Parameter("SymInt[]", "outline")  # Stored programs name the spec so.
        native = kernel(forward.name, "backward", -2)

        def run(arguments: Arguments) -> Any:
            given, d_out, bits = self.split(arguments)
            return self._results(native((*given, d_out, bits)), d_out)

        super().__init__(
            f"{forward.name}_backward",
            self.joined(parameters, Parameter("Tensor", "d_out"), Parameter("int", "wanted")),
            "(" + ", ".join(["Tensor"] * len(forward.variables)) + ")",
            forward.count,
            run,
            is_differentiable=True,
        )

    def joined(self, given: Sequence[Any], d_out: Any, bits: Any) -> list[Any]:
        """The arguments, or anything that there is one of for each, in their order."""
        return [*given[: self.d_out_at], d_out, bits, *given[self.d_out_at :]]

    def split(self, arguments: Sequence[Any]) -> tuple[list[Any], Any, Any]:
        """The inverse of `joined`."""
        at = self.d_out_at
        return [*arguments[:at], *arguments[at + 2 :]], arguments[at], arguments[at + 1]

    def _results(self, gradients: list[Tensor | None], d_out: Tensor) -> Any:
        results = [
            d_out.new_empty(0) if gradients[index] is None else gradients[index]
            for index in self.forward.variables
        ]
        return results[0] if len(results) == 1 else tuple(results)

    def trace(self, arguments: Arguments) -> Any:
        given, d_out, bits = self.split(arguments)
        gradients = _shapes.traced_gradients((*given, d_out, bits), self.forward.count)
        return self._results(gradients, d_out)

    def kept(self, arguments: Arguments) -> list[Any]:
        return list(arguments)

    def pull_back(self, ctx: Any, arguments: list[Any], upstream: Arguments) -> list[Tensor | None]:
        given, d_out, bits = self.split(arguments)
        forward = self.forward
        directions: list[Tensor | None] = [None] * len(given)
        for index, direction in zip(forward.variables, upstream, strict=True):
            if bits >> index & 1:
                directions[index] = direction
        needed, wants_d_out, _ = self.split(ctx.needs_input_grad)
        wanted = forward.wanted_by(ctx, needed)
        by_inputs = forward.curvature(given, d_out, enumerate(directions), wanted)
        by_d_out = forward.push_forward(given, tuple(directions)) if wants_d_out else None
        return self.joined(by_inputs, by_d_out, None)

    def push_forward(self, arguments: list[Any], tangents: Arguments) -> Any:
        given, d_out, bits = self.split(arguments)
        directions, moved_d_out, _ = self.split(tangents)
        forward = self.forward
        wanted = [index for index in forward.variables if bits >> index & 1]
        totals = forward.curvature(given, d_out, enumerate(directions), wanted)
        if moved_d_out is not None:
            totals = list(map(_plus, totals, forward.gradients(given, moved_d_out, wanted)))
        for index in wanted:
            if totals[index] is None:
                totals[index] = given[index].new_zeros(given[index].shape)
        return self._results(totals, d_out)


def _registered(record: Record) -> Forward:
    forward = Forward(record)
    if record.stacks_along is not None:
        register_batching(record, forward, forward.backward)
    register_symbolic(record, forward)
    return forward


OPERATORS = {name: _registered(record) for name, record in RECORDS.items()}
