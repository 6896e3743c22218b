"""Resizing of lines, images and volumes."""

from collections.abc import Sequence

from .._framework import Array, framework_of
from .._options import Sizes, check_rank, choice, fail, optional_flag, per_axis, real, sizes
from .._records import RECORDS

__all__ = ["interpolate", "upsample_bicubic2d"]

_MODES = RECORDS["resize"].choices("mode")

# PyTorch names the linear mode by the input's axes, and has the wider filters only for images.
_RANK_OF_MODE = {"linear": 3, "bilinear": 4, "trilinear": 5, "bicubic": 4, "lanczos": 4}
_MODE_NAMES = (*_MODES, "linear", "trilinear")


def interpolate(
    input: Array,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Array:
    """Resizes the axes after the first two, as `torch.nn.functional.interpolate` does.

    `input` is (N, C, W), (N, C, H, W) or (N, C, D, H, W), floating or uint8. The result has the
    new lengths that either `size` or `scale_factor` gives, as one number or one for each axis.
    With `recompute_scale_factor`, the factors give only the lengths, and move no coordinates.

    `mode` is "nearest", "nearest-exact" or "area"; or "linear" for lines, "bilinear", "bicubic" or
    "lanczos" for images, and "trilinear" for volumes. `align_corners` puts the outer pixels'
    centres on one another. `antialias` widens an image's filter as it shrinks, and "lanczos" needs
    it.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.tensor([[[[0.0, 4]]]])
        >>> ops.interpolate(image, scale_factor=2)[0, 0].tolist()
        [[0.0, 0.0, 4.0, 4.0], [0.0, 0.0, 4.0, 4.0]]
        >>> ops.interpolate(image, (1, 5), mode="bilinear", align_corners=True)[0, 0].tolist()
        [[0.0, 1.0, 2.0, 3.0, 4.0]]
    """
    xp, name, shape = framework_of(input), "interpolate", input.shape
    check_rank(name, "input", shape, 3, 4, 5)
    choice(name, "mode", mode, _MODE_NAMES)
    if _RANK_OF_MODE.get(mode, len(shape)) != len(shape):
        fail(name, "input", f"{_RANK_OF_MODE[mode]} axes for {mode}", tuple(shape))
    antialias = optional_flag(name, "antialias", antialias)
    if antialias and len(shape) != 4:
        fail(name, "input", "4 axes for antialias", tuple(shape))
    if (size is None) == (scale_factor is None):
        raise ValueError("strida::interpolate: expected one of size and scale_factor")
    number = _MODES.index("bilinear" if mode in ("linear", "trilinear") else mode)
    align = optional_flag(name, "align_corners", align_corners)
    recompute = optional_flag(name, "recompute_scale_factor", recompute_scale_factor)

    axes = len(shape) - 2
    scales = [0.0] * axes
    if size is None:
        factors = per_axis(scale_factor, axes)
        if len(factors) != axes:
            fail(name, "scale_factor", f"{axes} numbers", len(factors))
        if xp.is_computed(scale_factor):  # A shape rule cannot read those.
            size = [xp.scaled(shape[2 + axis], factor) for axis, factor in enumerate(factors)]
            scales = scales if recompute else xp.as_option(factors)
        else:
            scales = [real(name, "scale_factor", factor) for factor in factors]
    extents = [] if size is None else sizes(name, "size", size, axes)
    return xp.records["resize"](input, extents, number, align, scales, antialias, recompute)


def upsample_bicubic2d(
    input: Array,
    output_size: Sizes,
    align_corners: bool = False,
    scale_h: float | None = None,
    scale_w: float | None = None,
) -> Array:
    """Resizes images with the bicubic filter.

    `input` is (N, C, H, W), and the result is (N, C, Ho, Wo), where `output_size` is one number or
    (Ho, Wo). `align_corners` puts the outer pixels' centres on one another. Without it, `scale_h`
    and `scale_w` take the place of Ho / H and Wo / W: they move coordinates, never the shape.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> edge = torch.tensor([[[[0.0, 0, 32, 32]]]])  # The filter overshoots beside an edge.
        >>> ops.upsample_bicubic2d(edge, (1, 7), align_corners=True)[0, 0].tolist()
        [[0.0, -3.0, 0.0, 16.0, 32.0, 35.0, 32.0]]
    """
    xp, name = framework_of(input), "upsample_bicubic2d"
    check_rank(name, "input", input.shape, 4)
    extents = sizes(name, "output_size", output_size, 2)
    if xp.is_computed((scale_h, scale_w)):
        scales = xp.as_option([0.0 if x is None else x for x in (scale_h, scale_w)])
    else:
        scales = [0.0 if x is None else real(name, "scales", x) for x in (scale_h, scale_w)]
    align = optional_flag(name, "align_corners", align_corners)
    mode = _MODES.index("bicubic")
    return xp.records["resize"](input, extents, mode, align, scales, False, False)
