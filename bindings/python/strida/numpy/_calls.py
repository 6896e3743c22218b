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


def computed_type(*arrays: Array) -> type[np.floating]:
    return np.float64 if any(x.dtype.type is np.float64 for x in arrays) else np.float32


def as_type(dtype: type[np.floating], array: Array) -> Array:
    return _expose(array).astype(dtype, casting="same_kind", copy=False)


def widened(operator: str, argument: str, array: Array) -> Array:
    """For data whose type the result takes."""
    if array.dtype.kind != "f":
        _options.fail(operator, argument, "a floating type", array.dtype)
    return as_type(computed_type(array), array)


def _multiply_groups(rows: Array, groups: Array, count: int) -> Array:
    products = np.ones((count, rows.shape[1]), rows.dtype)
    np.multiply.at(products, groups, rows)
    return products


NUMPY = Framework(
    module=np,
    call=call,
    cast=lambda array, dtype: array.astype(dtype, copy=False),
    arange=lambda count, _: np.arange(count),
    strides=lambda array: array.strides,
    contiguous=np.ascontiguousarray,
    is_floating=lambda array: array.dtype.kind in "fc",
    multiply_groups=_multiply_groups,
    constant=lambda array: array,
    repeat=lambda values, counts, _: np.repeat(values, counts),
)
