"""Routes the calls of PyTorch's, torchvision's and transformers' own functions to strida.

A model may have imported a function under any name, so it is the function's code that is replaced.
A `TorchFunctionMode` would serve one thread, miss torchvision, and slow every other operator.
"""

import inspect
import threading
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import FunctionType, ModuleType
from typing import Any

import torch
from torch import Tensor

from .._imports import when_imported
from .._options import flag
from ._dispatcher._native import set_determinism
from ._dispatcher._shortcut import is_plain
from ._private import has_tracing_mode, is_transformed
from ._stand_ins import ATTENTION, MODULES_WITH_ATTENTION, STAND_INS, Declined

_lock = threading.Lock()
_patches: tuple["Patch", ...] = ()
_routes: list["_Route"] = []


class Patch:
    """Counts the calls that strida took and left, until it is undone. `patch` returns one."""

    def __init__(self, cuda: bool) -> None:
        self.cuda = cuda
        self.taken: Counter[str] = Counter()
        self.left: Counter[tuple[str, str]] = Counter()  # by function and reason

    def undo(self) -> None:
        """Ends this patch. The originals come back once no other patch is on."""
        _set_patch(self, is_on=False)

    def report(self) -> str:
        """Returns a line for each function that strida ran, and each reason that it did not."""
        lines = [f"{name}: took {count}" for name, count in self.taken.items()]
        lines += [f"{name}: left {count}: {reason}" for (name, reason), count in self.left.items()]
        return "\n".join(sorted(lines))

    def __enter__(self) -> "Patch":
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()


def patch(cuda: bool = False) -> Patch:
    """Routes PyTorch's and torchvision's own calls to strida, with no edit to the model.

    From now on, and in every thread, strida runs each call for which it gives the same answer
    sooner. The other calls go to the original function. With `cuda`, calls on GPU tensors are taken
    too, and determinism follows PyTorch's setting.

    The result is a `Patch`, which lasts until its `undo()` or the end of its `with` block. Its
    `report()` counts the calls that strida took, and says why it left the others.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> enlarge = torch.nn.Upsample(scale_factor=2, mode="bilinear")
        >>> with ops.patch() as patched:
        ...     large = enlarge(torch.ones(1, 3, 128, 128))
        ...     tiny = enlarge(torch.ones(1, 3, 2, 2))
        >>> print(patched.report())
        interpolate: left 1: it is too small to gain
        interpolate: took 1
    """
    made = Patch(flag("patch", "cuda", cuda))
    _set_patch(made, is_on=True)
    for name in MODULES_WITH_ATTENTION:  # To import them all would take seconds.
        when_imported(name, _route_attention)
    return made


def _has_saved_tensor_hooks() -> bool:
    """Checkpointing has them, both in its forward pass and when it computes that again."""
    try:
        with torch.autograd.graph.disable_saved_tensors_hooks("strida::patch is looking for hooks"):
            return False
    except RuntimeError:
        return True


def _check_call(arguments: tuple[Any, ...]) -> None:
    if torch.jit.is_tracing() or has_tracing_mode():  # The graph must run without strida.
        raise Declined("it is being traced")
    if is_transformed():
        raise Declined("it is under torch.func or forward mode")
    # Both passes must save the same tensors, and a patch may begin or end between them.
    if _has_saved_tensor_hooks():
        raise Declined("it is under checkpoint, or other hooks on saved tensors")
    for value in arguments:
        if isinstance(value, torch.fx.Proxy):
            raise Declined("it is being traced")
        if not isinstance(value, Tensor):
            continue
        if value.is_quantized or value.is_nested:
            raise Declined("a tensor is quantized or nested")
        if not is_plain(value):
            raise Declined("a tensor is empty, of a subclass, or has no data")
        if not value.is_cpu and not (value.is_cuda and any(each.cuda for each in _patches)):
            raise Declined("CUDA needs patch(cuda=True)" if value.is_cuda else "its device")


def _trampoline(*args: Any, _strida_route: Any, **kwargs: Any) -> Any:
    # This code runs with another module's globals, so all it needs comes as a default argument.
    return _strida_route(*args, **kwargs)


class _Route:
    """Stands between one upstream function and its own code."""

    def __init__(self, function: Any, stand_in: Callable[..., Tensor], name: str) -> None:
        self.name, self.function, self.stand_in = name, function, stand_in
        self.original = FunctionType(
            function.__code__, function.__globals__, function.__name__, function.__defaults__
        )
        self.original.__kwdefaults__ = function.__kwdefaults__
        self.original.__annotations__ = function.__annotations__

    def open(self) -> None:
        # In this order, another thread's call is whole at every step.
        self.function.__kwdefaults__ = {"_strida_route": self} | (
            self.original.__kwdefaults__ or {}
        )
        code = self.original.__code__
        self.function.__code__ = _trampoline.__code__.replace(
            co_name=code.co_name, co_filename=code.co_filename, co_firstlineno=code.co_firstlineno
        )
        self.function.__defaults__ = None
        self.function.__wrapped__ = self.original  # TorchScript and help() read the source there.

    def close(self) -> None:
        del self.function.__wrapped__
        self.function.__defaults__ = self.original.__defaults__
        self.function.__code__ = self.original.__code__
        self.function.__kwdefaults__ = self.original.__kwdefaults__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if torch.compiler.is_compiling():
            return self.original(*args, **kwargs)
        try:
            _check_call((*args, *kwargs.values()))
            result = self.stand_in(*args, **kwargs)
        except Declined as declined:
            reason = str(declined)
        except (TypeError, ValueError, AttributeError):  # The original takes them, or says why not.
            reason = "strida does not take its arguments"
        else:
            for each in _patches:
                each.taken[self.name] += 1
            return result
        for each in _patches:
            each.left[self.name, reason] += 1
        return self.original(*args, **kwargs)


def _find_routes() -> list[_Route]:
    routes = []
    for module, stand_ins in STAND_INS.items():
        if find_spec(module.partition(".")[0]) is None:
            continue
        for stand_in in stand_ins:
            function = inspect.unwrap(getattr(import_module(module), stand_in.__name__))
            if not isinstance(function, FunctionType) or function.__closure__:
                name = f"{module}.{stand_in.__name__}"
                raise RuntimeError(f"strida::patch: other code has replaced {name}")
            routes.append(_Route(function, stand_in, stand_in.__name__))
    return routes


def _route_attention(module: ModuleType) -> None:
    """A version with other parameters is left as it is, and its calls of grid_sample are taken."""
    with _lock:
        for path, stand_in in ATTENTION.items():
            function: Any = module
            for name in path.split("."):
                function = getattr(function, name, None)
            if not _patches or not isinstance(function, FunctionType) or function.__closure__:
                continue
            theirs, ours = (list(inspect.signature(x).parameters) for x in (function, stand_in))
            if theirs == ours[: len(theirs)] and all(x.function is not function for x in _routes):
                _routes.append(_Route(function, stand_in, "multi_scale_deformable_attention"))
                _routes[-1].open()


_unpatched_determinism = "exact"


def _set_patch(changed: Patch, is_on: bool) -> None:
    """Patches may overlap, and end in any order."""
    global _patches, _routes, _unpatched_determinism
    with _lock:
        others = tuple(each for each in _patches if each is not changed)
        if not is_on and others == _patches:
            return
        if is_on and not others:
            _routes = _find_routes()
        _patches = (*others, changed) if is_on else others
        for route in () if others else _routes:
            route.open() if is_on else route.close()
        if changed.cuda and not any(each.cuda for each in others):
            _unpatched_determinism = set_determinism("torch" if is_on else _unpatched_determinism)
