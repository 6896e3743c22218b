"""Teaches `torch.onnx.export` every operator.

The exporter reads onnxscript's table of translations before it runs the model, and onnxscript takes
seconds to import. So the table is extended when something else imports it.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_TABLE = "onnxscript.function_libs.torch_lib.ops"


def _extend_table() -> None:
    import_module("._nodes", __name__).register()


class _Watcher:
    """A finder for `sys.meta_path`, which finds that one module as usual."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == _TABLE else None
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_extend(module: ModuleType) -> None:
                execute(module)
                _extend_table()

            loader.exec_module = execute_and_extend
        return spec


def teach_exporter() -> None:
    if _TABLE in sys.modules:
        _extend_table()
    else:
        sys.meta_path.insert(0, _Watcher())
