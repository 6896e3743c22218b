"""The functions of `_ops`, as this package offers them."""

import sys
from types import ModuleType
from typing import TYPE_CHECKING

from torch import Tensor

from .. import _ops
from .._framework import TRACED_BY_FX, bind
from . import _framework  # noqa: F401  It lets `framework_of` know tensors.
from ._frontend import fx_leaf

FUNCTIONS = {
    name: function if name in TRACED_BY_FX or isinstance(function, type) else fx_leaf(function)
    for name, function in bind(_ops, "strida.torch", Tensor).items()
}

if TYPE_CHECKING:
    from .._ops import *  # noqa: F403
else:
    globals().update(FUNCTIONS)

# Stored fx graphs, and pickled models that hold a function, may look for it in one of these.
_STORED_PATHS = (
    *("_attention", "_bev_pool", "_box_coder", "_boxes", "_points", "_products"),
    *("_regions", "_resizing", "_sampling", "_scatter", "_sparse", "_voxels"),
)


def serve_stored_paths() -> None:
    """Those that have files must have been imported."""
    for name in _STORED_PATHS:
        path = f"strida.torch.{name}"
        vars(sys.modules.setdefault(path, ModuleType(path))).update(FUNCTIONS)
