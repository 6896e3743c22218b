"""pyg-lib's copies of torch_cluster's kernels, which PyTorch Geometric calls from 2.8 on.

It calls them as `torch.ops.pyg`, where it finds their names in `pyg_lib.ops`. So nothing else may
be named there, not even to raise an error: for what it does not find, it has Python of its own.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _ops
from . import _edges
from ._entries import absent, named


def _batch(ptr: Tensor | None) -> Tensor | None:
    return None if ptr is None else torch.repeat_interleave(ptr.diff())


def fps(src: Tensor, ptr: Tensor, ratio: float = 0.5, random_start: bool = True) -> Tensor:
    return _ops.fps(src, ratio=ratio, random_start=random_start, ptr=ptr)


def knn(
    x: Tensor,
    y: Tensor,
    k: int = 1,
    ptr_x: Tensor | None = None,
    ptr_y: Tensor | None = None,
    cosine: bool = False,
    num_workers: int = 1,
) -> Tensor:
    return _ops.knn_edges(x, y, k, _batch(ptr_x), _batch(ptr_y), cosine)


def radius(
    x: Tensor,
    y: Tensor,
    r: float = 1.0,
    ptr_x: Tensor | None = None,
    ptr_y: Tensor | None = None,
    max_num_neighbors: int = 32,
    num_workers: int = 1,
    ignore_same_index: bool = False,
) -> Tensor:
    most = max_num_neighbors + ignore_same_index
    pairs = _ops.radius(x, y, r, _batch(ptr_x), _batch(ptr_y), most)
    if not ignore_same_index:
        return pairs
    # A query that did not reach itself has one neighbour too many.
    pairs = _edges.without_loops(pairs)
    return pairs[:, _ops.ingroup_inds(pairs[0]) < max_num_neighbors]


def nearest(
    x: Tensor, y: Tensor, ptr_x: Tensor | None = None, ptr_y: Tensor | None = None
) -> Tensor:
    return _edges.only_neighbours(knn(y, x, 1, ptr_y, ptr_x), x)


def grid_cluster(
    pos: Tensor, size: Tensor, start: Tensor | None = None, end: Tensor | None = None
) -> Tensor:
    return _ops.grid_cluster(pos, size, start, end)


def _clouds_first(search: Callable[..., Tensor], default: float) -> Callable[..., Tensor]:
    """The operators take the offsets before the count or the radius."""
    return lambda x, y, ptr_x=None, ptr_y=None, reach=default, *rest: search(
        x, y, reach, ptr_x, ptr_y, *rest
    )


_CLOUDS = "Tensor x, Tensor y, Tensor? ptr_x=None, Tensor? ptr_y=None"
_OPERATORS: dict[str, Any] = {
    "fps(Tensor src, Tensor ptr, float ratio=0.5, bool random_start=True)": fps,
    "grid_cluster(Tensor pos, Tensor size, Tensor? start=None, Tensor? end=None)": grid_cluster,
    f"knn({_CLOUDS}, int k=1, bool cosine=False, int num_workers=1)": _clouds_first(knn, 1),
    f"nearest({_CLOUDS})": nearest,
    f"radius({_CLOUDS}, float r=1.0, int max_num_neighbors=32, int num_workers=1, "
    "bool ignore_same_index=False)": _clouds_first(radius, 1.0),
}
_LIBRARY = torch.library.Library("pyg", "FRAGMENT")
for _schema, _kernel in _OPERATORS.items():
    _name = _LIBRARY.define(f"{_schema} -> Tensor", "CONSERVATIVE")
    _LIBRARY.impl(_name, _kernel, "CompositeImplicitAutograd")

MODULES = {
    "pyg_lib": {"__version__": "0.6.0"},
    "pyg_lib.ops": named(fps, grid_cluster, knn, nearest, radius),
    "pyg_lib.sampler": absent("pyg_lib.sampler", "neighbor_sample"),
}
