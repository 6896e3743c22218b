"""The copies of PointNet++'s kernels: their orders of arguments, their padding and their types."""

import pytest
import torch
from entries import both_passes, covers, filling, ints, only_backward, unset
from torch.testing import assert_close

FAR = 1e10


def line(*xs):
    """Points along x, away from the origin."""
    return torch.tensor([[x, 1.0, 1.0] for x in xs])


def gathered(features, idx):
    return torch.stack([cloud[:, rows.long()] for cloud, rows in zip(features, idx, strict=True)])


def gathering(*shape):
    features, idx = torch.rand(2, 4, 9), torch.randint(9, (2, *shape)).int()
    return features, idx, *both_passes(lambda x: gathered(x, idx), features)


def interpolating():
    features, idx, weight = torch.rand(2, 4, 9), torch.randint(9, (2, 5, 3)), torch.rand(2, 5, 3)
    passes = both_passes(lambda x: (gathered(x, idx) * weight[:, None]).sum(-1), features)
    return features, idx.int(), weight, *passes


def stacked_grouping():
    """Clouds of 2 and 4 points, with 2 groups and 1."""
    features, rows = torch.rand(6, 5), torch.tensor([[1, 0], [1, 1], [5, 2]])
    passes = both_passes(lambda x: x[rows].transpose(1, 2), features)
    return features, ints([2, 4]), ints([[1, 0], [1, 1], [3, 0]]), ints([2, 1]), *passes


def stacked_interpolating():
    features, idx, weight = torch.rand(9, 4), torch.randint(9, (5, 3)), torch.rand(5, 3)
    passes = both_passes(lambda x: (x[idx] * weight[..., None]).sum(1), features)
    return features, idx.int(), weight, *passes


def balls():
    """Centres, points, and their first three within 1.5. An empty ball is zeros."""
    return line(2, 9)[None], line(0, 1, 2, 5)[None], ints([[[1, 2, 1], [0, 0, 0]]])


def check_stacked_balls(query):
    """They count within the cloud, and an empty one begins with -1."""
    idx = unset(ints([[0] * 3] * 3))
    query(line(0, 2, 9), ints([1, 2]), line(0, 5, 1, 2), ints([1, 3]), idx)
    assert idx[:2].tolist() == [[0, 0, 0], [1, 2, 1]] and idx[2, 0] == -1


def two_nearest():
    """The third, which the cloud lacks, is point 0 and infinitely far."""
    return line(3)[None], line(0, 1)[None], torch.tensor([[[4, 9, torch.inf]]]), ints([[[1, 0, 0]]])


def farthest():
    return line(1, 2, 9, 5)[None], ints([[0, 2, 3]])


@covers(
    "mmcv._ext",
    """ball_query_forward stack_ball_query_forward knn_forward three_nn_forward
    furthest_point_sampling_forward furthest_point_sampling_with_dist_forward""",
)
def test_mmcv_searches(ext, device):
    centres, xyz, expected = balls()
    with filling(expected, ints([[[0, 2, 3], [3, 3, 3]]])) as (idx, shell):
        sizes = {"b": 1, "n": 4, "m": 2, "nsample": 3}
        ext.ball_query_forward(centres, xyz, idx, min_radius=0, max_radius=1.5, **sizes)
        ext.ball_query_forward(centres, xyz, shell, 1, 4, 2, 1.5, 4.5, 3)
    check_stacked_balls(lambda *x: ext.stack_ball_query_forward(*x, max_radius=1.5, nsample=3))
    unknown, known, squares, nearest = two_nearest()
    with filling(squares, nearest) as outs:
        ext.three_nn_forward(unknown, known, *outs, b=1, n=1, m=2)
    with filling(nearest, squares.clamp(max=FAR)) as outs:
        ext.knn_forward(known, unknown, *outs, b=1, n=2, m=1, nsample=3)
    xyz, expected = farthest()
    with filling(expected, expected) as (idx, by_matrix):
        ext.furthest_point_sampling_forward(xyz, None, idx, b=1, n=4, m=3)
        distances = torch.cdist(xyz, xyz)
        ext.furthest_point_sampling_with_dist_forward(distances, None, by_matrix, b=1, n=4, m=3)


