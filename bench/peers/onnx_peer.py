"""ONNX Runtime as a peer, with as many threads as PyTorch has."""

from collections.abc import Callable
from functools import partial
from typing import Any

import onnx
import onnxruntime
import torch
from torch import Tensor


def call_of(
    model: bytes, feeds: dict[str, Tensor], library: str | None = None
) -> Callable[[], Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if library is not None:
        options.register_custom_ops_library(library)
    arrays = {name: x.numpy() for name, x in feeds.items()}
    return partial(onnxruntime.InferenceSession(model, options).run, None, arrays)


def in_onnx_runtime(node: onnx.NodeProto, feeds: dict[str, Tensor]) -> Callable[[], Any]:
    inputs = [
        onnx.helper.make_tensor_value_info(
            name, onnx.helper.np_dtype_to_tensor_dtype(x.numpy().dtype), None
        )
        for name, x in feeds.items()
    ]
    outputs = [onnx.helper.make_empty_tensor_value_info(name) for name in node.output]
    graph = onnx.helper.make_graph([node], "layer", inputs, outputs)
    model = onnx.helper.make_model_gen_version(
        graph, opset_imports=[onnx.helper.make_opsetid("", 22)]
    )
    return call_of(model.SerializeToString(), feeds)
