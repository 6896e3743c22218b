"""Each record as a node of `ai.strida`, for the older exporter: `dynamo=False`."""

from typing import Any

import torch
from torch.onnx import TensorProtoDataType, register_custom_op_symbolic

from ..._records import Option, Record
from .._dispatcher._dispatch import Operator
from ._attributes import DOMAIN, inputs_and_attributes

_OLDEST_OPSET = 9  # The exporter uses a translation for every later opset too.

_SUFFIXES = {int: "i", float: "f", str: "s"}


def _items(value: Any) -> list[Any]:
    """A list that the trace built, or any other value as a list of one."""
    is_built = value.node().kind() == "prim::ListConstruct"
    return list(value.node().inputs()) if is_built else [value]


def _known(option: Option, value: Any) -> Any:
    """The option's value, or None if the graph computes it."""
    nodes = [item.node() for item in _items(value)]
    if any(node.kind() != "onnx::Constant" for node in nodes):
        return None
    numbers = [number for node in nodes for number in node.t("value").flatten().tolist()]
    return numbers if option.is_list else numbers[0]


def _as_list(graph: Any, option: Option, value: Any) -> Any:
    to = TensorProtoDataType.DOUBLE if option.is_real else TensorProtoDataType.INT64
    flat = graph.op("Constant", value_t=torch.tensor([-1]))
    parts = [graph.op("Reshape", graph.op("Cast", x, to_i=to), flat) for x in _items(value)]
    return graph.op("Concat", *parts, axis_i=0)


def _own_node(graph: Any, record: Record, arguments: tuple[Any, ...]) -> Any:
    count = len(record.inputs)
    options = list(zip(record.options, arguments[count:], strict=True))
    known = [_known(*each) for each in options]
    inputs, values = inputs_and_attributes(
        record,
        arguments[:count],
        known,
        as_input=lambda index: _as_list(graph, *options[index]),
        absent=lambda: graph.op("prim::Constant").setType(torch.OptionalType.ofTensor()),
    )
    attributes = {
        f"{name}_{_SUFFIXES[type(x[0] if isinstance(x, list) else x)]}": x
        for name, x in values.items()
    }
    node = f"{DOMAIN}::{record.name}"
    results = graph.op(node, *inputs, outputs=len(record.results), **attributes)
    traced = graph.original_node.output()
    if len(record.results) > 1:
        (unpacking,) = traced.uses()
        for result, example in zip(results, unpacking.user.outputs(), strict=True):
            _type_like(result, example)
        return graph.op("prim::ListConstruct", *results)
    _type_like(results, traced)
    axes = record.undoing_order(known)
    return graph.op("Transpose", results, perm_i=axes) if axes else results


def _type_like(result: Any, example: Any) -> None:
    """Without the example's sizes, which the exporter would fold into later nodes."""
    traced = example.type()
    result.setType(traced.with_sizes([None] * traced.dim()))


def register_symbolic(record: Record, operator: Operator) -> None:
    def symbolic(graph: Any, *arguments: Any) -> Any:
        return _own_node(graph, record, arguments)

    for overload in operator.overloads:
        register_custom_op_symbolic(overload.name(), symbolic, _OLDEST_OPSET)
