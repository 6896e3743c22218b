"""Default exports give the eager answers for other sizes and odd values, in two ONNX Runtimes.

All but the last test run without strida's library.
"""

from functools import cache
from itertools import product
from math import inf, nan

import formulas
import numpy as np
import onnx
import pytest
import strida.onnx
import strida.torch as ops
import torch
from exporting import exported
from storing import STORED

ODD = [nan, inf, -inf, 3e38, -3e38, 1e20, 1e5 + 0.3, -1e5 - 0.7, 1234.56, -0.0]


def check(results, function, cases, tolerance):
    """`function` gives a dictionary, so that a failure has a name."""
    for inputs, found in zip(cases, results, strict=True):
        shapes = [tuple(x.shape) for x in inputs]
        assert isinstance(found, list), f"{shapes}: {found}"
        for got, (name, expected) in zip(found, function(*inputs).items(), strict=True):
            close = 0 if "nearest" in str(name) else tolerance
            np.testing.assert_allclose(
                got, expected, close, close, err_msg=f"{name} on {shapes}", strict=True
            )


@cache
def model_of(function, example, dynamic=None):
    model = exported(function, example(), dynamic)
    onnx.checker.check_model(model, full_check=True)
    return model


def sized(*shape):
    """An input that only brings its sizes."""
    return torch.zeros(shape, dtype=torch.bool)


def with_odd_pixels(images):
    drawn = torch.rand(images.shape)
    return images.masked_fill(drawn < 0.02, nan).masked_fill(drawn > 0.98, inf)


def resized(images, like):
    modes = "nearest", "nearest-exact", "bilinear", "bicubic"
    calls = [
        *({"mode": mode, "size": like.shape} for mode in modes),
        *({"mode": mode, "scale_factor": (1.05, 2.3)} for mode in modes),
        *({"mode": mode, "size": like.shape, "align_corners": True} for mode in modes[2:]),
        {"mode": "bilinear", "scale_factor": 1.7, "recompute_scale_factor": True},
    ]
    return {
        **{str(options): ops.interpolate(images, **options) for options in calls},
        "scale and size": ops.upsample_bicubic2d(images, like.shape, False, 0.7, 1.3),
        "nearest bytes": ops.interpolate((images > 0.5).byte(), like.shape),
        "nearest doubles": ops.interpolate(images.double(), like.shape),
        "lines": ops.interpolate(images[:, 0], like.shape[1], mode="linear"),
        "volumes": ops.interpolate(images[:, None], (3, *like.shape), mode="trilinear"),
    }


def small_images():
    return (torch.rand(2, 2, 16, 18),)


def resized_by_powers_of_two(images):
    calls = product(("nearest", "nearest-exact", "bilinear"), (2, (0.5, 8), (0.25, 0.5)))
    return {
        **{x: ops.interpolate(images, None, x[1], x[0]) for x in calls},
        "nearest halves": ops.interpolate(images.half(), scale_factor=2),
        "nearest lines": ops.interpolate(images[:, 0], scale_factor=0.5, mode="nearest-exact"),
        "volumes": ops.interpolate(images[:, None], scale_factor=(2, 0.5, 4), mode="trilinear"),
    }


def test_the_commonest_resizing_is_one_node(run):
    function = resized_by_powers_of_two
    model = model_of(function, small_images, ((0, 2, 3),))
    cases = [(torch.rand(n, 2, *size),) for n, *size in product((0, 2), (4, 5, 7, 1081), (2, 3, 9))]
    assert [x.op_type for x in model.graph.node].count("Resize") == len(function(*cases[0]))
    check(run(model, cases), function, cases, 2e-6)


def antialiased(images, like):
    calls = [
        {"mode": "bilinear", "size": like.shape},
        {"mode": "bicubic", "size": like.shape},
        {"mode": "bicubic", "scale_factor": (1.05, 1.3)},
        {"mode": "bilinear", "size": like.shape, "align_corners": True},
    ]
    return {str(x): ops.interpolate(images, antialias=True, **x) for x in calls}


def resizing_example():
    return torch.rand(2, 2, 8, 9), sized(5, 11)


