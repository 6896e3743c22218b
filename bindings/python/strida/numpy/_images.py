from collections.abc import Sequence

import numpy as np

from .. import _options
from .._options import Sizes
from ._calls import Array, as_type, call, computed_type, widened


def grid_sample(
    input: Array,
    grid: Array,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> Array:
    return call("grid_sample", input, grid, *_options.sampling(mode, padding_mode, align_corners))


def affine_grid(theta: Array, size: Sequence[int], align_corners: bool | None = None) -> Array:
    options = _options.affine(theta.shape, size, align_corners)
    grid = call("affine_grid", widened("affine_grid", "theta", theta), *options)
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
    return call("resize", input, *options)


def upsample_bicubic2d(
    input: Array,
    output_size: Sizes,
    align_corners: bool = False,
    scale_h: float | None = None,
    scale_w: float | None = None,
) -> Array:
    options = _options.bicubic(input.shape, output_size, align_corners, scale_h, scale_w)
    return call("resize", input, *options)


def multi_scale_deformable_attn(
    value: Array,
    value_spatial_shapes: Sequence[Sequence[int]],
    sampling_locations: Array,
    attention_weights: Array,
    num_points_list: Sequence[int] | None = None,
) -> Array:
    real = computed_type(value)
    points = as_type(real, sampling_locations), as_type(real, attention_weights)
    sizes = _options.level_sizes(value_spatial_shapes)
    counts = [] if num_points_list is None else list(num_points_list)
    return call("deformable_attention", value, *points, sizes, counts)


def _rois(input: Array, boxes: Array | Sequence[Array]) -> Array:
    real = computed_type(input)
    if isinstance(boxes, np.ndarray):
        return as_type(real, boxes)
    numbered = [np.insert(as_type(real, of), 0, image, axis=1) for image, of in enumerate(boxes)]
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
    return call("ps_roi_pool", input, np.atleast_3d(rois), *options)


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
    return call(name, input, _rois(input, boxes), *options)


def ps_roi_align(
    input: Array,
    boxes: Array | Sequence[Array],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Array:
    options = _options.aligning("ps_roi_align", output_size, spatial_scale, sampling_ratio, True)
    return call("roi_align", input, _rois(input, boxes), *options)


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
    return call("roi_align", input, _rois(input, rois), *options)
