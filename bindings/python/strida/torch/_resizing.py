from collections.abc import Sequence

from torch import Tensor

from .. import _options
from .._options import Sizes
from ._frontend import fx_leaf
from ._shortcut import shortcut

_resize = shortcut("resize")


@fx_leaf
def upsample_bicubic2d(
    input: Tensor,
    output_size: Sizes,
    align_corners: bool = False,
    scale_h: float | None = None,
    scale_w: float | None = None,
) -> Tensor:
    """Resizes (N, C, H, W) to `output_size`. The scales move coordinates, never the shape."""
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
    options = _options.resizing(
        input.shape, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )
    return _resize(input, *options)
