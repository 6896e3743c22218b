"""Exports a function, and runs the result in ONNX Runtime."""

import io

import onnx
import onnxruntime
import strida.onnx
import torch
from torch.utils._pytree import tree_leaves


class Wrapped(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, inputs):
        return tree_leaves(self.function(*inputs))


def exported(function, inputs, dynamic=None):
    """`dynamic` lists each input's axes that may change."""
    shapes = dynamic and [[dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in dynamic]]
    names = [f"x{i}" for i in range(len(inputs))]
    program = torch.onnx.export(
        Wrapped(function).eval(),
        (list(inputs),),
        input_names=names,
        dynamic_shapes=shapes,
        verbose=False,
    )
    return program.model_proto


def exported_by_tracing(function, inputs, dynamic):
    """By the older exporter."""
    stored, axes = io.BytesIO(), {f"x{i}": list(each) for i, each in enumerate(dynamic)}
    torch.onnx.export(
        Wrapped(function).eval(),
        (list(inputs),),
        stored,
        input_names=list(axes),
        dynamic_axes=axes,
        dynamo=False,
    )
    return onnx.load_from_string(stored.getvalue())


def session_of(model, with_library=True):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    if with_library:
        options.register_custom_ops_library(strida.onnx.library_path())
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def results_in(session, inputs):
    feeds = {x.name: inputs[int(x.name[1:])].numpy() for x in session.get_inputs()}
    return [torch.from_numpy(y) for y in session.run(None, feeds)]


def check_runs_like(session, function, inputs, tolerance=1e-5):
    expected = tree_leaves(function(*inputs))
    torch.testing.assert_close(
        results_in(session, inputs), expected, atol=tolerance, rtol=tolerance
    )


def node_types(model, domain):
    return {node.op_type for node in model.graph.node if node.domain == domain}
