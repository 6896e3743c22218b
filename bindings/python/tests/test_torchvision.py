"""Resizing, volumes, roi_align and boxes against PyTorch and torchvision."""

import inspect
import itertools
import random
from functools import partial

import formulas
import pytest
import strida.torch as ops
import torch
import torch.nn.functional as F
from comparing import assert_same

torchvision = pytest.importorskip("torchvision")

RESIZINGS = [
    {"mode": "nearest"},
    {"mode": "nearest-exact"},
    *(
        {"mode": mode, "align_corners": align, "antialias": antialias}
        for mode, align, antialias in itertools.product(
            ["bilinear", "bicubic"], [False, True], [False, True]
        )
    ),
]


@pytest.mark.parametrize("options", RESIZINGS, ids=str)
def test_interpolate(device, options):
    draw = random.Random(1)
    for trial in range(12):
        image = torch.rand(2, draw.choice([1, 3, 8]), draw.randint(5, 40), draw.randint(5, 40))
        sizes = [
            {"size": (draw.randint(2, 60), draw.randint(2, 60))},
            {"scale_factor": (draw.choice([0.4, 0.5, 1.5]), draw.choice([0.7, 2.0, 2.3]))},
            {"scale_factor": 0.6, "recompute_scale_factor": True},
        ]
        ours, theirs = (
            partial(f, **sizes[trial % 3], **options) for f in (ops.interpolate, F.interpolate)
        )
        assert_same(ours, theirs, [image], device, atol=1e-4)


@pytest.mark.parametrize("options", RESIZINGS, ids=str)
@pytest.mark.parametrize("size", [(23, 31), (90, 111)])
def test_interpolate_uint8(device, options, size):
    # Mid greys, since PyTorch saturates between its two passes. It also rounds there.
    image = torch.randint(64, 192, (1, 3, 50, 70), dtype=torch.uint8)
    got = ops.interpolate(image.to(device), size, **options).cpu()
    assert got.dtype == torch.uint8
    assert (got.int() - F.interpolate(image, size, **options)).abs().max() <= 1
    assert (got - F.interpolate(image.float(), size, **options)).abs().max() < 1


@pytest.mark.parametrize("mode", ["bilinear", "nearest", "bicubic"])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_grid_sample_uint8(device, mode, layout):
    image = torch.randint(256, (2, 3, 50, 70), dtype=torch.uint8).to(memory_format=layout)
    grid = torch.rand(2, 31, 45, 2) * 2.4 - 1.2
    got = ops.grid_sample(image.to(device), grid.to(device), mode).cpu()
    exact = F.grid_sample(image.float(), grid, mode, align_corners=False).clamp(0, 255)
    assert got.dtype == torch.uint8 and (got - exact).abs().max() < 0.53
    with pytest.raises(ValueError, match="grid: expected float"):
        ops.grid_sample(image, grid.to(torch.uint8))


@pytest.mark.parametrize("mode", ["bilinear", "nearest"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("align", [False, True])
def test_volumes(device, mode, padding, align):
    options = {"mode": mode, "padding_mode": padding, "align_corners": align}
    for channels, dtype in ((1, torch.float64), (5, torch.float32), (16, torch.float16)):
        grid = (2 * torch.randint(-5000, 5000, (2, 3, 4, 21, 3)) + 1) / 2**13
        inputs = (
            torch.rand(2, channels, 4, 5, 6).to(dtype),
            grid.to(torch.promote_types(dtype, grid.dtype)),
        )
        assert_same(
            partial(ops.grid_sample, **options),
            partial(F.grid_sample, **options),
            inputs,
            device,
            atol=1e-4,
        )


@pytest.mark.filterwarnings("ignore:Since version 1.3.0, affine_grid")
@pytest.mark.parametrize("size", [(2, 3, 7, 40), (2, 1, 3, 5, 6), (2, 1, 1, 4), (2, 1, 1, 3, 1)])
@pytest.mark.parametrize("align", [False, True])
def test_affine_grid(device, size, align):
    ours, theirs = (
        partial(f, size=size, align_corners=align) for f in (ops.affine_grid, F.affine_grid)
    )
    assert_same(ours, theirs, [torch.randn(2, len(size) - 2, len(size) - 1)], device, atol=2e-5)


@pytest.mark.parametrize("ratio", [-1, 1, 2])
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16])
def test_roi_align(device, ratio, dtype):
    rois = formulas.random_rois(images=2, each=9, side=600)[torch.randperm(18)]
    rois[:, 1:] -= 40
    rois = rois.to(torch.promote_types(dtype, torch.float32))
    for name, options in (
        ("roi_align", {"aligned": False}),
        ("roi_align", {"aligned": True}),
        ("ps_roi_align", {}),
    ):
        arguments = {
            "output_size": (3, 2),
            "spatial_scale": 1 / 16,
            "sampling_ratio": ratio,
            **options,
        }
        ours = partial(getattr(ops, name), boxes=rois.to(device), **arguments)
        theirs = partial(getattr(torchvision.ops, name), boxes=rois, **arguments)
        assert_same(ours, theirs, [torch.rand(2, 18, 30, 33).to(dtype)], device, atol=2e-5)


