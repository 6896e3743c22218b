"""Options and small formulas as a graph holds them.

An option that the graph computes is a Value, or a list with Values in it. Beside a Value, Python's
floats stand for float32 and its integers for int64.
"""

import math
from typing import Any

import numpy as np
from onnxscript import ir
from onnxscript import opset20 as op

DataType = ir.DataType
Value = Any


def is_computed(*options: Any) -> bool:
    return any(
        is_computed(*x) if isinstance(x, list | tuple) else isinstance(x, ir.Value) for x in options
    )


def constant(values: Any, dtype: type[np.generic] = np.int64) -> Any:
    return op.Constant(value=ir.tensor(np.array(values, dtype)))


def as_list(option: Any, real: bool = False) -> Any:
    """A tensor of one axis, of int64 or float64."""
    if isinstance(option, list | tuple):
        return op.Concat(*(as_list(x, real) for x in option), axis=0)
    if not isinstance(option, ir.Value):
        return constant([option], np.float64 if real else np.int64)
    return op.Reshape(
        op.Cast(option, to=DataType.DOUBLE if real else DataType.INT64), constant([-1])
    )


def all_float(*values: Value) -> bool:
    return all(x.dtype == DataType.FLOAT for x in values)


def as_float(value: Value) -> Value:
    return op.Cast(value, to=DataType.FLOAT)


def as_double(value: Value) -> Value:
    return op.Cast(value, to=DataType.DOUBLE)


def as_integer(value: Value) -> Value:
    return op.Cast(value, to=DataType.INT64)


def extent(value: Value, axis: int) -> Value:
    """As a list of one number."""
    return op.Shape(value, start=axis, end=axis + 1)


def reshaped(value: Value, *extents: Any) -> Value:
    return op.Reshape(value, as_list(extents), allowzero=1)


def count_to(count: Value) -> Value:
    """0, 1, ..., count - 1, in int64."""
    return op.Range(constant(0), op.Squeeze(count), constant(1))


def is_finite(value: Value) -> Value:
    return op.Abs(value) < math.inf


def multiply_add(a: Value, b: Value, c: Value) -> Value:
    """Rounded once, as in the kernels: a double holds the product of two floats."""
    return as_float(as_double(a) * as_double(b) + as_double(c))
