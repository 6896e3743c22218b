"""Supplies the compiled modules that perception code imports, so that it runs unedited."""

import json
import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from .._imports import when_imported
from .._options import fail, flag
from ._finder import CLAIMS, claim

__all__ = ["install"]

# A new interpreter runs the sitecustomize.py in this folder, which reads this variable.
_STARTUP = str(Path(__file__).with_name("_startup"))
_VARIABLE = "STRIDA_DROPIN"

_packages: set[str] = set()
_is_cpu = False


def install(only: str | Iterable[str] | None = None, cpu: bool = False) -> None:
    """Makes later imports of spconv, mmcv's operators and their kin give strida's stand-ins.

    `only` names the packages to stand in for, such as "spconv" and "mmcv", in place of all. With
    `cpu`, what the program puts on a GPU stays on the CPU. Both hold in the Python processes that
    this one starts, and a later call adds to an earlier one. They last as long as the process.

    It raises a RuntimeError, and changes nothing, if a real module has already been imported.

    Example:
        >>> import strida.dropin
        >>> strida.dropin.install(only="torch_scatter")
        >>> import torch
        >>> from torch_scatter import scatter_sum  # It need not be installed.
        >>> scatter_sum(torch.tensor([2.0, 7, 4]), torch.tensor([0, 1, 0])).tolist()
        [6.0, 7.0]
    """
    global _is_cpu
    packages, cpu = _chosen(only), flag("dropin.install", "cpu", cpu)
    claim(packages)
    _packages.update(packages)
    if cpu and not _is_cpu:
        _is_cpu = True
        when_imported("torch", lambda _: import_module("._cpu", __name__).keep_on_cpu())
    os.environ[_VARIABLE] = json.dumps({"only": sorted(_packages), "cpu": _is_cpu})
    path = os.environ.get("PYTHONPATH", "")
    if _STARTUP not in path.split(os.pathsep):
        os.environ["PYTHONPATH"] = _STARTUP + (path and os.pathsep + path)


def _chosen(only: str | Iterable[str] | None) -> list[str]:
    """A package may also be named by a module that it has, such as "mmcv._ext"."""
    if only is None:
        return list(CLAIMS)
    owners = {name: package for package, names in CLAIMS.items() for name in (package, *names)}
    names = [only] if isinstance(only, str) else list(only)
    for name in names:
        if name not in owners:
            fail("dropin.install", "only", f"some of {', '.join(CLAIMS)}", repr(name))
    return [owners[name] for name in names]
