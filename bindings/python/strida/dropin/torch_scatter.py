"""torch_scatter, all of whose functions strida has under the same names."""

from typing import Any

from torch import Tensor

from .._ops.groups import by_index, by_runs, statistics
from ..torch._functions import FUNCTIONS
from ._script import scriptable


def _members(*names: str) -> dict[str, Any]:
    return {name: scriptable("torch_scatter", FUNCTIONS[name]) for name in names}


def broadcast(src: Tensor, other: Tensor, dim: int) -> Tensor:
    """Stretches an index to the shape of `other`. One of a single axis lies along `dim`."""
    before = dim % other.dim() if src.dim() == 1 else 0
    shape = [1] * before + list(src.shape) + [1] * (other.dim() - src.dim() - before)
    return src.reshape(shape).expand_as(other)


_SCATTER = _members(*(name for name in by_index.__all__ if name.startswith("scatter")))
_CSR = _members(*(name for name in by_runs.__all__ if name.endswith("csr")))
_COO = _members(*(name for name in by_runs.__all__ if name.endswith("coo")))
_COMPOSITE = _members(*statistics.__all__)

MODULES = {
    "torch_scatter": {"__version__": "2.1.2", **_SCATTER, **_CSR, **_COO, **_COMPOSITE},
    "torch_scatter.scatter": _SCATTER,
    "torch_scatter.segment_csr": _CSR,
    "torch_scatter.segment_coo": _COO,
    "torch_scatter.composite": _COMPOSITE,
    "torch_scatter.composite.logsumexp": _COMPOSITE,
    "torch_scatter.composite.softmax": _COMPOSITE,
    "torch_scatter.composite.std": _COMPOSITE,
    "torch_scatter.utils": {"broadcast": broadcast},
}
