"""mmcv's point and 3-D box operators, written once for PyTorch and NumPy."""

import math

from ._framework import Array, Framework
from ._options import check_rank, fail, flag, integer, real
from ._records import RECORDS

_SUPPRESSIONS = RECORDS["nms3d"].choices("kind")


def _both_counts(xp: Framework, operator: str, *counts: Array | None) -> list[Array | None]:
    return [None if x is None else xp.indices(operator, "counts", x) for x in counts]


def farthest(xp: Framework, points: Array, count: int, counts: Array | None) -> Array:
    name = "furthest_point_sample"
    sizes, count = _both_counts(xp, name, counts), xp.size(integer(name, "num_points", count))
    return xp.call("farthest_points", *xp.reals(points), *sizes, count)


def in_ball(
    xp: Framework,
    radii: tuple[float, float],
    count: int,
    points: Array,
    centres: Array,
    *counts: Array | None,
) -> Array:
    name = "ball_query"
    sizes, count = _both_counts(xp, name, *counts), xp.size(integer(name, "sample_num", count))
    reach = real(name, "max_radius", radii[1]), real(name, "min_radius", radii[0])
    rows = xp.call(name, *xp.reals(points, centres), *sizes, count, *reach)
    if sizes[0] is None:
        return rows
    return xp.call("stack_indices", rows, *sizes, points.shape[0], True)


def nearest(
    xp: Framework,
    k: int,
    points: Array,
    queries: Array | None,
    transposed: bool,
    *counts: Array | None,
) -> Array:
    clouds = xp.reals(points, points if queries is None else queries)
    if flag("knn", "transposed", transposed):
        clouds = [x.swapaxes(-1, -2) for x in clouds]
    sizes = _both_counts(xp, "knn", counts[0], counts[0] if queries is None else counts[1])
    found = xp.call("knn", *clouds, *sizes, xp.size(integer("knn", "k", k)))
    return found if sizes[0] is not None else xp.contiguous(found.swapaxes(1, 2))


def three_nearest(
    xp: Framework, queries: Array, points: Array, *counts: Array | None
) -> tuple[Array, Array]:
    sizes = _both_counts(xp, "three_nn", *reversed(counts))
    distances, indices = xp.call("three_nn", *xp.reals(points, queries), *sizes)
    return xp.cast(distances, queries.dtype) if xp.kind(queries) == "f" else distances, indices


def blended(xp: Framework, features: Array, indices: Array, weights: Array) -> Array:
    if xp.kind(features) != "f":
        fail("three_interpolate", "features", "a floating type", features.dtype)
    values, shares = xp.reals(features, weights)
    places = xp.indices("three_interpolate", "indices", indices)
    return xp.cast(xp.call("three_interpolate", values, places, shares), features.dtype)


def grouped(xp: Framework, features: Array, indices: Array, *counts: Array | None) -> Array:
    name = "grouping_operation"
    places, sizes = xp.indices(name, "indices", indices), _both_counts(xp, name, *counts)
    if (sizes[0] is None) != (sizes[1] is None):
        fail(name, "counts", "both or neither", "one")
    check_rank(name, "indices", places.shape, features.ndim)
    if sizes[0] is not None:
        places = xp.call("stack_indices", places, *sizes, features.shape[0], False)
    return xp.call("group_points", features, places)


def gathered(xp: Framework, features: Array, indices: Array) -> Array:
    check_rank("gather_points", "indices", indices.shape, 2)
    places = xp.indices("gather_points", "indices", indices)
    return xp.call("group_points", features, places[:, None])[:, :, 0]


def overlaps(xp: Framework, first: Array, second: Array, footprints: bool) -> Array:
    found = xp.call("box_iou3d", *xp.reals(first, second), footprints)
    return xp.cast(found, xp.result_type(first, second))


def paired_overlaps(xp: Framework, first: Array, second: Array, fields: int) -> Array:
    if xp.differ(first.shape, second.shape) or xp.differ(first.shape[-1:], (fields,)):
        got = f"{tuple(first.shape)} and {tuple(second.shape)}"
        fail("diff_iou_rotated", "boxes", f"two of one shape (..., {fields})", got)
    shape = first.shape[:-1]
    lists = (x.reshape(math.prod(shape), fields) for x in xp.reals(first, second))
    found = xp.call("paired_box_iou", *lists, fields == 7)
    return xp.cast(found, xp.result_type(first, second)).reshape(shape)


def survivors(xp: Framework, kind: str, boxes: Array, scores: Array, threshold: float) -> Array:
    options = real(kind, "threshold", threshold), _SUPPRESSIONS.index(kind)
    return xp.call("nms3d", *xp.scored(boxes, scores), *options)


def circle_survivors(xp: Framework, dets: Array, threshold: float, most: int | None) -> Array:
    if dets.ndim != 2 or xp.surely(dets.shape[1] != 3):
        fail("circle_nms", "dets", "shape (N, 3)", tuple(dets.shape))
    kept = survivors(xp, "circle_nms", dets[:, :2], dets[:, 2], threshold)
    return kept if most is None else kept[: xp.size(integer("circle_nms", "post_max_size", most))]


def located(xp: Framework, points: Array, boxes: Array, every: bool) -> Array:
    """mmcv's z is a box's bottom here, and nowhere else."""
    return xp.call("points_in_boxes", *xp.reals(points, boxes), every, True)
