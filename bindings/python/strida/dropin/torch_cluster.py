"""torch_cluster's searches, sampling and grid."""

from torch import Tensor

from .. import _ops
from .._options import choice, flag
from ..torch._functions import FUNCTIONS
from . import _edges
from ._entries import absent, merged
from ._finder import Modules
from ._script import scriptable

_FLOWS = "source_to_target", "target_to_source"


def _graph(name: str, pairs: Tensor, loop: bool, flow: str) -> Tensor:
    edges = pairs if flag(name, "loop", loop) else _edges.without_loops(pairs)
    return edges if choice(name, "flow", flow, _FLOWS) else edges.flip(0)


def knn_graph(
    x: Tensor,
    k: int,
    batch: Tensor | None = None,
    loop: bool = False,
    flow: str = "source_to_target",
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    """Joins each point to its `k` nearest, among which it counts itself only with `loop`."""
    pairs = _ops.knn_edges(x, x, k if loop else k + 1, batch, batch, cosine, 1, batch_size)
    return _graph("knn_graph", pairs, loop, flow)


def radius_graph(
    x: Tensor,
    r: float,
    batch: Tensor | None = None,
    loop: bool = False,
    max_num_neighbors: int = 32,
    flow: str = "source_to_target",
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    """Joins each point to those nearer than `r`, among which it counts itself only with `loop`."""
    most = max_num_neighbors if loop else max_num_neighbors + 1
    pairs = _ops.radius(x, x, r, batch, batch, most, 1, batch_size)
    return _graph("radius_graph", pairs, loop, flow)


def nearest(
    x: Tensor, y: Tensor, batch_x: Tensor | None = None, batch_y: Tensor | None = None
) -> Tensor:
    """Gives each point of `x` the row of its nearest in `y`, within its own cloud."""
    return _edges.only_neighbours(_ops.knn_edges(y, x, 1, batch_y, batch_x), x)


_FPS = {"fps": scriptable("torch_cluster", FUNCTIONS["fps"])}
_GRID = {"grid_cluster": scriptable("torch_cluster", FUNCTIONS["grid_cluster"])}
_KNN = {
    "knn": scriptable("torch_cluster", FUNCTIONS["knn_edges"], "knn"),
    "knn_graph": scriptable("torch_cluster", knn_graph),
}
_NEAREST = {"nearest": scriptable("torch_cluster", nearest)}
_RADIUS = {
    "radius": scriptable("torch_cluster", FUNCTIONS["radius"]),
    "radius_graph": scriptable("torch_cluster", radius_graph),
}
_PARTS: Modules = {
    "torch_cluster.fps": _FPS,
    "torch_cluster.graclus": absent("torch_cluster", "graclus_cluster"),
    "torch_cluster.grid": _GRID,
    "torch_cluster.knn": _KNN,
    "torch_cluster.nearest": _NEAREST,
    "torch_cluster.radius": _RADIUS,
    "torch_cluster.rw": absent("torch_cluster", "random_walk"),
    "torch_cluster.sampler": absent("torch_cluster", "neighbor_sampler"),
}

MODULES = {"torch_cluster": {"__version__": "1.6.3", **merged(_PARTS)}, **_PARTS}
