"""Pooling of dense images."""

from .._framework import Array, framework_of
from .._options import Sizes, check_rank, fail, flag, integer, per_axis, sizes

__all__ = ["avg_pool2d"]


def _pair(operator: str, argument: str, value: Sizes, least: int = 1) -> list[int]:
    """PyTorch's pools also take a list of one number for both axes."""
    values = per_axis(value, 2)
    return sizes(operator, argument, values[0] if len(values) == 1 else value, 2, least)


def avg_pool2d(
    input: Array,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Array:
    """Averages each window of each plane, as `torch.nn.functional.avg_pool2d` does.

    `input` is (N, C, H, W) or (C, H, W). `kernel_size`, `stride` and `padding` are each one number
    or two, and the stride is by default the kernel's size. The result is (N, C, Ho, Wo) or
    (C, Ho, Wo), with Ho = (H + 2 * padding - kernel_size) / stride + 1, which is rounded down, or
    up if `ceil_mode` is set.

    A window's sum is divided by its number of pixels, which with `count_include_pad` includes the
    padding, or by `divisor_override` if that is given.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.tensor([[[1.0, 2, 10, 20], [3, 4, 30, 40]]])
        >>> ops.avg_pool2d(image, 2).tolist()
        [[[2.5, 25.0]]]
    """
    xp, name = framework_of(input), "avg_pool2d"
    check_rank(name, "input", input.shape, 3, 4)
    if stride is None or len(per_axis(stride, 2)) == 0:
        stride = kernel_size
    divisor = 0  # To the record, that is none.
    if divisor_override is not None:
        divisor = integer(name, "divisor_override", divisor_override)
        if divisor == 0:
            fail(name, "divisor_override", "an integer other than 0", divisor)
    pooled = xp.records[name](
        input if input.ndim == 4 else xp.unsqueeze(input, 0),
        _pair(name, "kernel_size", kernel_size),
        _pair(name, "stride", stride),
        _pair(name, "padding", padding, least=0),
        flag(name, "ceil_mode", ceil_mode),
        flag(name, "count_include_pad", count_include_pad),
        divisor,
    )
    return pooled if input.ndim == 4 else pooled.squeeze(0)
