"""Acts on a module once it is imported, without importing it."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]

_waiting: dict[str, list[Action]] = {}


class _Loader:
    """Is a module's own loader, and then acts."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec, self._own = spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def exec_module(self, module: ModuleType) -> None:
        own: Any = self._own
        self._spec.loader = module.__loader__ = own
        own.exec_module(module)
        for action in _waiting.pop(self._spec.name, []):
            action(module)


class _Watcher:
    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = found_after(cls, name, path) if name in _waiting else None
        if spec and spec.loader:
            spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


def found_after(finder: Any, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """What Python would find if `finder` declined."""
    later = sys.meta_path[sys.meta_path.index(finder) + 1 :]
    return next(filter(None, (each.find_spec(name, path) for each in later)), None)


def when_imported(name: str, action: Action) -> None:
    """Gives the module to `action`: now, or else as its import ends."""
    if module := sys.modules.get(name):
        return action(module)
    if action not in _waiting.setdefault(name, []):
        _waiting[name].append(action)
    if _Watcher not in sys.meta_path:
        sys.meta_path.insert(0, _Watcher)
