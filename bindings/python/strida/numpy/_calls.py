"""Calls the extension on the arrays' own memory."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._framework import FRAMEWORKS, Framework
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


def _aligned(array: Any) -> Any:
    """A field of packed records lies at addresses that its type cannot be read from."""
    if array is None or (type(array) is np.ndarray and array.flags.aligned):
        return array
    return np.require(array, requirements="A")


def call(name: str, *arguments: Any) -> Any:
    """Runs a record's forward pass on its inputs and options."""
    record = RECORDS[name]
    count = len(record.inputs)
    inputs = map(_aligned, arguments[:count])
    return record.forward(_FRAMEWORK, _ALL_THREADS, (*inputs, *arguments[count:]))


class _NumPy(Framework):
    module = np
    array_type = np.ndarray
    records = {name: partial(call, name) for name in RECORDS}

    def kind(self, array: Array) -> str:
        return array.dtype.kind

    def cast(self, array: Array, dtype: Any) -> Array:
        if _expose(array).dtype.kind == "c" and array.dtype != dtype:
            raise ValueError(f"strida: expected real numbers, got {array.dtype}")
        return array.astype(dtype, copy=False)

    def contiguous(self, array: Array) -> Array:
        return np.ascontiguousarray(array)

    def constant_copy(self, array: Array) -> Array:
        return np.array(array, order="C")

    def ones(self, like: Array, shape: Sequence[int], dtype: Any) -> Array:
        return np.ones(shape, dtype)

    def from_list(self, like: Array, numbers: Any) -> Array:
        return np.array(numbers)

    def random(self, like: Array) -> Array:
        return np.random.random(like.shape)

    def unsqueeze(self, array: Array, axis: int) -> Array:
        return array[(slice(None),) * axis + (None,)]  # `np.expand_dims` is many times slower.

    def broadcast(self, *arrays: Array) -> Sequence[Array]:
        return np.broadcast_arrays(*arrays)

    def split(self, array: Array, lengths: list[int], axis: int) -> Sequence[Array]:
        return np.split(array, list(accumulate(lengths[:-1])), axis)

    def prepend_column(self, matrix: Array, value: int) -> Array:
        return np.insert(matrix, 0, value, axis=1)

    def greatest(self, integers: Array) -> int:
        return int(integers.max(initial=-1))

    def multiply_groups(self, ones: Array, groups: Array, rows: Array) -> Array:
        products = ones.repeat(rows.shape[2], 2)
        np.multiply.at(products, (groups[..., 0], np.arange(rows.shape[1])), rows)
        return products

    def is_stretched(self, array: Array, axis: int) -> bool:
        return array.shape[axis] == 1 or (array.shape[axis] > 0 and array.strides[axis] == 0)


FRAMEWORKS.append(((np.ndarray,), _NumPy()))
