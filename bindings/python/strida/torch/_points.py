"""Modules of the points family."""

import torch
from torch import Tensor

from .. import _options
from ._functions import ball_query, grouping_operation, knn


class QueryAndGroup(torch.nn.Module):
    """Groups the points around each centre, as mmcv's module does without its `uniform_sample`.

    A group is the `sample_num` points that `ball_query` finds from `min_radius` to `max_radius`,
    or with no `max_radius` the nearest. With `use_xyz`, their offsets from the centre come before
    their features, and `normalize_xyz` divides those by `max_radius`. `return_grouped_xyz` adds a
    second result.
    """

    def __init__(
        self,
        max_radius: float | None,
        sample_num: int,
        min_radius: float = 0.0,
        use_xyz: bool = True,
        return_grouped_xyz: bool = False,
        normalize_xyz: bool = False,
    ) -> None:
        super().__init__()
        if normalize_xyz and max_radius is None:
            raise ValueError("strida::QueryAndGroup: normalize_xyz needs a max_radius")
        self.max_radius, self.min_radius, self.sample_num = max_radius, min_radius, sample_num
        name = type(self).__name__
        self.use_xyz = _options.flag(name, "use_xyz", use_xyz)
        self.normalize_xyz = _options.flag(name, "normalize_xyz", normalize_xyz)
        self.return_grouped_xyz = _options.flag(name, "return_grouped_xyz", return_grouped_xyz)

    def forward(
        self, points_xyz: Tensor, center_xyz: Tensor, features: Tensor | None = None
    ) -> Tensor | tuple[Tensor, Tensor]:
        """Groups `points_xyz` (B, N, 3) and their `features` (B, C, N) by `center_xyz` (B, M, 3).

        The result is (B, 3 + C, M, sample_num), or has only the features or only the offsets. With
        `return_grouped_xyz`, the points themselves (B, 3, M, sample_num) follow it.
        """
        if self.max_radius is None:
            indices = knn(self.sample_num, points_xyz, center_xyz).transpose(1, 2)
        else:
            indices = ball_query(
                self.min_radius, self.max_radius, self.sample_num, points_xyz, center_xyz
            )
        xyz = grouping_operation(points_xyz.transpose(1, 2), indices)
        out = xyz - center_xyz.transpose(1, 2)[..., None]
        if self.normalize_xyz and self.max_radius is not None:
            out = out / self.max_radius
        if features is not None:
            grouped = grouping_operation(features, indices)
            out = torch.cat([out, grouped], 1) if self.use_xyz else grouped
        return (out, xyz) if self.return_grouped_xyz else out