@pytest.mark.parametrize("function", [resized, antialiased])
def test_resizing(run, function):
    lengths = 1, 2, 3, 7, 10, 26, 49
    pairs = [*product(lengths, lengths), (1080, 512), (1920, 512), (100, 230), (512, 1333)]
    cases = [(torch.rand(1, 2, n, 5), sized(m, 4)) for n, m in pairs]
    cases += [(torch.rand(1, 2, 3, n), sized(3, m)) for n, m in pairs]
    cases += [(torch.rand(0, 2, 3, 4), sized(5, 6))]
    if function is resized:
        cases += [(with_odd_pixels(images), like) for images, like in cases[::3]]
    model = model_of(function, resizing_example, ((0, 2, 3), (0, 1)))
    check(run(model, cases), function, cases, 2e-6)


def resized_statically(images):
    return {
        "nearest": ops.interpolate(images, (512, 512)),
        "nearest-exact": ops.interpolate(images, (333, 500), mode="nearest-exact"),
        "nearest, halved": ops.interpolate(images, (540, 960), mode="nearest-exact"),
        "bilinear": ops.interpolate(images, (512, 512), mode="bilinear"),
    }


def full_hd():
    return (torch.rand(1, 1, 1080, 1920),)


def test_resizing_with_sizes_that_the_exporter_folds(run):
    cases = [full_hd()]
    check(run(model_of(resized_statically, full_hd), cases), resized_statically, cases, 2e-6)


def sampled(images, grid):
    choices = ("bilinear", "nearest"), ("zeros", "border", "reflection"), (False, True)
    calls = [*product(*choices), ("bicubic", "zeros", False), ("bicubic", "zeros", True)]
    volumes, points = images[:, None], torch.cat([grid, grid[..., :1].flip(1)], 3)[:, None]
    return {
        **{x: ops.grid_sample(images, grid, *x) for x in calls},
        **{("volume", x): ops.grid_sample(volumes, points, *x) for x in calls[:12:5] + calls[8:9]},
    }


def sampling_example():
    return torch.rand(2, 2, 8, 9), torch.rand(2, 3, 4, 2)


def test_sampling(run):
    def coordinates(length):
        """The ties and centres of both alignments, out to the second reflection."""
        steps = torch.arange(-4 * length, 4 * length + 1)
        return torch.cat([steps / length, steps / max(length - 1, 1), torch.tensor(ODD)])

    cases = [(torch.rand(0, 2, 3, 4), torch.rand(0, 2, 2, 2))]
    cases += [(torch.rand(1, 2, 3, 4), torch.rand(1, 0, 2, 2))]
    for rows, cols in (1, 1), (1, 2), (3, 1), (2, 3), (5, 4), (7, 10), (12, 23):
        grid = torch.cartesian_prod(coordinates(cols), coordinates(rows))
        cases.append((torch.rand(1, 2, rows, cols), grid.view(1, -1, 1, 2)))
    model = model_of(sampled, sampling_example, ((0, 2, 3), (0, 1, 2)))
    check(run(model, cases), sampled, cases, 1e-5)


def grids(theta, like):
    count = theta.shape[0]
    return {
        (align, axes): ops.affine_grid(
            theta[:, :axes, : axes + 1], (count, 1, *like.shape[-axes:]), align
        )
        for align, axes in product((False, True), (2, 3))
    }


def grid_example():
    return torch.rand(2, 3, 4), sized(3, 4, 5)


def test_affine_grids(run):
    cases = [(torch.randn(2, 3, 4), sized(*size)) for size in product((1, 2, 7), repeat=3)]
    cases += [(torch.randn(1, 3, 4), sized(1, 3, 1920)), (torch.rand(0, 3, 4), sized(2, 2, 2))]
    cases += [(with_odd_pixels(torch.randn(50, 3, 4)), sized(2, 3, 1))]
    check(run(model_of(grids, grid_example, ((0,), (0, 1, 2))), cases), grids, cases, 1e-6)


def suppressed(boxes, scores, labels):
    return {
        **{x: ops.nms(boxes, scores, x) for x in (0.0, 0.2, 0.5, 1.0)},
        "by class": ops.batched_nms(boxes, scores, labels, 1 / 3),
    }


def suppression_example(count=9):
    """Whole coordinates make overlaps that equal a threshold, and boxes that are inside out."""
    starts = torch.randint(6, (count, 2))
    boxes = torch.cat([starts, starts + torch.randint(-2, 6, (count, 2))], 1).float()
    return boxes, torch.randint(-3, 4, (count,)).float(), torch.randint(-1, 2, (count,)) << 40


