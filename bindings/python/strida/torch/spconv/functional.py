"""Sums of sparse tensors on different sites."""

import torch

from ..._options import fail
from .._dispatcher._shortcut import shortcut
from .._framework import TORCH
from ._maps import Map
from ._tensor import SparseConvTensor, check_sparse, grid_of, own_columns

__all__ = ["sparse_add", "sparse_add_hash_based"]

_merge_sites = shortcut("merge_sites")
_segment_sum = shortcut("segment_sum")


def sparse_add(*tens: SparseConvTensor) -> SparseConvTensor:
    """Adds the tensors `tens`, which have one grid and equally many channels, site by site.

    The result has every site of theirs once, sorted. It keeps the keys that an inverse convolution
    may use, and of equal ones the first tensor's.
    """
    if not tens:
        fail("sparse_add", "tens", "at least one tensor", "none")
    first, keys = tens[0], {}
    for x in reversed(tens):
        check_sparse("sparse_add", x)
        for key, known in x.indice_dict.items():
            if not isinstance(known, Map) or known.window.kind != "submanifold":
                keys[key] = known
    shapes = [(x.batch_size, *x.spatial_shape, x.features.shape[1]) for x in tens]
    if any(TORCH.differ(shapes[0], shape) for shape in shapes):
        fail("sparse_add", "tens", "one batch size, spatial shape and number of channels", shapes)
    sites, *lists = _merge_sites(torch.cat([x.indices for x in tens]), grid_of(first))
    sums = _segment_sum(torch.cat([x.features for x in tens]), *lists, False)
    indices = own_columns(sites, len(first.spatial_shape))
    return SparseConvTensor(sums, indices, first.spatial_shape, first.batch_size, indice_dict=keys)


def sparse_add_hash_based(*tens: SparseConvTensor) -> SparseConvTensor:
    """Is another name for the `sparse_add` of `tens`, as in spconv."""
    return sparse_add(*tens)
