"""Sets of sites, and the check that two are the same."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .._dispatcher._shortcut import shortcut
from .._graphs import in_graph
from .._private import version_of

_same_sites = shortcut("same_sites")


def _version_of(indices: Tensor) -> int | None:
    """The number of its edits in place, if that is known."""
    hidden = torch.compiler.is_dynamo_compiling() or indices.is_inference()
    return None if hidden else version_of(indices)


class Sites(NamedTuple):
    """If they are `kept`, `indices` is a copy that `source` equalled at `version`."""

    indices: Tensor
    spatial_shape: Sequence[int]
    source: Tensor | None = None
    version: int | None = None

    def kept(self) -> "Sites":
        """For a later layer, before which a model may edit the indices or the shape in place."""
        indices = self.indices
        return Sites(indices.clone(), tuple(self.spatial_shape), indices, _version_of(indices))

    def lent(self) -> "Sites":
        """Kept sites, with a new `source` that a layer's result may have."""
        source = self.indices.clone()
        return Sites(self.indices, self.spatial_shape, source, _version_of(source))

    def surely_are(self, other: "Sites") -> bool:
        """Spares a GPU the wait for a comparison, and a graph its nodes.

        A version misses writes through NumPy, so indices in the host's memory are always compared.
        """
        if self.version is None or (other.indices.is_cpu and not in_graph()):
            return False
        if other.indices is not self.source or _version_of(other.indices) != self.version:
            return False
        return len(self.spatial_shape) == len(other.spatial_shape) and all(
            a is b or (type(a) is type(b) is int and a == b)
            for a, b in zip(self.spatial_shape, other.spatial_shape, strict=True)
        )

    def are(self, other: "Sites") -> bool:
        """Reads the indices, so it sees every edit. A GPU would wait for a new map as well."""
        return (
            list(self.spatial_shape) == list(other.spatial_shape)
            and self.indices.device == other.indices.device
            and torch.equal(self.indices, other.indices)
        )


def features_at(expected: Sites, sites: Sites, features: Tensor, user: str) -> Tensor:
    """`features`, if their `sites` are the `expected` ones. Otherwise an error names the `user`."""
    if expected.surely_are(sites):
        return features
    shapes = list(sites.spatial_shape), list(expected.spatial_shape)
    try:
        rows = _same_sites(sites.indices, expected.indices, *shapes)
    except ValueError as error:
        raise ValueError(str(error).replace("same_sites: sites", user)) from None
    # A graph drops a step whose result nothing uses.
    return features.index_select(0, rows) if in_graph() else features