def test_suppression(run):
    def spoiled(values):
        odd = torch.tensor(ODD)[torch.randint(len(ODD), values.shape)]
        return values.where(torch.rand(values.shape) < 0.7, odd)

    cases = [suppression_example(count) for count in (0, 1, 2, 30, 400)]
    cases += [(boxes, spoiled(scores), labels) for boxes, scores, labels in cases]
    cases += [(spoiled(boxes), scores, labels) for boxes, scores, labels in cases[:5]]
    cases += [(boxes, torch.full_like(x, -inf), labels) for boxes, x, labels in cases[:5]]
    model = model_of(suppressed, suppression_example, ((0,), (0,), (0,)))
    check(run(model, cases), suppressed, cases, 0)


def pooled(images, rois):
    return {
        x: ops.roi_align(images, rois, (2, 3), 0.9, *x) for x in product((-1, 2), (False, True))
    }


def pooling_example():
    return torch.rand(2, 2, 8, 9), formulas.random_rois(2, 2, side=9)


def test_regions(run):
    def rois(corners):
        return torch.cat([torch.randint(2, (len(corners), 1)), corners], 1)

    odd = torch.cartesian_prod(*[torch.tensor([*ODD[:7], 1.3, 4.1])] * 2)
    fair = torch.tensor([1.2, 5.3]).expand_as(odd)
    corners = [
        torch.rand(0, 4),
        *(reach * torch.randn(60, 4) for reach in (1, 6, 100)),
        torch.stack([odd, fair], 2).flatten(1),
        torch.stack([odd, odd], 2).flatten(1),
    ]
    cases = [(torch.rand(2, 2, *size), rois(x)) for size in ((1, 1), (7, 12)) for x in corners]
    model = model_of(pooled, pooling_example, ((2, 3), (0,)))
    check(run(model, cases), pooled, cases, 2e-5)

    bad = [(torch.rand(2, 2, 4, 4), torch.tensor([[x, 0, 0, 2, 2.0]])) for x in (2, -1, 0.5, nan)]
    assert all("out of data bounds" in failure for failure in run(model, bad))


def convolved(images, offset, weight):
    strided = offset[:, :12, ::2, 1:-1]
    return {
        "plain": ops.deform_conv2d(images, offset[:, :18], weight, padding=1),
        "grouped": ops.deform_conv2d(
            images, offset, weight[:, :2], weight[:, 0, 0, 0], 1, 1, 1, offset[:, :18].cos() > 0
        ),
        "strided": ops.deform_conv2d(
            images, strided, weight[..., :2], None, (2, 1), (1, 0), (1, 2)
        ),
    }


def convolution_example(count=2, rows=7, cols=8):
    offset = 2 * torch.randn(count, 36, rows, cols)
    return torch.rand(count, 4, rows, cols), offset, torch.randn(6, 4, 3, 3)


def test_deformable_convolution(run):
    cases = [convolution_example(*x) for x in ((1, 1, 3), (3, 2, 9), (1, 16, 11), (0, 4, 4))]
    for value in ODD:
        cases.append(convolution_example(1, 3, 4))
        cases[-1][1][0, :, 0, 1] = value
    model = model_of(convolved, convolution_example, ((0, 2, 3), (0, 2, 3), ()))
    check(run(model, cases), convolved, cases, 2e-5)


def multiplied(a, b, shared):
    return {
        "batches": ops.matmul(a, b),
        "shared": ops.matmul(shared, b),
        "doubles": ops.matmul(a.double(), b.double()),
        "halves": ops.matmul(a.half(), b.half()),
    }


def product_example(count=2, rows=3, depth=4, cols=5):
    shapes = (count, rows, depth), (count, depth, cols), (rows, depth)
    return [torch.randint(9, shape).float() for shape in shapes]


def test_products(run):
    cases = [product_example(*sizes) for sizes in product((3, 1, 0), repeat=4)]
    cases += [[with_odd_pixels(x) for x in product_example(3, 9, 9, 9)]]
    model = model_of(multiplied, product_example, ((0, 1, 2), (0, 1, 2), (0, 1)))
    check(run(model, cases), multiplied, cases, 0)


def test_the_stored_model_of_our_own_nodes(run):
    arrays = np.load(STORED / "version_1.npz")
    inputs = [torch.from_numpy(arrays[f"x{i}"]) for i in range(3)]
    model = onnx.load(STORED / "version_1.onnx")
    results = run(model, [inputs], strida.onnx.library_path())
    check(results, lambda *_: {k: arrays[k] for k in arrays if k[0] == "y"}, [inputs], 1e-5)
