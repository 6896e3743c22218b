"""Vision and LiDAR operators on NumPy arrays, without PyTorch.

The functions take the arguments of those in `strida.torch`, and compute no gradients.

Example:
    >>> import numpy as np
    >>> import strida.numpy as ops
    >>> picture = np.array([[[[10, 20, 100, 200], [30, 40, 100, 200]]]], np.uint8)
    >>> small = ops.interpolate(picture, (1, 2), mode="area")
    >>> small.tolist(), small.dtype.name
    ([[[[25, 150]]]], 'uint8')
"""

import typing as _typing

from .. import _ops
from .._framework import bind as _bind
from . import _calls

# The docstrings' examples are written for PyTorch.
_SPELLINGS = (
    ("import torch", "import numpy as np"),
    ("strida.torch", "strida.numpy"),
    ("torch.tensor(", "np.array("),
    ("torch.", "np."),
)

if _typing.TYPE_CHECKING:
    from .._ops import *  # noqa: F403
else:
    globals().update(_bind(_ops, __name__, _calls.Array, _SPELLINGS))
    __all__ = sorted(name for name in globals() if not name.startswith("_"))
