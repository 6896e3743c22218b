"""Runs exported models in ONNX Runtime.

To export a model that calls `strida.torch`, plain `torch.onnx.export` is enough. An operator that
ONNX lacks becomes a node of the domain `ai.strida`, and ONNX Runtime needs strida's library to run
such a node.

Example:
    >>> import onnxruntime
    >>> import torch
    >>> import strida.onnx
    >>> import strida.torch as ops
    >>> class Overlaps(torch.nn.Module):
    ...     def forward(self, boxes):
    ...         return ops.box_iou(boxes, boxes)
    >>> boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 1]])
    >>> model = torch.onnx.export(Overlaps().eval(), (boxes,), verbose=False).model_proto
    >>> options = onnxruntime.SessionOptions()
    >>> options.register_custom_ops_library(strida.onnx.library_path())
    >>> session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    >>> session.run(None, {"boxes": boxes.numpy()})[0].tolist()
    [[1.0, 0.5], [0.5, 1.0]]
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ._records import cpu

__all__ = ["library_path", "own_operators"]

_SUFFIXES = {"darwin": ".dylib", "win32": ".dll"}
_prefers_own = ContextVar("prefers_own", default=False)


def library_path() -> str:
    """Returns the path of the shared library that runs the nodes of the domain `ai.strida`.

    Register it in a session's options before you load a model that has such nodes. It raises a
    FileNotFoundError if strida was built without that library.

    Example:
        >>> import onnxruntime
        >>> import strida.onnx
        >>> options = onnxruntime.SessionOptions()
        >>> options.register_custom_ops_library(strida.onnx.library_path())
    """
    path = Path(str(cpu.__file__)).with_name(f"libstrida_onnx{_SUFFIXES.get(sys.platform, '.so')}")
    if not path.exists():
        raise FileNotFoundError(
            "strida was built without ONNX Runtime's headers. Install them (conda-forge's "
            "onnxruntime-cpp has them), set onnxruntime_ROOT to their prefix, and install strida "
            "again with pip's --force-reinstall and --no-cache-dir."
        )
    return str(path)


@contextmanager
def own_operators() -> Iterator[None]:
    """Makes an export within this `with` block give every strida call a node of `ai.strida`.

    By default, a call becomes ONNX's own operators wherever those give the same answers. strida's
    nodes run faster, but the model then needs the library at `library_path`.

    Example:
        >>> import torch
        >>> import strida.onnx
        >>> import strida.torch as ops
        >>> class Enlarge(torch.nn.Module):
        ...     def forward(self, image):
        ...         return ops.interpolate(image, scale_factor=2)
        >>> image = torch.ones(1, 3, 4, 4)
        >>> with strida.onnx.own_operators():
        ...     model = torch.onnx.export(Enlarge().eval(), (image,), verbose=False).model_proto
        >>> [(node.domain, node.op_type) for node in model.graph.node]
        [('ai.strida', 'resize')]
    """
    token = _prefers_own.set(True)
    try:
        yield
    finally:
        _prefers_own.reset(token)
