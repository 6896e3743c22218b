"""What the functions of `_ops` need of PyTorch or NumPy, and how they are bound to either.

Those functions may branch on ranks and types. Sizes, strides and data may differ when a graph runs,
so they leave them to the records, or ask `surely` and `is_stretched`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ._options import fail

# A function's first array decides the framework, and so the type of its results.
Array = TypeVar("Array", "Tensor", "NDArray[Any]")

# Its other arrays. As `Array`s they would need one dtype, or mypy would take them for objects.
if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor

    Operand: TypeAlias = Tensor | NDArray[Any]
else:
    Operand = Array

# What PyTorch must know of some names. Each family adds its own.
AUTOCAST_TO_FLOAT: set[str] = set()  # records that autocast runs in float32
DETACHED: set[str] = set()  # records whose results require no gradient
TRACED_BY_FX: set[str] = set()  # functions that read no shape or type, so need not be its leaves


class Framework(ABC):
    """Its defaults suit a framework that makes no graphs and has no autocast."""

    module: Any  # for what both spell alike
    array_type: type[Any]
    records: Mapping[str, Callable[..., Any]]  # each takes its inputs, and then its options

    # Arrays.

    @abstractmethod
    def kind(self, array: Any) -> str:
        """NumPy's letter for its type: "b", "i", "u", "f" or "c"."""

    @abstractmethod
    def cast(self, array: Any, dtype: Any) -> Any:
        """The array itself if it has that type. It refuses to drop imaginary parts."""

    @abstractmethod
    def contiguous(self, array: Any) -> Any:
        """The array itself if it is."""

    @abstractmethod
    def constant_copy(self, array: Any) -> Any:
        """A contiguous one, through which no gradient flows."""

    @abstractmethod
    def ones(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        """On the device of `like`."""

    @abstractmethod
    def from_list(self, like: Any, numbers: Any) -> Any:
        """On the device of `like`."""

    @abstractmethod
    def random(self, like: Any) -> Any:
        """Doubles from 0 up to 1, from the framework's own generator, in the shape of `like`."""

    @abstractmethod
    def unsqueeze(self, array: Any, axis: int) -> Any:
        """A view with a new axis there, which is not negative."""

    @abstractmethod
    def broadcast(self, *arrays: Any) -> Sequence[Any]:
        """Views of one shape."""

    @abstractmethod
    def split(self, array: Any, lengths: list[int], axis: int) -> Sequence[Any]:
        """Views of those lengths."""

    @abstractmethod
    def prepend_column(self, matrix: Any, value: int) -> Any:
        """A copy whose rows begin with `value`."""

    @abstractmethod
    def greatest(self, integers: Any) -> Any:
        """Of those and -1."""

    @abstractmethod
    def multiply_groups(self, ones: Any, groups: Any, rows: Any) -> Any:
        """Products (G, K, C) of `rows` (N, K, C) by `groups` (N, K, 1), from `ones` (G, K, 1)."""

    @abstractmethod
    def is_stretched(self, array: Any, axis: int, /) -> bool:
        """Whether it surely has one value along that axis."""

    def adds_atomically(self, array: Any, /) -> bool:
        """Whether it lies on a GPU that may add in any order."""
        return False

    # Numbers that a graph may compute as it runs.

    def size(self, integer: Any, /) -> Any:
        """An integer that an array may hold, in the form that a shape takes."""
        return int(integer)

    def less_one(self, size: Any, /) -> Any:
        """At least 0."""
        return max(size - 1, 0)

    def scaled(self, size: Any, scale: Any) -> Any:
        """Their product, rounded down."""
        return math.floor(size * scale)

    def is_computed(self, scales: Any) -> bool:
        """Whether a graph finds any of them as it runs, so that `float` would freeze it."""
        return False

    def as_option(self, scales: Sequence[Any]) -> Any:
        """Computed reals, in the form that a record takes."""
        return list(scales)

    def surely(self, condition: Any, /) -> bool:
        """False if the sizes of some later call may make it so."""
        return bool(condition)

    def holds_now(self, condition: Any) -> bool:
        """For a choice of what to compute. A compiler compiles again when the answer changes."""
        return bool(condition)

    def holds(self, condition: Any, message: str) -> bool:
        """True if a compiler cannot tell. Its graph then raises `message` whenever it is false."""
        return bool(condition)

    def differ(self, shape: Any, other: Any) -> bool:
        """Whether two shapes surely do."""
        return len(shape) != len(other) or any(
            self.surely(n != m) for n, m in zip(shape, other, strict=True)
        )

    # Modes.

    def is_transformed(self) -> bool:
        """Whether the call is under a transform, such as `vmap`."""
        return False

    def is_autocasting(self, array: Any) -> bool:
        """Whether autocast is on for its device."""
        return False

    def autocast(self, array: Any, /) -> Any:
        """As autocast gives it to the framework's own products."""
        return array

    # Types.

    def computed_type(self, data: Any, /) -> Any:
        """16-bit data is computed in float32, and its coordinates are passed so."""
        return self.module.float64 if data.dtype == self.module.float64 else self.module.float32

    def real_type(self, *arrays: Any) -> Any:
        """Float32 if it holds every value of their types, and otherwise float64."""
        wide = any(x.dtype.itemsize > (4 if self.kind(x) == "f" else 2) for x in arrays)
        return self.module.float64 if wide else self.module.float32

    def result_type(self, *arrays: Any) -> Any:
        """That of a ratio: float64 if any is, and otherwise float32."""
        wide = any(x.dtype == self.module.float64 for x in arrays)
        return self.module.float64 if wide else self.module.float32

    def reals(self, *arrays: Any) -> list[Any]:
        """All in their `real_type`."""
        real = self.real_type(*arrays)
        return [self.cast(x, real) for x in arrays]

    def indices(self, operator: str, argument: str, numbers: Any) -> Any:
        """As int32. A number that it cannot hold stays out of range."""
        if numbers.dtype == self.module.int64:
            return self.cast(numbers.clip(-(2**31), 2**31 - 1), self.module.int32)
        if numbers.dtype != self.module.int32:
            fail(operator, argument, "int32 or int64", numbers.dtype)
        return numbers

    def check_integers(self, operator: str, argument: str, numbers: Any) -> None:
        """Refuses other types, bool among them."""
        if self.kind(numbers) not in "iu":
            fail(operator, argument, "integers", numbers.dtype)

    def check_floating(self, operator: str, argument: str, data: Any) -> None:
        """For data whose type the result takes."""
        if self.kind(data) != "f":
            fail(operator, argument, "a floating type", data.dtype)


# Each framework adds itself when it is imported, with the types that stand for its arrays.
FRAMEWORKS: list[tuple[tuple[type, ...], Framework]] = []


def framework_of(array: object) -> Framework:
    """A function asks this of its first array."""
    for types, framework in FRAMEWORKS:
        if isinstance(array, types):
            return framework
    expected = "a tensor for strida.torch, or an array for strida.numpy"
    raise ValueError(f"strida: expected {expected}, got {type(array).__name__}")


def bind(
    functions: ModuleType, package: str, array_type: Any, spellings: Sequence[tuple[str, str]] = ()
) -> dict[str, Callable[..., Any]]:
    """Copies of a module's functions and classes for a package, where `pickle` then finds them.

    Their annotations have `array_type` in the place of `Array` and `Operand`. In their
    docstrings' examples, each of `spellings` in turn replaces its first text by its second.
    """

    def docstring_for(original: Any) -> str | None:
        if original.__doc__ is None:
            return None
        text, heading, example = original.__doc__.partition("Example:")
        for written, shown in spellings:
            example = example.replace(written, shown)
        return text + heading + example

    def annotation_for(generic: Any) -> Any:
        if generic is Array:
            return array_type
        return generic[array_type] if getattr(generic, "__parameters__", ()) else generic

    def bound(function: FunctionType) -> FunctionType:
        copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
        copy.__module__, copy.__kwdefaults__ = package, function.__kwdefaults__
        copy.__annotations__ = {k: annotation_for(x) for k, x in function.__annotations__.items()}
        copy.__doc__ = docstring_for(function)
        return copy

    def bound_in(owner: Any) -> dict[str, Any]:
        return {name: bound(x) for name, x in vars(owner).items() if isinstance(x, FunctionType)}

    return bound_in(functions) | {
        name: type(name, (x,), {**bound_in(x), "__module__": package, "__doc__": docstring_for(x)})
        for name, x in vars(functions).items()
        if isinstance(x, type)
    }
