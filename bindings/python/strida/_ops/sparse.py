"""Operators on the stored sites of a sparse volume."""

from collections.abc import Sequence
from typing import Any

from .._framework import Array, Operand, framework_of
from .._options import Options, Sizes, choice, fail, flag, sizes

__all__ = ["sparse_max_pool3d_coo"]

_POOL = "sparse_max_pool3d"


def pool_window(
    kernel_size: Sizes, stride: Sizes | None, padding: Sizes | str, dilation: Sizes, ceil_mode: bool
) -> Options:
    """The options of `pool_map` that follow its grid."""
    ceil_mode, same_padding = flag(_POOL, "ceil_mode", ceil_mode), False
    if isinstance(padding, str):
        same_padding = choice(_POOL, "padding", padding.upper(), ("SAME", "VALID")) == 0
        if ceil_mode and not same_padding:
            fail(_POOL, "ceil_mode", "False with VALID padding", ceil_mode)
        padding = 0
    return (
        sizes(_POOL, "kernel_size", kernel_size, 3),
        sizes(_POOL, "stride", kernel_size if stride is None else stride, 3),
        sizes(_POOL, "padding", padding, 3, least=0),
        sizes(_POOL, "dilation", dilation, 3),
        ceil_mode,
        same_padding,
    )


def max_pooled(
    indices: Array, values: Operand, shape: Sequence[int], window: Options
) -> tuple[Array, Array, Any]:
    """The pooled indices, their values, and their grid."""
    xp = framework_of(indices)
    if indices.ndim != 2 or indices.shape[0] != 4:
        expected = "shape (4, nnz); transpose an (nnz, 4) array"
        fail(_POOL, "indices", expected, tuple(indices.shape))
    grid = sizes(_POOL, "shape", shape, 4, least=0)
    sites, *lists, pooled_grid = xp.records["pool_map"](indices.swapaxes(0, 1), grid, *window)
    return sites.swapaxes(0, 1), xp.records["pool_maxima"](values, *lists, False), pooled_grid


def sparse_max_pool3d_coo(
    indices: Array,
    values: Operand,
    shape: Sequence[int],
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> tuple[Array, Array]:
    """Takes the maximum of a sparse volume's stored sites in each window that holds any.

    `values` (nnz, C) lie at distinct `indices` (4, nnz), int32 or int64, on a grid whose `shape` is
    (N, D, H, W). The result is the pooled indices (4, M), sorted, and their values (M, C).

    `kernel_size`, `stride`, `padding` and `dilation` are each one number or three. The stride is by
    default the kernel's size, and the padding may also be "SAME" or "VALID". `ceil_mode` rounds the
    pooled grid's lengths up.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> indices = torch.tensor([[0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 5]]).T  # at w = 0, 1, 5
        >>> values = torch.tensor([[1.0], [3], [-2]])
        >>> sites, maxima = ops.sparse_max_pool3d_coo(indices, values, (1, 1, 1, 6), (1, 1, 2))
        >>> sites.T.tolist(), maxima.tolist()
        ([[0, 0, 0, 0], [0, 0, 0, 2]], [[3.0], [-2.0]])
    """
    window = pool_window(kernel_size, stride, padding, dilation, ceil_mode)
    return max_pooled(indices, values, shape, window)[:2]
