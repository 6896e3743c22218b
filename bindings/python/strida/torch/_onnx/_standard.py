"""Records as ONNX's own operators. Each gives None for a call where those have other answers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnxscript import opset20 as op

from ._values import DataType, as_list, constant, fits_float, is_computed

Value = Any

_COMMON = DataType.FLOAT, DataType.FLOAT16  # the types that runtimes have kernels for


def _all_float(*values: Value) -> bool:
    return all(x.dtype == DataType.FLOAT for x in values)


def grid_sample(input: Value, grid: Value, mode: str, padding: str, align: bool) -> Value:
    # Runtimes disagree on whether a cubic's padding applies to the point or to each tap.
    if not _all_float(input, grid) or (mode == "bicubic" and padding != "zeros"):
        return None
    return op.GridSample(
        input, grid, mode=mode.removeprefix("bi"), padding_mode=padding, align_corners=int(align)
    )


def affine_grid(theta: Value, size: Any, align: bool) -> Value:
    # ONNX puts the one pixel of an aligned axis at -1, and PyTorch at 0.
    if not _all_float(theta) or (align and isinstance(size, list) and 1 in size):
        return None
    shape = op.Concat(op.Shape(theta, end=1), constant([1]), as_list(size), axis=0)
    return op.AffineGrid(theta, shape, align_corners=int(align))


def resize(
    input: Value,
    size: Any,
    mode: str,
    align: bool,
    scales: list[float],
    antialias: bool,
    recompute: bool,
) -> Value:
    is_nearest = mode.startswith("nearest")
    if mode in ("area", "lanczos") or (antialias and align):
        return None
    if not _all_float(input) and not (is_nearest and input.dtype in (*_COMMON, DataType.UINT8)):
        return None
    has_size = is_computed(size) or len(size) > 0
    moves_points = any(scales) and not (align or recompute)
    if moves_points and (has_size or not fits_float(*scales)):
        return None
    attributes = {
        "mode": "nearest" if is_nearest else mode.removeprefix("bi"),
        "coordinate_transformation_mode": "asymmetric"
        if mode == "nearest"
        else "align_corners"
        if align
        else "half_pixel",
        "nearest_mode": "floor" if mode == "nearest" else "round_prefer_ceil",
        **({"antialias": 1, "exclude_outside": 1, "cubic_coeff_a": -0.5} if antialias else {}),
    }
    if moves_points:
        return op.Resize(input, None, constant([1, 1, *scales], np.float32), **attributes)
    if not has_size:
        extents = op.Cast(op.Shape(input, start=2), to=DataType.DOUBLE)
        size = op.Cast(op.Mul(extents, constant(scales, np.float64)), to=DataType.INT64)
    shape = op.Concat(op.Shape(input, end=2), as_list(size), axis=0)
    return op.Resize(input, None, None, shape, **attributes)


def roi_align(
    input: Value,
    rois: Value,
    size: Any,
    kind: str,
    scale: float,
    ratio: int,
    aligned: bool,
    clockwise: bool,
) -> Value:
    if kind != "roi_align" or is_computed(size) or not _all_float(input, rois):
        return None
    return op.RoiAlign(
        input,
        op.Gather(rois, constant([1, 2, 3, 4]), axis=1),
        op.Cast(op.Gather(rois, constant(0), axis=1), to=DataType.INT64),
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
        output_height=size[0],
        output_width=size[1],
        sampling_ratio=max(ratio, 0),
        spatial_scale=scale,
    )


def nms(boxes: Value, scores: Value, labels: Value, threshold: float, rotated: bool) -> Value:
    if rotated or not _all_float(boxes, scores):
        return None
    limit = np.float32(threshold)
    limit = np.nextafter(limit, np.float32(0)) if float(limit) > threshold else limit
    first, count = constant([0]), op.Shape(scores)
    by_class, least = op.Unsqueeze(scores, first), None
    if labels is not None:
        least = constant([-np.inf], np.float32)
        classes = op.Unsqueeze(op.Unique(labels)[0], constant([1]))
        by_class = op.Where(op.Equal(classes, labels), scores, least)
    lists = (op.Unsqueeze(x, first) for x in (boxes, by_class))
    triples = op.NonMaxSuppression(*lists, count, constant([limit], np.float32), least)
    rows = op.Gather(triples, constant(2), axis=1)
    if labels is None:
        return rows
    # They come class by class. Sorting by row first lets the earlier of equal scores win.
    rows = op.TopK(rows, op.Shape(rows), largest=0)[0]
    return op.Gather(rows, op.TopK(op.Gather(scores, rows), op.Shape(rows))[1])


def deform_conv2d(
    input: Value,
    offset: Value,
    mask: Value,
    weight: Value,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
) -> Value:
    channels, offsets, (_, in_group, height, width) = input.shape[1], offset.shape[1], weight.shape
    sizes = channels, offsets, in_group, height, width
    if not _all_float(input, weight) or not all(isinstance(n, int) for n in sizes):
        return None
    return op.DeformConv(
        input,
        weight,
        offset,
        None,
        mask,
        strides=stride,
        pads=[*padding, *padding],
        dilations=dilation,
        group=channels // in_group,
        offset_group=offsets // (2 * height * width),
    )


def matmul(a: Value, b: Value) -> Value:
    return op.MatMul(a, b)


STANDARD: dict[str, Callable[..., Value]] = {
    function.__name__: function
    for function in (grid_sample, affine_grid, resize, roi_align, nms, deform_conv2d, matmul)
}
