"""The operators' forward passes on NumPy arrays. The arguments are those of `strida.torch`."""

import typing as _typing

from .. import _ops
from .._framework import bind as _bind
from .._records import release_workspace as release_workspace
from . import _calls

if _typing.TYPE_CHECKING:
    from .._ops import *  # noqa: F403
else:
    globals().update(_bind(_ops, __name__, _calls.Array))
    __all__ = sorted(name for name in globals() if not name.startswith("_"))
