"""`pointops._C`, of Pointcept. Clouds are stacked, and an offset is where each ends."""

from torch import Tensor

from .. import _ops
from .._options import fail
from . import _pointnet
from ._entries import absent, fill, named


def _counts(offset: Tensor) -> Tensor:
    return offset.diff(prepend=offset.new_zeros(1))


def knn_query_cuda(
    m: int,
    nsample: int,
    xyz: Tensor,
    new_xyz: Tensor,
    offset: Tensor,
    new_offset: Tensor,
    idx: Tensor,
    dist2: Tensor,
) -> None:
    _pointnet.check_xyz("knn_query", xyz, new_xyz)
    counts = _counts(offset), _counts(new_offset)
    distances, rows = _ops.knn_distances(nsample, xyz, new_xyz, False, *counts)
    fill(idx, rows)
    fill(dist2, _pointnet.knn_squares(distances))


def farthest_point_sampling_cuda(
    b: int, n: int, xyz: Tensor, offset: Tensor, new_offset: Tensor, tmp: Tensor, idx: Tensor
) -> None:
    _pointnet.check_xyz("farthest_point_sampling", xyz)
    fill(idx, _ops.stack_farthest_point_sample(xyz, _counts(offset), _counts(new_offset)))


def grouping_forward_cuda(
    m: int, nsample: int, c: int, input: Tensor, idx: Tensor, output: Tensor
) -> None:
    fill(output, _ops.grouping_operation(input, idx.reshape(-1, 1)))


def grouping_backward_cuda(
    m: int, nsample: int, c: int, grad_output: Tensor, idx: Tensor, grad_input: Tensor
) -> None:
    _pointnet.group_backward(grad_input, grad_output.reshape(-1, c, 1), idx.reshape(-1, 1))


def _check_three(k: int) -> None:
    if k != 3:
        fail("pointops._C.interpolation", "k", 3, k)


def interpolation_forward_cuda(
    n: int, c: int, k: int, input: Tensor, idx: Tensor, weight: Tensor, output: Tensor
) -> None:
    _check_three(k)
    fill(output, _ops.three_interpolate(input, idx, weight))


def interpolation_backward_cuda(
    n: int, c: int, k: int, grad_output: Tensor, idx: Tensor, weight: Tensor, grad_input: Tensor
) -> None:
    _check_three(k)
    _pointnet.interpolate_backward(grad_input, grad_output, idx, weight)


MODULES = {
    "pointops._C": named(
        farthest_point_sampling_cuda,
        grouping_backward_cuda,
        grouping_forward_cuda,
        interpolation_backward_cuda,
        interpolation_forward_cuda,
        knn_query_cuda,
    )
    | absent(
        "pointops._C",
        """aggregation_backward_cuda aggregation_forward_cuda attention_fusion_step_backward_cuda
        attention_fusion_step_forward_cuda attention_relation_step_backward_cuda
        attention_relation_step_forward_cuda ball_query_cuda random_ball_query_cuda
        subtraction_backward_cuda subtraction_forward_cuda""",
    )
}
