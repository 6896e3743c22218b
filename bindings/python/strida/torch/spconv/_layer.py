from typing import Any

import torch
from torch import Tensor

from ..._options import Sizes, fail, flag, sizes
from .._graphs import is_surely_exporting
from .._private import CompletesState
from ._maps import Map, Window, in_depth
from ._tensor import SparseConvTensor, check_sparse, extent_from
from .modules import SparseModule

_MOST_VOXELS = "max_num_voxels_during_training"


class WindowLayer(SparseModule, CompletesState):
    """What convolutions and pools share. The attributes have spconv's names."""

    def __init__(
        self,
        ndim: int,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Sizes,
        dilation: Sizes,
        indice_key: Any,
        record_voxel_count: bool,
        name: str | None,
    ) -> None:
        super().__init__(name)
        self.ndim = ndim
        self.kernel_size = self._per_axis("kernel_size", kernel_size, 1)
        self.stride = self._per_axis("stride", stride, 1)
        self.padding = self._per_axis("padding", padding, 0)
        self.dilation = self._per_axis("dilation", dilation, 1)
        self.indice_key = indice_key
        self.record_voxel_count = self._flag("record_voxel_count", record_voxel_count)
        if record_voxel_count:
            self.register_buffer(_MOST_VOXELS, torch.zeros(1, dtype=torch.int32))

    def _flag(self, argument: str, value: Any) -> bool:
        return flag(type(self).__name__, argument, value)

    def _per_axis(self, argument: str, value: Sizes, least: int) -> list[int]:
        name = type(self).__name__
        return [
            extent_from(name, argument, n) for n in sizes(name, argument, value, self.ndim, least)
        ]

    def _window(self, kind: str = "regular") -> Window:
        kernel, dilation = in_depth(self.kernel_size, 1), in_depth(self.dilation, 1)
        if kind == "submanifold":
            return Window(kind, kernel, dilation)
        return Window(kind, kernel, dilation, in_depth(self.stride, 1), in_depth(self.padding, 0))

    def _check_input(self, x: SparseConvTensor) -> None:
        check_sparse(type(self).__name__, x)
        if len(x.spatial_shape) != self.ndim:
            fail(type(self).__name__, "spatial_shape", f"{self.ndim} extents", x.spatial_shape)

    def _result(
        self, x: SparseConvTensor, features: Tensor, kernel_map: Map, key: Any
    ) -> SparseConvTensor:
        # An exported model has no state to keep the count in.
        if self.record_voxel_count and not is_surely_exporting():
            getattr(self, _MOST_VOXELS).clamp_(min=features.shape[0])
        return kernel_map.result(x, features, key)

    def complete_state(self, state_dict: dict[str, Any], prefix: str) -> None:
        """A checkpoint from before the count was switched on lacks it."""
        if self.record_voxel_count:
            state_dict.setdefault(prefix + _MOST_VOXELS, self.get_buffer(_MOST_VOXELS))

    def extra_repr(self) -> str:
        """Returns the window and the key, as `print` shows them."""
        shown = "kernel_size", "stride", "padding", "dilation", "indice_key"
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in shown)