@covers(
    "mmcv._ext",
    """gather_points_forward gather_points_backward group_points_forward group_points_backward
    stack_group_points_forward stack_group_points_backward three_interpolate_forward
    three_interpolate_backward""",
)
def test_mmcv_features(ext, device):
    features, idx, out, d_out, d_features = gathering(5)
    with filling(out, d_features) as (forward, backward):
        ext.gather_points_forward(features, idx, forward, b=2, c=4, n=9, npoints=5)
        with only_backward():
            ext.gather_points_backward(d_out, idx, backward, b=2, c=4, n=9, npoints=5)
    features, idx, out, d_out, d_features = gathering(5, 3)
    with filling(out, d_features) as (forward, backward):
        sizes = {"b": 2, "c": 4, "n": 9, "npoints": 5, "nsample": 3}
        ext.group_points_forward(features, idx, forward, **sizes)
        with only_backward():
            ext.group_points_backward(d_out, idx, backward, **sizes)
    features, counts, idx, idx_counts, out, d_out, d_features = stacked_grouping()
    with filling(out, d_features) as (forward, backward):
        sizes = {"b": 2, "c": 5, "m": 3, "nsample": 2}
        ext.stack_group_points_forward(features, counts, idx, idx_counts, forward, **sizes)
        with only_backward():
            ext.stack_group_points_backward(d_out, idx, idx_counts, counts, backward, n=6, **sizes)
    features, idx, weight, out, d_out, d_features = interpolating()
    with filling(out, d_features) as (forward, backward):
        ext.three_interpolate_forward(features, idx, weight, forward, b=2, c=4, m=9, n=5)
        with only_backward():
            ext.three_interpolate_backward(d_out, idx, weight, backward, b=2, c=4, n=5, m=9)


@covers(
    "mmcv._ext", "ball_query_forward furthest_point_sampling_forward knn_forward three_nn_forward"
)
@pytest.mark.parametrize("width", [2, 4, 64])
def test_points_that_upstream_would_misread(ext, device, width):
    points, out = torch.rand(1, 5, width), torch.zeros(1, 5, 3)
    for call in (
        lambda: ext.three_nn_forward(points, points, out, out.int(), 1, 5, 5),
        lambda: ext.knn_forward(points, points, out.int(), out, 1, 5, 5, 3),
        lambda: ext.ball_query_forward(points, points, out.int(), 1, 5, 5, 0, 1, 3),
        lambda: ext.furthest_point_sampling_forward(points, None, out[:, 0].int(), 1, 5, 3),
    ):
        with pytest.raises(ValueError, match=rf"3 coordinates each, got shape \(1, 5, {width}\)"):
            call()


@covers(
    "pointnet2_batch_cuda",
    """ball_query_wrapper farthest_point_sampling_wrapper furthest_point_sampling_wrapper
    gather_points_wrapper gather_points_grad_wrapper group_points_wrapper group_points_grad_wrapper
    three_nn_wrapper three_interpolate_wrapper three_interpolate_grad_wrapper""",
)
def test_openpcdet_batches(ext, device):
    centres, xyz, expected = balls()
    with filling(expected) as idx:
        ext.ball_query_wrapper(1, 4, 2, 1.5, 3, centres, xyz, idx)
    xyz, expected = farthest()
    for sample in ext.farthest_point_sampling_wrapper, ext.furthest_point_sampling_wrapper:
        with filling(expected) as idx:
            sample(1, 4, 3, xyz, None, idx)
    unknown, known, *expected = two_nearest()
    with filling(*expected) as outs:
        ext.three_nn_wrapper(1, 1, 2, unknown, known, *outs)
    features, idx, out, d_out, d_features = gathering(5)
    with filling(out, d_features) as (forward, backward):
        ext.gather_points_wrapper(2, 4, 9, 5, features, idx, forward)
        ext.gather_points_grad_wrapper(2, 4, 9, 5, d_out, idx, backward)
    features, idx, out, d_out, d_features = gathering(5, 3)
    with filling(out, d_features) as (forward, backward):
        ext.group_points_wrapper(2, 4, 9, 5, 3, features, idx, forward)
        ext.group_points_grad_wrapper(2, 4, 9, 5, 3, d_out, idx, backward)
    features, idx, weight, out, d_out, d_features = interpolating()
    with filling(out, d_features) as (forward, backward):
        ext.three_interpolate_wrapper(2, 4, 9, 5, features, idx, weight, forward)
        ext.three_interpolate_grad_wrapper(2, 4, 5, 9, d_out, idx, weight, backward)
    with pytest.raises(ValueError, match=r"room for \(2, 4, 5\), got \(2, 4, 4\)"):
        ext.three_interpolate_wrapper(2, 4, 9, 5, features, idx, weight, out[..., :4])


