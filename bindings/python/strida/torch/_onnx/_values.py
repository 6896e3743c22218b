"""Options as a graph holds them. One that it computes is a Value, or a list with Values in it."""

from typing import Any

import numpy as np
from onnxscript import ir
from onnxscript import opset20 as op

DataType = ir.DataType


def is_computed(option: Any) -> bool:
    return any(
        isinstance(x, ir.Value) for x in (option if isinstance(option, list | tuple) else [option])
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


def fits_float(*numbers: float) -> bool:
    """Whether an attribute holds them exactly."""
    return all(float(np.float32(x)) == x for x in numbers)
