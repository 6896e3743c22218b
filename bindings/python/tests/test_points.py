"""Searches against PyTorch's brute force, and 3-D boxes against shapely."""

import formulas
import pytest
import strida.torch as ops
import torch


def squared_distances(queries, points):
    steps = (queries[..., None, :] - points[..., None, :, :]) ** 2
    return steps[..., 0] + steps[..., 1] + steps[..., 2]


@pytest.fixture
def clouds(device):
    """A street with a crowd at the origin. Rounding in float decides some of the orders."""
    torch.manual_seed(0)
    points = formulas.points_of(None)[:12000:2, :3].reshape(2, 3000, 3).clone()
    points[:, torch.randint(3000, (400,))] = 0
    points = points.to(device)
    return points, points[:, ::29]


def test_nearest_points(clouds):
    points, queries = clouds
    distances, order = squared_distances(queries, points).sort(stable=True)
    assert torch.equal(ops.knn(70, points, queries), order[..., :70].mT.int())
    assert torch.equal(ops.knn(5, points.mT, queries.mT, True), order[..., :5].mT.int())
    lengths, three = ops.three_nn(queries.requires_grad_(), points)
    assert torch.equal(three, order[..., :3].int()) and not lengths.requires_grad
    torch.testing.assert_close(lengths, distances[..., :3].sqrt())
    assert ops.knn(3, points[:1, :2]).tolist() == [[[0, 1], [1, 0], [0, 0]]]


def test_farthest_points(clouds):
    points = clouds[0]
    least, chosen = points.new_full((2, 3000), torch.inf), [points.new_zeros(2).long()]
    for _ in range(499):
        last = points[[0, 1], chosen[-1]]
        least = least.minimum(squared_distances(last[:, None], points)[:, 0])
        chosen.append(least.argmax(1))
    expected = torch.stack(chosen, 1).int()
    assert torch.equal(ops.furthest_point_sample(points, 500), expected)
    rows = ops.furthest_point_sample(points.flatten(0, 1), 500, expected.new_tensor([3000, 3000]))
    assert torch.equal(rows, expected + expected.new_tensor([[0], [3000]]))


def test_balls_and_their_features(clouds, device):
    points, centres = clouds[0], clouds[1] + 0.4
    inside = squared_distances(centres, points) < 0.25
    first = inside.byte().sort(stable=True, descending=True).indices[..., :16]
    expected = torch.where(inside.gather(2, first), first, first[..., :1])
    empty = ~inside.any(2).flatten()
    assert empty.any() and not empty.all()
    assert torch.equal(ops.ball_query(0, 0.5, 16, points, centres), expected.int())

    features = torch.rand(2, 4, 3000).to(device)
    rows = torch.cat([points, features.mT], 2)[
        torch.arange(2, device=device)[:, None, None], expected
    ]
    rows[..., :3] -= centres[:, :, None]
    assert torch.equal(ops.QueryAndGroup(0.5, 16)(points, centres, features), rows.movedim(3, 1))

    counts = torch.tensor([[3000] * 2, [centres.shape[1]] * 2], device=device).int()
    stacked = ops.ball_query(0, 0.5, 16, points.flatten(0, 1), centres.flatten(0, 1), *counts)
    flagged = expected.flatten(0, 1).int()
    flagged[empty, 0] = -1
    assert torch.equal(stacked, flagged)
    groups = ops.grouping_operation(features.mT.flatten(0, 1), stacked, *counts)
    assert torch.equal(groups, rows.flatten(0, 1)[..., 3:].mT * ~empty[:, None, None])


def test_gathering_and_interpolating(device):
    features, indices, weights = (
        torch.rand(2, 3, 9).to(device),
        torch.randint(9, (2, 5, 3)).to(device),
        torch.rand(2, 5, 3).to(device),
    )
    groups = features.gather(2, indices.view(2, 1, 15).expand(2, 3, 15)).view(2, 3, 5, 3)
    assert torch.equal(ops.gather_points(features.half(), indices[..., 0]), groups[..., 0].half())
    blend = (groups * weights[:, None]).sum(3)
    torch.testing.assert_close(ops.three_interpolate(features, indices, weights), blend)


