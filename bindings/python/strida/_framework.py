"""What code that is written once for PyTorch and NumPy needs of either.

Such code may branch on ranks and types. Sizes, strides and data may differ when a graph runs, so it
leaves them to the records, or asks `surely` and `is_stretched`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ._options import fail

Array = Any


class Framework(NamedTuple):
    module: Any  # for what both spell alike
    call: Callable[..., Any]  # a record, by its name
    cast: Callable[[Array, Any], Array]
    contiguous: Callable[[Array], Array]
    kind: Callable[[Array], str]  # NumPy's letter: "b", "i", "u", "f" or "c"
    size: Callable[[Any], Any]  # an integer that an array may hold, in the form that a shape takes
    less_one: Callable[[Any], Any]  # of a size, but at least 0
    surely: Callable[[Any], bool]  # false if the sizes of some later call may make it so
    is_stretched: Callable[[Array, int], bool]  # whether it surely has one value along that axis
    greatest: Callable[[Array], Array]  # of some integers and -1
    multiply_groups: Callable[[Array, Array, Array], Array]  # ones, the rows' groups, and the rows

    def real_type(self, *arrays: Array) -> Any:
        """Float32 if it holds every value of their types, and otherwise float64."""
        wide = any(x.dtype.itemsize > (4 if self.kind(x) == "f" else 2) for x in arrays)
        return self.module.float64 if wide else self.module.float32

    def result_type(self, *arrays: Array) -> Any:
        """That of a ratio: float64 if any is, and otherwise float32."""
        wide = any(x.dtype == self.module.float64 for x in arrays)
        return self.module.float64 if wide else self.module.float32

    def reals(self, *arrays: Array) -> list[Array]:
        real = self.real_type(*arrays)
        return [self.cast(x, real) for x in arrays]

    def ranks(self, numbers: Array) -> Array:
        """Small int64 in the same order, which are equal only where the numbers are."""
        return self.module.unique(numbers, return_inverse=True)[1]

    def scored(self, boxes: Array, scores: Array) -> list[Array]:
        """Both as reals. Even a double would make ties of large integers."""
        is_wide = self.kind(scores) in "iu" and scores.dtype.itemsize == 8
        return self.reals(boxes, self.ranks(scores) if is_wide else scores)

    def indices(self, operator: str, argument: str, numbers: Array) -> Array:
        """As int32. A number that it cannot hold stays out of range."""
        if numbers.dtype == self.module.int64:
            return self.cast(numbers.clip(-(2**31), 2**31 - 1), self.module.int32)
        if numbers.dtype != self.module.int32:
            fail(operator, argument, "int32 or int64", numbers.dtype)
        return numbers

    def check_integers(self, operator: str, argument: str, numbers: Array) -> None:
        if self.kind(numbers) not in "iu":
            fail(operator, argument, "integers", numbers.dtype)

    def differ(self, shape: Any, other: Any) -> bool:
        """Whether two shapes surely do."""
        return len(shape) != len(other) or any(
            self.surely(n != m) for n, m in zip(shape, other, strict=True)
        )
