"""Searches against PyTorch's brute force, and 3-D boxes against shapely."""

import pickle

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


def test_a_search_index_gives_the_functions_results(clouds):
    points, queries = clouds
    edited = points.clone()
    index = ops.SearchIndex(edited)
    edited.zero_()
    for kept in (index, pickle.loads(pickle.dumps(index))):
        for k in (1, 4, 20):
            expected = ops.knn_distances(k, points, queries)
            assert all(map(torch.equal, kept.knn_distances(k, queries), expected))
        balls = ops.ball_query(0.1, 2, 8, points, queries)
        assert torch.equal(kept.ball_query(0.1, 2, 8, queries), balls)


def test_a_search_ignores_a_tree_that_is_not_its_clouds():
    """A graph may hold the tree of another release, or a damaged one."""
    points, queries = torch.rand(2, 500, 3), torch.rand(2, 30, 3)
    tree = torch.ops.strida.search_tree(points)
    expected = torch.ops.strida.knn_in_tree(points, queries, tree, 3)
    other = torch.ops.strida.search_tree(torch.rand(2, 400, 3))
    for wrong in (tree[:0], tree[:-1], other, torch.randint_like(tree, 2**31 - 1)):
        found = torch.ops.strida.knn_in_tree(points, queries, wrong, 3)
        assert all(map(torch.equal, found, expected))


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
        (lambda x: ops.knn(2, x, x[..., :2]), r"knn: queries: expected shape"),
        (lambda x: ops.ball_query(0, 1, 2, x.mT, x.mT), r"points: expected shape \(B, N, 3\)"),
        (lambda x: ops.radius(x[0], x[0], 1, torch.arange(5).flip(0)), "batch: .* never fall"),
        (lambda x: ops.knn_edges(x[0], x[0], 1, torch.arange(4)), r"batch: expected shape \(5,\)"),
        (lambda x: ops.fps(x[0], torch.arange(5), batch_size=2), "expected numbers from 0"),
        (lambda x: ops.fps(x[0], ptr=[0, 3]), "counts: expected sizes that add up"),
        (lambda x: ops.fps(x[0], ratio=-1.0), "expected at least 0"),
        (lambda x: ops.QueryAndGroup(1, 2, return_unique_cnt=True), "needs uniform_sample"),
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


def pairs_where(is_near, batch_x, batch_y):
    return (is_near & (batch_y[:, None] == batch_x)).nonzero().t()


def batch_of(*counts):
    return torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))


@pytest.mark.parametrize("width", [1, 3, 7, 64])
def test_searches_in_any_dimension(device, width):
    x, y = (torch.randn(n, width, dtype=torch.float64, device=device) for n in (90, 25))
    batches = [batch_of(*counts).to(device) for counts in [(60, 0, 27, 3), (9, 2, 10, 4)]]
    apart = (y[:, None] - x).norm(dim=2)
    distances, indices = ops.knn_distances(5, x[None], y[None])
    torch.testing.assert_close(
        [distances[0].t(), indices[0].t().long()], [*apart.topk(5, 1, False)]
    )

    reach = apart.median().item() * 0.999
    assert ops.radius(x, y, reach, *batches, 90).equal(pairs_where(apart < reach, *batches))
    first = (apart < reach) & ((apart < reach).cumsum(1) <= 4)
    assert ops.radius(x, y, reach, max_num_neighbors=4).equal(first.nonzero().t())

    angles = 1 - torch.nn.functional.cosine_similarity(y[:, None], x, 2)
    for cosine, measure in [(False, apart), (True, angles)][: 1 + (width > 1)]:
        within = measure.masked_fill(batches[1][:, None] != batches[0], torch.inf)
        least, points = within.topk(5, 1, False)
        found = least.isfinite()
        expected = torch.stack([found.nonzero()[:, 0], points[found]])
        assert ops.knn_edges(x, y, 5, *batches, cosine).equal(expected)


def farthest_by(distances, count, start):
    chosen = [start]
    while len(chosen) < count:
        chosen.append(distances[chosen].amin(0).argmax().item())
    return chosen[:count]


def test_farthest_points_with_a_count_and_a_start_for_each_cloud(device):
    points, counts = torch.randn(50, 6, dtype=torch.float64), torch.tensor([30, 0, 20])
    apart, picks, starts = torch.cdist(points, points), torch.tensor([7, 0, 4]), [5, 0, 19]
    given = [x.to(device) for x in (points, counts, picks, torch.tensor(starts))]
    second = [30 + i for i in farthest_by(apart[30:, 30:], 4, 19)]
    assert ops.stack_farthest_point_sample(*given).tolist() == [
        *farthest_by(apart[:30, :30], 7, 5),
        *second,
    ]
    for start in None, torch.tensor([8], device=device):
        got = ops.furthest_point_sample_with_dist(apart[None].to(device), 9, start)
        assert got.tolist() == [farthest_by(apart, 9, 0 if start is None else 8)]


def test_a_random_start_is_any_point_of_its_cloud_and_follows_the_seed():
    points, batch = torch.randn(7, 2), batch_of(3, 4)
    draws = torch.stack([ops.fps(points, batch, 0.1) for _ in range(100)])
    assert [set(column) for column in draws.t().tolist()] == [{0, 1, 2}, {3, 4, 5, 6}]
    repeated = []
    for _ in range(2):
        torch.manual_seed(1)
        repeated.append(ops.fps(torch.arange(999.0), ptr=[0, 999]).tolist())
    assert repeated[0] == repeated[1]


def test_voxel_query(device):
    cells = (torch.rand(2, 3, 5, 6) < 0.3).nonzero()
    points = cells[:, 1:].flip(1) + torch.rand(len(cells), 3)
    table = torch.full((2, 3, 5, 6), -1).index_put(tuple(cells.t()), torch.arange(len(cells)))
    homes = (torch.rand(40, 4) * torch.tensor(table.shape)).long()
    queries = homes[:, 1:].flip(1) + torch.rand(40, 3)
    given = [x.to(device) for x in (points, queries, homes, table)]
    rows, is_empty = ops.voxel_query((0, 1, 2), 1.3, 3, *given)
    in_range = ((homes[:, None] - cells).abs() <= torch.tensor([0, 0, 1, 2])).all(2)
    is_near = in_range & ((queries[:, None] - points).norm(dim=2) <= 1.3)
    assert is_empty.any() and is_empty.cpu().equal(~is_near.any(1))
    for got, near in zip(rows.tolist(), is_near, strict=True):
        found = near.nonzero()[:, 0].tolist() or [0]
        assert got == (found + 3 * found[:1])[:3]


def test_uniform_sampling_fills_a_group_with_its_own_points():
    points, features = torch.rand(2, 40, 3), torch.rand(2, 5, 40)
    flags = dict.fromkeys(["uniform_sample", "return_unique_cnt", "return_grouped_idx"], True)
    group = ops.QueryAndGroup(0.3, 200, return_grouped_xyz=True, **flags)
    out, xyz, counts, indices = group(points, points[:, :6], features)
    assert out[:, 3:].equal(ops.grouping_operation(features, indices))
    assert xyz.equal(ops.grouping_operation(points.mT, indices))
    balls = ops.ball_query(0, 0.3, 200, points, points[:, :6])
    for got, count, ball in zip(
        indices.flatten(0, 1), counts.flatten(), balls.flatten(0, 1), strict=True
    ):
        distinct = ball.unique()
        assert count == len(distinct) and got[: len(distinct)].equal(distinct)
        assert got[len(distinct) :].unique().equal(distinct)
