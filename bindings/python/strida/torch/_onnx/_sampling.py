"""Sampling in standard nodes. The formulas are those of include/strida/ops/sampling."""

from functools import reduce
from typing import Any

import numpy as np
from onnxscript import opset20 as op

from ._values import (
    Value,
    all_float,
    as_double,
    as_float,
    as_list,
    constant,
    count_to,
    extent,
    is_finite,
    multiply_add,
    reshaped,
)

_FAR = 8.0  # A coordinate past this has all its taps outside the image.


class _Axes:
    """Maps a grid's coordinates to an input's pixels, and back. Lists are in the grid's order."""

    def __init__(self, input: Value, rank: int, align: bool) -> None:
        backwards = constant(range(rank - 1, 1, -1))
        self.length = as_float(op.Gather(op.Shape(input), backwards))
        self.span = self.length - 1.0 if align else self.length
        self.shift = constant(0 if align else -0.5, np.float32)

    def pixels(self, grid: Value) -> Value:
        return multiply_add(grid + 1.0, self.span / 2.0, self.shift)

    def unaligned_grid(self, pixels: Value) -> Value:
        return (pixels * 2.0 + 1.0 - self.length) / self.length

    def reflected(self, pixels: Value) -> Value:
        period = op.Max(self.span * 2.0, constant(1, np.float32))
        from_mirror = pixels - self.shift
        phase = multiply_add(-op.Floor(from_mirror / period), period, from_mirror)
        return op.Min(period - phase, phase) + self.shift

    def clamped(self, pixels: Value) -> Value:
        return op.Min(op.Relu(pixels), self.length - 1.0)


def _near(grid: Value) -> Value:
    """Brings far coordinates closer, and NaN with them."""
    return op.Clip(op.Where(op.IsNaN(grid), _FAR, grid), -_FAR, _FAR)


def _zero_where_lost(samples: Value, rank: int, is_lost: Value) -> Value:
    """`is_lost` has the grid's shape."""
    by_axis = (op.Gather(is_lost, constant(axis), axis=-1) for axis in range(rank - 2))
    return op.Where(op.Unsqueeze(reduce(op.Or, by_axis), constant([1])), 0.0, samples)


def _nearest(input: Value, grid: Value, padding: str, align: bool) -> Value:
    """The node gets the centres of the chosen pixels, and so meets no tie."""
    axes = _Axes(input, input.rank, align)
    pixels = axes.pixels(_near(grid) if padding == "border" else grid)
    if padding == "reflection":
        pixels = axes.reflected(pixels)
    is_lost = op.IsNaN(grid if padding == "border" else pixels)
    chosen = op.Round(pixels if padding == "zeros" else axes.clamped(pixels))
    centres = op.Where(is_lost, _FAR, _near(axes.unaligned_grid(chosen)))
    return op.GridSample(input, centres, mode="nearest")


def _reflecting(input: Value, grid: Value, align: bool) -> Value:
    """Runtimes reflect whole taps, which fails far away and on an aligned axis of one pixel."""
    axes = _Axes(input, input.rank, align)
    pixels = axes.reflected(axes.pixels(grid))
    span = op.Max(axes.span, constant(1, np.float32))
    inside = op.Where(op.Abs(grid) <= 1.0, grid, (pixels - axes.shift) * 2.0 / span - 1.0)
    samples = op.GridSample(input, _near(inside), padding_mode="border", align_corners=int(align))
    return _zero_where_lost(samples, input.rank, op.IsNaN(pixels))


def grid_sample(input: Value, grid: Value, mode: str, padding: str, align: bool) -> Value:
    # Runtimes disagree on whether a cubic's padding applies to the point or to each tap.
    if not all_float(input, grid) or (mode == "bicubic" and padding != "zeros"):
        return None
    if mode == "nearest":
        return _nearest(input, grid, padding, align)
    if padding == "reflection":
        return _reflecting(input, grid, align)
    samples = op.GridSample(
        input,
        _near(grid),
        mode=mode.removeprefix("bi"),
        padding_mode=padding,
        align_corners=int(align),
    )
    if padding == "border":
        return _zero_where_lost(samples, input.rank, op.IsNaN(grid))
    # On an aligned axis of one pixel, even a far coordinate is inside.
    if align and not all(isinstance(n, int) and n > 1 for n in input.shape[2:]):
        return _zero_where_lost(samples, input.rank, op.Not(is_finite(grid)))
    return samples


def sample_pixels(input: Value, pixels: Value) -> Value:
    """Bilinear samples at (x, y) in pixels, which are 0 outside and for NaN."""
    return op.GridSample(input, _near(_Axes(input, 4, False).unaligned_grid(pixels)))


def _pixel_centres(count: Value, align: bool) -> Value:
    span = op.Max(count - 1, constant(1)) if align else count
    return as_float(as_double(count_to(count) * 2 + 1 - count) / as_double(span))


def affine_grid(theta: Value, size: Any, align: bool) -> Value:
    """AffineGrid puts the one pixel of an aligned axis at -1, and PyTorch at 0."""
    axes = len(size) if isinstance(size, list | tuple) else size.shape[0]
    if not all_float(theta):
        return None
    # This fails for matrices of another shape.
    matrices = reshaped(theta, extent(theta, 0), *[1] * axes, axes, axes + 1)
    grid = op.Gather(matrices, constant(axes), axis=-1)
    for column in range(axes):
        centres = _pixel_centres(op.Gather(as_list(size), constant([axes - 1 - column])), align)
        along = op.Reshape(centres, constant([-1, *[1] * (column + 1)]))
        grid = grid + op.Gather(matrices, constant(column), axis=-1) * along
    return grid
