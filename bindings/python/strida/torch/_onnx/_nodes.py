"""Each record as a node of the domain `ai.strida`, or as standard nodes."""

from collections.abc import Callable, Sequence
from typing import Any

from onnxscript import evaluator, ir
from onnxscript import opset20 as op
from onnxscript.function_libs.torch_lib.registration import default_registry
from onnxscript.values import Opset, TracedOnnxFunction

from ..._records import Record
from ...onnx import _prefers_own
from .._dispatcher._operators import OPERATORS, Forward
from ._attributes import DOMAIN, VERSION, inputs_and_attributes
from ._standard import STANDARD
from ._values import as_list, is_computed


def _own_node(record: Record, tensors: Sequence[Any], options: Sequence[Any]) -> Any:
    known = [None if is_computed(value) else value for value in options]
    inputs, attributes = inputs_and_attributes(
        record,
        tensors,
        known,
        as_input=lambda index: as_list(options[index], record.options[index].is_real),
        absent=lambda: None,
    )
    given = ir.convenience.convert_attributes(attributes)
    node = ir.Node(
        DOMAIN, record.name, inputs, given, num_outputs=len(record.results), version=VERSION
    )
    tracer: Any = evaluator.default()
    tracer.nodes.append(node)
    if len(node.outputs) > 1:
        return node.outputs
    if not (axes := record.undoing_order(known)):
        return node.outputs[0]
    # A model's own transposition cancels this one.
    node.outputs[0].dtype = inputs[0].dtype
    return op.Transpose(node.outputs[0], perm=axes)


def _translation(operator: Forward) -> Callable[..., Any]:
    record = operator.record

    def translate(*arguments: Any) -> Any:
        values = operator.complete(arguments)
        inputs, options = values[: operator.count], values[operator.count :]
        if record.name in STANDARD and not _prefers_own.get():
            named = {
                option.name: option.choices[value] if option.kind == "choice" else value
                for option, value in zip(record.options, options, strict=True)
            }
            if (result := STANDARD[record.name](*inputs, **named)) is not None:
                return result
        return _own_node(record, inputs, options)

    return translate


class _Traced(TracedOnnxFunction):
    @property
    def function_ir(self) -> Any:
        """The exporter reads only its domain. The base would parse the source, and warn."""
        return self.opset


def register() -> None:
    for operator in OPERATORS.values():
        function = _Traced(Opset(DOMAIN, VERSION), _translation(operator))
        for overload in operator.overloads:
            default_registry.register(function, overload.name())
