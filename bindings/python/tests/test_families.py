"""On any device and in any type, each family gives what the CPU gives in double."""

import formulas
import pytest
import strida.torch.spconv as spconv
import torch
from backbone import SHAPE, backbone, by_site, voxels_of
from cases import CASES, FAMILIES, LARGE, MEDIUM, Model, those
from comparing import assert_near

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


def in_double(name, inputs, **options):
    model = Model([name], dtype=torch.float64)
    return model.both_passes(model.take(inputs), **options)


@pytest.mark.parametrize(
    "name", [pytest.param(x, id=f"{family}-{x}") for family in FAMILIES for x in FAMILIES[family]]
)
def test_both_passes(device, name):
    model = Model([name], device=device)
    inputs = model.draw(LARGE, exact=True)
    got = model.both_passes(inputs)
    assert {x.device.type for x in got} == {device}
    assert_near(got, in_double(name, inputs), 2e-5)


def small_integers(like):
    return (torch.arange(like.numel()) % 5 - 1).view(like.shape).to(like)


@pytest.mark.parametrize("name", those(lambda each: not each.composite))
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_16_bit_types(name, dtype):
    model = Model([name], dtype=dtype)
    inputs = model.draw(MEDIUM, exact=True)
    if CASES[name].halves == "refused":
        with pytest.raises(ValueError, match="float16"):
            model(*inputs)
        return
    got = model.both_passes(inputs, small_integers)
    assert_near(got, in_double(name, inputs, upstream=small_integers), 2 * torch.finfo(dtype).eps)
    if got[0].is_floating_point():
        assert got[0].dtype == (torch.float32 if CASES[name].halves == "widened" else dtype)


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
