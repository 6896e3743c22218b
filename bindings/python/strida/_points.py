"""mmcv's point and 3-D box operators, written once for PyTorch and NumPy."""

from ._framework import Array, Framework
from ._options import check_rank, fail
from ._records import RECORDS

_SUPPRESSIONS = RECORDS["nms3d"].choices("kind")


def _indices(xp: Framework, operator: str, argument: str, numbers: Array) -> Array:
    """As int32. A number that it cannot hold stays out of range."""
    if numbers.dtype == xp.module.int64:
        return xp.cast(numbers.clip(-1, 2**31 - 1), xp.module.int32)
    if numbers.dtype != xp.module.int32:
        fail(operator, argument, "int32 or int64", numbers.dtype)
    return numbers


def _coordinates(xp: Framework, *arrays: Array) -> list[Array]:
    return xp.reals(*map(xp.constant, arrays))


def _both_counts(xp: Framework, operator: str, *counts: Array | None) -> list[Array | None]:
    return [None if x is None else _indices(xp, operator, "counts", x) for x in counts]


def _starts(xp: Framework, counts: Array, query_counts: Array, queries: int) -> Array:
    """(queries, 1): the first row of each query's cloud."""
    starts = xp.cast(counts.cumsum(0) - counts, xp.module.int32)
    return xp.repeat(starts, query_counts, queries)[:, None]


def farthest(xp: Framework, points: Array, count: int, counts: Array | None) -> Array:
    sizes = _both_counts(xp, "furthest_point_sample", counts)
    return xp.call("farthest_points", *_coordinates(xp, points), *sizes, count)


def in_ball(
    xp: Framework,
    radii: tuple[float, float],
    count: int,
    points: Array,
    centres: Array,
    *counts: Array | None,
) -> Array:
    sizes = _both_counts(xp, "ball_query", *counts)
    clouds = _coordinates(xp, points, centres)
    rows = xp.call("ball_query", *clouds, *sizes, count, float(radii[1]), float(radii[0]))
    if sizes[0] is None:
        return rows
    # mmcv counts within each cloud, and an empty ball is -1 and then zeros.
    flag = xp.cast(xp.arange(count, rows) == 0, xp.module.int32)
    return xp.module.where(rows < 0, -flag, rows - _starts(xp, sizes[0], sizes[1], rows.shape[0]))


def nearest(
    xp: Framework,
    k: int,
    points: Array,
    queries: Array | None,
    transposed: bool,
    *counts: Array | None,
) -> Array:
    clouds = _coordinates(xp, points, points if queries is None else queries)
    sizes = _both_counts(xp, "knn", counts[0], counts[0] if queries is None else counts[1])
    found = xp.call("knn", *(x.swapaxes(-1, -2) if transposed else x for x in clouds), *sizes, k)
    return found if sizes[0] is not None else xp.contiguous(found.swapaxes(1, 2))


def three_nearest(
    xp: Framework, queries: Array, points: Array, *counts: Array | None
) -> tuple[Array, Array]:
    sizes = _both_counts(xp, "three_nn", *reversed(counts))
    distances, indices = xp.call("three_nn", *_coordinates(xp, points, queries), *sizes)
    return xp.cast(distances, queries.dtype), indices


def blended(xp: Framework, features: Array, indices: Array, weights: Array) -> Array:
    if not xp.is_floating(features):
        fail("three_interpolate", "features", "a floating type", features.dtype)
    values, shares = xp.reals(features, xp.constant(weights))
    places = _indices(xp, "three_interpolate", "indices", indices)
    return xp.cast(xp.call("three_interpolate", values, places, shares), features.dtype)


def grouped(xp: Framework, features: Array, indices: Array, *counts: Array | None) -> Array:
    name = "grouping_operation"
    places = _indices(xp, name, "indices", indices)
    sizes, query_counts = _both_counts(xp, name, *counts)
    if (sizes is None) != (query_counts is None):
        fail(name, "counts", "both or neither", "one")
    check_rank(name, "indices", places.shape, 3 if sizes is None else 2)
    if sizes is not None:
        limits = xp.repeat(sizes, query_counts, places.shape[0])[:, None]
        inside = (places[:, :1] >= 0) & (places >= 0) & (places < limits)
        rows = places + _starts(xp, sizes, query_counts, places.shape[0])
        places = xp.module.where(inside, rows, -1)
    return xp.call("group_points", features, places)


def gathered(xp: Framework, features: Array, indices: Array) -> Array:
    check_rank("gather_points", "indices", indices.shape, 2)
    places = _indices(xp, "gather_points", "indices", indices)
    return xp.call("group_points", features, places[:, None])[:, :, 0]


def overlaps(xp: Framework, first: Array, second: Array, footprints: bool) -> Array:
    return xp.call("box_iou3d", *_coordinates(xp, first, second), footprints)


def paired_overlaps(xp: Framework, first: Array, second: Array, fields: int) -> Array:
    if tuple(first.shape) != tuple(second.shape) or tuple(first.shape[-1:]) != (fields,):
        got = f"{tuple(first.shape)} and {tuple(second.shape)}"
        fail("diff_iou_rotated", "boxes", f"two of one shape (..., {fields})", got)
    lists = (x.reshape(-1, fields) for x in xp.reals(first, second))
    return xp.call("paired_box_iou", *lists, fields == 7).reshape(first.shape[:-1])


def survivors(xp: Framework, kind: str, boxes: Array, scores: Array, threshold: float) -> Array:
    # Float32 would make ties of large integers.
    ranks = scores if xp.is_floating(scores) else xp.cast(scores, xp.module.float64)
    inputs = _coordinates(xp, boxes, ranks)
    return xp.call("nms3d", *inputs, float(threshold), _SUPPRESSIONS.index(kind))


def circle_survivors(xp: Framework, dets: Array, threshold: float, most: int) -> Array:
    if len(dets.shape) != 2 or dets.shape[1] != 3:
        fail("circle_nms", "dets", "shape (N, 3)", tuple(dets.shape))
    return survivors(xp, "circle_nms", dets[:, :2], dets[:, 2], threshold)[:most]


def located(xp: Framework, points: Array, boxes: Array, every: bool) -> Array:
    """mmcv's z is a box's bottom here, and nowhere else."""
    if len(boxes.shape) != 3 or boxes.shape[2] != 7:
        fail("points_in_boxes", "boxes", "shape (B, T, 7)", tuple(boxes.shape))
    cloud, solids = _coordinates(xp, points, boxes)
    centre = solids[..., 2:3] + solids[..., 5:6] / 2
    centred = xp.module.concatenate([solids[..., :2], centre, solids[..., 3:]], -1)
    return xp.call("points_in_boxes", cloud, centred, every)
