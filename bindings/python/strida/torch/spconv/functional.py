"""Sums of sparse tensors on different sites.

Example:
    >>> import torch
    >>> from strida.torch.spconv import SparseConvTensor, functional
    >>> a = SparseConvTensor.from_dense(torch.tensor([[[1.0], [0]]]))
    >>> b = SparseConvTensor.from_dense(torch.tensor([[[0.0], [2]]]))
    >>> functional.sparse_add(a, b).dense().tolist()
    [[[1.0, 2.0]]]
"""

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

    The result has every site of theirs once, sorted. It keeps each `indice_key` that an inverse
    convolution may use. Where two tensors have the same key, the earlier one's is kept.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> a = spconv.SparseConvTensor.from_dense(torch.tensor([[[1.0], [2], [0], [0]]]))
        >>> b = spconv.SparseConvTensor.from_dense(torch.tensor([[[0.0], [10], [0], [20]]]))
        >>> total = spconv.functional.sparse_add(a, b)
        >>> total.indices.tolist(), total.features.tolist()
        ([[0, 0], [0, 1], [0, 3]], [[1.0], [12.0], [20.0]])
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
    """Adds the tensors `tens` site by site. It is spconv's other name for `sparse_add`.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> a = spconv.SparseConvTensor.from_dense(torch.tensor([[[1.0], [2], [0]]]))
        >>> b = spconv.SparseConvTensor.from_dense(torch.tensor([[[0.0], [10], [20]]]))
        >>> spconv.functional.sparse_add_hash_based(a, b).features.tolist()
        [[1.0], [12.0], [20.0]]
    """
    return sparse_add(*tens)
