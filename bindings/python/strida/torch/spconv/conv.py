"""Sparse convolutions, and their base class.

Example:
    >>> import torch
    >>> from strida.torch.spconv import SparseSequential, conv
    >>> model = SparseSequential(conv.SubMConv3d(4, 16, 3), torch.nn.ReLU())
    >>> [isinstance(layer, conv.SparseConvolution) for layer in model]
    [True, False]
"""

import math
from enum import Enum
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ..._options import Sizes, check_groups, fail
from .._dispatcher._shortcut import shortcut
from .._frontend import autocast
from ._folding import CONVOLUTIONS, Epilogue
from ._layer import WindowLayer
from ._maps import Map, Window, in_depth, inverse_for, map_for, pointwise_result
from ._tensor import SparseConvTensor

_convolve = shortcut("sparse_conv")
_convolve_folded = shortcut("sparse_conv_folded")


class ConvAlgo(Enum):
    """Names spconv's algorithms, which a layer takes as its `algo`.

    The choice does not change how strida computes. Only `convert_state_dict` reads it, since the
    order of a weight's axes depended on it in spconv 2.1.

    Example:
        >>> import strida.torch.spconv as spconv
        >>> layer = spconv.SubMConv3d(4, 16, 3, algo=spconv.ConvAlgo.Native)
        >>> layer.algo.name
        'Native'
    """

    Native = 0
    MaskImplicitGemm = 1
    MaskSplitImplicitGemm = 2


