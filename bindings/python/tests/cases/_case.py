"""What a family's file is written with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple


class Sizes(NamedTuple):
    """What inputs are drawn for. A graph must serve any `n` and `k`, and keeps its `c`."""

    n: int  # counts rows, points or boxes, and may be 0
    k: int  # is at least 2, and gives the short axes
    c: int  # multiplies the channels


@dataclass(frozen=True, eq=False)
class Input:
    """`draw(sizes)` gives a tensor. Cases that share an input share it in a graph too."""

    role: str
    draw: Callable


variable = partial(Input, "variable")  # Derivatives are taken by it.
constant = partial(Input, "constant")
option = partial(Input, "option")  # Sizes or scales in a tensor. It keeps its type, on the host.


@dataclass(init=False)
class Case:
    """One call, `call(ops, *inputs)`, which every sweep makes.

    `ops` is strida.torch, strida.numpy or the peer, so the call uses only what tensors and arrays
    share. It gives a tensor or several, and the first real one is differentiated. A case with an
    `option` is one more form of another, and is not differentiated. Each field's default asks most.
    """

    call: Callable
    inputs: tuple[Input, ...]
    # The name of a module that takes the same call, or a function of the inputs.
    peer: str | Callable | None = None
    # Makes a module from `ops`, which the call then gets in the place of `ops`.
    layer: Callable | None = None
    # 2 is both modes and second derivatives, and 1 the gradient alone. Others must be refused.
    derivatives: int = 2
    halves: str = "kept"  # or "widened" to float32, or "refused": what becomes of 16-bit types
    composite: bool = False  # whether it rounds between steps, or in kernels of PyTorch's
    vmaps: bool = True  # whether `vmap` over each variable makes one call for each pass
    waits: bool = False  # whether it may read data on the host, as for the length of a result
    in_graphs: bool = True
    in_numpy: bool = True

    def __init__(self, call, *inputs, **fields):
        assert fields.keys() <= Case.__annotations__.keys(), fields
        vars(self).update(fields, call=call, inputs=inputs)

    @property
    def has_options(self):
        return any(each.role == "option" for each in self.inputs)

    @property
    def variables(self):
        return [] if self.has_options else [x for x in self.inputs if x.role == "variable"]
