"""The operators' records, which bindings/runtime/record.hpp defines and the extension lists."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

cpu = import_module("strida._cpu")


@dataclass(frozen=True)
class Input:
    name: str
    role: Literal["constant", "linear", "nonlinear"]
    stacks_along: int | None
    tangent: str | None
    optional: bool
    names_images: bool
    holds_result: bool


@dataclass(frozen=True)
class Option:
    name: str
    kind: Literal["flag", "choice", "integer", "real", "integers", "reals"]
    choices: tuple[str, ...]
    computed: bool
    optional: bool
    result_order: tuple[int, ...]

    @property
    def is_list(self) -> bool:
        return self.kind in ("integers", "reals")

    @property
    def is_real(self) -> bool:
        return self.kind in ("real", "reals")


@dataclass(frozen=True)
class Record:
    """native/calls.hpp documents the three functions."""

    name: str
    inputs: tuple[Input, ...]
    options: tuple[Option, ...]
    results: tuple[str, ...]
    stacks_along: int | None
    is_linear: bool
    forward: Callable[..., Any]
    backward: Callable[..., Any] | None
    describe: Callable[..., Any]

    @property
    def variables(self) -> list[int]:
        """The places of the inputs that the result depends on smoothly."""
        return [index for index, each in enumerate(self.inputs) if each.role != "constant"]

    def choices(self, option: str) -> tuple[str, ...]:
        return next(each.choices for each in self.options if each.name == option)

    def undoing_order(self, values: Iterable[Any]) -> list[int] | None:
        """A framework without strides gets the result with its axes in their order in memory. Given
        the options' values, this is the transposition that puts them back, if one is needed."""
        for option, value in zip(self.options, values, strict=True):
            if option.result_order and value:
                return [option.result_order.index(axis) for axis in sorted(option.result_order)]
        return None


def records_of(extension: ModuleType) -> dict[str, Record]:
    def typed(inputs: Any, options: Any, **rest: Any) -> Record:
        return Record(
            inputs=tuple(Input(**fields) for fields in inputs),
            options=tuple(Option(**fields) for fields in options),
            **rest,
        )

    return {fields["name"]: typed(**fields) for fields in extension.records()}


RECORDS = records_of(cpu)
