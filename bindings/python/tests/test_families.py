"""On any device, each family gives what the CPU gives in double."""

import formulas
import pytest
import strida.torch.spconv as spconv
import torch
from backbone import SHAPE, backbone, by_site, voxels_of
from families import FAMILIES, both_passes, inputs_of

LAYERS = {
    "submanifold": lambda: spconv.SubMConv3d(20, 35, 3),
    "one_tap": lambda: spconv.SubMConv3d(20, 3, 1),
    "strided": lambda: spconv.SparseConv3d(20, 70, (2, 3, 3), 2, 1, (2, 1, 1)),
    "transposed": lambda: spconv.SparseConvTranspose3d(20, 6, 3, 2, 1),
    "inverse": lambda: spconv.SparseSequential(
        spconv.SparseMaxPool3d(3, 2, 1, indice_key=1), spconv.SparseInverseConv3d(20, 7, 3, 1)
    ),
    "average": lambda: spconv.SparseAvgPool3d(3, 2, 1),
    "flat": lambda: spconv.SparseConv2d(20, 8, 3, 2, 1),
}


def assert_near(results, expected, share):
    """Each is within that share of its largest value, and integers are equal."""
    for got, exact in zip(results, expected, strict=True):
        allowed = share * exact.abs().max().item() if exact.is_floating_point() else 0
        torch.testing.assert_close(got.to(exact), exact, atol=allowed, rtol=0)


@pytest.mark.parametrize("family", FAMILIES)
def test_both_passes(device, family):
    inputs = inputs_of(family)
    got = both_passes(family, [x.to(device) for x in inputs])
    assert {x.device.type for x in got} == {device}
    wide = [x.double() if x.is_floating_point() else x for x in inputs]
    assert_near(got, both_passes(family, wide), 2e-5)


def sparse_passes(model, device, dtype, features, indices, *grid):
    features = features.detach().to(device, dtype).requires_grad_()
    out = model.to(device, dtype)(spconv.SparseConvTensor(features, indices.to(device), *grid))
    assert out.features.device.type == out.indices.device.type == device
    gradients = torch.autograd.grad(out.features.square().sum(), [features, *model.parameters()])
    found = spconv.SparseConvTensor(
        out.features.detach().cpu(), out.indices.cpu(), out.spatial_shape, out.batch_size
    )
    return [*by_site(found), *gradients]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("name", LAYERS)
def test_sparse_layers(device, name, dtype):
    model = LAYERS[name]().to(dtype)
    shape = [11, 12] if name == "flat" else [7, 8, 9]
    stored = torch.rand(3, *shape) < 0.2
    stored[1] = False
    indices = stored.nonzero().int()[torch.randperm(int(stored.sum()))]
    given = torch.randn(len(indices), 20).to(dtype), indices, shape, 3
    got = sparse_passes(model, device, dtype, *given)
    expected = sparse_passes(model, "cpu", torch.float64, *given)
    assert_near(got, expected, 2e-5 + 4 * torch.finfo(dtype).eps)


def test_the_sparse_backbone(device):
    # Rounding would decide on which side of ReLU's kink a few of the sums fall.
    model = backbone(spconv, torch.nn.Tanh).eval()
    scan = formulas.points_of(None)[::90]
    got = sparse_passes(model, device, torch.float32, *voxels_of(scan.to(device)), SHAPE, 1)
    expected = sparse_passes(model, "cpu", torch.float64, *voxels_of(scan), SHAPE, 1)
    assert_near(got, expected, 1e-4)
