import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _options
from .._options import Options, Sizes
from ._dispatcher._shortcut import shortcut
from ._frontend import fx_leaf

_resize = shortcut("resize")


def _is_computed(scales: Any) -> bool:
    """Whether a graph finds them as it runs, so that `float` would freeze the example's."""
    if isinstance(scales, (list, tuple)):
        return any(_is_computed(scale) for scale in scales)
    if isinstance(scales, float) and torch.compiler.is_exporting():  # Dynamo's symbols are floats.
        from torch.fx.experimental import symbolic_shapes  # It takes a second to import.

        return not symbolic_shapes.has_static_value(scales)
    return isinstance(scales, (Tensor, torch.SymFloat, torch.SymInt))


def _as_double(number: Any) -> Tensor:
    if isinstance(number, Tensor):
        return number.detach().to("cpu", torch.float64)
    return torch.full((), number, dtype=torch.float64, device="cpu")


def _with_scales(options: Options, scales: Sequence[Any]) -> Options:
    held = torch.stack([_as_double(0 if scale is None else scale) for scale in scales])
    return *options[:3], held, *options[4:]


def _scaled(length: Any, scale: Any) -> Any:
    if isinstance(length, Tensor) or isinstance(scale, Tensor):
        return (_as_double(scale) * length).long()
    return math.floor(length * scale)


def _one_for_each(scale_factor: Any, axes: int) -> list[Any]:
    scales = _options.per_axis(scale_factor, axes)
    if len(scales) != axes:
        _options.fail("interpolate", "scale_factor", f"{axes} numbers", len(scales))
    return scales


@fx_leaf
def upsample_bicubic2d(
    input: Tensor,
    output_size: Sizes,
    align_corners: bool = False,
    scale_h: float | None = None,
    scale_w: float | None = None,
) -> Tensor:
    """Resizes (N, C, H, W) to `output_size`. The scales move coordinates, never the shape."""
    if _is_computed((scale_h, scale_w)):
        options = _options.bicubic(input.shape, output_size, align_corners, None, None)
        return _resize(input, *_with_scales(options, (scale_h, scale_w)))
    options = _options.bicubic(input.shape, output_size, align_corners, scale_h, scale_w)
    return _resize(input, *options)


@fx_leaf
def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """`torch.nn.functional.interpolate`, on floating or uint8 data."""
    rest = mode, align_corners, recompute_scale_factor, antialias
    if size is not None or not _is_computed(scale_factor):
        return _resize(input, *_options.resizing(input.shape, size, scale_factor, *rest))
    scales = _one_for_each(scale_factor, input.dim() - 2)
    sizes = [_scaled(input.shape[2 + axis], scale) for axis, scale in enumerate(scales)]
    options = _options.resizing(input.shape, sizes, None, *rest)
    return _resize(input, *(options if recompute_scale_factor else _with_scales(options, scales)))