with_formats = pytest.mark.skipif(
    "fmt" not in inspect.signature(torchvision.ops.box_iou).parameters,
    reason="this torchvision takes only corners, with no batch",
)


@with_formats
@pytest.mark.parametrize("fmt", ["xyxy", "xywh", "cxcywh"])
def test_box_iou(device, fmt):
    boxes = [formulas.scattered_boxes(count, 100) for count in (40, 71)]
    assert_same(
        partial(ops.box_iou, fmt=fmt),
        partial(torchvision.ops.box_iou, fmt=fmt),
        boxes,
        device,
        atol=1e-6,
    )


@with_formats
@pytest.mark.parametrize("batches", [((2,), (2,)), ((), (3,)), ((2, 1), (3,)), ((0,), (1,))])
def test_box_iou_of_batches(device, batches):
    boxes = [formulas.scattered_boxes(7, 30) + 9 * torch.rand(*batch, 1, 1) for batch in batches]
    assert_same(ops.box_iou, torchvision.ops.box_iou, boxes, device, atol=1e-6)


def test_attention_with_its_own_points_on_each_level(device):
    shapes, counts = [(5, 6), (3, 4), (2, 1)], [3, 6, 2]

    def by_level(value, locations, weights):
        total = 0
        levels = value.split([h * w for h, w in shapes], 1)
        for pixels, shape, at, share in zip(
            levels, shapes, locations.split(counts, 3), weights.split(counts, 3), strict=True
        ):
            image = pixels.permute(0, 2, 3, 1).flatten(0, 1).unflatten(2, shape)
            samples = F.grid_sample(
                image, 2 * at.transpose(1, 2).flatten(0, 1) - 1, align_corners=False
            )
            total = total + torch.einsum("bhcqp,bqhp->bqhc", samples.unflatten(0, (2, 3)), share)
        return total.flatten(2)

    inputs = torch.rand(2, 44, 3, 8), torch.rand(2, 5, 3, 11, 2), torch.rand(2, 5, 3, 11)
    assert_same(
        lambda value, *points: ops.multi_scale_deformable_attn(value, shapes, *points, counts),
        by_level,
        inputs,
        device,
        atol=2e-5,
    )


@pytest.mark.parametrize("count", [0, 1, 500, 5000])
@pytest.mark.parametrize("threshold", [0.0, 0.3, 0.7])
def test_nms(device, count, threshold):
    boxes, scores = formulas.scattered_boxes(count, 300).round(), torch.randperm(count).float()
    labels = torch.randint(0, 5, (count,))
    on_device = [x.to(device) for x in (boxes, scores, labels)]
    assert torch.equal(
        ops.nms(*on_device[:2], threshold).cpu(), torchvision.ops.nms(boxes, scores, threshold)
    )
    assert torch.equal(
        ops.batched_nms(*on_device, threshold).cpu(),
        torchvision.ops.batched_nms(boxes, scores, labels, threshold),
    )


@pytest.mark.parametrize("scale", [0.25, 1.0])
def test_roi_pool(device, scale):
    """Few values make ties, and the rois reach past every side."""
    rois = formulas.random_rois(2, 30, side=120) - torch.tensor([0, 9, 9, 9, 9])
    assert_same(
        lambda x: ops.roi_pool(x, rois.to(device), (3, 5), scale),
        lambda x: torchvision.ops.roi_pool(x, rois, (3, 5), scale),
        [torch.randint(-4, 4, (2, 19, 20, 27)).float()],
        device,
        atol=1e-5,
    )


def test_deform_roi_pool_aligns_each_moved_bin(device):
    images, rois = torch.rand(2, 5, 20, 27).double(), formulas.random_rois(2, 6, side=76).double()
    offset = torch.randn(len(rois), 2, 2, 3).double()
    got = ops.deform_roi_pool(*(x.to(device) for x in (images, rois, offset)), (2, 3), 0.25, 2, 0.2)
    sides = rois[:, 3:] - rois[:, 1:3]
    for i, j in itertools.product(range(2), range(3)):
        moved = rois + torch.nn.functional.pad(
            (0.2 * sides * offset[..., i, j]).repeat(1, 2), (1, 0)
        )
        expected = torchvision.ops.roi_align(images, moved, (2, 3), 0.25, 2, True)
        torch.testing.assert_close(got[..., i, j].cpu(), expected[..., i, j])
    still = ops.deform_roi_pool(images, rois, None, (2, 3), 0.25, 2)
    torch.testing.assert_close(
        still, torchvision.ops.roi_align(images, rois, (2, 3), 0.25, 2, True)
    )
