"""Modules of the points family."""

import torch
from torch import Tensor

from .. import _options
from ._functions import ball_query, grouping_operation, knn


def _redrawn(indices: Tensor) -> tuple[Tensor, Tensor]:
    """Each group's distinct points in rising order, then random ones of them; and their number."""
    ordered = indices.sort(-1).values
    is_repeat = torch.cat([ordered[..., :1] * 0, ordered[..., 1:] == ordered[..., :-1]], -1).long()
    counts = (1 - is_repeat).sum(-1, keepdim=True)
    slots = torch.arange(indices.shape[-1], device=indices.device)
    distinct = ordered.gather(-1, (is_repeat * indices.shape[-1] + slots).argsort(-1))
    drawn = (torch.rand_like(indices, dtype=torch.float64) * counts).long()
    return distinct.gather(-1, torch.where(slots < counts, slots, drawn)), counts[..., 0].float()


class QueryAndGroup(torch.nn.Module):
    """Groups the points around each centre, as mmcv's module does.

    A group is the `sample_num` points that `ball_query` finds from `min_radius` to `max_radius`,
    or with no `max_radius` the nearest. With `uniform_sample`, its spare places hold random ones of
    its points. With `use_xyz`, their offsets from the centre come before their features, and
    `normalize_xyz` divides those by `max_radius`. `return_grouped_xyz`, `return_unique_cnt` and
    `return_grouped_idx` each add a result.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> points = torch.tensor([[[0.0, 0, 0], [4, 0, 0], [6, 0, 0]]])
        >>> centre, features = torch.tensor([[[5.0, 0, 0]]]), torch.tensor([[[10.0, 20, 30]]])
        >>> group = ops.QueryAndGroup(max_radius=2.0, sample_num=2)
        >>> group(points, centre, features)[0, :, 0].tolist()  # dx, dy, dz and the feature
        [[-1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [20.0, 30.0]]
    """

    uniform_sample = return_unique_cnt = return_grouped_idx = False  # A pickle may lack them.

    def __init__(
        self,
        max_radius: float | None,
        sample_num: int,
        min_radius: float = 0.0,
        use_xyz: bool = True,
        return_grouped_xyz: bool = False,
        normalize_xyz: bool = False,
        uniform_sample: bool = False,
        return_unique_cnt: bool = False,
        return_grouped_idx: bool = False,
    ) -> None:
        super().__init__()
        if normalize_xyz and max_radius is None:
            raise ValueError("strida::QueryAndGroup: normalize_xyz needs a max_radius")
        self.max_radius, self.min_radius, self.sample_num = max_radius, min_radius, sample_num
        name = type(self).__name__
        self.use_xyz = _options.flag(name, "use_xyz", use_xyz)
        self.normalize_xyz = _options.flag(name, "normalize_xyz", normalize_xyz)
        self.return_grouped_xyz = _options.flag(name, "return_grouped_xyz", return_grouped_xyz)
        self.uniform_sample = _options.flag(name, "uniform_sample", uniform_sample)
        self.return_unique_cnt = _options.flag(name, "return_unique_cnt", return_unique_cnt)
        self.return_grouped_idx = _options.flag(name, "return_grouped_idx", return_grouped_idx)
        if self.return_unique_cnt and not self.uniform_sample:
            raise ValueError("strida::QueryAndGroup: return_unique_cnt needs uniform_sample")

    def forward(
        self, points_xyz: Tensor, center_xyz: Tensor, features: Tensor | None = None
    ) -> Tensor | tuple[Tensor, ...]:
        """Groups `points_xyz` (B, N, 3) and their `features` (B, C, N) by `center_xyz` (B, M, 3).

        The result is (B, 3 + C, M, sample_num), or has only the features or only the offsets. Those
        that were asked for follow it: the points themselves (B, 3, M, sample_num), each group's
        number of distinct points (B, M), and the indices (B, M, sample_num).
        """
        if self.max_radius is None:
            indices = knn(self.sample_num, points_xyz, center_xyz).transpose(1, 2)
        else:
            indices = ball_query(
                self.min_radius, self.max_radius, self.sample_num, points_xyz, center_xyz
            )
        if self.uniform_sample:
            indices, counts = _redrawn(indices)
        xyz = grouping_operation(points_xyz.transpose(1, 2), indices)
        out = xyz - center_xyz.transpose(1, 2)[..., None]
        if self.normalize_xyz and self.max_radius is not None:
            out = out / self.max_radius
        if features is not None:
            grouped = grouping_operation(features, indices)
            out = torch.cat([out, grouped], 1) if self.use_xyz else grouped
        results = [out, xyz] if self.return_grouped_xyz else [out]
        if self.return_unique_cnt:
            results.append(counts)
        if self.return_grouped_idx:
            results.append(indices.contiguous())
        return out if len(results) == 1 else tuple(results)
