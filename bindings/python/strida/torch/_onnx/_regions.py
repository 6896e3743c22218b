"""roi_align in standard nodes. The formulas are those of include/strida/ops/regions."""

from typing import Any

import numpy as np
from onnxscript import opset20 as op

from ._values import (
    Value,
    all_float,
    as_float,
    as_integer,
    as_list,
    constant,
    count_to,
    extent,
    is_computed,
    is_finite,
    multiply_add,
)

_LOWEST = float(np.finfo(np.float32).min)
_OUTSIDE = -4, -4, -3, -3  # a roi that pools to 0


def _checked_images(input: Value, rois: Value) -> Value:
    """Gather fails for a bad index, where RoiAlign may read stray memory."""
    index, count = op.Gather(rois, constant(0), axis=1), extent(input, 0)
    is_whole = op.Equal(op.Abs(op.Floor(index)), index)
    is_good = op.And(is_whole, index < as_float(count))
    return op.Gather(count_to(count), op.Where(is_good, as_integer(index), count))


def _both(is_true: Value) -> Value:
    """Along x and along y, as (K, 1)."""
    return op.And(*(op.Gather(is_true, constant([axis]), axis=1) for axis in range(2)))


def _bin_weights(start: Value, width: Value, bins: int, length: Value, most: Value) -> Value:
    """The share (K, bins, length) of each pixel in each bin, along one axis."""
    start, width = (op.Unsqueeze(x, constant([1, 2])) for x in (start, width))
    numbers, end = as_float(count_to(most)), as_float(length)
    samples = op.Min(op.Ceil(width), as_float(most))
    corners = multiply_add(constant(np.arange(bins)[:, None], np.float32), width, start)
    places = multiply_add(numbers + 0.5, width / samples, corners)
    counts = op.And(numbers < samples, op.And(places >= -1.0, places <= end))
    places = op.Where(counts, op.Min(op.Relu(places), end - 1.0), 0.0)
    low, share = op.Floor(places), as_float(counts) / samples
    upper = (places - low) * share
    return op.ScatterElements(
        op.ConstantOfShape(as_list([extent(start, 0), bins, length])),
        as_integer(op.Concat(low, op.Ceil(places), axis=2)),
        op.Concat(share - upper, upper, axis=2),
        axis=2,
        reduction="add",
    )


def _rows_where(is_true: Value) -> Value:
    return op.Gather(op.NonZero(is_true), constant(0))


def _with_wide_rois(
    pooled: Value,
    input: Value,
    images: Value,
    starts: Value,
    widths: Value,
    is_wide: Value,
    size: Any,
) -> Value:
    """A bin takes at most H + W samples a side, which RoiAlign cannot do. Such rois are rare, and
    are pooled by a matrix along each axis."""
    rows, most = _rows_where(is_wide), extent(input, 2) + extent(input, 3)

    def weights(axis: int) -> Value:
        start, width = (op.Gather(x, constant(1 - axis), axis=1) for x in (starts, widths))
        length = extent(input, 2 + axis)
        return _bin_weights(
            op.Gather(start, rows), op.Gather(width, rows), size[axis], length, most
        )

    down, across = weights(0), weights(1)
    # Each takes a copy of its image, but the rois of a diverged model have no sample in it.
    largest = [op.ReduceMax(x, constant([1, 2]), keepdims=0) for x in (down, across)]
    touching = _rows_where(op.Min(*largest) > 0.0)
    rows, down, across = (
        op.Unsqueeze(op.Gather(x, touching), constant([1])) for x in (rows, down, across)
    )
    planes = op.Gather(input, op.GatherND(images, rows))
    means = down @ planes @ op.Transpose(across, perm=[0, 1, 3, 2])
    return op.ScatterND(pooled, rows, means)


def roi_align(
    input: Value,
    rois: Value,
    size: Any,
    kind: str,
    scale: float,
    ratio: int,
    aligned: bool,
    clockwise: bool,
) -> Value:
    if kind != "roi_align" or is_computed(size, scale, ratio) or not all_float(input, rois):
        return None
    images = _checked_images(input, rois)
    corners = op.Gather(rois, constant([1, 2, 3, 4]), axis=1) * constant([scale], np.float32)
    # ONNX Runtime refuses infinity, and an unaligned roi that ends there still has a pixel.
    corners = op.Where(corners < _LOWEST, _LOWEST, corners)
    starts, ends = op.Split(corners - (0.5 if aligned else 0.0), axis=1, num_outputs=2)
    sides = ends - starts
    if not aligned:
        sides = op.Where(sides < 1.0, 1.0, sides)
    widths = sides / constant(size[::-1], np.float32)
    is_plain = _both(op.And(is_finite(starts), is_finite(sides)))
    if ratio <= 0:
        has_samples = op.And(is_plain, _both(widths > 0.0))
        fits = _both(widths <= as_float(extent(input, 2) + extent(input, 3)))
        is_plain, is_wide = op.And(has_samples, fits), op.And(has_samples, op.Not(fits))
    pooled = op.RoiAlign(
        input,
        op.Where(is_plain, corners, constant(_OUTSIDE, np.float32)),
        images,
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
        output_height=size[0],
        output_width=size[1],
        sampling_ratio=max(ratio, 0),
    )
    if ratio > 0:
        return pooled
    return _with_wide_rois(pooled, input, images, starts, widths, is_wide, size)
