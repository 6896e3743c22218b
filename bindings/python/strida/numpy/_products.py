import numpy as np

from .. import _options
from .._options import Sizes
from ._calls import Array, as_type, call, computed_type


def matmul(input: Array, other: Array) -> Array:
    _options.check_rank("matmul", "input", input.shape, 2, 3)
    _options.check_rank("matmul", "other", other.shape, 2, 3)
    product = call("matmul", *(x if x.ndim == 3 else x[None] for x in (input, other)))
    return product[0] if input.ndim == other.ndim == 2 else product


def deform_conv2d(
    input: Array,
    offset: Array,
    weight: Array,
    bias: Array | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    mask: Array | None = None,
) -> Array:
    window = _options.deform_window(
        offset.shape, weight.shape, None if bias is None else bias.shape, stride, padding, dilation
    )
    real = computed_type(input)
    mask = np.broadcast_to(real(1), offset[:, ::2].shape) if mask is None else as_type(real, mask)
    sums = call("deform_conv2d", input, as_type(real, offset), mask, weight, *window)
    if bias is not None:
        sums += bias[:, None, None]
    return sums
