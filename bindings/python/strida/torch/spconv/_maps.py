"""Window maps, and their sharing between layers through `indice_key`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from ..._options import fail
from .._shortcut import shortcut
from ._tensor import SparseConvTensor, grid_of, same_sites

_window_map = shortcut("window_map")
_submanifold_map = shortcut("submanifold_map")


def in_depth(sizes: Sequence[int], flat: int) -> list[int]:
    return [*[flat] * (3 - len(sizes)), *sizes]


class Window(NamedTuple):
    """Over three axes."""

    kind: str
    kernel_size: list[int]
    dilation: list[int]
    stride: list[int] = [1, 1, 1]
    padding: list[int] = [0, 0, 0]
    output_padding: list[int] = [0, 0, 0]


class Sites(NamedTuple):
    indices: Tensor
    spatial_shape: list[int]


class Lists(NamedTuple):
    begin: Tensor
    members: Tensor
    taps: Tensor
    order: Tensor


class Map(NamedTuple):
    window: Window
    input: Sites
    output: Sites
    inputs_of: Lists
    outputs_of: Lists

    def inverse(self) -> "Map":
        return Map(self.window, self.output, self.input, self.outputs_of, self.inputs_of)

    def result(self, x: SparseConvTensor, features: Tensor, key: Any) -> SparseConvTensor:
        """A layer's output, which knows this map by `key`. The input's keys stay as they are."""
        maps = x.indice_dict if key is None else {**x.indice_dict, key: self}
        return SparseConvTensor(features, *self.output, x.batch_size, indice_dict=dict(maps))


def _output_shape(shape: list[int], window: Window) -> list[int]:
    """The map has it too, but as a tensor, which a graph cannot take sizes from."""
    extents = []
    for extent, kernel, dilation, stride, padding, extra in zip(
        in_depth(shape, 1), *window[1:], strict=True
    ):
        margin = dilation * (kernel - 1) - 2 * padding
        is_transposed = window.kind == "transposed"
        extents.append(
            (extent - 1) * stride + margin + extra + 1
            if is_transposed
            else (extent - margin - 1) // stride + 1
        )
    return extents[-len(shape) :]


def _built(x: SparseConvTensor, window: Window) -> Map:
    given = Sites(x.indices, x.spatial_shape)
    kind, kernel, dilation, stride, padding, output_padding = window
    if kind == "submanifold":
        *lists, mirrored_taps = _submanifold_map(x.indices, grid_of(x), kernel, dilation)
        return Map(window, given, given, Lists(*lists), Lists(*lists)._replace(taps=mirrored_taps))
    indices, _, *lists = _window_map(
        x.indices,
        grid_of(x),
        kernel,
        stride,
        padding,
        dilation,
        kind == "transposed",
        output_padding,
    )
    shape = _output_shape(x.spatial_shape, window)
    found = Sites(indices if len(shape) == 3 else indices[:, [0, 2, 3]], shape)
    return Map(window, given, found, Lists(*lists[:4]), Lists(*lists[4:]))


def _check_starts_at(layer: str, key: Any, known: Map, x: SparseConvTensor) -> None:
    indices, shape = known.input
    if shape != x.spatial_shape or not same_sites(indices, x.indices):
        expected = f"the {len(indices)} sites on {shape} of the layer that made it"
        got = f"{len(x.indices)} other sites on {x.spatial_shape}"
        fail(layer, f"indice_key {key!r}", expected, got)


def map_for(layer: str, x: SparseConvTensor, window: Window, key: Any) -> Map:
    known = x.indice_dict.get(key)
    if known is None:
        return _built(x, window)
    if known.window != window:
        fail(layer, f"indice_key {key!r}", f"the {known.window} that it was made for", window)
    _check_starts_at(layer, key, known, x)
    return known


def inverse_for(layer: str, x: SparseConvTensor, kernel_size: list[int], key: Any) -> Map:
    known = x.indice_dict.get(key)
    if known is None or known.window.kind == "submanifold":
        got = "no layer's" if known is None else "a submanifold layer's"
        fail(layer, f"indice_key {key!r}", "that of an earlier convolution or pool", got)
    if known.window.kernel_size != kernel_size:
        fail(layer, "kernel_size", f"{known.window.kernel_size}, as key {key!r} has", kernel_size)
    _check_starts_at(layer, key, known.inverse(), x)
    return known.inverse()
