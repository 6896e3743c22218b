from collections.abc import Sequence

import torch
from torch import Tensor

from .. import _options
from ._dispatcher._shortcut import shortcut
from ._frontend import as_type, fx_leaf, widened

_sample = shortcut("grid_sample", autocasts=True)
_affine_grid = shortcut("affine_grid")


# It reads no shape or type, so fx can trace it as it is.
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> Tensor:
    """`torch.nn.functional.grid_sample`. 16-bit data may take a float32 grid."""
    return _sample(input, grid, *_options.sampling(mode, padding_mode, align_corners))


@fx_leaf
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """`torch.nn.functional.affine_grid`. `size` is (N, C, H, W) or (N, C, D, H, W)."""
    # A compiler cannot read a tensor to compare it with the number of matrices.
    if torch.compiler.is_compiling() and len(size) > 0 and isinstance(size[0], Tensor):
        torch._assert_async(size[0] == theta.shape[0], "strida::affine_grid: size[0] is not N")
        size = theta.shape[0], *size[1:]
    options = _options.affine(theta.shape, size, align_corners)
    return as_type(theta.dtype, _affine_grid(widened("affine_grid", "theta", theta), *options))
