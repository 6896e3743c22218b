"""Values and gradients against PyTorch, torchvision and Paddle."""

import itertools
import random
from functools import partial

import formulas
import pytest
import strida.torch as ops
import torch
import torch.nn.functional as F
from comparing import assert_same, results

ONES = [1.0] * 5


def exact_grid(*shape, reach=1.0):
    """Coordinates that are exact in float, so both sides fall on the same side of every kink."""
    return (reach * (2 * torch.rand(*shape, 2) - 1) * 2**14).round() / 2**14


@pytest.mark.parametrize(
    ("padding", "align"), [("zeros", False), ("zeros", True), ("border", False)]
)
@pytest.mark.parametrize("channels", [0, 4, 64, 128])
def test_grid_sample_required(device, padding, align, channels):
    shapes = ((24, channels, 64, 176), (24, 24, 176)) if channels else ((2, 4, 3, 4), (2, 2, 3))
    inputs = torch.rand(shapes[0]), exact_grid(*shapes[1])
    options = {"padding_mode": padding, "align_corners": align}
    got = results(partial(ops.grid_sample, **options), inputs, device)
    expected = results(partial(F.grid_sample, **options), inputs)
    torch.testing.assert_close(got[:2], expected[:2], atol=1e-4, rtol=0)
    # The grid's gradient sums C terms, each scaled by half the width.
    torch.testing.assert_close(
        got[2], expected[2], atol=2e-7 * 88 * max(channels, 4) * 2, rtol=1e-5
    )


@pytest.mark.parametrize(
    ("mode", "padding", "align"),
    list(
        itertools.product(
            ["bilinear", "nearest", "bicubic"], ["zeros", "border", "reflection"], [False, True]
        )
    ),
)
def test_grid_sample_random(device, mode, padding, align):
    pick = random.Random(f"{mode}{padding}{align}").randint
    options = {"mode": mode, "padding_mode": padding, "align_corners": align}
    for dtype in (torch.float32, torch.float64, torch.float16):
        image = torch.rand(2, pick(1, 12), pick(1, 15), pick(1, 15)).to(dtype)
        grid = exact_grid(2, pick(1, 9), pick(1, 20), reach=2.5).to(dtype)
        assert_same(
            partial(ops.grid_sample, **options),
            partial(F.grid_sample, **options),
            [image, grid],
            device,
            1e-11 if dtype == torch.float64 else 1e-4,
        )


BICUBIC = [
    *[
        (s, s[2:], True, None)
        for s in [
            (1, 1, 1, 1),
            (2, 65535, 2, 2),
            (65535, 2, 4, 8),
            (2, 4, 65535, 2),
            (1, 31, 149, 2),
        ]
    ],
    *[
        ((n, n, i, i), (o, o), align, scale)
        for n, i, o in [(1, 1, 2), (1, 2, 4), (2, 1, 2), (2, 2, 10)]
        for align, scale in [(True, None), (False, 0.5)]
    ],
    ((1, 31, 149, 2), (2, 149), True, None),
    ((32, 32, 32, 32), (64, 64), True, None),
]


def check_bicubic(device, image, size, align, scale, atol):
    options = {"output_size": size, "align_corners": align}
    ours = partial(ops.upsample_bicubic2d, **options, scale_h=scale, scale_w=scale)
    theirs = partial(
        torch.ops.aten.upsample_bicubic2d.default, **options, scales_h=scale, scales_w=scale
    )
    assert_same(ours, theirs, [image], device, atol)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
