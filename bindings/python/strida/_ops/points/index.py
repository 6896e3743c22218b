"""Clouds that are searched many times."""

from typing import Any

from ..._framework import DETACHED, Operand, framework_of
from ..._options import check_rank, integer, real

__all__ = ["SearchIndex"]

DETACHED.add("knn_in_tree")


class SearchIndex:
    """Keeps a copy of the clouds `xyz` (B, N, D), ready to be searched many times.

    On the CPU it holds a tree of each cloud of up to three coordinates, which `knn` and
    `ball_query` build anew on every call. Its methods give the results of those functions, for
    centres that are first converted to the type of its `points`, float32 or float64.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> index = ops.SearchIndex(torch.tensor([[[0.0, 0, 0], [1, 0, 0], [4, 0, 0]]]))
        >>> centre = torch.tensor([[[3.0, 0, 0]]])
        >>> index.knn(2, centre).tolist()
        [[[2], [1]]]
        >>> index.ball_query(0, 2.5, 2, centre).tolist()
        [[[1, 2]]]
    """

    def __init__(self, xyz: Operand) -> None:
        xp = framework_of(xyz)
        check_rank("SearchIndex", "xyz", xyz.shape, 3)
        self._points = xp.constant_copy(*xp.reals(xyz))
        self._tree = xp.records["search_tree"](self._points)

    @property
    def points(self) -> Any:
        """This is the index's copy of the clouds (B, N, D), which must not be edited."""
        return self._points

    def _search(self, record: str, centres: Any, count: Any, *radii: float) -> Any:
        xp = framework_of(self._points)
        queries = xp.cast(centres, self._points.dtype)
        return xp.records[record](self._points, queries, self._tree, xp.size(count), *radii)

    def knn_distances(self, k: int, center_xyz: Operand) -> tuple[Any, Any]:
        """Finds the `k` points nearest to each of `center_xyz` (B, M, D), nearest first.

        The result is their distances, which have no gradient, and int32 indices, both (B, k, M).
        """
        found = self._search("knn_in_tree", center_xyz, integer("knn", "k", k))
        distances, indices = (framework_of(x).contiguous(x.swapaxes(1, 2)) for x in found)
        return distances, indices

    def knn(self, k: int, center_xyz: Operand) -> Any:
        """Gives only the indices (B, `k`, M) that `knn_distances` finds for `center_xyz`."""
        return self.knn_distances(k, center_xyz)[1]

    def ball_query(
        self, min_radius: float, max_radius: float, sample_num: int, center_xyz: Operand
    ) -> Any:
        """Finds the first points from `min_radius` up to `max_radius` away from each centre.

        `center_xyz` is (B, M, 3), and the result is int32 indices (B, M, `sample_num`).
        """
        name = "ball_query"
        radii = real(name, "max_radius", max_radius), real(name, "min_radius", min_radius)
        count = integer(name, "sample_num", sample_num)
        return self._search("ball_query_in_tree", center_xyz, count, *radii)