class SparseConvolution(WindowLayer):
    """Convolves a sparse tensor of `ndim` axes. It is the base class of all the convolutions.

    It takes `in_channels` features at each site, and gives `out_channels`. Its `weight` is
    `(out_channels, *kernel_size, in_channels / groups)`, and its `bias` is (out_channels).
    `kernel_size`, `stride`, `padding`, `dilation` and `output_padding` are each one number, or one
    for each axis.

    `subm`, `transposed` and `inverse` choose the output sites, as the subclasses describe. Layers
    with one `indice_key` share their kernel map, which pairs input sites with output sites. `algo`,
    `fp32_accum` and `large_kernel_fast_algo` have no effect.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> layer = spconv.conv.SparseConvolution(1, 1, 1, kernel_size=3, bias=False, subm=True)
        >>> _ = torch.nn.init.ones_(layer.weight)  # Each site then adds its neighbours to itself.
        >>> indices = torch.tensor([[0, 1], [0, 2], [0, 6]])
        >>> x = spconv.SparseConvTensor(torch.tensor([[1.0], [2], [5]]), indices, [8], 1)
        >>> layer(x).features.tolist()
        [[3.0], [3.0], [5.0]]
    """

    def __init__(
        self,
        ndim: int,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes = 3,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        subm: bool = False,
        output_padding: Sizes = 0,
        transposed: bool = False,
        inverse: bool = False,
        indice_key: Any = None,
        algo: ConvAlgo | None = None,
        fp32_accum: bool | None = None,
        record_voxel_count: bool = False,
        *,
        large_kernel_fast_algo: bool = False,
        name: str | None = None,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        bias, subm = self._flag("bias", bias), self._flag("subm", subm)
        transposed, inverse = self._flag("transposed", transposed), self._flag("inverse", inverse)
        self._flag("fp32_accum", False if fp32_accum is None else fp32_accum)
        self._flag("large_kernel_fast_algo", large_kernel_fast_algo)
        records = self._flag("record_voxel_count", record_voxel_count) and not subm and not inverse
        super().__init__(ndim, kernel_size, stride, padding, dilation, indice_key, records, name)
        check_groups(type(self).__name__, groups, in_channels, out_channels)
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.subm, self.transposed, self.inverse = subm, transposed, inverse
        self.output_padding = self._per_axis("output_padding", output_padding, 0)
        self.algo = algo
        self.conv1x1 = max(self.kernel_size) == 1 and (subm or max(self.stride) == 1)
        if self.conv1x1 and not subm and any(self.padding):
            fail(type(self).__name__, "padding", "0 with one tap and a stride of 1", self.padding)
        shape = out_channels, *self.kernel_size, in_channels // groups
        self.weight = nn.Parameter(torch.empty(shape, device=device, dtype=dtype))
        self.bias = nn.Parameter(self.weight.new_empty(out_channels)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draws the weight and the bias uniformly, within 1 / sqrt(fan-in) of zero."""
        bound = 1 / math.sqrt(max(math.prod(self.weight.shape[1:]), 1))
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                nn.init.uniform_(parameter, -bound, bound)

    def _map(self, x: SparseConvTensor) -> tuple[Map | None, Tensor]:
        """As `map_for`, with no map if the sites stay as they are."""
        if self.inverse:
            return inverse_for(
                type(self).__name__, x, in_depth(self.kernel_size, 1), self.indice_key
            )
        if self.conv1x1:
            return None, x.features
        window = self._window("submanifold" if self.subm else "regular")
        if self.transposed:
            _, kernel, dilation, stride, padding, _ = window
            extra = in_depth(self.output_padding, 0)
            window = Window("transposed", kernel, dilation, stride, padding, extra)
        return map_for(type(self).__name__, x, window, self.indice_key)

    def _pointwise(self, features: Tensor, weight: Tensor) -> Tensor:
        groups, inputs = self.groups, self.in_channels // self.groups
        if groups == 1:
            return features @ weight.reshape(self.out_channels, inputs).t()
        # ONNX Runtime 1.23 fuses a transpose of three axes into the product, which then divides by
        # the number of rows, and an empty scan has none.
        blocks = features.t().reshape(groups, inputs, -1)
        sums = weight.reshape(groups, self.out_channels // groups, inputs) @ blocks
        return sums.reshape(self.out_channels, -1).t().contiguous()

    def _with_bias(self, sums: Tensor) -> Tensor:
        return sums if self.bias is None else sums.add_(self.bias)

    def forward(self, input: SparseConvTensor) -> SparseConvTensor:
        """Convolves the features (N, in_channels) of `input`.

        The result has features (M, out_channels), at the layer's M output sites.
        """
        return self._convolved(input, None)

    def _convolved(self, input: SparseConvTensor, epilogue: Epilogue | None) -> SparseConvTensor:
        """An `epilogue` includes the bias."""
        self._check_input(input)
        channels = input.features.shape[1]
        if channels != self.in_channels:
            fail(type(self).__name__, "features", f"{self.in_channels} channels", channels)
        kernel_map, features = self._map(input)
        features, weight = autocast(features), autocast(self.weight)
        key = None if self.inverse else self.indice_key
        if self.conv1x1 and self.groups == 1:
            # spconv reads this weight's memory as (in, out), and checkpoints were trained so.
            weight = weight.reshape(self.in_channels, self.out_channels).t().reshape(weight.shape)
        if kernel_map is None:
            sums = self._with_bias(self._pointwise(features, weight))
            return pointwise_result(input, sums, None if self.subm else key)
        for _ in range(3 - self.ndim):
            weight = weight.unsqueeze(1)
        arrays = features, weight, *kernel_map.inputs_of, *kernel_map.outputs_of
        kernel = kernel_map.window.kernel_size
        if epilogue is None:
            sums = self._with_bias(_convolve(*arrays, kernel))
        else:
            sums = _convolve_folded(*arrays, epilogue.scale, epilogue.shift, kernel, epilogue.relu)
        return self._result(input, sums, kernel_map, key)

    def extra_repr(self) -> str:
        """Returns the channels and the window, as `print` shows them."""
        channels = f"{self.in_channels}, {self.out_channels}"
        if self.groups != 1:
            channels += f", groups={self.groups}"
        return f"{channels}, {super().extra_repr()}, bias={self.bias is not None}"


CONVOLUTIONS.add(SparseConvolution.forward)


class _OwnWindow(SparseConvolution):
    _axes: ClassVar[int]
    _kind: ClassVar[dict[str, Any]] = {}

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
        indice_key: Any = None,
        algo: ConvAlgo | None = None,
        fp32_accum: bool | None = None,
        **others: Any,
    ) -> None:
        super().__init__(
            self._axes,
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            bias,
            indice_key=indice_key,
            algo=algo,
            fp32_accum=fp32_accum,
            **self._kind,
            **others,
        )


class _Inverse(SparseConvolution):
    """Goes back to the input sites of the layer with its `indice_key`."""

    _axes: ClassVar[int]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        indice_key: Any,
        bias: bool = True,
        algo: ConvAlgo | None = None,
        fp32_accum: bool | None = None,
        **others: Any,
    ) -> None:
        super().__init__(
            self._axes,
            in_channels,
            out_channels,
            kernel_size,
            bias=bias,
            inverse=True,
            indice_key=indice_key,
            algo=algo,
            fp32_accum=fp32_accum,
            **others,
        )


class SparseConv1d(_OwnWindow):
    """Convolves along one axis, with an output at every cell whose window holds a site.

    `SparseConvolution` describes its arguments and its weight.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0], [0, 1], [0, 6]])  # (batch, x)
        >>> x = spconv.SparseConvTensor(torch.ones(3, 4), indices, [8], batch_size=1)
        >>> y = spconv.SparseConv1d(4, 16, kernel_size=2, stride=2)(x)
        >>> y.indices.tolist(), y.spatial_shape
        ([[0, 0], [0, 3]], [4])
        >>> y.features.shape
        torch.Size([2, 16])
    """

    _axes = 1


class SparseConv2d(_OwnWindow):
    """Convolves over (H, W), with an output at every cell whose window holds a site.

    `SparseConvolution` describes its arguments and its weight.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0, 0], [0, 1, 1], [0, 6, 6]])  # (batch, y, x)
        >>> x = spconv.SparseConvTensor(torch.ones(3, 4), indices, [8, 8], batch_size=1)
        >>> y = spconv.SparseConv2d(4, 16, kernel_size=2, stride=2)(x)
        >>> y.indices.tolist(), y.spatial_shape
        ([[0, 0, 0], [0, 3, 3]], [4, 4])
        >>> y.features.shape
        torch.Size([2, 16])
    """

    _axes = 2


class SparseConv3d(_OwnWindow):
    """Convolves over (D, H, W), with an output at every cell whose window holds a site.

    `SparseConvolution` describes its arguments and its weight.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0, 0, 0], [0, 1, 1, 1], [0, 6, 6, 6]])  # (batch, z, y, x)
        >>> x = spconv.SparseConvTensor(torch.ones(3, 4), indices, [8, 8, 8], batch_size=1)
        >>> y = spconv.SparseConv3d(4, 16, kernel_size=2, stride=2)(x)
        >>> y.indices.tolist(), y.spatial_shape
        ([[0, 0, 0, 0], [0, 3, 3, 3]], [4, 4, 4])
        >>> y.features.shape
        torch.Size([2, 16])
    """

    _axes = 3


class SubMConv1d(_OwnWindow):
    """Convolves along one axis at the input's own sites, and adds no others.

    This is the submanifold convolution. Its arguments are those of `SparseConvolution`, but it
    ignores the stride and the padding.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 1], [0, 6]])  # (batch, x)
        >>> x = spconv.SparseConvTensor(torch.ones(2, 4), indices, [8], batch_size=1)
        >>> y = spconv.SubMConv1d(4, 16, kernel_size=3)(x)
        >>> y.indices.tolist(), y.features.shape
        ([[0, 1], [0, 6]], torch.Size([2, 16]))
    """

    _axes = 1
    _kind = {"subm": True}


class SubMConv2d(_OwnWindow):
    """Convolves over (H, W) at the input's own sites, and adds no others.

    This is the submanifold convolution. Its arguments are those of `SparseConvolution`, but it
    ignores the stride and the padding.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 1, 1], [0, 6, 6]])  # (batch, y, x)
        >>> x = spconv.SparseConvTensor(torch.ones(2, 4), indices, [8, 8], batch_size=1)
        >>> y = spconv.SubMConv2d(4, 16, kernel_size=3)(x)
        >>> y.indices.tolist(), y.features.shape
        ([[0, 1, 1], [0, 6, 6]], torch.Size([2, 16]))
    """

    _axes = 2
    _kind = {"subm": True}


class SubMConv3d(_OwnWindow):
    """Convolves over (D, H, W) at the input's own sites, and adds no others.

    This is the submanifold convolution. Its arguments are those of `SparseConvolution`, but it
    ignores the stride and the padding.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 1, 1, 1], [0, 6, 6, 6]])  # (batch, z, y, x)
        >>> x = spconv.SparseConvTensor(torch.ones(2, 4), indices, [8, 8, 8], batch_size=1)
        >>> y = spconv.SubMConv3d(4, 16, kernel_size=3)(x)
        >>> y.indices.tolist(), y.features.shape
        ([[0, 1, 1, 1], [0, 6, 6, 6]], torch.Size([2, 16]))
    """

    _axes = 3
    _kind = {"subm": True}


class SparseConvTranspose1d(_OwnWindow):
    """Convolves in transpose along one axis, with an output at every cell that a tap reaches.

    `SparseConvolution` describes its arguments and its weight.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 1]])  # (batch, x)
        >>> x = spconv.SparseConvTensor(torch.ones(1, 4), indices, [4], batch_size=1)
        >>> y = spconv.SparseConvTranspose1d(4, 16, kernel_size=2, stride=2)(x)
        >>> y.indices.tolist(), y.spatial_shape
        ([[0, 2], [0, 3]], [8])
    """

    _axes = 1
    _kind = {"transposed": True}


class SparseConvTranspose2d(_OwnWindow):
    """Convolves in transpose over (H, W), with an output at every cell that a tap reaches.

    `SparseConvolution` describes its arguments and its weight.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 1, 1]])  # (batch, y, x)
        >>> x = spconv.SparseConvTensor(torch.ones(1, 4), indices, [4, 4], batch_size=1)
        >>> y = spconv.SparseConvTranspose2d(4, 16, kernel_size=2, stride=2)(x)
        >>> y.indices.tolist(), y.spatial_shape
        ([[0, 2, 2], [0, 2, 3], [0, 3, 2], [0, 3, 3]], [8, 8])
    """

    _axes = 2
    _kind = {"transposed": True}


class SparseConvTranspose3d(_OwnWindow):
    """Convolves in transpose over (D, H, W), with an output at every cell that a tap reaches.

    `SparseConvolution` describes its arguments and its weight.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 1, 1, 1]])  # (batch, z, y, x)
        >>> x = spconv.SparseConvTensor(torch.ones(1, 4), indices, [4, 4, 4], batch_size=1)
        >>> y = spconv.SparseConvTranspose3d(4, 16, kernel_size=(1, 1, 2), stride=(1, 1, 2))(x)
        >>> y.indices.tolist(), y.spatial_shape
        ([[0, 1, 1, 2], [0, 1, 1, 3]], [4, 4, 8])
    """

    _axes = 3
    _kind = {"transposed": True}


class SparseInverseConv1d(_Inverse):
    """Convolves along one axis, back to the input sites of the layer with its `indice_key`.

    It restores that layer's sites, and not its features, as a U-Net's decoder needs. Its
    `kernel_size` must be that layer's, and its arguments are those of `SparseConvolution`.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0], [0, 1], [0, 6]])  # (batch, x)
        >>> x = spconv.SparseConvTensor(torch.ones(3, 4), indices, [8], batch_size=1)
        >>> down = spconv.SparseConv1d(4, 16, kernel_size=2, stride=2, indice_key="down")
        >>> up = spconv.SparseInverseConv1d(16, 4, kernel_size=2, indice_key="down")
        >>> down(x).indices.tolist()
        [[0, 0], [0, 3]]
        >>> up(down(x)).indices.tolist()
        [[0, 0], [0, 1], [0, 6]]
    """

    _axes = 1


class SparseInverseConv2d(_Inverse):
    """Convolves over (H, W), back to the input sites of the layer with its `indice_key`.

    It restores that layer's sites, and not its features, as a U-Net's decoder needs. Its
    `kernel_size` must be that layer's, and its arguments are those of `SparseConvolution`.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0, 0], [0, 1, 1], [0, 6, 6]])  # (batch, y, x)
        >>> x = spconv.SparseConvTensor(torch.ones(3, 4), indices, [8, 8], batch_size=1)
        >>> down = spconv.SparseConv2d(4, 16, kernel_size=2, stride=2, indice_key="down")
        >>> up = spconv.SparseInverseConv2d(16, 4, kernel_size=2, indice_key="down")
        >>> down(x).indices.tolist()
        [[0, 0, 0], [0, 3, 3]]
        >>> up(down(x)).indices.tolist()
        [[0, 0, 0], [0, 1, 1], [0, 6, 6]]
    """

    _axes = 2


class SparseInverseConv3d(_Inverse):
    """Convolves over (D, H, W), back to the input sites of the layer with its `indice_key`.

    It restores that layer's sites, and not its features, as a U-Net's decoder needs. Its
    `kernel_size` must be that layer's, and its arguments are those of `SparseConvolution`.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> indices = torch.tensor([[0, 0, 0, 0], [0, 1, 1, 1], [0, 6, 6, 6]])  # (batch, z, y, x)
        >>> x = spconv.SparseConvTensor(torch.ones(3, 4), indices, [8, 8, 8], batch_size=1)
        >>> down = spconv.SparseConv3d(4, 16, kernel_size=2, stride=2, indice_key="down")
        >>> up = spconv.SparseInverseConv3d(16, 4, kernel_size=2, indice_key="down")
        >>> down(x).indices.tolist()
        [[0, 0, 0, 0], [0, 3, 3, 3]]
        >>> up(down(x)).indices.tolist()
        [[0, 0, 0, 0], [0, 1, 1, 1], [0, 6, 6, 6]]
    """

    _axes = 3
