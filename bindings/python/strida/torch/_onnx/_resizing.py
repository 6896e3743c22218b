"""Resizing in standard nodes. The formulas are those of include/strida/ops/resizing/resize.hpp.

Resize divides by a scale where the kernels multiply by a ratio, and so finds other pixels and
weights. It also has its own rules for an axis that keeps its size. Gather reads the right ones.
"""

import math
from typing import Any

import numpy as np
from onnxscript import opset20 as op

from ._values import (
    DataType,
    Value,
    all_float,
    as_double,
    as_float,
    as_integer,
    as_list,
    constant,
    count_to,
    extent,
    is_computed,
    multiply_add,
)

_COMMON = DataType.FLOAT, DataType.FLOAT16, DataType.UINT8  # which runtimes have Resize for


class _Axis:
    """What each output reads along one axis. Tables have a row for each tap."""

    def __init__(self, inputs: Value, outputs: Value, align: bool, scale: float) -> None:
        self.inputs, self.align = inputs, align
        self.keeps_size = op.Equal(inputs, outputs)
        self.numbers = as_float(count_to(outputs))
        if align:
            self.ratio = op.Where(outputs > 1, as_float(inputs - 1) / as_float(outputs - 1), 0.0)
        elif scale > 0:
            self.ratio = constant([min(1 / scale, 2.0**60)], np.float32)
        else:
            self.ratio = as_float(inputs) / as_float(outputs)

    def clamped(self, pixels: Value) -> Value:
        return as_integer(op.Min(op.Relu(pixels), as_float(self.inputs - 1)))

    def nearest(self, shift: float) -> Value:
        pixels = (self.numbers + shift) * self.ratio
        return self.clamped(op.Where(self.keeps_size, self.numbers, pixels))

    def interpolating(self, is_cubic: bool) -> tuple[Value, Value]:
        """The taps' pixels, and their weights."""
        copies = self.keeps_size
        if is_cubic:
            copies = op.And(copies, op.Equal(self.ratio, constant(1, np.float32)))
        centre = 0.0 if self.align else 0.5
        moved = multiply_add(self.ratio, self.numbers + centre, constant(-centre, np.float32))
        position = op.Where(copies, self.numbers, op.Min(moved, as_float(self.inputs * 2 + 2)))
        whole = op.Floor(position)
        steps = constant([[-1], [0], [1], [2]] if is_cubic else [[0], [1]], np.float32)
        t = op.Unsqueeze(position - whole, constant([0]))
        weights = op.Concat(*(_cubic_weights(t) if is_cubic else (1.0 - t, t)), axis=0)
        pixels = self.clamped(op.Where(copies, whole, whole + steps))
        # Taps on one pixel share its weight equally, so that an infinite pixel does not give NaN.
        are_one = as_float(op.Equal(op.Unsqueeze(pixels, constant([1])), pixels))
        return pixels, _sum(are_one * weights, 1) / _sum(are_one, 1)

    def antialiasing(self, is_cubic: bool) -> tuple[Value, Value]:
        """The taps' pixels, and their weights."""
        ratio = op.Where(self.keeps_size, 1.0, self.ratio)
        stretch = op.Max(ratio, constant(1, np.float32))
        support = stretch * (2.0 if is_cubic else 1.0)
        middle = (self.numbers + 0.5) * ratio
        first, last = (
            op.Where(self.keeps_size, as_integer(self.numbers), self.clamped(op.Floor(end)))
            for end in (middle - support + 0.5, middle + support + 0.5 - 1.0)
        )
        last = op.Max(first, last)
        pixels = first + op.Unsqueeze(count_to(op.ReduceMax(last - first) + 1), constant([1]))
        distance = op.Abs(as_float(pixels) - middle + 0.5) / stretch
        filtered = _cubic_filter(distance) if is_cubic else op.Relu(1.0 - distance)
        weights = op.Where(pixels > last, 0.0, filtered)
        return op.Min(pixels, last), weights / _sum(weights, 0)


def _cubic_weights(t: Value) -> list[Value]:
    """Keys' cubic with A = -0.75, for the four pixels around a point `t` past the second."""
    s = 1.0 - t
    inner = [(x * 1.25 - 2.25) * x * x + 1.0 for x in (t, s)]
    return [t * -0.75 * s * s, *inner, s * -0.75 * t * t]


def _cubic_filter(distance: Value) -> Value:
    """Keys' cubic with A = -0.5."""
    inner = (distance * 1.5 - 2.5) * distance * distance + 1.0
    rest = op.Relu(2.0 - distance)
    return op.Where(distance < 1.0, inner, (1.0 - distance) * rest * rest / 2.0)


def _sum(value: Value, axis: int) -> Value:
    return op.ReduceSum(value, constant([axis]), keepdims=0)


def _filtered(images: Value, axis: int, rank: int, pixels: Value, weights: Value) -> Value:
    if axis + 1 < rank:
        weights = op.Unsqueeze(weights, constant(range(2, rank + 1 - axis)))
    return _sum(op.Gather(images, pixels, axis=axis) * weights, axis)


def _known_factors(input: Value, size: Any, scales: list[float]) -> list[float]:
    """What each axis is scaled by, or NaN if only the graph can tell."""
    if is_computed(size):
        return [math.nan] * len(scales)
    if any(scales):
        return [math.nan] * len(scales) if size else scales
    pairs = zip(size, input.shape[2:], strict=True)
    return [m / n if isinstance(n, int) and n > 0 else math.nan for m, n in pairs]


def _by_powers_of_two(input: Value, factors: list[float], mode: str) -> Value:
    """These round nothing, so Resize agrees, and is faster."""
    return op.Resize(
        input,
        None,
        constant([1, 1, *factors], np.float32),
        mode="linear" if mode == "bilinear" else "nearest",
        coordinate_transformation_mode="asymmetric" if mode == "nearest" else "half_pixel",
        nearest_mode="floor" if mode == "nearest" else "round_prefer_ceil",
    )


def resize(
    input: Value,
    size: Any,
    mode: str,
    align: bool,
    scales: list[float],
    antialias: bool,
    recompute: bool,
) -> Value:
    is_nearest, rank = mode.startswith("nearest"), len(input.shape)
    if mode in ("area", "lanczos") or (is_nearest and (align or antialias)):
        return None
    if is_computed(scales) or not (is_nearest or all_float(input)):
        return None
    factors = _known_factors(input, size, scales)
    # ONNX Runtime would take linear resizing on three axes for that of a volume.
    has_kernel = input.dtype in _COMMON if is_nearest else mode == "bilinear" and rank > 3
    is_plain = has_kernel and not (align or antialias or recompute)
    if is_plain and all(math.frexp(x)[0] == 0.5 and x != 1 for x in factors):
        return _by_powers_of_two(input, factors, mode)
    if not is_computed(size) and len(size) == 0:
        size = as_integer(as_double(op.Shape(input, start=2)) * constant(scales, np.float64))
    sizes, result = as_list(size), input
    # Gather is slowest along the last axis, so that one is taken while the array is small.
    shrinks = antialias if math.isnan(factors[0]) else factors[0] < 1
    for axis in range(2, rank)[:: 1 if shrinks else -1]:
        outputs = op.Gather(sizes, constant([axis - 2]))
        along = _Axis(extent(input, axis), outputs, align, 0 if recompute else scales[axis - 2])
        if is_nearest:
            result = op.Gather(result, along.nearest(0.0 if mode == "nearest" else 0.5), axis=axis)
        else:
            taps = (along.antialiasing if antialias else along.interpolating)(mode == "bicubic")
            result = _filtered(result, axis, rank, *taps)
    return result
