"""Turns the public functions' arguments into the records' options, for PyTorch and NumPy alike.

The extension checks the rest. All errors are ValueErrors.
"""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NoReturn

from ._records import RECORDS

Shape = Sequence[int]
Sizes = int | Sequence[int]
Options = tuple[Any, ...]

# Looked up directly, since PyTorch's whole call of grid_sample may take only 2 microseconds.
_INTERPOLATIONS = {name: i for i, name in enumerate(RECORDS["grid_sample"].choices("mode"))}
_PADDINGS = {name: i for i, name in enumerate(RECORDS["grid_sample"].choices("padding"))}

_RESIZE_MODES = RECORDS["resize"].choices("mode")
_CONVENTIONS = RECORDS["ps_roi_pool"].choices("convention")
_ALIGNERS = RECORDS["roi_align"].choices("kind")

# PyTorch names the linear mode by the input's axes, and has the wider filters only for images.
_RANK_OF_MODE = {"linear": 3, "bilinear": 4, "trilinear": 5, "bicubic": 4, "lanczos": 4}
_MODE_NAMES = (*_RESIZE_MODES, "linear", "trilinear")


def fail(operator: str, argument: str, expected: object, got: object) -> NoReturn:
    raise ValueError(f"strida::{operator}: {argument}: expected {expected}, got {got}")


