"""Calls the extension on the arrays' own memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _options
from .._framework import Framework
from .._records import RECORDS

Array = NDArray[Any]

_ALL_THREADS = 0


def _expose(array: Array) -> Array:
    if array.dtype.kind not in "biufc" or not array.dtype.isnative:
        expected = "numbers in this machine's byte order"
        raise ValueError(f"strida: expected {expected}, got {array.dtype}; convert it with astype")
    return array


def _allocate(_: Array, dtype: str, shape: Sequence[int], order: Sequence[int]) -> Array:
    if not order:
        return np.empty(shape, dtype)
    return np.empty([shape[axis] for axis in order], dtype).transpose(np.argsort(order))


_FRAMEWORK = _expose, _allocate, lambda model, *shape: np.empty(shape, model.dtype)


def call(name: str, *arguments: Any) -> Any:
    record = RECORDS[name]
    count = len(record.inputs)
    # A field of packed records lies at addresses that its type cannot be read from.
    inputs = [None if x is None else np.require(x, requirements="A") for x in arguments[:count]]
    return record.forward(_FRAMEWORK, _ALL_THREADS, (*inputs, *arguments[count:]))


def computed_type(data: Array) -> type[np.floating]:
    return np.float64 if data.dtype.type is np.float64 else np.float32


def as_type(dtype: type[np.floating], array: Array) -> Array:
    return _expose(array).astype(dtype, casting="same_kind", copy=False)


def widened(operator: str, argument: str, array: Array) -> Array:
    """For data whose type the result takes."""
    if array.dtype.kind != "f":
        _options.fail(operator, argument, "a floating type", array.dtype)
    return as_type(computed_type(array), array)


def _multiply_groups(ones: Array, groups: Array, rows: Array) -> Array:
    products = ones.repeat(rows.shape[2], 2)
    np.multiply.at(products, (groups[..., 0], np.arange(rows.shape[1])), rows)
    return products


def _cast(array: Array, dtype: Any) -> Array:
    if _expose(array).dtype.kind == "c" and array.dtype != dtype:
        raise ValueError(f"strida: expected real numbers, got {array.dtype}")
    return array.astype(dtype, copy=False)


NUMPY = Framework(
    module=np,
    call=call,
    cast=_cast,
    contiguous=np.ascontiguousarray,
    kind=lambda array: array.dtype.kind,
    size=int,
    less_one=lambda size: max(size - 1, 0),
    surely=bool,
    is_stretched=lambda x, axis: x.shape[axis] == 1 or (x.shape[axis] > 0 and x.strides[axis] == 0),
    greatest=lambda integers: int(integers.max(initial=-1)),
    multiply_groups=_multiply_groups,
)
