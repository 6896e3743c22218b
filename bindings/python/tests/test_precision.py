"""Numbers reach the kernels whole, and results have the types that upstream gives."""

import pytest
import strida.numpy
import strida.torch as ops
import torch
from cases import case
from torch.testing import assert_close


@pytest.fixture(params=["torch", "numpy"])
def library(request):
    """Either one, on tensors."""

    class OnArrays:
        def __getattr__(self, name):
            def call(*arguments, **options):
                arrays = [x.numpy() if torch.is_tensor(x) else x for x in arguments]
                found = getattr(strida.numpy, name)(*arrays, **options)
                return torch.utils._pytree.tree_map(torch.from_numpy, found)

            return call

    return ops if request.param == "torch" else OnArrays()


def test_voxels_come_in_the_order_of_their_first_points(library):
    points = torch.tensor([[2.5, 0, 0], [0.5, 0, 1], [2.25, 0, 0], [1.5, 0, 0]])
    grid = [1, 1, 1], [0, 0, 0, 3, 1, 2]
    for function in library.voxelization, library.voxel_mean:
        _, cells, counts = function(points, *grid)
        assert (cells.tolist(), counts.tolist()) == ([[0, 0, 2], [1, 0, 0], [0, 0, 1]], [2, 1, 1])
        _, cells, counts = function(points, *grid, sorted=True)
        assert (cells.tolist(), counts.tolist()) == ([[0, 0, 1], [0, 0, 2], [1, 0, 0]], [1, 2, 1])


def test_doubles_on_a_map_lie_in_the_cells_that_they_have_at_the_origin(library):
    cells = torch.randint(333, (500, 3))
    start = torch.tensor([412345.67, 5234567.89, -3.3], dtype=torch.float64)
    points, bounds = start + (cells + 0.5) / 10, [*start.tolist(), *(start + 33.3).tolist()]
    assert torch.equal(library.voxelization(points, [0.1] * 3, bounds, -1), cells.flip(1).int())


def test_floats_keep_float_arithmetic(library):
    points, size = (torch.arange(900.0) / 10).view(-1, 3), torch.tensor(0.1)
    got = library.voxelization(points, [0.1] * 3, [0, 0, 0, 90, 90, 90], -1)
    assert torch.equal(got, (points / size).floor().flip(1).int())


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_integer_points_far_from_the_origin(library, dtype):
    near = torch.randint(20, (1, 60, 3)).to(dtype)
    boxes = torch.cat([near[0], near[0, :, :1].expand(-1, 3) + 1, 0 * near[0, :, :1]], 1)
    corners = torch.cat([near[0, :, :2], near[0, :, :2] + boxes[:, 3:5]], 1)

    def results(shift):
        points, solids = near + shift, torch.cat([boxes[:, :3] + shift, boxes[:, 3:]], 1)
        return [
            library.knn(3, points),
            library.ball_query(0, 4, 3, points, points),
            library.furthest_point_sample(points, 9),
            library.three_nn(points, points),
            library.points_in_boxes_all(points, solids[None]),
            library.boxes_iou3d(solids, solids),
            library.box_iou(corners + shift, corners + shift),
            library.nms(corners + shift, torch.arange(60.0), 0.2),
            library.nms3d(solids, torch.arange(60.0), 0.2),
        ]

    expected = results(0)
    assert_close(results(2**30), expected)
    assert_close(expected[3][0], torch.cdist(*[near.double()] * 2).sort().values[..., :3])
    assert expected[5].dtype == expected[6].dtype == torch.float32


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_point_on_the_bottom_or_the_top_is_inside(device, dtype):
    boxes = torch.ones(500, 1, 7, dtype=dtype, device=device)
    bottom, height = boxes[..., 2].uniform_(-3, 3), boxes[..., 5].uniform_(0.1, 4)
    points = torch.ones(500, 3, 3, dtype=dtype, device=device)
    points[..., 2] = torch.cat([bottom, bottom + height, bottom.nextafter(bottom - 1)], 1)
    assert ops.points_in_boxes_part(points, boxes).tolist() == [[0, 0, -1]] * 500
    assert ops.points_in_boxes_all(points, boxes).tolist() == [[[1], [1], [0]]] * 500
    bottom += height / 2  # As a stored graph of version 1 does.
    assert torch.ops.strida.points_in_boxes(points[:, :2], boxes, True).all()


def test_integer_scores_never_tie_by_rounding(library):
    solids, stamps = torch.ones(2, 7), torch.tensor([2**60, 2**60 + 1])
    assert library.nms(torch.tensor([[0, 0, 1, 1.0]] * 2), stamps, 0.5).tolist() == [1]
    assert library.nms3d(solids, stamps, 0.5).tolist() == [1]


def test_centres_of_integer_corners(library):
    corners = torch.tensor([[2**30, 0, 2**30 + 3, 2, 0]])
    assert library.corners_to_centres(corners).tolist() == [[2**30 + 1.5, 1, 3, 2, 0]]


def test_labels_that_are_floats(library):
    boxes, scores = torch.tensor([[0, 0, 2, 2.0]] * 3), torch.tensor([3.0, 2, 1])
    assert library.batched_nms(boxes, scores, torch.tensor([0.2, 0.7, 0.2]), 0.5).tolist() == [0, 1]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_attention_keeps_its_values_type_under_autocast(device, dtype):
    function, (value, *samples) = case("attention", device)
    inputs = value.to(dtype), *(x.float() for x in samples)
    with torch.autocast(device, torch.bfloat16):
        got = function(*inputs)
    assert_close(got, function(*inputs))
    assert got.dtype == dtype