@pytest.mark.parametrize(("shape", "size", "align", "scale"), BICUBIC)
def test_bicubic_required(device, dtype, shape, size, align, scale):
    check_bicubic(device, (255 * torch.rand(shape)).to(dtype), size, align, scale, 1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_bicubic_random(device, seed):
    pick = random.Random(seed).randint
    image = torch.rand(2, pick(1, 9), pick(1, 40), pick(1, 40), dtype=torch.float64)
    image = image.contiguous(memory_format=torch.channels_last) if seed % 2 else image
    check_bicubic(device, image, (pick(1, 70), pick(1, 70)), seed % 3 == 0, None, 1e-11)


@pytest.mark.parametrize("seed", range(6))
def test_ps_roi_pool_torchvision(device, seed):
    torchvision = pytest.importorskip("torchvision")
    bins = seed + 2
    image = torch.rand(3, 2 * bins * bins, 84, 84)
    # Clear of the last row and column, where torchvision's backward is not its forward's gradient.
    rois = formulas.random_rois(3, 20, side=1300)
    ours = partial(ops.ps_roi_pool, boxes=rois.to(device), output_size=bins, spatial_scale=1 / 16)
    theirs = partial(
        torchvision.ops.ps_roi_pool, boxes=rois, output_size=bins, spatial_scale=1 / 16
    )
    assert_same(ours, theirs, [image], device, 1e-5)
    listed = list((1.3 * rois[:, 1:]).split(20))
    got = ops.ps_roi_pool(image.to(device), [of.to(device) for of in listed], bins, 1 / 16)
    torch.testing.assert_close(got.cpu(), torchvision.ops.ps_roi_pool(image, listed, bins, 1 / 16))


@pytest.mark.parametrize("required", [True, False])
def test_ps_roi_pool_paddle(device, required):
    paddle = pytest.importorskip("paddle")
    rois = formulas.random_rois(side=1500)
    if required:
        rois[:, 1:] = torch.cat([10 * torch.rand(512, 2), 10 + 90 * torch.rand(512, 2)], 1)
    image = torch.rand(4, 1078 if required else 98, 84, 84, device=device, requires_grad=True)
    slabs = rois.view(4, 128, 5).permute(0, 2, 1).to(device)
    got = ops.ps_roi_pool(image, slabs, 7, 1 / 16, "caffe")
    got.sum().backward()

    x = paddle.to_tensor(image.detach().cpu().numpy(), stop_gradient=False)
    counts = paddle.to_tensor([128] * 4, dtype="int32")
    expected = paddle.vision.ops.psroi_pool(
        x, paddle.to_tensor(rois[:, 1:].contiguous().numpy()), counts, 7, 1 / 16
    )
    expected.sum().backward()
    torch.testing.assert_close(got.cpu(), torch.tensor(expected.numpy()))
    torch.testing.assert_close(image.grad.cpu(), torch.tensor(x.grad.numpy()), atol=1e-4, rtol=1e-5)
    if required:  # No corner is a tie, so torch_npu's rounding gives the same bins.
        assert torch.equal(ops.PSROIPool(7, 7, 1 / 16, 7, 22)(image, slabs), got)


def test_box_coder_formula(device):
    anchors, boxes = formulas.random_boxes(1001).double(), formulas.random_boxes(1001).double()
    deltas = 2 * torch.rand_like(boxes) - 1
    assert_same(
        partial(ops.rotated_box_encode, weight=ONES),
        formulas.box_encode,
        [anchors, boxes],
        device,
        1e-10,
    )
    assert_same(
        partial(ops.rotated_box_decode, weight=torch.ones(5)),
        formulas.box_decode,
        [anchors, deltas],
        device,
        1e-10,
    )


@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "padding", "zeroed"),
    [
        ((1, 4, 4, 4, 4), 3, 1, 0, 0),
        ((1, 5, 6, 8, 3), 3, 1, 1, 0),
        ((1, 6, 9, 6, 3), 5, 1, 0, 0),
        ((2, 6, 7, 9, 3), 3, 1, 0, 0.8),
        ((2, 3, 6, 6, 3), 3, None, 0, 0),
        ((3, 11, 14, 9, 2), [3, 2, 3], [2, 1, 3], [1, 0, 1], 0.9),
        ((2, 20, 20, 20, 1), 3, 2, 1, 0.97),
    ],
)
def test_sparse_pool_paddle(device, shape, kernel, stride, padding, zeroed):
    paddle = pytest.importorskip("paddle")
    dense = torch.randn(shape) * (torch.rand(shape) >= zeroed)
    sparse = dense.to_sparse(4)
    values = sparse.values().to(device).requires_grad_()
    x = torch.sparse_coo_tensor(sparse.indices().to(device), values, shape, check_invariants=True)
    got = ops.MaxPool3D(kernel, stride, padding)(x).to_dense()
    got.backward(got.detach())

    theirs = paddle.to_tensor(dense.numpy(), stop_gradient=False)
    expected = paddle.sparse.nn.functional.max_pool3d(
        theirs.to_sparse_coo(4), kernel, stride, padding
    ).to_dense()
    expected.backward(expected.detach())
    torch.testing.assert_close(got.cpu(), torch.tensor(expected.numpy()))
    torch.testing.assert_close(
        values.grad.cpu(), torch.tensor(theirs.grad.numpy())[tuple(sparse.indices())]
    )


@pytest.mark.parametrize(
    "options",
    [{"padding": "SAME"}, {"padding": "valid"}, {"padding": 1, "ceil_mode": True}],
    ids=str,
)
def test_sparse_pool_has_the_windows_of_paddles_dense_pool(device, options):
    paddle = pytest.importorskip("paddle")
    dense = torch.rand(2, 6, 7, 8, 3) * (torch.rand(2, 6, 7, 8, 1) < 0.3)
    window = {"kernel_size": [3, 2, 3], "stride": [2, 1, 3], **options}
    got = ops.MaxPool3D(**window)(dense.to_sparse(4).to(device)).to_dense()
    expected = paddle.nn.functional.max_pool3d(
        paddle.to_tensor(dense.permute(0, 4, 1, 2, 3).contiguous().numpy()), **window
    )
    # A window that lies wholly in the padding is Paddle's lowest number, and absent here.
    expected = torch.tensor(expected.numpy()).clamp(min=0).permute(0, 2, 3, 4, 1)
    torch.testing.assert_close(got.cpu(), expected)
