"""Running exported models in ONNX Runtime. Exporting needs only `strida.torch`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ._records import cpu

__all__ = ["library_path", "own_operators"]

_prefers_own = ContextVar("prefers_own", default=False)


def library_path() -> str:
    """Returns the path of the library of the domain `ai.strida`.

    Give it to `SessionOptions.register_custom_ops_library`.
    """
    path = Path(str(cpu.__file__)).with_name("libstrida_onnx.so")
    if not path.exists():
        raise FileNotFoundError(
            "strida was built without ONNX Runtime's headers. Install them (conda-forge's "
            "onnxruntime-cpp has them), set onnxruntime_ROOT to their prefix, and install strida "
            "again with pip's --force-reinstall and --no-cache-dir."
        )
    return str(path)


@contextmanager
def own_operators() -> Iterator[None]:
    """Within it, operators that ONNX has are exported to `ai.strida` too, for their speed."""
    token = _prefers_own.set(True)
    try:
        yield
    finally:
        _prefers_own.reset(token)
