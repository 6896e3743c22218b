"""Lets TorchScript compile calls of a stand-in, as it does those of the package's own functions.

Libraries script such calls as they are imported. TorchScript cannot read our Python, so it is given
a function of one line, which calls ours through an operator.
"""

import inspect
import linecache
from collections.abc import Callable
from functools import wraps
from types import NoneType
from typing import Any, Optional, get_args, get_origin

import torch
from torch import Tensor

_LIBRARY = torch.library.Library("strida_dropin", "FRAGMENT")
_NAMES = {"Any": Any, "Optional": Optional, "Tensor": Tensor, "torch": torch}


def _spelling(annotation: Any) -> tuple[str, str]:
    """A type in Python's words, and in a schema's, which has no unions."""
    parts = [part for part in get_args(annotation) if part is not NoneType]
    if get_origin(annotation) is tuple:
        in_python, in_schema = (", ".join(x) for x in zip(*map(_spelling, parts), strict=True))
        return f"tuple[{in_python}]", f"({in_schema})"
    if not parts:
        return annotation.__name__, annotation.__name__
    if len(parts) > 1:
        return "Any", "Any"
    return f"Optional[{parts[0].__name__}]", f"{parts[0].__name__}?"


def scriptable(package: str, function: Callable[..., Any], name: str = "") -> Callable[..., Any]:
    """`function`, as a member of `package`."""
    name, signature = name or function.__name__, inspect.signature(function)
    in_python, in_schema = [], []
    for parameter in signature.parameters.values():
        python_type, schema_type = _spelling(parameter.annotation)
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        in_python.append(f"{parameter.name}: {python_type}{default}")
        in_schema.append(f"{schema_type} {parameter.name}")
    result = _spelling(signature.return_annotation)[1]
    # No call may be dropped or merged, since one may write to `out`, or draw random numbers.
    _LIBRARY.define(f"{name}({', '.join(in_schema)}) -> {result}", "CONSERVATIVE")
    _LIBRARY.impl(name, function, "CompositeImplicitAutograd")
    lines = [
        f"def {name}({', '.join(in_python)}):\n",
        f"    return torch.ops.strida_dropin.{name}({', '.join(signature.parameters)})\n",
    ]

    def for_script() -> Any:
        file, scope = f"<{package}.{name}>", {"__name__": package, **_NAMES}
        linecache.cache[file] = 0, None, lines, file  # TorchScript reads the source from there.
        exec(compile("".join(lines), file, "exec"), scope)
        return scope[name]

    @wraps(function)
    def member(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    member.__module__, member.__name__, member.__qualname__ = package, name, name
    vars(member)["__prepare_scriptable__"] = for_script
    return member
