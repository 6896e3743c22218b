"""Modules of the regions family."""

import torch
from torch import Tensor

from .. import _options
from ._frontend import fx_leaf
from ._functions import ps_roi_pool


@fx_leaf
def _with_channels(features: Tensor, channels: int) -> Tensor:
    if features.dim() != 4 or features.shape[1] != channels:
        _options.fail("PSROIPool", "features", f"(N, {channels}, H, W)", tuple(features.shape))
    return features


class PSROIPool(torch.nn.Module):
    """Averages each bin of a roi from its own channels, as torch_npu's module does.

    It calls `ps_roi_pool` with the "rfcn" convention. `pooled_height`, `pooled_width` and
    `group_size` must be one number G. The result has `output_dim` channels, and `spatial_scale`
    turns the rois' coordinates into pixels.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> pool = ops.PSROIPool(2, 2, spatial_scale=1.0, group_size=2, output_dim=1)
        >>> features = torch.arange(16.0).reshape(1, 4, 2, 2)  # a channel for each of four bins
        >>> rois = torch.tensor([0.0, 0, 0, 1, 1]).reshape(1, 5, 1)
        >>> pool(features, rois)[0, 0].tolist()  # Bin i reads pixel i of channel i.
        [[0.0, 5.0], [10.0, 15.0]]
    """

    def __init__(
        self,
        pooled_height: int = 7,
        pooled_width: int = 7,
        spatial_scale: float = 1 / 16,
        group_size: int = 7,
        output_dim: int = 22,
    ) -> None:
        super().__init__()
        if not pooled_height == pooled_width == group_size:
            got = pooled_height, pooled_width, group_size
            raise ValueError(f"strida::PSROIPool: expected equal pooled and group sizes, got {got}")
        self.spatial_scale = spatial_scale
        self.group_size = group_size
        self.output_dim = output_dim

    def forward(self, features: Tensor, rois: Tensor) -> Tensor:
        """Pools `features` (N, output_dim * G * G, H, W) in `rois` (B, 5, R).

        A roi is (image, x1, y1, x2, y2), and the result is (B * R, output_dim, G, G).
        """
        checked = _with_channels(features, self.output_dim * self.group_size**2)
        return ps_roi_pool(checked, rois, self.group_size, self.spatial_scale, "rfcn")