def choice(operator: str, argument: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        fail(operator, argument, f"one of {', '.join(choices)}", repr(value))
    return choices.index(value)


def _is_traceable(value: Any) -> bool:
    """A tensor or a compiler's symbol, whose value a graph must not keep."""
    return hasattr(value, "requires_grad") or hasattr(value, "node")


def _plain(value: Any) -> Any:
    """NumPy's scalars, and its arrays of one element, as Python's numbers."""
    return value.item() if getattr(value, "size", None) == 1 else value


def flag(operator: str, argument: str, value: Any) -> bool:
    """Anything else that has a truth, such as text, is most likely another argument."""
    if value is True or value is False:
        return value
    number = value.item() if hasattr(value, "numel") and value.numel() == 1 else _plain(value)
    if not isinstance(number, Integral) or number not in (0, 1):
        fail(operator, argument, "a bool, 0 or 1", repr(value))
    return bool(number)


def optional_flag(operator: str, argument: str, value: Any) -> bool:
    return value is not None and flag(operator, argument, value)


def integer(operator: str, argument: str, value: Any) -> Any:
    """An int. A tensor of one, or a symbol, is kept as it is."""
    if type(value) is not int:
        if _is_traceable(value):
            if hasattr(value, "dtype") and ("int" not in str(value.dtype) or value.numel() != 1):
                fail(operator, argument, "an integer", repr(value))
            return value
        value = _plain(value)
        if isinstance(value, bool) or not isinstance(value, Integral):
            fail(operator, argument, "an integer", repr(value))
    return value


def real(operator: str, argument: str, value: Any) -> Any:
    """A float. A tensor of one, or a symbol, is kept as it is."""
    if type(value) is float or _is_traceable(value):
        return value
    value = _plain(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        fail(operator, argument, "a number", repr(value))
    return float(value)


def check_rank(operator: str, argument: str, shape: Shape, *ranks: int) -> None:
    if len(shape) not in ranks:
        fail(operator, argument, " or ".join(str(rank) for rank in ranks) + " axes", tuple(shape))


def per_axis(value: Any, count: int) -> list[Any]:
    if isinstance(value, (int, float)):
        return [value] * count
    is_list = isinstance(value, (tuple, list, Sequence)) or getattr(value, "ndim", 0) > 0
    return list(value) if is_list else [value] * count


def sizes(operator: str, argument: str, value: Sizes, count: int, least: int = 1) -> list[int]:
    """One number for every axis, or one for each. A tracer's tensors are kept as they are."""
    values = per_axis(value, count)
    fits = len(values) == count
    for size in values:
        if isinstance(size, (float, bool)) or (isinstance(size, int) and size < least):
            fits = False
    if not fits:
        fail(operator, argument, f"1 or {count} integers of at least {least}", value)
    return values


def numbers(operator: str, argument: str, values: Sequence[float], count: int) -> list[float]:
    if len(values) != count:
        fail(operator, argument, f"{count} numbers", len(values))
    return [real(operator, argument, value) for value in values]


def sampling(mode: str, padding_mode: str, align_corners: bool | None) -> Options:
    if mode not in _INTERPOLATIONS or padding_mode not in _PADDINGS:
        choice("grid_sample", "mode", mode, tuple(_INTERPOLATIONS))
        choice("grid_sample", "padding_mode", padding_mode, tuple(_PADDINGS))
    align = optional_flag("grid_sample", "align_corners", align_corners)
    return _INTERPOLATIONS[mode], _PADDINGS[padding_mode], align


def affine(theta: Shape, size: Sequence[int], align_corners: bool | None) -> Options:
    if len(size) not in (4, 5):
        fail("affine_grid", "size", "(N, C, H, W) or (N, C, D, H, W)", tuple(size))
    if len(theta) == 0 or theta[0] != size[0]:
        fail("affine_grid", "theta", f"{size[0]} matrices", tuple(theta))
    align = optional_flag("affine_grid", "align_corners", align_corners)
    return sizes("affine_grid", "size", size[2:], len(size) - 2), align


def level_sizes(shapes: Sequence[Sequence[int]]) -> list[int]:
    name = "multi_scale_deformable_attn"
    return [n for shape in shapes for n in sizes(name, "value_spatial_shapes", shape, 2)]


def resizing(
    input: Shape,
    size: Sizes | None,
    scale_factor: float | Sequence[float] | None,
    mode: str,
    align_corners: bool | None,
    recompute_scale_factor: bool | None,
    antialias: bool,
) -> Options:
    name = "interpolate"
    check_rank(name, "input", input, 3, 4, 5)
    choice(name, "mode", mode, _MODE_NAMES)
    if _RANK_OF_MODE.get(mode, len(input)) != len(input):
        fail(name, "input", f"{_RANK_OF_MODE[mode]} axes for {mode}", tuple(input))
    antialias = optional_flag(name, "antialias", antialias)
    if antialias and len(input) != 4:
        fail(name, "input", "4 axes for antialias", tuple(input))
    axes = len(input) - 2
    if (size is None) == (scale_factor is None):
        raise ValueError("strida::interpolate: expected one of size and scale_factor")
    if size is None:
        extents, scales = [], numbers(name, "scale_factor", per_axis(scale_factor, axes), axes)
    else:
        extents, scales = sizes(name, "size", size, axes), [0.0] * axes
    number = _RESIZE_MODES.index("bilinear" if mode in ("linear", "trilinear") else mode)
    align = optional_flag(name, "align_corners", align_corners)
    recompute = optional_flag(name, "recompute_scale_factor", recompute_scale_factor)
    return extents, number, align, scales, antialias, recompute


def bicubic(
    input: Shape, size: Sizes, align_corners: bool, scale_h: float | None, scale_w: float | None
) -> Options:
    name = "upsample_bicubic2d"
    check_rank(name, "input", input, 4)
    extents = sizes(name, "output_size", size, 2)
    scales = [0.0 if x is None else real(name, "scales", x) for x in (scale_h, scale_w)]
    align = optional_flag(name, "align_corners", align_corners)
    return extents, _RESIZE_MODES.index("bicubic"), align, scales, False, False


def pooling(output_size: Sizes, spatial_scale: float, convention: str) -> Options:
    return (
        sizes("ps_roi_pool", "output_size", output_size, 2),
        real("ps_roi_pool", "spatial_scale", spatial_scale),
        choice("ps_roi_pool", "convention", convention, _CONVENTIONS),
    )


def aligning(
    aligner: str, size: Sizes, scale: float, ratio: int, aligned: bool, clockwise: bool = False
) -> Options:
    return (
        sizes(aligner, "output_size", size, 2),
        _ALIGNERS.index(aligner),
        real(aligner, "spatial_scale", scale),
        integer(aligner, "sampling_ratio", ratio),
        flag(aligner, "aligned", aligned),
        flag(aligner, "clockwise", clockwise),
    )


def upright_aligning(
    pool_mode: str, size: Sizes, scale: float, ratio: int, aligned: bool
) -> tuple[str, Options]:
    """The record's name, and its options."""
    options = aligning("roi_align", size, scale, ratio, aligned)
    if choice("roi_align", "pool_mode", pool_mode, ("avg", "max")) == 0:
        return "roi_align", options
    return "roi_align_max", (options[0], *options[2:-1])


def window(
    kernel_size: Sizes, stride: Sizes | None, padding: Sizes | str, dilation: Sizes, ceil_mode: bool
) -> Options:
    name, same_padding = "sparse_max_pool3d", False
    ceil_mode = flag(name, "ceil_mode", ceil_mode)
    if isinstance(padding, str):
        same_padding = choice(name, "padding", padding.upper(), ("SAME", "VALID")) == 0
        if ceil_mode and not same_padding:
            fail(name, "ceil_mode", "False with VALID padding", ceil_mode)
        padding = 0
    return (
        sizes(name, "kernel_size", kernel_size, 3),
        sizes(name, "stride", kernel_size if stride is None else stride, 3),
        sizes(name, "padding", padding, 3, least=0),
        sizes(name, "dilation", dilation, 3),
        ceil_mode,
        same_padding,
    )


def sparse_grid(indices: Shape, shape: Sequence[int]) -> list[int]:
    if len(indices) != 2 or indices[0] != 4:
        expected = "shape (4, nnz); transpose an (nnz, 4) array"
        fail("sparse_max_pool3d", "indices", expected, tuple(indices))
    return sizes("sparse_max_pool3d", "shape", shape, 4, least=0)


def deform_window(
    offset: Shape, weight: Shape, bias: Shape | None, stride: Sizes, padding: Sizes, dilation: Sizes
) -> Options:
    name = "deform_conv2d"
    check_rank(name, "offset", offset, 4)
    if bias is not None and tuple(bias) != tuple(weight[:1]):
        fail(name, "bias", f"shape {tuple(weight[:1])}", tuple(bias))
    return (
        sizes(name, "stride", stride, 2),
        sizes(name, "padding", padding, 2, 0),
        sizes(name, "dilation", dilation, 2),
    )
