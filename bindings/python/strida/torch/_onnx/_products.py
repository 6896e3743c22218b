"""Products in standard nodes."""

import math

import numpy as np
from onnxscript import opset20 as op

from ._sampling import sample_pixels
from ._values import (
    DataType,
    Value,
    all_float,
    as_float,
    as_list,
    constant,
    count_to,
    extent,
    is_computed,
    reshaped,
)


def _shared_product(a: Value, b: Value) -> Value:
    """`a` has a batch of one, which ONNX Runtime 1.18 does not broadcast to an empty one."""
    return op.MatMul(op.Slice(a, constant([0]), extent(b, 0)), b)


def matmul(a: Value, b: Value) -> Value:
    if a.dtype == DataType.BFLOAT16:  # ONNX Runtime has no kernel for it on the CPU.
        return None
    if a.shape[0] != 1 or b.shape[0] == 1:
        return op.MatMul(a, b)
    product, depth = _shared_product(a, b), a.shape[2]
    if isinstance(depth, int) and depth > 0:
        return product
    return op.Expand(
        product, as_list([extent(b, 0), 1, 1])
    )  # 1.18 loses the batch at a depth of 0.


def deform_conv2d(
    input: Value,
    offset: Value,
    mask: Value,
    weight: Value,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    convention: int = 0,
) -> Value:
    """Samples each tap, and multiplies. ONNX Runtime has DeformConv only from 1.25 on.

    The conventions differ only in their gradients.
    """
    channels, offsets, (filters, in_group, *window) = input.shape[1], offset.shape[1], weight.shape
    sizes = channels, offsets, filters, in_group, *window
    if not all_float(input, weight) or not all(isinstance(n, int) and n > 0 for n in sizes):
        return None
    if is_computed(stride, padding, dilation):
        return None
    taps = math.prod(window)
    groups, offset_groups = channels // in_group, offsets // (2 * taps)
    rows, cols = (
        (extent(input, 2 + axis) + (2 * padding[axis] - dilation[axis] * (window[axis] - 1) - 1))
        / stride[axis]
        + 1
        for axis in range(2)
    )
    images = extent(input, 0)
    planes = images * offset_groups
    # These fail for offsets of another shape.
    moves = reshaped(offset, planes, taps, 2, rows, cols)
    shares = reshaped(mask, planes, 1, rows * taps, cols)

    def places(axis: int, count: Value) -> Value:
        starts = np.indices(window)[axis].reshape(-1, 1, 1) * dilation[axis] - padding[axis]
        steps = op.Unsqueeze(count_to(count) * stride[axis], constant([1 - axis]))
        moved = as_float(constant(starts) + steps) + op.Gather(moves, constant(axis), axis=2)
        return reshaped(moved, planes, rows * taps, cols, 1)

    y, x = places(0, rows), places(1, cols)
    by_group = reshaped(input, planes, channels // offset_groups, op.Shape(input, start=2))
    samples = sample_pixels(by_group, op.Concat(x, y, axis=3))
    is_lost = op.Reshape(op.Or(op.IsNaN(x), op.IsNaN(y)), op.Shape(shares), allowzero=1)
    columns = samples * op.Where(is_lost, math.nan, shares)
    sums = _shared_product(
        reshaped(weight, 1, groups, filters // groups, in_group * taps),
        reshaped(columns, images, groups, in_group * taps, rows * cols),
    )
    return reshaped(sums, images, filters, rows, cols)
