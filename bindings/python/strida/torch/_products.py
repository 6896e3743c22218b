"""Modules of the products family."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from .. import _options
from .._options import Sizes
from ._functions import deform_conv2d


class DeformConv2d(nn.Module):
    """Convolves with taps that given offsets move, as `torchvision.ops.DeformConv2d` does.

    Its arguments are those of `nn.Conv2d`, and `kernel_size`, `stride`, `padding` and `dilation`
    are each one number or two. Its weight is (out_channels, in_channels / groups, kH, kW). It calls
    `deform_conv2d`. With `bias=False`, it also loads the checkpoints of mmcv's `DeformConv2d`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> layer = ops.DeformConv2d(3, 8, kernel_size=3, padding=1)
        >>> offset = torch.zeros(1, 2 * 3 * 3, 5, 5)  # (y, x) for each tap, at each output
        >>> layer(torch.ones(1, 3, 5, 5), offset).shape
        torch.Size([1, 8, 5, 5])
    """

    convention = "torchvision"  # Pickles that lack one were trained with this.
    transposed, output_padding = False, (0,)  # mmcv's ConvModule reads them.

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
        name = type(self).__name__
        _options.check_groups(name, groups, in_channels, out_channels)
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
        """Draws the weight and the bias anew, as `nn.Conv2d` does."""
        bound = 1 / math.sqrt(math.prod(self.weight.shape[1:]))
        for parameter in self.parameters(recurse=False):
            nn.init.uniform_(parameter, -bound, bound)

    def forward(self, input: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        """Convolves `input` (N, Cin, H, W), and gives (N, Cout, Ho, Wo).

        `offset` is (N, G * 2 * kH * kW, Ho, Wo) and `mask` is (N, G * kH * kW, Ho, Wo), as in
        `deform_conv2d`.
        """
        window = self.stride, self.padding, self.dilation
        return deform_conv2d(input, offset, self.weight, self.bias, *window, mask, self.convention)


class ModulatedDeformConv2d(DeformConv2d):
    """Convolves with taps that given offsets move and a mask weighs, as mmcv's module does.

    Its arguments are those of `DeformConv2d`, and `deform_groups`, the number G of blocks of
    channels that have offsets of their own.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> layer = ops.ModulatedDeformConv2d(3, 8, kernel_size=3, padding=1)
        >>> offset, mask = torch.zeros(1, 2 * 3 * 3, 5, 5), torch.ones(1, 3 * 3, 5, 5)
        >>> layer(torch.ones(1, 3, 5, 5), offset, mask).shape
        torch.Size([1, 8, 5, 5])
    """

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
        self.deform_groups = _options.integer(type(self).__name__, "deform_groups", deform_groups)
        self.convention = "mmcv"

    def reset_parameters(self) -> None:
        """Draws the weight anew and zeroes the bias, as mmcv does."""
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
    """Convolves with taps whose offsets it predicts itself, as mmcv's module does.

    Its child `conv_offset` predicts them from the input, and starts at zero. Its arguments are
    those of `ModulatedDeformConv2d`, and `im2col_step`, which has no effect.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> layer = ops.DeformConv2dPack(3, 8, kernel_size=3, padding=1)
        >>> layer.conv_offset.out_channels  # (y, x) for each of nine taps
        18
        >>> layer(torch.ones(1, 3, 5, 5)).shape
        torch.Size([1, 8, 5, 5])
    """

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
        """Convolves `x` (N, Cin, H, W), and gives (N, Cout, Ho, Wo)."""
        return super().forward(x, self.conv_offset(x))


class ModulatedDeformConv2dPack(_Pack):
    """Convolves with taps whose offsets and mask it predicts itself, as mmcv's module does.

    Its child `conv_offset` predicts them from the input, and starts at zero. Its arguments are
    those of `ModulatedDeformConv2d`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> layer = ops.ModulatedDeformConv2dPack(3, 8, kernel_size=3, padding=1)
        >>> layer.conv_offset.out_channels  # (y, x) and a mask for each of nine taps
        27
        >>> layer(torch.ones(1, 3, 5, 5)).shape
        torch.Size([1, 8, 5, 5])
    """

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
        """Convolves `x` (N, Cin, H, W), and gives (N, Cout, Ho, Wo)."""
        predicted = self.conv_offset(x)
        offsets = 2 * predicted.shape[1] // 3
        return super().forward(x, predicted[:, :offsets], predicted[:, offsets:].sigmoid())
