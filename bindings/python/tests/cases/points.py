import torch

from ._case import Case, constant, option, variable


def counts_of(total, s):
    return torch.randint(s.k, (total,)).bincount(minlength=s.k)


clouds = constant(lambda s: torch.rand(2, s.n, 3))
centres = constant(lambda s: torch.rand(2, s.n // 8 + 2 * s.k, 3))
features = variable(lambda s: torch.rand(2, s.k, s.n))
shares = constant(centres.draw)

# The first of each serves as a stack too.
counts = constant(lambda s: counts_of(s.n, s))
centre_counts = constant(lambda s: counts_of(s.n // 8 + 2 * s.k, s))
batch = constant(lambda s: torch.randint(s.k, (s.n,)).sort().values)
centre_batch = constant(lambda s: torch.randint(s.k, (s.n // 8 + 2 * s.k,)).sort().values)
distances = constant(lambda s: torch.rand(2, s.n + 1, s.n + 1))
table = constant(lambda s: torch.randint(-s.n - 1, s.n, (2, s.k, 3, 4)).clamp(min=-1))
count = option(lambda s: torch.tensor(s.k))
radius = option(lambda s: torch.tensor(1 / s.k))


def grouped_stacks(ops, features, clouds, centres, *stacks):
    balls = ops.ball_query(0, 0.5, 3, clouds[0], centres[0], *stacks)
    return ops.grouping_operation(features[0].swapaxes(0, 1), balls, *stacks), balls


def with_computed_options(ops, features, clouds, centres, counts, centre_counts, count, radius):
    rows, points, queries = features[0].swapaxes(0, 1), clouds[0], centres[0]
    distances, three = ops.three_nn(queries, points, centre_counts, counts)
    return [
        ops.ball_query(0, radius, count, points, queries, counts, centre_counts),
        ops.grouping_operation(rows, ops.knn(count, points, queries, False, counts, centre_counts)),
        ops.three_interpolate(rows, three, 1 / (1 + distances)),
        ops.furthest_point_sample(clouds, count),
        ops.furthest_point_sample(points, queries.shape[0] // 2, counts),
        ops.knn(features.shape[1], clouds.swapaxes(1, 2), transposed=True),
    ]


def edges(ops, clouds, centres, *batches):
    points, queries = clouds[0], centres[0]
    return [
        ops.radius(points, queries, 0.4, *batches, max_num_neighbors=3),
        ops.radius(points[:, 0], queries[:, 0], 0.1),
        ops.knn_edges(points, queries, 4, *batches),
    ]


def farthest(ops, clouds, distances, counts, batch):
    return [
        ops.fps(clouds[0], batch, 0.3, random_start=False),
        ops.stack_farthest_point_sample(clouds[0], counts, 3, counts // 2),
        ops.furthest_point_sample_with_dist(distances, 4),
    ]


def in_an_index(ops, clouds, centres):
    index = ops.SearchIndex(clouds)
    return index.knn(2, centres), index.ball_query(0, 0.5, 3, centres)


def through_voxels(ops, clouds, centres, table):
    cells = table[:, :, 0].reshape(-1, 4).clip(0, 1)
    return ops.voxel_query((1, 0, 2), 0.7, 3, clouds[0], centres[0, : cells.shape[0]], cells, table)


CASES = {
    "knn_distances": Case(
        lambda ops, *given: ops.knn_distances(2, *given),
        variable(lambda s: torch.rand(2, s.n + 2, 5 * s.c)),
        derivatives=0,
    ),
    "edges": Case(edges, clouds, centres, batch, centre_batch, waits=True),
    "farthest_points": Case(farthest, clouds, distances, counts, batch, waits=True),
    "voxel_query": Case(through_voxels, clouds, centres, table),
    "knn": Case(lambda ops, *given: ops.knn(5, *given), clouds, centres),
    "SearchIndex": Case(in_an_index, clouds, centres, waits=True),
    "three_nn": Case(
        lambda ops, *given: ops.three_nn(*given),
        variable(centres.draw),
        variable(lambda s: torch.rand(2, s.n + 3, 3)),
        derivatives=0,
    ),
    "gather_points": Case(
        lambda ops, x, clouds: ops.gather_points(x, ops.furthest_point_sample(clouds, 7)),
        features,
        clouds,
    ),
    "grouping_operation": Case(
        lambda ops, x, *given: ops.grouping_operation(x, ops.ball_query(0, 0.5, 4, *given)),
        features,
        clouds,
        centres,
    ),
    "grouping_of_stacks": Case(
        grouped_stacks, features, clouds, centres, counts, centre_counts, waits=True
    ),
    "three_interpolate": Case(
        lambda ops, x, shares, *given: ops.three_interpolate(x, ops.three_nn(*given)[1], shares),
        features,
        shares,
        centres,
        clouds,
    ),
    "QueryAndGroup": Case(
        lambda layer, *given: layer(*given),
        clouds,
        centres,
        features,
        layer=lambda ops: ops.QueryAndGroup(0.5, 3, normalize_xyz=True),
    ),
    "QueryAndGroup_by_knn": Case(
        lambda layer, *given: layer(*given),
        clouds,
        centres,
        layer=lambda ops: ops.QueryAndGroup(None, 2),
    ),
    "points_with_computed_options": Case(
        with_computed_options, features, clouds, centres, counts, centre_counts, count, radius
    ),
}
