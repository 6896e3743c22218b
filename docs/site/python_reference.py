"""The reference of Python: an entry for each name that the packages export, by autodoc."""

import inspect
from collections.abc import Iterator
from enum import EnumMeta
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

import rst
from sphinx.util.logging import getLogger
from topics import Topic

warn = getLogger(__name__).warning

# These have a page for each family of operators.
BY_FAMILY = {"strida.torch": "PyTorch", "strida.numpy": "NumPy"}
OTHERS = "strida.torch.spconv", "strida.onnx", "strida.dropin"


def write(source: Path, topics: list[Topic]) -> None:
    for package in *BY_FAMILY, *OTHERS:
        names, pages = list(exported(import_module(package))), []
        for topic in topics if package in BY_FAMILY else ():
            if own := [x for x in names if x.rpartition(".")[2] in topic.python]:
                names = [x for x in names if x not in own]
                pages.append(f"{topic.title} <{package}/{topic.page}>")
                guide = f"The manual defines these operators in :doc:`/{topic.guide}`."
                title = f"{topic.title} in {BY_FAMILY[package]}"
                rst.write(
                    source / f"reference/{package}/{topic.page}.rst",
                    title,
                    [guide, *entries(package, own)],
                )
        blocks = [
            rst.directive("automodule", package),
            rst.contents(pages),
            *entries(package, names),
        ]
        rst.write(source / f"reference/{package}.rst", package, blocks)


def exported(package: ModuleType) -> Iterator[str]:
    """The paths in its `__all__`, and what only its public modules offer."""
    members = {name: getattr(package, name) for name in package.__all__}
    modules = [x for x in members.values() if inspect.ismodule(x)]
    yield from (f"{package.__name__}.{name}" for name, x in members.items() if x not in modules)
    for module in modules:
        own = (
            name
            for name, x in vars(module).items()
            if getattr(x, "__module__", "") == module.__name__
        )
        names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
        yield module.__name__
        yield from (f"{module.__name__}.{name}" for name in names if name not in members)


def entries(package: str, paths: list[str]) -> Iterator[str]:
    for path in paths:
        public = resolve_name(path)
        description, _, example = (public.__doc__ or "").partition("Example:")
        if not description.strip():
            warn(f"{path} has no docstring")
        if ">>>" not in example:
            warn(f"{path} has no example")
        yield rst.heading(path.removeprefix(f"{package}."), "-")
        if isinstance(public, EnumMeta):
            yield rst.directive("autoclass", f"{path}()\n:members:\n:undoc-members:")
        elif inspect.isclass(public):
            yield rst.directive("autoclass", f"{path}\n:members:")
        else:
            yield rst.directive("automodule" if inspect.ismodule(public) else "autofunction", path)
