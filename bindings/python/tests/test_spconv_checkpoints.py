"""`convert_state_dict` gives a model the weights that an older spconv would have applied."""

import pytest
import strida.torch.spconv as spconv
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

# From the axes (Cout, Cin, kD, kH, kW) of a dense convolution.
AXES = {"RSCK": (2, 3, 4, 1, 0), "RSKC": (2, 3, 4, 0, 1), "KRSC": (0, 2, 3, 4, 1)}


def stored(layer, weight, order):
    """What spconv's forward pass takes to mean this dense weight."""
    moved = weight.permute(AXES[order])
    is_product = layer.kernel_size == layer.stride == [1, 1, 1]  # weight.view(Cin, Cout)
    return weight.flatten(1).t().reshape(moved.shape) if is_product else moved.contiguous()


def check(layers, orders, layout):
    model = nn.ModuleDict({"blocks": nn.ModuleList(layers), "norm": nn.BatchNorm1d(2)})
    state = model.state_dict()
    weights = [torch.randn(x.out_channels, x.in_channels, *x.kernel_size) for x in layers]
    for i, given in enumerate(zip(layers, weights, orders, strict=True)):
        state[f"blocks.{i}.weight"] = stored(*given)
    before = {key: value.clone() for key, value in state.items()}
    converted = spconv.convert_state_dict(model, state, layout)
    assert_close(dict(state), before)
    assert converted._metadata == state._metadata
    model.load_state_dict(converted)
    for layer, weight in zip(layers, weights, strict=True):
        cells = torch.rand(1, 5, 5, 6, layer.in_channels)
        expected = F.conv3d(cells.movedim(-1, 1), weight, layer.bias, layer.stride, layer.padding)
        out = layer(spconv.SparseConvTensor.from_dense(cells)).dense()
        assert_close(out, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("order", "layout"),
    [("RSCK", "1"), ("RSKC", "2.1"), ("KRSC", "2.1"), *((order, None) for order in AXES)],
)
def test_every_kind_of_layer(order, layout):
    layers = [
        spconv.SubMConv3d(4, 4, 3, padding=1),
        spconv.SparseConv3d(2, 5, (3, 1, 2), 2),
        spconv.SparseConv3d(3, 3, 3),  # Its shape is the same in every order.
        spconv.SubMConv3d(2, 3, 1),
        spconv.SparseConv3d(4, 4, 1),
        spconv.SparseConv3d(2, 3, 1, 2),
    ]
    check(layers, [order] * len(layers), layout)


def test_version_2_1_mixes_two_orders():
    layers = [
        spconv.SparseConv3d(2, 4, 3),
        spconv.SparseConv3d(2, 3, 3),
        spconv.SparseConv3d(2, 3, 3, algo=spconv.ConvAlgo.Native),
        spconv.SparseConv3d(2, 4, 4),
        spconv.SparseConv3d(2, 3, 5),
    ]
    for layout in "2.1", None:
        check(layers, ["KRSC", "KRSC", "RSKC", "RSKC", "RSKC"], layout)


@pytest.mark.parametrize("axes", [2, 3])
def test_one_tap(axes):
    layer = getattr(spconv, f"SubMConv{axes}d")(2, 3, 1, bias=False)
    weight = torch.tensor([[1.0, 2, 3], [4, 5, 6]]).view(*[1] * axes, 2, 3)
    layer.load_state_dict(spconv.convert_state_dict(layer, {"weight": weight}))
    x = spconv.SparseConvTensor.from_dense(torch.tensor([1.0, 0]).view(1, *[1] * axes, 2))
    assert layer(x).features.tolist() == [[1, 2, 3]]


def test_a_layer_with_two_names():
    layer, weight = spconv.SubMConv2d(2, 4, 3), torch.rand(3, 3, 2, 4)
    state = {"0.weight": weight, "1.weight": weight}
    converted = spconv.convert_state_dict(spconv.SparseSequential(layer, layer), state)
    assert_close(list(converted.values()), [weight.movedim(-1, 0)] * 2)


def test_mistakes_are_named():
    model = spconv.SparseSequential(spconv.SubMConv2d(4, 4, 3), spconv.SubMConv2d(4, 5, 3))
    square = {"0.weight": torch.zeros(3, 3, 4, 4)}
    for message, arguments in {
        "layout.*fit spconv 1 and 2.1": (model, square),
        "layout: expected one of": (model, square, "2"),
        r"1.weight is \(3, 3, 5, 4\)": (model, {"1.weight": torch.zeros(3, 3, 5, 4)}, "1"),
        "in one layout": (model, {**model.state_dict(), "1.weight": torch.zeros(3, 3, 4, 5)}),
        "such as 0.weight": (model, {"module.0.weight": square["0.weight"]}, "1"),
        "model: expected": (nn.Linear(2, 2), square, "1"),
    }.items():
        with pytest.raises(ValueError, match=message):
            spconv.convert_state_dict(*arguments)
