"""Sampling of images and volumes at given points."""

from collections.abc import Sequence
from typing import Any

from .._framework import AUTOCAST_TO_FLOAT, TRACED_BY_FX, Array, Framework, Operand, framework_of
from .._options import choice, fail, optional_flag, sizes
from .._records import RECORDS

__all__ = ["affine_grid", "grid_sample", "multi_scale_deformable_attn"]

AUTOCAST_TO_FLOAT.update(["grid_sample", "deformable_attention"])
TRACED_BY_FX.add("grid_sample")

# Looked up directly, since PyTorch's whole call of grid_sample may take only 2 microseconds.
_MODES = {name: i for i, name in enumerate(RECORDS["grid_sample"].choices("mode"))}
_PADDINGS = {name: i for i, name in enumerate(RECORDS["grid_sample"].choices("padding"))}


def grid_sample(
    input: Array,
    grid: Operand,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> Array:
    """Samples images or volumes at the points of a grid, as `torch.nn.functional.grid_sample` does.

    `input` is (N, C, H, W), and `grid` (N, Ho, Wo, 2) holds (x, y), from -1 to 1 across an image.
    The result is (N, C, Ho, Wo). A volume (N, C, D, H, W) takes a grid (N, Do, Ho, Wo, 3). The grid
    has the data's type, or float32 with 16-bit data. The input may also be uint8, with a float32
    grid: the result is then rounded to uint8, and has no gradient.

    `mode` is "bilinear", "nearest" or, for images, "bicubic". `padding_mode` is "zeros", "border"
    or "reflection". With `align_corners`, -1 and 1 are the outer pixels' centres, and not their
    edges.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.tensor([[[[1.0, 2], [3, 4]]]])
        >>> grid = torch.tensor([[[[-1.0, -1], [0, 0], [1, -1]]]])  # top left, middle, top right
        >>> ops.grid_sample(image, grid, align_corners=True)[0, 0].tolist()
        [[1.0, 2.5, 2.0]]
    """
    if mode not in _MODES or padding_mode not in _PADDINGS:
        choice("grid_sample", "mode", mode, tuple(_MODES))
        choice("grid_sample", "padding_mode", padding_mode, tuple(_PADDINGS))
    align = optional_flag("grid_sample", "align_corners", align_corners)
    sample = framework_of(input).records["grid_sample"]
    return sample(input, grid, _MODES[mode], _PADDINGS[padding_mode], align)


def affine_grid(theta: Array, size: Sequence[int], align_corners: bool | None = None) -> Array:
    """Makes the grid of affine maps for `grid_sample`, as `torch.nn.functional.affine_grid` does.

    With `theta` (N, 2, 3) and a `size` of (N, C, H, W), the result is (N, H, W, 2), in the type of
    `theta`. With (N, 3, 4) and (N, C, D, H, W), it is (N, D, H, W, 3). `align_corners` is that of
    `grid_sample`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> mirror = torch.tensor([[[-1.0, 0, 0], [0, 1, 0]]])  # takes (x, y) to (-x, y)
        >>> grid = ops.affine_grid(mirror, (1, 1, 2, 2))
        >>> grid[0].tolist()
        [[[0.5, -0.5], [-0.5, -0.5]], [[0.5, 0.5], [-0.5, 0.5]]]
        >>> ops.grid_sample(torch.tensor([[[[1.0, 2], [3, 4]]]]), grid)[0, 0].tolist()
        [[2.0, 1.0], [4.0, 3.0]]
    """
    xp, name = framework_of(theta), "affine_grid"
    if len(size) not in (4, 5):
        fail(name, "size", "(N, C, H, W) or (N, C, D, H, W)", tuple(size))
    if theta.ndim == 0 or not xp.holds(
        size[0] == theta.shape[0], "strida::affine_grid: size[0] is not N"
    ):
        fail(name, "theta", f"{size[0]} matrices", tuple(theta.shape))
    align = optional_flag(name, "align_corners", align_corners)
    extents = sizes(name, "size", size[2:], len(size) - 2)
    xp.check_floating(name, "theta", theta)
    grid = xp.records[name](xp.cast(theta, xp.computed_type(theta)), extents, align)
    return xp.cast(grid, theta.dtype)


def _level_sizes(xp: Framework, shapes: Any) -> Any:
    name, argument = "multi_scale_deformable_attn", "value_spatial_shapes"
    if not isinstance(shapes, xp.array_type):
        return [n for shape in shapes for n in sizes(name, argument, shape, 2)]
    if shapes.ndim != 2 or shapes.shape[1] != 2:
        fail(name, argument, "shape (levels, 2)", tuple(shapes.shape))
    return shapes.flatten()


def multi_scale_deformable_attn(
    value: Array,
    value_spatial_shapes: Operand | Sequence[Sequence[int]],
    sampling_locations: Operand,
    attention_weights: Operand,
    num_points_list: Sequence[int] | None = None,
) -> Array:
    """Sums weighted samples of several feature maps, as Deformable DETR's attention does.

    It takes the place of mmcv's `multi_scale_deformable_attn_pytorch`. `value` (B, S, heads, D)
    holds the pixels of each feature map, or level, in turn. `value_spatial_shapes` (levels, 2)
    gives each level's H and W. If it is a tensor on a GPU, the call waits for that GPU.
    `sampling_locations` (B, Q, heads, levels, points, 2) holds (x, y) from 0 to 1 for each of Q
    queries, and `attention_weights` is (B, Q, heads, levels, points). The result is
    (B, Q, heads * D), in the type of `value`.

    D-FINE's `num_points_list` gives each level's number of points, which then share one axis: the
    locations are (B, Q, heads, P, 2), and the weights (B, Q, heads, P).

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> value = torch.tensor([1.0, 2, 3, 4, 10]).reshape(1, 5, 1, 1)
        >>> shapes = [(2, 2), (1, 1)]  # The levels are [[1, 2], [3, 4]] and [[10]].
        >>> locations = torch.tensor([[0.75, 0.25], [0.5, 0.5]]).reshape(1, 1, 1, 2, 1, 2)
        >>> weights = torch.tensor([0.75, 0.25]).reshape(1, 1, 1, 2, 1)  # for the 2 and the 10
        >>> ops.multi_scale_deformable_attn(value, shapes, locations, weights).tolist()
        [[[4.0]]]
    """
    xp = framework_of(value)
    dtype = xp.computed_type(value)
    points = xp.cast(sampling_locations, dtype), xp.cast(attention_weights, dtype)
    levels = _level_sizes(xp, value_spatial_shapes)
    counts = [] if num_points_list is None else list(num_points_list)
    out = xp.records["deformable_attention"](value, *points, levels, counts)
    return xp.cast(out, value.dtype)  # Autocast widens it, and mmcv's keeps the values' type.
