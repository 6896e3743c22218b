"""Kernel maps, and their sharing between layers, with or without an `indice_key`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from ..._options import fail
from .._dispatcher._shortcut import shortcut
from .._graphs import in_graph
from ._sites import Sites, features_at
from ._tensor import ALLOW_REPEATS, SparseConvTensor, grid_of, own_columns, sites_of

_window_map = shortcut("window_map")
_window_extents = shortcut("window_extents")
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
    is_new: bool = False  # whether it was just built, and later layers are yet to learn of it

    def without_taps(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The lists that a pool takes."""
        inputs, outputs = self.inputs_of, self.outputs_of
        return inputs.begin, inputs.members, outputs.begin, outputs.members

    def inverse(self) -> "Map":
        return Map(self.window, self.output, self.input, self.outputs_of, self.inputs_of)

    def kept(self) -> "Map":
        """For a key. Its sites are safe from edits to those of the layer's input and result."""
        input = self.input.kept()
        output = input if self.window.kind == "submanifold" else self.output.kept()
        return Map(self.window, input, output, self.inputs_of, self.outputs_of)

    def reused(self) -> "Map":
        """For another layer, whose result must not get the indices that were kept."""
        if self.window.kind == "submanifold":
            return self
        return Map(self.window, self.input, self.output.lent(), self.inputs_of, self.outputs_of)

    def result(self, x: SparseConvTensor, features: Tensor, key: Any) -> SparseConvTensor:
        """A layer's output, which knows this map by `key`. The input's keys stay as they are."""
        known = self._replace(is_new=False) if self.is_new else self
        maps = x.indice_dict if key is None else {**x.indice_dict, key: known}
        indices, shape = self.output.indices, self.output.spatial_shape
        if self.window.kind == "submanifold":
            indices = x.indices
        elif self.output.source is not None:
            indices = self.output.source
        result = SparseConvTensor(features, indices, shape, x.batch_size, indice_dict=dict(maps))
        result._earlier_maps = x._earlier_maps
        if self.is_new:
            result._earlier_maps += ((x.batch_size, known),)
        return result


def _built(x: SparseConvTensor, window: Window) -> Map:
    given = sites_of(x)
    kind, kernel, dilation, stride, padding, output_padding = window
    if kind == "submanifold":
        begin, members, taps, order, mirrored_taps = _submanifold_map(
            x.indices, grid_of(x), kernel, dilation, ALLOW_REPEATS
        )
        mirrored = Lists(begin, members, mirrored_taps, order)
        return Map(window, given, given, Lists(begin, members, taps, order), mirrored)
    options = kernel, stride, padding, dilation, kind == "transposed", output_padding
    indices, _, *lists = _window_map(x.indices, grid_of(x), *options, ALLOW_REPEATS)
    axes = _window_extents(x.indices, in_depth(x.spatial_shape, 1), *options)
    shape = [axis.shape[0] for axis in axes[-len(x.spatial_shape) :]]
    found = Sites(own_columns(indices, len(shape)), shape)
    return Map(window, given, found, Lists(*lists[:4]), Lists(*lists[4:]))


def _earlier(x: SparseConvTensor, window: Window) -> Map | None:
    """A map that some layer has built for the same sites and window."""
    for batch_size, known in reversed(x._earlier_maps):
        if known.window == window and batch_size == x.batch_size and known.input.are(sites_of(x)):
            return known.reused()
    return None


def _features_for(layer: str, key: Any, expected: Sites, x: SparseConvTensor) -> Tensor:
    return features_at(expected, sites_of(x), x.features, f"{layer}: indice_key {key!r}")


def map_for(layer: str, x: SparseConvTensor, window: Window, key: Any) -> tuple[Map, Tensor]:
    """The map, and the features of `x`, which are known to lie at its input."""
    known = x.indice_dict.get(key)
    if not isinstance(known, Map):
        if in_graph():
            built = _built(x, window)
            return built if key is None else built.kept(), x.features
        return _earlier(x, window) or _built(x, window).kept()._replace(is_new=True), x.features
    if known.window != window:
        fail(layer, f"indice_key {key!r}", f"the {known.window} that it was made for", window)
    return known.reused(), _features_for(layer, key, known.input, x)


def pointwise_result(x: SparseConvTensor, features: Tensor, key: Any) -> SparseConvTensor:
    """A layer that leaves the sites as they are needs no map. Its inverse finds those by `key`."""
    result = x.replace_feature(features)
    if key is not None and not isinstance(x.indice_dict.get(key), Map):
        result.indice_dict = {**x.indice_dict, key: sites_of(x).kept()}
    return result


def inverse_for(
    layer: str, x: SparseConvTensor, kernel_size: list[int], key: Any
) -> tuple[Map | None, Tensor]:
    """As `map_for`. There is no map back through a layer that left the sites as they were."""
    known = x.indice_dict.get(key)
    is_map = isinstance(known, Map)
    if known is None or (is_map and known.window.kind == "submanifold"):
        got = "no layer's" if known is None else "a submanifold layer's"
        fail(layer, f"indice_key {key!r}", "that of an earlier convolution or pool", got)
    made_for = known.window.kernel_size if is_map else [1, 1, 1]
    if made_for != kernel_size:
        fail(layer, "kernel_size", f"{made_for}, as key {key!r} has", kernel_size)
    if not is_map:
        return None, _features_for(layer, key, known, x)
    return known.inverse().reused(), _features_for(layer, key, known.output, x)
