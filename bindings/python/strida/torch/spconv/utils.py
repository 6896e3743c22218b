"""Gathers points into voxels, and gives the voxels' results back to the points.

Example:
    >>> import torch
    >>> from strida.torch.spconv import utils
    >>> points = torch.tensor([[2.25, 0, 0], [0.5, 0, 0], [2.75, 0, 0]])
    >>> generator = utils.PointToVoxel((1, 1, 1), (0, 0, 0, 4, 1, 1), 3, 100, 5)
    >>> voxels, zyx, counts, ids = generator.generate_voxel_with_id(points)
    >>> utils.gather_features_by_pc_voxel_id(counts, ids).tolist()  # how full each point's voxel is
    [2, 1, 2]
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..._options import check_rank, fail, flag, integer, numbers
from .._framework import TORCH
from .._functions import gather_coo

__all__ = ["PointToVoxel", "gather_features_by_pc_voxel_id"]

_NAME = "PointToVoxel"


class PointToVoxel:
    """Gathers points of `num_point_features` numbers by voxel, as spconv's class does.

    `vsize_xyz` holds a voxel's 1 to 3 sides, and `coors_range_xyz` the grid's least corner and then
    its greatest. It keeps the first `max_num_voxels` voxels that points reach, and the first
    `max_num_points_per_voxel` points of each. The results are on the points' device, whatever
    `device` says.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> generator = spconv.utils.PointToVoxel(
        ...     vsize_xyz=(1, 1, 1),
        ...     coors_range_xyz=(0, 0, 0, 4, 1, 1),
        ...     num_point_features=3,
        ...     max_num_voxels=100,
        ...     max_num_points_per_voxel=2,
        ... )
        >>> voxels, zyx, counts = generator(torch.tensor([[2.25, 0, 0], [0.5, 0, 0], [2.75, 0, 0]]))
        >>> voxels[:, :, 0].tolist()  # the x of each voxel's points
        [[2.25, 2.75], [0.5, 0.0]]
        >>> zyx.tolist(), counts.tolist()
        ([[0, 0, 2], [0, 0, 0]], [2, 1])
    """

    def __init__(
        self,
        vsize_xyz: Sequence[float],
        coors_range_xyz: Sequence[float],
        num_point_features: int,
        max_num_voxels: int,
        max_num_points_per_voxel: int,
        device: Any = "cpu",
    ) -> None:
        self.ndim, self.device = len(vsize_xyz), torch.device(device)
        if self.ndim not in (1, 2, 3):
            fail(_NAME, "vsize_xyz", "1 to 3 numbers", self.ndim)
        sides = [float(x) for x in numbers(_NAME, "vsize_xyz", vsize_xyz, self.ndim)]
        corners = numbers(_NAME, "coors_range_xyz", coors_range_xyz, 2 * self.ndim)
        if not all(side > 0 for side in sides):
            fail(_NAME, "vsize_xyz", "positive numbers", sides)
        # As in spconv, these begin with z.
        self.vsize = sides[::-1]
        low, high = (
            [float(x) for x in corners[at : at + self.ndim]][::-1] for at in (0, self.ndim)
        )
        self.coors_range = low + high
        self.grid_size = [
            int((b - a) / side + 0.5) for a, b, side in zip(low, high, self.vsize, strict=True)
        ]
        self.num_point_features = integer(_NAME, "num_point_features", num_point_features)
        self.max_num_voxels = integer(_NAME, "max_num_voxels", max_num_voxels)
        self.max_num_points_per_voxel = integer(
            _NAME, "max_num_points_per_voxel", max_num_points_per_voxel
        )

    def __call__(
        self, pc: Tensor, clear_voxels: bool = True, empty_mean: bool = False
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns all but the last result of `generate_voxel_with_id`, for the same arguments.

        Those are `pc` (P, F), `clear_voxels` and `empty_mean`.
        """
        return self.generate_voxel_with_id(pc, clear_voxels, empty_mean)[:3]

    def generate_voxel_with_id(
        self, pc: Tensor, clear_voxels: bool = True, empty_mean: bool = False
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Gathers `pc` (P, F), whose rows begin with (x, y, z). The results have no gradient.

        They are the voxels' points (V, max_num_points_per_voxel, F), their int32 (z, y, x), their
        numbers of points (V), and each point's int64 voxel (P), or -1 if it has none. Spare places
        hold zeros, whatever `clear_voxels` says, or with `empty_mean` their voxel's mean.
        """
        flag(_NAME, "clear_voxels", clear_voxels)
        check_rank(_NAME, "pc", pc.shape, 2)
        TORCH.check_floating(_NAME, "pc", pc)
        if TORCH.surely(pc.shape[1] != self.num_point_features):
            fail(_NAME, "pc", f"shape (P, {self.num_point_features})", tuple(pc.shape))
        (points,), records, lacking = TORCH.reals(pc.detach()), TORCH.records, 3 - self.ndim
        # Along an axis that the grid lacks, every point is at 0, in one cell.
        places = (
            torch.nn.functional.pad(points[:, : self.ndim], (0, lacking)) if lacking else points
        )
        low, high = self.coors_range[: self.ndim], self.coors_range[self.ndim :]
        size = [*reversed(self.vsize), *[1.0] * lacking]
        bounds = [*reversed(low), *[0.0] * lacking, *reversed(high), *[1.0] * lacking]
        sites, *lists = records["voxel_map"](places, size, bounds, self.max_num_voxels, True)
        most = self.max_num_points_per_voxel
        voxels = records["voxel_features"](points, *lists, most, False)
        counts = (lists[0][1:] - lists[0][:-1]).clamp(max=most)
        if flag(_NAME, "empty_mean", empty_mean):
            means = records["voxel_features"](points, *lists, most, True)
            is_spare = torch.arange(most, device=pc.device) >= counts[:, None]
            voxels = torch.where(is_spare[..., None], means[:, None], voxels)
        ids = records["segment_numbers"](*lists, False)
        return TORCH.cast(voxels, pc.dtype), sites[:, 1 + lacking :].int(), counts, ids.long()


def gather_features_by_pc_voxel_id(
    seg_res_features: Tensor, pc_voxel_id: Tensor, invalid_value: float = 0
) -> Tensor:
    """Gives each point its voxel's row of `seg_res_features` (V, ...), as spconv's function does.

    `pc_voxel_id` (P) is the last result of `generate_voxel_with_id`. The result is (P, ...), with
    `invalid_value` for a point that has no voxel.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> by_voxel, ids = torch.tensor([[10.0], [20]]), torch.tensor([1, -1, 0, 1])
        >>> spconv.utils.gather_features_by_pc_voxel_id(by_voxel, ids).tolist()
        [[20.0], [0.0], [10.0], [20.0]]
    """
    spare = seg_res_features.new_full((1, *seg_res_features.shape[1:]), invalid_value)
    return gather_coo(torch.cat([spare, seg_res_features]), pc_voxel_id.to(spare.device) + 1)
