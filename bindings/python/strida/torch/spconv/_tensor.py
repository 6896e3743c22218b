import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import torch
from torch import Tensor

from ..._options import check_rank, fail, flag, integer
from .._dispatcher._shortcut import shortcut
from .._graphs import size_from
from .._private import check
from ._sites import Sites, features_at

_to_dense = shortcut("to_dense")

ALLOW_REPEATS = True  # spconv runs on them, and Mix3D makes them.


def extent_from(operator: str, argument: str, size: Any) -> Any:
    """Users compute these from ranges and voxel sizes, so a whole float will do."""
    is_whole = isinstance(size, Real) and not isinstance(size, Integral) and size % 1 == 0
    return size_from(integer(operator, argument, int(size) if is_whole else size))


class SparseConvTensor:
    """Holds `features` (N, C) at `indices` (N, 1 + axes), on `batch_size` grids.

    Each row of `indices` is a batch index and a position within `spatial_shape`, which has 1 to 3
    extents. Such an occupied cell is called a site. Of rows that repeat a site, the first stands
    for it. `grid`, `voxel_num`, `benchmark` and the arguments after it are accepted, and have no
    effect.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> features = torch.tensor([[5.0], [7]])
        >>> indices = torch.tensor([[0, 0, 2], [0, 1, 0]])  # (batch, y, x)
        >>> x = spconv.SparseConvTensor(features, indices, [2, 3], batch_size=1)
        >>> x.dense()[0, 0].tolist()
        [[0.0, 0.0, 5.0], [7.0, 0.0, 0.0]]
        >>> (x + x.replace_feature(10 * x.features)).features.tolist()
        [[55.0], [77.0]]
    """

    # Wrappers of spconv's tensor copy these from one to the next.
    thrust_allocator = _timer = force_algo = int8_scale = None
    # What the layers before have built, for any later one with the same sites and window.
    _earlier_maps: tuple[Any, ...] = ()

    def __init__(
        self,
        features: Tensor,
        indices: Tensor,
        spatial_shape: Sequence[int],
        batch_size: int,
        grid: Tensor | None = None,
        voxel_num: Tensor | None = None,
        indice_dict: dict[Any, Any] | None = None,
        benchmark: bool = False,
        permanent_thrust_allocator: bool = False,
        enable_timer: bool = False,
        force_algo: Any = None,
    ) -> None:
        name = "SparseConvTensor"
        flag(name, "permanent_thrust_allocator", permanent_thrust_allocator)
        flag(name, "enable_timer", enable_timer)
        check_rank(name, "features", features.shape, 2)
        if len(spatial_shape) not in (1, 2, 3):
            fail(name, "spatial_shape", "1 to 3 extents", list(spatial_shape))
        if indices.dim() != 2 or indices.shape[1] != len(spatial_shape) + 1:
            fail(name, "indices", f"shape (N, {len(spatial_shape) + 1})", tuple(indices.shape))
        if indices.dtype not in (torch.int32, torch.int64):
            fail(name, "indices", "int32 or int64", indices.dtype)
        self._features = features
        self.indices = indices
        self.spatial_shape = [extent_from(name, "spatial_shape", n) for n in spatial_shape]
        self.batch_size = extent_from(name, "batch_size", batch_size)
        # Models read it from their indices, and a dense layer after them asks whether it is 0.
        if isinstance(self.batch_size, torch.SymInt) and torch.compiler.is_exporting():
            check(self.batch_size > 0)
        self.grid, self.voxel_num = grid, voxel_num
        self.benchmark = flag(name, "benchmark", benchmark)
        self.benchmark_record: dict[str, Any] = {}
        self.indice_dict = {} if indice_dict is None else indice_dict

    @classmethod
    def from_dense(cls, x: Tensor) -> "SparseConvTensor":
        """Returns the cells of `x` (batch, ..., C) at which any channel is not zero."""
        stored = x.ne(0).any(-1)
        return cls(x[stored], stored.nonzero().int(), x.shape[1:-1], x.shape[0])

    @property
    def features(self) -> Tensor:
        """The features are (N, C). To change them, use `replace_feature`."""
        return self._features

    @features.setter
    def features(self, _: Tensor) -> None:
        raise ValueError("strida: features is read-only; use x = x.replace_feature(features)")

    def replace_feature(self, feature: Tensor) -> "SparseConvTensor":
        """Returns a tensor with the same sites and maps, whose features are `feature` (N, C)."""
        result = SparseConvTensor(
            feature, self.indices, self.spatial_shape, self.batch_size, indice_dict=self.indice_dict
        )
        result._earlier_maps = self._earlier_maps
        return result

    def shadow_copy(self) -> "SparseConvTensor":
        """Returns another tensor with the same features, sites and maps."""
        return self.replace_feature(self._features)

    def minus(self) -> "SparseConvTensor":
        """Returns the tensor with its features negated."""
        return self.replace_feature(-self._features)

    @property
    def spatial_size(self) -> int:
        """This is the number of cells in one grid."""
        return math.prod(self.spatial_shape)

    def find_indice_pair(self, key: Any) -> Any:
        """Returns what the layer with this `indice_key` has kept, or None if none has run."""
        return self.indice_dict.get(key)

    def dense(self, channels_first: bool = True) -> Tensor:
        """Returns a contiguous array, with zeros away from the sites.

        It is `(batch, C, *spatial_shape)`, or without `channels_first`
        `(batch, *spatial_shape, C)`.
        """
        channels_first = flag("SparseConvTensor", "channels_first", channels_first)
        cells = _to_dense(
            self._features, self.indices, grid_of(self), channels_first, ALLOW_REPEATS
        )
        for _ in range(3 - len(self.spatial_shape)):
            cells = cells.squeeze(1)
        # The older ONNX exporter copies an axis of -1 into a permutation.
        return cells.movedim(cells.dim() - 1, 1) if channels_first else cells

    def __add__(self, other: "SparseConvTensor | Tensor") -> "SparseConvTensor":
        if isinstance(other, SparseConvTensor):
            other = features_beside(self, other, "SparseConvTensor: +")
        return self.replace_feature(self._features + other)

    __radd__ = __add__

    def __repr__(self) -> str:
        return f"SparseConvTensor(features={tuple(self._features.shape)}, grid={grid_of(self)})"


def grid_of(x: SparseConvTensor) -> list[int]:
    """(N, D, H, W), where a tensor of fewer axes has 1 for the first."""
    return [x.batch_size, *[1] * (3 - len(x.spatial_shape)), *x.spatial_shape]


def own_columns(indices: Tensor, axes: int) -> Tensor:
    """Of sites (M, 4) on such a grid."""
    return indices if axes == 3 else indices[:, [0, *range(4 - axes, 4)]]


def check_sparse(user: str, x: Any) -> None:
    if not isinstance(x, SparseConvTensor):
        fail(user, "input", "strida's SparseConvTensor", type(x))


def features_beside(x: SparseConvTensor, other: SparseConvTensor, user: str) -> Tensor:
    """Those of `other`, if it has the sites of `x`, in their order."""
    if other.indices is x.indices:
        return other.features
    return features_at(Sites(x.indices, ()), Sites(other.indices, ()), other.features, user)


def sites_of(x: SparseConvTensor) -> Sites:
    return Sites(x.indices, x.spatial_shape)
