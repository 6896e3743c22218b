"""What code that is written once for PyTorch and NumPy needs of either."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Array = Any


class Framework(NamedTuple):
    module: Any  # for what both spell alike
    call: Callable[..., Any]  # a record, by its name
    cast: Callable[[Array, Any], Array]
    arange: Callable[[int, Array], Array]  # int64, beside that array
    strides: Callable[[Array], Sequence[int]]
    contiguous: Callable[[Array], Array]
    is_floating: Callable[[Array], bool]
    multiply_groups: Callable[[Array, Array, int], Array]  # rows, their groups, and the count
    constant: Callable[[Array], Array]  # the same values, with no gradient
    repeat: Callable[[Array, Array, int], Array]  # each value as often as its count, and the total

    def reals(self, *arrays: Array) -> list[Array]:
        """All as float64 if any is, and otherwise as float32."""
        wide = any(x.dtype == self.module.float64 for x in arrays)
        return [self.cast(x, self.module.float64 if wide else self.module.float32) for x in arrays]
