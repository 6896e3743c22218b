"""The operators' forward passes on NumPy arrays. The arguments are those of `strida.torch`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _groups, _options
from ._options import Sizes
from ._records import RECORDS, release_workspace

__all__ = [
    "affine_grid",
    "batched_nms",
    "bev_pool",
    "bev_pool_v2",
    "box_iou",
    "box_iou_rotated",
    "centres_to_corners",
    "corners_to_centres",
    "deform_conv2d",
    "dynamic_scatter",
    "grid_sample",
    "interpolate",
    "matmul",
    "multi_scale_deformable_attn",
    "nms",
    "nms_rotated",
    "ps_roi_align",
    "ps_roi_pool",
    "release_workspace",
    "roi_align",
    "roi_align_rotated",
    "rotated_box_decode",
    "rotated_box_encode",
    "scatter",
    "scatter_add",
    "scatter_max",
    "scatter_mean",
    "scatter_min",
    "scatter_mul",
    "scatter_sum",
    "segment_csr",
    "sparse_max_pool3d_coo",
    "upsample_bicubic2d",
    "voxel_mean",
    "voxelization",
]

Array = NDArray[Any]

_ALL_THREADS = 0


def _expose(array: Array) -> Array:
    if array.dtype.kind not in "biufc" or not array.dtype.isnative:
        expected = "numbers in this machine's byte order"
        raise ValueError(f"strida: expected {expected}, got {array.dtype}; convert it with astype")
    return array


def _allocate(_: Array, dtype: str, shape: Sequence[int], order: Sequence[int]) -> Array:
    if not order:
        return np.empty(shape, dtype)
    return np.empty([shape[axis] for axis in order], dtype).transpose(np.argsort(order))


_FRAMEWORK = _expose, _allocate, lambda model, *shape: np.empty(shape, model.dtype)


def _call(name: str, *arguments: Any) -> Any:
    record = RECORDS[name]
    count = len(record.inputs)
    # A field of packed records lies at addresses that its type cannot be read from.
    inputs = [None if x is None else np.require(x, requirements="A") for x in arguments[:count]]
    return record.forward(_FRAMEWORK, _ALL_THREADS, (*inputs, *arguments[count:]))


def _computed_type(*arrays: Array) -> type[np.floating]:
    return np.float64 if any(x.dtype.type is np.float64 for x in arrays) else np.float32


def _as(dtype: type[np.floating], array: Array) -> Array:
    return _expose(array).astype(dtype, casting="same_kind", copy=False)


def _widened(operator: str, argument: str, array: Array) -> Array:
    """For data whose type the result takes."""
    if array.dtype.kind != "f":
        _options.fail(operator, argument, "a floating type", array.dtype)
    return _as(_computed_type(array), array)


def grid_sample(
    input: Array,
    grid: Array,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> Array:
    return _call("grid_sample", input, grid, *_options.sampling(mode, padding_mode, align_corners))


def affine_grid(theta: Array, size: Sequence[int], align_corners: bool | None = None) -> Array:
    options = _options.affine(theta.shape, size, align_corners)
    grid = _call("affine_grid", _widened("affine_grid", "theta", theta), *options)
    return grid.astype(theta.dtype, copy=False)


def interpolate(
    input: Array,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Array:
    options = _options.resizing(
        input.shape, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )
    return _call("resize", input, *options)


def upsample_bicubic2d(
    input: Array,
    output_size: Sizes,
    align_corners: bool = False,
    scale_h: float | None = None,
    scale_w: float | None = None,
) -> Array:
    options = _options.bicubic(input.shape, output_size, align_corners, scale_h, scale_w)
    return _call("resize", input, *options)


def multi_scale_deformable_attn(
    value: Array,
    value_spatial_shapes: Sequence[Sequence[int]],
    sampling_locations: Array,
    attention_weights: Array,
    num_points_list: Sequence[int] | None = None,
) -> Array:
    real = _computed_type(value)
    points = _as(real, sampling_locations), _as(real, attention_weights)
    sizes = _options.level_sizes(value_spatial_shapes)
    counts = [] if num_points_list is None else list(num_points_list)
    return _call("deformable_attention", value, *points, sizes, counts)


def _rois(input: Array, boxes: Array | Sequence[Array]) -> Array:
    real = _computed_type(input)
    if isinstance(boxes, np.ndarray):
        return _as(real, boxes)
    numbered = [np.insert(_as(real, of), 0, image, axis=1) for image, of in enumerate(boxes)]
    return np.concatenate(numbered) if numbered else np.empty((0, 5), real)


def ps_roi_pool(
    input: Array,
    boxes: Array | Sequence[Array],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    convention: str = "torchvision",
) -> Array:
    rois = _rois(input, boxes)
    _options.check_rank("ps_roi_pool", "boxes", rois.shape, 2, 3)
    options = _options.pooling(output_size, spatial_scale, convention)
    return _call("ps_roi_pool", input, np.atleast_3d(rois), *options)


def roi_align(
    input: Array,
    boxes: Array | Sequence[Array],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    pool_mode: str = "avg",
) -> Array:
    name, options = _options.upright_aligning(
        pool_mode, output_size, spatial_scale, sampling_ratio, aligned
    )
    return _call(name, input, _rois(input, boxes), *options)


def ps_roi_align(
    input: Array,
    boxes: Array | Sequence[Array],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Array:
    options = _options.aligning("ps_roi_align", output_size, spatial_scale, sampling_ratio, True)
    return _call("roi_align", input, _rois(input, boxes), *options)


def roi_align_rotated(
    input: Array,
    rois: Array,
    output_size: Sizes,
    spatial_scale: float,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = False,
) -> Array:
    options = _options.aligning(
        "roi_align_rotated", output_size, spatial_scale, sampling_ratio, aligned, clockwise
    )
    return _call("roi_align", input, _rois(input, rois), *options)


def rotated_box_encode(anchors: Array, boxes: Array, weight: Sequence[float]) -> Array:
    return _call("code_boxes", anchors, boxes, np.ravel(weight), False)


def rotated_box_decode(anchors: Array, deltas: Array, weight: Sequence[float]) -> Array:
    return _call("code_boxes", anchors, deltas, np.ravel(weight), True)


def _fields(operator: str, boxes: Array, dim: int) -> list[Array]:
    if boxes.shape[dim] != 5:
        _options.fail(operator, "boxes", f"5 fields along axis {dim}", boxes.shape)
    return np.split(boxes, [2, 4], dim)


def corners_to_centres(boxes: Array, dim: int = 1) -> Array:
    low, high, angle = _fields("corners_to_centres", boxes, dim)
    return np.concatenate([(low + high) / 2, high - low, angle * (np.pi / 180)], dim)


def centres_to_corners(boxes: Array, dim: int = 1) -> Array:
    centre, size, angle = _fields("centres_to_corners", boxes, dim)
    return np.concatenate([centre - size / 2, centre + size / 2, angle * (180 / np.pi)], dim)


def _corners(boxes: Array, fmt: str) -> Array:
    if _options.box_format(fmt) == "xyxy":
        return boxes
    start = boxes[..., :2] if fmt == "xywh" else boxes[..., :2] - boxes[..., 2:] / 2
    return np.concatenate([start, start + boxes[..., 2:]], -1)


def box_iou(boxes1: Array, boxes2: Array, fmt: str = "xyxy") -> Array:
    real = _computed_type(boxes1, boxes2)
    lists = _corners(_as(real, boxes1), fmt), _corners(_as(real, boxes2), fmt)
    if min(boxes1.ndim, boxes2.ndim) < 2 or max(boxes1.ndim, boxes2.ndim) == 2:
        return _call("box_iou", *lists)
    batch = np.broadcast_shapes(boxes1.shape[:-2], boxes2.shape[:-2])
    stretched = [np.broadcast_to(x, batch + x.shape[-2:]) for x in lists]
    out = _call("batched_box_iou", *(x.reshape(math.prod(batch), *x.shape[-2:]) for x in stretched))
    return out.reshape(batch + out.shape[1:])


def box_iou_rotated(
    bboxes1: Array,
    bboxes2: Array,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
) -> Array:
    real = _computed_type(bboxes1, bboxes2)
    options = _options.rotated_overlap(mode, aligned, clockwise)
    return _call("box_iou_rotated", _as(real, bboxes1), _as(real, bboxes2), *options)


def _suppress(
    boxes: Array, scores: Array, labels: Array | None, threshold: float, rotated: bool
) -> Array:
    real = _computed_type(boxes, scores) if scores.dtype.kind == "f" else np.float64
    classes = None if labels is None else labels.astype(np.int64, copy=False)
    return _call("nms", _as(real, boxes), _as(real, scores), classes, float(threshold), rotated)


def nms(boxes: Array, scores: Array, iou_threshold: float) -> Array:
    return _suppress(boxes, scores, None, iou_threshold, False)


def batched_nms(boxes: Array, scores: Array, idxs: Array, iou_threshold: float) -> Array:
    rows = boxes.reshape(0, 4) if boxes.shape == (0,) else boxes
    return _suppress(rows, scores, idxs, iou_threshold, False)


def nms_rotated(
    dets: Array,
    scores: Array,
    iou_threshold: float,
    labels: Array | None = None,
    clockwise: bool = True,
) -> tuple[Array, Array]:
    boxes = dets if clockwise else np.concatenate([dets[..., :4], -dets[..., 4:]], -1)
    kept = _suppress(boxes, scores, labels, iou_threshold, True)
    return np.concatenate([dets[kept], scores[kept, None]], 1), kept


def _group(
    points: Array, grid: _options.Options, max_points: int, max_voxels: int, mean: bool
) -> tuple[Array, Array, Array]:
    most = _options.voxel_limit("max_points", max_points, 1)
    wide = _widened("voxelization", "points", points)
    sites, begin, listed = _call(
        "voxel_map", wide, *grid, _options.voxel_limit("max_voxels", max_voxels, 0)
    )
    features = _call("voxel_features", wide, begin, listed, most, mean)
    counts = np.minimum(np.diff(begin), most)
    return features.astype(points.dtype, copy=False), sites[:, 1:].astype(np.int32), counts


def voxelization(
    points: Array,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20000,
    deterministic: bool = True,
) -> Array | tuple[Array, Array, Array]:
    grid = _options.voxel_grid(voxel_size, coors_range)
    if max_points == -1 or max_voxels == -1:
        return _call("voxel_coordinates", _widened("voxelization", "points", points), *grid)
    return _group(points, grid, max_points, max_voxels, False)


def voxel_mean(
    points: Array,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = -1,
    max_voxels: int = -1,
) -> tuple[Array, Array, Array]:
    grid = _options.voxel_grid(voxel_size, coors_range)
    return _group(points, grid, max_points, max_voxels, True)


def sparse_max_pool3d_coo(
    indices: Array,
    values: Array,
    shape: Sequence[int],
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> tuple[Array, Array]:
    grid = _options.sparse_grid(indices.shape, shape)
    window = _options.window(kernel_size, stride, padding, dilation, ceil_mode)
    sites, *links, _ = _call("pool_map", indices.T, grid, *window)
    return sites.T, _call("pool_maxima", values, *links, False)


def matmul(input: Array, other: Array) -> Array:
    _options.check_rank("matmul", "input", input.shape, 2, 3)
    _options.check_rank("matmul", "other", other.shape, 2, 3)
    product = _call("matmul", *(x if x.ndim == 3 else x[None] for x in (input, other)))
    return product[0] if input.ndim == other.ndim == 2 else product


def deform_conv2d(
    input: Array,
    offset: Array,
    weight: Array,
    bias: Array | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    mask: Array | None = None,
) -> Array:
    window = _options.deform_window(
        offset.shape, weight.shape, None if bias is None else bias.shape, stride, padding, dilation
    )
    real = _computed_type(input)
    mask = np.broadcast_to(real(1), offset[:, ::2].shape) if mask is None else _as(real, mask)
    sums = _call("deform_conv2d", input, _as(real, offset), mask, weight, *window)
    if bias is not None:
        sums += bias[:, None, None]
    return sums


def bev_pool(feats: Array, coords: Array, B: int, D: int, H: int, W: int) -> Array:
    grid = _options.bev_grid(B, D, H, W)
    return _call("bev_pool", feats, *_call("bev_segments", coords, grid), grid)


def bev_pool_v2(
    depth: Array,
    feat: Array,
    ranks_depth: Array,
    ranks_feat: Array,
    ranks_bev: Array,
    bev_feat_shape: Sequence[int],
    interval_starts: Array | None = None,
    interval_lengths: Array | None = None,
) -> Array:
    grid, real = _options.lifted_grid(bev_feat_shape, feat.shape), _computed_type(depth, feat)
    ranks = [
        x.clip(-1, 2**31 - 1).astype(np.int32) if x.dtype == np.int64 else x
        for x in (ranks_depth, ranks_feat, ranks_bev)
    ]
    return _call("bev_pool_v2", _as(real, depth), _as(real, feat), *ranks, grid)


def _multiply_groups(rows: Array, groups: Array, count: int) -> Array:
    products = np.ones((count, rows.shape[1]), rows.dtype)
    np.multiply.at(products, groups, rows)
    return products


_GROUPING = _groups.Framework(
    module=np,
    call=_call,
    cast=lambda array, dtype: array.astype(dtype, copy=False),
    arange=lambda count, _: np.arange(count),
    strides=lambda array: array.strides,
    contiguous=np.ascontiguousarray,
    is_floating=lambda array: array.dtype.kind in "fc",
    multiply_groups=_multiply_groups,
)


def scatter(
    src: Array,
    index: Array,
    dim: int = -1,
    out: Array | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Array:
    """`torch_scatter.scatter`."""
    return _groups.scatter(_GROUPING, src, index, dim, out, dim_size, reduce)[0]


def scatter_sum(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> Array:
    return scatter(src, index, dim, out, dim_size, "sum")


def scatter_add(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> Array:
    return scatter(src, index, dim, out, dim_size, "add")


def scatter_mean(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> Array:
    return scatter(src, index, dim, out, dim_size, "mean")


def scatter_mul(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> Array:
    return scatter(src, index, dim, out, dim_size, "mul")


def scatter_max(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> tuple[Array, Array]:
    return _groups.scatter(_GROUPING, src, index, dim, out, dim_size, "max", with_positions=True)


def scatter_min(
    src: Array, index: Array, dim: int = -1, out: Array | None = None, dim_size: int | None = None
) -> tuple[Array, Array]:
    return _groups.scatter(_GROUPING, src, index, dim, out, dim_size, "min", with_positions=True)


def segment_csr(src: Array, indptr: Array, out: Array | None = None, reduce: str = "sum") -> Array:
    """`torch_scatter.segment_csr`."""
    return _groups.segment_csr(_GROUPING, src, indptr, out, reduce)


def dynamic_scatter(feats: Array, coors: Array, reduce_type: str = "max") -> tuple[Array, Array]:
    """`mmcv.ops.dynamic_scatter`: each voxel's features, and its coordinates, sorted."""
    return _groups.dynamic_scatter(_GROUPING, feats, coors, reduce_type)