def footprint(solid):
    shapely, affinity = map(pytest.importorskip, ("shapely", "shapely.affinity"))
    x, y, _, length, width, _, heading = solid.tolist()
    upright = shapely.box(x - length / 2, y - width / 2, x + length / 2, y + width / 2)
    return affinity.rotate(upright, heading, use_radians=True)


def test_overlaps_agree_with_shapely(device):
    torch.manual_seed(0)
    a, b = formulas.solid_boxes(80, 3).double().chunk(2)
    shared = [[footprint(x).intersection(footprint(y)).area for y in b] for x in a]
    a, b = a.to(device), b.to(device)
    area = a.new_tensor(shared)
    flat = area / (a[:, None, 3:5].prod(2) + b[:, 3:5].prod(1) - area)
    top = torch.minimum(a[:, None, 2] + a[:, None, 5] / 2, b[:, 2] + b[:, 5] / 2)
    bottom = torch.maximum(a[:, None, 2] - a[:, None, 5] / 2, b[:, 2] - b[:, 5] / 2)
    common = area * (top - bottom).relu()
    solid = common / (a[:, None, 3:6].prod(2) + b[:, 3:6].prod(1) - common)
    torch.testing.assert_close(ops.bev_iou(a, b), flat)
    torch.testing.assert_close(ops.boxes_iou3d(a.float(), b.float()), solid.float())
    torch.testing.assert_close(ops.diff_iou_rotated_3d(a[None], b[None])[0], solid.diag())
    fields = [0, 1, 3, 4, 6]
    torch.testing.assert_close(ops.diff_iou_rotated_2d(a[:, fields], b[:, fields]), flat.diag())


def test_suppression(device):
    boxes = torch.tensor([[0, 0, 0, 6, 1, 1, 0], [0, 0, 9, 6, 1, 1, 0], [0, 0, 0, 6, 1, 1, 1.5]])
    boxes, scores = boxes.to(device), torch.tensor([0.5, 0.9, 0.7], device=device)
    assert ops.nms3d(boxes, scores, 0.5).tolist() == [1, 2]
    assert ops.nms3d_normal(boxes, scores, 0.5).tolist() == [1]
    dets = torch.tensor([[0, 0, 0.9], [2, 0, 0.8], [0, 3, 0.7], [9, 9, 0.1]])
    assert ops.circle_nms(dets.to(device), 4, 2).tolist() == [0, 2]


def test_points_in_boxes_start_at_the_bottom(device):
    boxes = torch.tensor([[[0, 0, 1, 2, 2, 2, 0], [0, 0, 0, 2, 2, 2, 0.0]]])
    points = torch.tensor([[[0, 0, 3], [0, 0, 1.5], [0, 0, 0.5], [0, 0, -0.5]]])
    points, boxes = points.to(device), boxes.to(device)
    assert ops.points_in_boxes_part(points, boxes).tolist() == [[0, 0, 1, -1]]
    assert ops.points_in_boxes_all(points, boxes).tolist() == [[[1, 0], [1, 1], [0, 1], [0, 0]]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.knn(2, x.mT), r"knn: points: expected shape \(B, N, 3\)"),
        (lambda x: ops.knn(-1, x), "count: expected at least 0"),
        (lambda x: ops.ball_query(2, 1, 4, x, x), "min_radius < radius"),
        (lambda x: ops.ball_query(0, 1, 4, x[0], x[0], torch.tensor([5])), "query_counts"),
        (
            lambda x: ops.furthest_point_sample(x[0], 2, torch.tensor([2, 2])),
            "add up to the 5 rows",
        ),
        (lambda x: ops.gather_points(x, x[0]), "indices: expected int32 or int64"),
        (lambda x: ops.nms3d(x[0], x[0, :, 0], 0.5), r"nms3d: boxes: expected shape \(N, 7\)"),
        (lambda x: ops.diff_iou_rotated_2d(x, x), r"one shape \(..., 5\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(torch.rand(1, 5, 3))
