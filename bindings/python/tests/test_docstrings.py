"""Every public name's docstring has an example, which uses that name and prints what it shows."""

import ast
import doctest
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
import strida.torch
from processes import printed_by

PACKAGES = "strida.numpy", "strida.onnx", "strida.torch", "strida.torch.spconv"


def exported_by(module):
    """Its `__all__`, or else the public functions and classes that it defines."""
    own = (n for n, x in vars(module).items() if getattr(x, "__module__", "") == module.__name__)
    return getattr(module, "__all__", None) or [name for name in own if not name.startswith("_")]


def public_names(path):
    """Each object at or below a dotted path, with its own path."""
    public = resolve_name(path)
    yield public, path
    for name in exported_by(public) if inspect.ismodule(public) else ():
        yield from public_names(f"{path}.{name}")


# An object that has two paths is checked once.
PATHS = {public: path for package in PACKAGES for public, path in public_names(package)}


def members_used(example):
    """What each `a.b` in its code names, and the `a` too, where that is a module."""
    code = "".join(step.source for step in example.examples)
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Attribute) and re.fullmatch(r"[\w.]+", ast.unparse(node)):
            first, *names = ast.unparse(node).split(".")
            member = example.globs.get(first)
            for name in names:
                if inspect.ismodule(member):
                    yield member
                    yield (member := getattr(member, name))


def check_example(path):
    public = resolve_name(path)
    docstring = inspect.cleandoc(public.__doc__ or "")  # `getdoc` would take a base's.
    assert "\n\nExample:\n    >>> " in docstring, f"{path} has no example"
    example = doctest.DocTestParser().get_doctest(docstring, {}, path, None, None)
    report = []
    results = doctest.DocTestRunner(verbose=False).run(
        example, out=report.append, clear_globs=False
    )
    assert not results.failed, "".join(report)
    used = list(members_used(example))
    assert any(member is public for member in used), f"the example of {path} does not use it"
    if path.startswith("strida.numpy"):
        assert "torch" not in docstring.partition("Example:")[2]


@pytest.mark.parametrize("path", PATHS.values())
def test_the_example_holds(path, tmp_path, monkeypatch):
    if path.startswith("strida.onnx"):
        for peer in "onnx", "onnxruntime", "onnxscript":
            pytest.importorskip(peer)
        pytest.importorskip("torch", minversion="2.9")
    monkeypatch.chdir(tmp_path)
    check_example(path)
    assert not list(tmp_path.iterdir())
    assert strida.torch.set_determinism("exact") == "exact"
    assert not strida.torch._patch._patches


def test_the_example_of_the_stand_ins_holds():
    """They last as long as their process, so this one gets its own."""
    printed_by(f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        from test_docstrings import check_example
        check_example("strida.dropin.install")
    """)
