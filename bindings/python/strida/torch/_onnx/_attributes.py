"""How a node of `ai.strida` holds its options, for both exporters. docs/records.md defines it."""

from collections.abc import Callable, Iterable, Sequence
from ctypes import c_float
from typing import Any

from ..._records import Option, Record

DOMAIN, VERSION = "ai.strida", 1


def fits_float(*numbers: float) -> bool:
    """Whether an attribute holds them exactly."""
    return all(c_float(x).value == x for x in numbers)


def _attribute(option: Option, value: Any) -> Any:
    if option.kind == "choice":
        return option.choices[value]
    numbers = [
        (float if option.is_real else int)(x) for x in (value if option.is_list else [value])
    ]
    if option.is_real and not fits_float(*numbers):
        return " ".join(map(repr, numbers))
    return numbers if option.is_list else numbers[0]


def inputs_and_attributes(
    record: Record,
    inputs: Iterable[Any],
    known: Sequence[Any],
    as_input: Callable[[int], Any],
    absent: Callable[[], Any],
) -> tuple[list[Any], dict[str, Any]]:
    """`known` has each option's value, or None if the graph computes it. Such an option is the
    input `as_input(its index)`, and `absent()` fills the places before it."""
    given, attributes = list(inputs), {}
    for index, (option, value) in enumerate(zip(record.options, known, strict=True)):
        if value is None:
            given += [absent() for _ in range(len(given), len(record.inputs) + index)]
            given.append(as_input(index))
        elif (attribute := _attribute(option, value)) != []:
            attributes[option.name] = attribute
    return given, attributes
