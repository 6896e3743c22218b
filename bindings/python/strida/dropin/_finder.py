"""Gives Python the stand-ins under upstream's names, ahead of anything that is installed.

Each package has a file here, whose `MODULES` holds the members of each of its modules by name.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .._imports import found_after
from ._checkouts import SOURCES, in_checkout

Modules = Mapping[str, Mapping[str, Any]]

# The modules that each package's stand-in takes, with all that is below them.
CLAIMS = {
    "spconv": ["spconv", "cumm"],
    "torch_scatter": ["torch_scatter"],
    "torch_cluster": ["torch_cluster"],
    "pyg_lib": ["pyg_lib"],
    "mmcv": ["mmcv._ext"],
    "pcdet": [
        "pcdet.ops.bev_pool.bev_pool_ext",
        "pcdet.ops.ingroup_inds.ingroup_inds_cuda",
        "pcdet.ops.iou3d_nms.iou3d_nms_cuda",
        "pcdet.ops.pointnet2.pointnet2_batch.pointnet2_batch_cuda",
        "pcdet.ops.pointnet2.pointnet2_stack.pointnet2_stack_cuda",
        "pcdet.ops.roiaware_pool3d.roiaware_pool3d_cuda",
        "pcdet.ops.roipoint_pool3d.roipoint_pool3d_cuda",
        "pcdet.version",
    ],
    "pointops": ["pointops._C"],
    "pointnet2_ops": ["pointnet2_ops._ext"],
    "MultiScaleDeformableAttention": ["MultiScaleDeformableAttention"],
    "flash_attn": ["flash_attn"],
}
_FILES = {"MultiScaleDeformableAttention": "deformable_detr"}

# A build writes these in Python, so one that exists is not broken, and it knows better.
_UNLESS_BUILT = {"pcdet.version"}

_owners: dict[str, str] = {}  # the package of each module that has been claimed


def modules_of(package: str) -> Modules:
    return import_module(f".{_FILES.get(package, package)}", __package__).MODULES


class _StandIns:
    """Both the finder and the loader. To find a module imports neither it nor PyTorch."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        root = name.partition(".")[0]
        if name in SOURCES and name in _owners.values():
            return in_checkout(name, found_after(cls, name, path))
        if name in _owners:
            if name in _UNLESS_BUILT and found_after(cls, name, path):
                return None
        elif root not in _owners or name not in modules_of(_owners[root]):
            return None
        loader: Any = cls
        return ModuleSpec(name, loader, origin=__package__, is_package=root in _owners)

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        name = module.__name__
        modules = modules_of(_owners.get(name) or _owners[name.partition(".")[0]])
        # These come first, since torch_scatter's `scatter` is both a module and a function.
        for child in modules:
            if child.rpartition(".")[0] == name:
                import_module(child)
        vars(module).update(modules[name])


def claim(packages: Iterable[str]) -> None:
    wanted = {name: package for package in packages for name in CLAIMS[package]}
    real = [x for x in wanted if x not in {*_owners, *_UNLESS_BUILT} and sys.modules.get(x)]
    if real:
        raise RuntimeError(
            f"strida::dropin.install: {', '.join(real)}: already imported. Call install() before "
            "the imports, or keep the real one by leaving it out of `only`."
        )
    for name in wanted.keys() - _owners.keys() - _UNLESS_BUILT:
        # An import that failed half way leaves the submodules that it reached.
        for stale in [x for x in sys.modules if f"{x}.".startswith(f"{name}.")]:
            del sys.modules[stale]
    _owners.update(wanted)
    if _StandIns not in sys.meta_path:
        sys.meta_path.insert(0, _StandIns)
