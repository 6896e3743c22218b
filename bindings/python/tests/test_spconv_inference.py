"""Sparse networks share their maps and fold their norms, and nothing can tell."""

import copy

import pytest
import strida.torch.spconv as spconv
import torch
from strida.torch._dispatcher._operators import Forward
from torch import nn
from torch.testing import assert_close
from watching import Operators


def scene(device="cpu", dtype=torch.float32):
    indices = (torch.rand(2, 7, 8, 9) < 0.3).nonzero().int().to(device)
    features = torch.randn(len(indices), 5).to(device, dtype)
    return spconv.SparseConvTensor(features, indices, [7, 8, 9], 2)


def block(device="cpu", dtype=torch.float32, bias=True, affine=True, relu=True):
    norm = nn.BatchNorm1d(6, affine=affine)
    for values in (norm.running_mean, norm.running_var, *norm.parameters()):
        values.data.uniform_(0.5, 1.5)
    layers = [spconv.SubMConv3d(5, 6, 3, bias=bias), norm, *[nn.ReLU()] * relu]
    return spconv.SparseSequential(*layers).to(device, dtype).eval()


def one_by_one(layers, x):
    features = layers[0](x).features
    for layer in list(layers)[1:]:
        features = layer(features)
    return features


def run(layers, x):
    with Operators() as seen:
        return layers(x), seen.names


@pytest.mark.parametrize("off", [None, "bias", "affine", "relu"])
@torch.no_grad()
def test_a_folded_layer_gives_what_its_parts_give(device, off):
    layers, x = block(device, **{off: False} if off else {}), scene(device)
    x.features[3, 1] = torch.nan
    y, names = run(layers, x)
    assert "sparse_conv_folded" in names
    assert y.features.isnan().any() and not y.features.isnan().all()
    assert_close(y.features, one_by_one(layers, x), equal_nan=True)


def test_the_empty_lists_of_a_map_do_not_cost_a_trip_through_the_dispatcher(monkeypatch):
    layers, x = block(), scene()
    with Operators():
        expected = layers(x).features
    monkeypatch.setattr(Forward, "__call__", lambda *_: pytest.fail("it was dispatched"))
    assert torch.equal(layers(x).features, expected)
    with torch.no_grad():
        assert_close(layers(x).features, expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@torch.no_grad()
def test_a_folded_layer_rounds_once(device, dtype):
    layers, x = block(device, dtype), scene(device, dtype)
    exact = one_by_one(copy.deepcopy(layers).double(), x.replace_feature(x.features.double()))
    assert_close(layers(x).features, exact.to(dtype))


@torch.no_grad()
def test_no_edit_leaves_a_stale_weight():
    layers, x = block(), scene()
    norm = layers[1]
    for values in (*layers.parameters(), norm.running_mean, norm.running_var):
        before = layers(x).features
        values.data.mul_(1.5)
        after = layers(x).features
        assert not torch.allclose(before, after)
        assert_close(after, one_by_one(layers, x))


@pytest.mark.parametrize("at", range(3))
@torch.no_grad()
def test_a_hook_still_sees_its_module(at):
    layers, x, calls = block(), scene(), []
    expected = one_by_one(layers, x)
    layers[at].register_forward_hook(lambda *_: calls.append(at))
    assert_close(layers(x).features, expected)
    assert calls == [at]


def test_nothing_is_folded_where_it_could_be_told():
    class Doubling(nn.BatchNorm1d):
        def forward(self, x):
            return 2 * super().forward(x)

    y, names = run(block(), scene())
    assert y.features.requires_grad and "sparse_conv_folded" not in names
    subclassed = spconv.SparseSequential(spconv.SubMConv3d(5, 6, 3), Doubling(6)).eval()
    with torch.no_grad():
        for layers in (block().train(), subclassed):
            assert "sparse_conv_folded" not in run(layers, scene())[1]


def test_layers_share_a_map_without_a_key(device):
    layers = spconv.SparseSequential(
        spconv.SubMConv3d(5, 5, 3),
        spconv.SubMConv3d(5, 5, 3, dilation=2),
        spconv.SparseConv3d(5, 5, 2, 2, indice_key="down"),
        spconv.SubMConv3d(5, 5, 3),
        nn.Tanh(),
        spconv.SubMConv3d(5, 5, 3),
        spconv.SparseInverseConv3d(5, 5, 2, indice_key="down"),
        spconv.SubMConv3d(5, 5, 3),
    ).to(device)
    x = scene(device)
    y, names = run(layers, x)
    assert names.count("submanifold_map") == 3
    for layer in layers:
        fresh = spconv.SparseConvTensor(x.features, x.indices, x.spatial_shape, 2)
        fresh.indice_dict = x.indice_dict
        x = spconv.SparseSequential(layer)(fresh)
    assert torch.equal(y.features, x.features)


@pytest.mark.parametrize("through_data", [False, True])
def test_edited_sites_get_a_map_of_their_own(through_data):
    first, second = spconv.SubMConv3d(5, 5, 3), spconv.SubMConv3d(5, 5, 3)
    x = first(scene())
    indices = x.indices.data if through_data else x.indices
    indices[:, 1] = 6 - indices[:, 1]
    fresh = spconv.SparseConvTensor(x.features, x.indices.clone(), x.spatial_shape, 2)
    assert torch.equal(second(x).features, second(fresh).features)