@covers(
    "pointnet2_stack_cuda",
    """ball_query_wrapper farthest_point_sampling_wrapper furthest_point_sampling_wrapper
    stack_farthest_point_sampling_wrapper group_points_wrapper group_points_grad_wrapper
    three_nn_wrapper three_interpolate_wrapper three_interpolate_grad_wrapper
    voxel_query_wrapper""",
)
def test_openpcdet_stacks(ext, device):
    check_stacked_balls(lambda *x: ext.ball_query_wrapper(2, 3, 1.5, 3, *x))
    xyz, expected = farthest()
    for sample in ext.farthest_point_sampling_wrapper, ext.furthest_point_sampling_wrapper:
        with filling(expected) as idx:
            sample(1, 4, 3, xyz, None, idx)
    xyz, counts = line(0, 1, 2, 3, 9), ints([2, 3])
    with filling(ints([0, 2, 4])) as idx:
        ext.stack_farthest_point_sampling_wrapper(xyz, None, counts, idx, ints([1, 2]))
    squares = torch.tensor([[1, 4, 9], [1, 49, torch.inf]])
    with filling(squares, ints([[2, 1, 0], [4, 3, 3]])) as outs:
        ext.three_nn_wrapper(line(3, 10), ints([1, 1]), xyz, ints([3, 2]), *outs)
    idx, rows = unset(ints([[0] * 3] * 2)), ints([[[[0, 1, 2, 3, -1, -1, -1]]]])
    voxels = ints([[0, 0, 0, 3], [0, 0, 0, 6]])
    ext.voxel_query_wrapper(2, 1, 1, 7, 3, 5, 0, 0, 1, line(3, 6), xyz, voxels, rows, idx)
    assert idx[0].tolist() == [2, 3, 2] and idx[1, 0] == -1
    features, counts, idx, idx_counts, out, d_out, d_features = stacked_grouping()
    with filling(out, d_features) as (forward, backward):
        ext.group_points_wrapper(2, 3, 5, 2, features, counts, idx, idx_counts, forward)
        ext.group_points_grad_wrapper(2, 3, 5, 6, 2, d_out, idx, idx_counts, counts, backward)
    features, idx, weight, out, d_out, d_features = stacked_interpolating()
    with filling(out, d_features) as (forward, backward):
        ext.three_interpolate_wrapper(features, idx, weight, forward)
        ext.three_interpolate_grad_wrapper(d_out, idx, weight, backward)


@covers(
    "pointnet2_ops._ext",
    """ball_query furthest_point_sampling gather_points gather_points_grad group_points
    group_points_grad three_interpolate three_interpolate_grad three_nn""",
)
def test_pointnet2_ops(ext, device):
    centres, xyz, expected = balls()
    assert_close(ext.ball_query(centres, xyz, 1.5, 3), expected)
    padded = torch.cat([line(50, 51, 59), torch.full((1, 3), 0.01)])[None]
    assert_close(ext.furthest_point_sampling(padded, 3), ints([[0, 2, 1]]))
    unknown, known, *expected = two_nearest()
    assert_close(ext.three_nn(unknown, known), expected)
    for forward, backward, (features, *others, out, d_out, d_features) in (
        (ext.gather_points, ext.gather_points_grad, gathering(5)),
        (ext.group_points, ext.group_points_grad, gathering(5, 3)),
        (ext.three_interpolate, ext.three_interpolate_grad, interpolating()),
    ):
        assert_close(forward(features, *others), out.contiguous(), check_stride=True)
        assert_close(backward(d_out, *others, 9), d_features)


@covers(
    "pointops._C",
    """farthest_point_sampling_cuda grouping_backward_cuda grouping_forward_cuda knn_query_cuda
    interpolation_backward_cuda interpolation_forward_cuda""",
)
def test_pointops(ext, device):
    xyz, offset = line(0, 1, 2, 3, 9), ints([2, 5])
    with filling(ints([[1, 0, -1], [4, 3, 2]]), torch.tensor([[4, 9, FAR], [1, 49, 64]])) as outs:
        ext.knn_query_cuda(2, 3, xyz, line(3, 10), offset, ints([1, 2]), *outs)
    with filling(ints([0, 2, 4])) as idx:
        ext.farthest_point_sampling_cuda(2, 3, xyz, offset, ints([1, 3]), None, idx)
    features, idx, weight, out, d_out, d_features = stacked_interpolating()
    with filling(out, d_features) as (forward, backward):
        ext.interpolation_forward_cuda(5, 4, 3, features, idx, weight, forward)
        ext.interpolation_backward_cuda(5, 4, 3, d_out, idx, weight, backward)
    with pytest.raises(ValueError, match="k: expected 3, got 2"):
        ext.interpolation_forward_cuda(5, 4, 2, features, idx[:, :2], weight[:, :2], out)
    out, d_out, d_features = both_passes(lambda x: x[idx], features)
    with filling(out, d_features) as (forward, backward):
        ext.grouping_forward_cuda(5, 3, 4, features, idx, forward)
        ext.grouping_backward_cuda(5, 3, 4, d_out, idx, backward)
