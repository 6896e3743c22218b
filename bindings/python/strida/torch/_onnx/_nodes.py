"""Each record as a node of the domain `ai.strida`, which docs/records.md defines."""

from collections.abc import Callable
from typing import Any

from onnxscript import evaluator, ir
from onnxscript import opset20 as op
from onnxscript.function_libs.torch_lib.registration import default_registry
from onnxscript.values import Opset, TracedOnnxFunction

from ..._records import Option, Record
from ...onnx import _prefers_own
from .._dispatcher._operators import OPERATORS, Forward
from ._standard import STANDARD
from ._values import as_list, fits_float, is_computed

DOMAIN, VERSION = "ai.strida", 1


def attribute(option: Option, value: Any) -> Any:
    if option.kind == "choice":
        return option.choices[value]
    if option.kind in ("flag", "integer"):
        return int(value)
    if option.kind == "integers":
        return [int(x) for x in value]
    reals = [float(x) for x in (value if option.kind == "reals" else [value])]
    if not fits_float(*reals):
        return " ".join(map(repr, reals))
    return reals if option.kind == "reals" else reals[0]


def _own_node(record: Record, inputs: list[Any], options: dict[str, Any]) -> Any:
    attributes = {}
    for place, option in enumerate(record.options, len(inputs)):
        value = options[option.name]
        if not is_computed(value):
            attributes[option.name] = attribute(option, value)
        else:
            inputs += [None] * (place - len(inputs))
            inputs.append(as_list(value, option.kind in ("real", "reals")))
    given = ir.convenience.convert_attributes({k: v for k, v in attributes.items() if v != []})
    node = ir.Node(
        DOMAIN, record.name, inputs, given, num_outputs=len(record.results), version=VERSION
    )
    tracer: Any = evaluator.default()
    tracer.nodes.append(node)
    if len(node.outputs) > 1:
        return node.outputs
    if not (axes := record.undoing_order(options.values())):
        return node.outputs[0]
    # A model's own transposition cancels this one.
    node.outputs[0].dtype = inputs[0].dtype
    return op.Transpose(node.outputs[0], perm=axes)


def _translation(operator: Forward) -> Callable[..., Any]:
    record = operator.record

    def translate(*arguments: Any) -> Any:
        values = operator.complete(arguments)
        inputs = list(values[: operator.count])
        options = dict(zip((x.name for x in record.options), values[operator.count :], strict=True))
        if record.name in STANDARD and not _prefers_own.get():
            named = {
                x.name: x.choices[options[x.name]] for x in record.options if x.kind == "choice"
            }
            if (result := STANDARD[record.name](*inputs, **{**options, **named})) is not None:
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
