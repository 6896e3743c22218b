"""The operators' forward passes on NumPy arrays. The arguments are those of `strida.torch`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments
from ._arguments import Sizes

__all__ = [
    "grid_sample",
    "ps_roi_pool",
    "rotated_box_decode",
    "rotated_box_encode",
    "sparse_max_pool3d_coo",
    "upsample_bicubic2d",
]

Array = NDArray[Any]

_cpu = import_module("strida._cpu")
_ALL_THREADS = 0


def grid_sample(
    input: Array,
    grid: Array,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> Array:
    out = np.empty(_arguments.sampled_shape(input.shape, grid.shape), input.dtype)
    options = _arguments.sampling(mode, padding_mode)
    getattr(_cpu, _arguments.sampler(input.shape))(
        _ALL_THREADS, out, input, grid, *options, bool(align_corners)
    )
    return out


def upsample_bicubic2d(
    input: Array,
    output_size: Sizes,
    align_corners: bool = False,
    scale_h: float | None = None,
    scale_w: float | None = None,
) -> Array:
    out = np.empty_like(input, shape=_arguments.resized_shape(input.shape, output_size))
    scales = float(scale_h or 0), float(scale_w or 0)
    mode = _arguments.resize_mode("bicubic")
    _cpu.resize(_ALL_THREADS, out, input, mode, bool(align_corners), scales, False)
    return out


def ps_roi_pool(
    input: Array,
    boxes: Array,
    output_size: Sizes,
    spatial_scale: float = 1.0,
    convention: str = "torchvision",
) -> Array:
    _arguments.check_rank("ps_roi_pool", "boxes", boxes.shape, 2, 3)
    rois = np.atleast_3d(boxes)
    out = np.empty(_arguments.pooled_shape(input.shape, rois.shape, output_size), input.dtype)
    _cpu.ps_roi_pool(
        _ALL_THREADS, out, input, rois, float(spatial_scale), _arguments.convention(convention)
    )
    return out


def rotated_box_encode(anchors: Array, boxes: Array, weight: Sequence[float]) -> Array:
    out = np.empty_like(anchors)
    _cpu.code_boxes(
        _ALL_THREADS,
        out,
        anchors,
        boxes,
        _arguments.box_weights("rotated_box_encode", weight),
        False,
    )
    return out


def rotated_box_decode(anchors: Array, deltas: Array, weight: Sequence[float]) -> Array:
    out = np.empty_like(anchors)
    _cpu.code_boxes(
        _ALL_THREADS,
        out,
        anchors,
        deltas,
        _arguments.box_weights("rotated_box_decode", weight),
        True,
    )
    return out


def sparse_max_pool3d_coo(
    indices: Array,
    values: Array,
    shape: Sequence[int],
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
) -> tuple[Array, Array]:
    _arguments.check_rank("sparse_max_pool3d", "values", values.shape, 2)
    grid = _arguments.sizes("sparse_max_pool3d", "shape", shape, 4, least=0)
    window = _arguments.window(kernel_size, stride, padding, dilation)
    sites, *links = map(np.from_dlpack, _cpu.pool_map(_ALL_THREADS, indices.T, grid, *window))
    out = np.empty((len(sites), values.shape[1]), values.dtype)
    _cpu.sparse_max_pool3d(_ALL_THREADS, out, values, links)
    return sites.T, out
