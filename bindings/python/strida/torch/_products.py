import math
from typing import Any

import torch
from torch import Tensor, nn

from .. import _options
from .._options import Sizes
from ._dispatcher._shortcut import shortcut
from ._frontend import as_type, autocast, computed_type, fx_leaf

_matmul = shortcut("matmul")
_deform_conv = shortcut("deform_conv2d")


@fx_leaf
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """`torch.matmul` of matrices, or of batches of them along one axis."""
    _options.check_rank("matmul", "input", input.shape, 2, 3)
    _options.check_rank("matmul", "other", other.shape, 2, 3)
    product = _matmul(*(autocast(x if x.dim() == 3 else x.unsqueeze(0)) for x in (input, other)))
    return product.squeeze(0) if input.dim() == other.dim() == 2 else product


@fx_leaf
def deform_conv2d(
    input: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    mask: Tensor | None = None,
) -> Tensor:
    """`torchvision.ops.deform_conv2d`. Under autocast it keeps its input's type."""
    window = _options.deform_window(
        offset.shape, weight.shape, None if bias is None else bias.shape, stride, padding, dilation
    )
    if torch.is_autocast_enabled(input.device.type):
        weight = as_type(input.dtype, weight)
    real = computed_type(input)
    offset = as_type(real, offset)
    mask = offset.new_ones(()).expand_as(offset[:, ::2]) if mask is None else as_type(real, mask)
    sums = _deform_conv(input, offset, mask, weight, *window)
    return sums if bias is None else sums.add_(bias[:, None, None])


class DeformConv2d(nn.Module):
    """torchvision's. With `bias=False` it also loads mmcv's."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        super().__init__()
        name = self._get_name()
        if (
            _options.integer(name, "groups", groups) < 1
            or in_channels % groups
            or out_channels % groups
        ):
            _options.fail(name, "groups", f"a divisor of {in_channels} and {out_channels}", groups)
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = tuple(_options.sizes(name, "kernel_size", kernel_size, 2))
        self.stride = tuple(_options.sizes(name, "stride", stride, 2))
        self.padding = tuple(_options.sizes(name, "padding", padding, 2, 0))
        self.dilation = tuple(_options.sizes(name, "dilation", dilation, 2))
        self.weight = nn.Parameter(
            torch.empty(out_channels, in_channels // groups, *self.kernel_size)
        )
        has_bias = _options.flag(name, "bias", bias)
        self.bias = nn.Parameter(torch.empty(out_channels)) if has_bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = 1 / math.sqrt(math.prod(self.weight.shape[1:]))
        for parameter in self.parameters(recurse=False):
            nn.init.uniform_(parameter, -bound, bound)

    def forward(self, input: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        window = self.stride, self.padding, self.dilation
        return deform_conv2d(input, offset, self.weight, self.bias, *window, mask)


class ModulatedDeformConv2d(DeformConv2d):
    """mmcv's."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        deform_groups: int = 1,
        bias: bool = True,
    ) -> None:
        bias = True if bias == "auto" else bias  # mmcv documents that word, and reads it so.
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias
        )
        self.deform_groups = _options.integer(self._get_name(), "deform_groups", deform_groups)

    def reset_parameters(self) -> None:
        bound = 1 / math.sqrt(self.in_channels * math.prod(self.kernel_size))
        nn.init.uniform_(self.weight, -bound, bound)
        if self.bias is not None:
            nn.init.zeros_(self.bias)


class _Pack(ModulatedDeformConv2d):
    """Predicts its own offsets, which start at zero."""

    def _add_predictor(self, for_each_tap: int) -> None:
        channels = self.deform_groups * for_each_tap * math.prod(self.kernel_size)
        window: Any = self.kernel_size, self.stride, self.padding, self.dilation
        self.conv_offset = nn.Conv2d(self.in_channels, channels, *window)
        for parameter in self.conv_offset.parameters():
            nn.init.zeros_(parameter)


class DeformConv2dPack(_Pack):
    """mmcv's. `im2col_step` has no effect."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        deform_groups: int = 1,
        bias: bool = False,
        im2col_step: int = 32,
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            deform_groups,
            bias,
        )
        nn.init.kaiming_uniform_(self.weight, nonlinearity="relu")
        self._add_predictor(2)

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x, self.conv_offset(x))


class ModulatedDeformConv2dPack(_Pack):
    """mmcv's."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        deform_groups: int = 1,
        bias: bool = True,
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            deform_groups,
            bias,
        )
        self._add_predictor(3)

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        predicted = self.conv_offset(x)
        offsets = 2 * predicted.shape[1] // 3
        return super().forward(x, predicted[:, :offsets], predicted[:, offsets:].sigmoid())
