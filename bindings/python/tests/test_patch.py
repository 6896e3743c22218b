"""patch() takes PyTorch's and torchvision's calls, and changes no answer."""

import inspect
import threading
from contextlib import nullcontext
from itertools import product

import formulas
import pytest
import strida.torch as ops
import torch
import torch.nn.functional as F
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.functional import interpolate as imported_before
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from watching import Operators

torchvision = pytest.importorskip("torchvision")
vision = torchvision.ops


class Tagged(torch.Tensor):
    pass


def images(*shape, dtype=torch.float32):
    return (255 * torch.rand(shape or (2, 16, 40, 50))).to(dtype)


def grid(fill=None):
    points = 2 * torch.rand(2, 30, 40, 2) - 1
    points[0, 0, 0, 0] = points[0, 0, 0, 0] if fill is None else fill
    return points


def rois(*last):
    inside = formulas.random_rois(2, 520, side=600) / torch.tensor([1, 15, 15, 15, 15])
    return torch.cat([inside, torch.tensor(last).view(-1, 5)])


def boxes(count):
    return formulas.scattered_boxes(count, 300), torch.rand(count)


def doubled(x):
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def with_first(tensor, value):
    tensor.view(-1)[0] = value
    return tensor


def warp_gradient(size, padding="zeros", align=False, shift=0.0):
    """The gradient by the points of an identity warp, after a shift."""
    theta = torch.eye(len(size), len(size) + 1)[None]
    points = (torch.affine_grid_generator(theta, (1, 1, *size), align) + shift).requires_grad_()
    samples = F.grid_sample(images(1, 16, *size), points, "bilinear", padding, align)
    return torch.autograd.grad(samples.sum(), points)[0]


def box_iou_by_size(a, b):
    if "fmt" not in inspect.signature(vision.box_iou).parameters:
        pytest.skip("this torchvision takes only corners")
    return vision.box_iou(a, b, "xywh")


def tied_boxes(count):
    return boxes(count)[0], torch.randint(9, (count,)) / 9


TAKEN = [
    ("interpolate", lambda: imported_before(images(), (64, 70), mode="bicubic")),
    ("interpolate", lambda: torch.nn.Upsample(scale_factor=2)(images(dtype=torch.uint8))),
    ("interpolate", lambda: F.interpolate(images(2, 4, 9, 9, 9), 20, mode="trilinear")),
    ("grid_sample", lambda: F.grid_sample(input=images(), grid=grid(), align_corners=True)),
    ("affine_grid", lambda: F.affine_grid(torch.rand(2, 2, 3), (2, 1, 30, 40), False)),
    ("roi_align", lambda: vision.RoIAlign(7, 0.5, 2)(images(), list(rois()[:, 1:].split(520)))),
    ("ps_roi_align", lambda: vision.ps_roi_align(images(), rois(), 2)),
    ("ps_roi_pool", lambda: vision.ps_roi_pool(images(), rois(), 2)),
    ("roi_pool", lambda: vision.RoIPool(7, 0.5)(with_first(images(), torch.nan), rois())),
    (
        "deform_conv2d",
        lambda: vision.DeformConv2d(4, 6, 3)(torch.rand(2, 4, 20, 20), torch.randn(2, 36, 18, 18)),
    ),
    ("box_iou", lambda: vision.box_iou(boxes(200)[0], boxes(100)[0])),
    ("nms", lambda: vision.nms(*boxes(500), 0.3)),
    ("nms", lambda: vision.batched_nms(*boxes(500), torch.arange(500) % 5, 0.3)),
    ("batched_nms", lambda: vision.batched_nms(*boxes(1500), torch.arange(1500) % 5, 0.3)),
    ("batched_nms", lambda: vision.batched_nms(*tied_boxes(1500), torch.arange(1500) % 5, 0.3)),
]

LEFT = [
    ("too small", lambda: doubled(images(1, 1, 2, 2))),
    ("as fast", lambda: F.interpolate(images(), scale_factor=0.9)),
    ("rounds uint8", lambda: doubled(images(dtype=torch.uint8))),
    ("ignore a scale", lambda: F.interpolate(images(), scale_factor=2.01)),
    ("one pixel wide", lambda: F.interpolate(images(), (900, 1), mode="bicubic", antialias=True)),
    (
        "ties",
        lambda: F.grid_sample(
            images(1, 9, 2, 2, 2), images(1, 20, 9, 9, 3) / 255, "nearest", "zeros", False
        ),
    ),
    ("channels last", lambda: F.interpolate(images(1, 9, 9, 9, 3).movedim(4, 1), 20, mode="area")),
    ("subclass", lambda: doubled(images().as_subclass(Tagged))),
    ("empty", lambda: doubled(images(0, 1, 2, 2))),
    ("torch.func", lambda: torch.func.grad(lambda x: doubled(x).sum())(images())),
    ("not finite", lambda: F.grid_sample(images(), grid(torch.nan), align_corners=True)),
    ("types", lambda: F.grid_sample(images().half(), grid().half(), align_corners=True)),
    ("far larger", lambda: vision.roi_align(images(), rois(0, 0, 0, 300, 300), 1)),
    ("round corners", lambda: vision.roi_align(images(), rois(0, -9, 2, 7, 11), 7)),
    ("no size", lambda: vision.ps_roi_align(images(), rois(0, 3, 3, 3, 3), 2)),
    ("at the border", lambda: vision.ps_roi_pool(images().requires_grad_(), rois(), 2)),
    ("second derivatives", lambda: vision.box_iou(boxes(9)[0].requires_grad_(), boxes(9)[0])),
    ("does not take", lambda: vision.nms(*boxes(500), -1.0)),
    ("float64", lambda: F.interpolate(images(1, 1, 100, 100, dtype=torch.float64), 230)),
    ("ties", lambda: F.interpolate(images(1, 9, 4, 4), 82, mode="nearest-exact")),
    ("ties", lambda: warp_gradient((10, 21, 23))),
    ("ties", lambda: warp_gradient((50, 61), "reflection", True, -2.0)),
    ("far", lambda: F.grid_sample(images(), 1e9 * grid(), "bicubic", "reflection", False)),
    ("upright", lambda: F.affine_grid(torch.eye(2, 3)[None], (1, 1, 30, 41), False)),
    ("channels last", lambda: F.interpolate(images(1, 99, 9).mT, 2000, mode="area")),
    ("transposed", lambda: vision.box_iou(boxes(90)[0].t().contiguous().t(), boxes(90)[0])),
    ("not finite", lambda: box_iou_by_size(with_first(boxes(9)[0], torch.inf), boxes(9)[0])),
    ("not finite", lambda: doubled(with_first(images(), torch.inf))),
    ("not finite", lambda: vision.roi_align(with_first(images(), torch.nan), rois(), 2)),
    (
        "quantized",
        lambda: doubled(torch.quantize_per_tensor(images(), 1.0, 0, torch.quint8)).int_repr(),
    ),
]


def seeded(call):
    torch.manual_seed(1)
    return call()


@pytest.mark.parametrize(("name", "call"), TAKEN)
def test_calls_that_it_takes(name, call):
    expected = seeded(call)
    with ops.patch() as patched, Operators() as seen:
        got = seeded(call)
    assert patched.taken == {name: 1} and len(seen.names) == 1
    assert f"{name}: took 1" in patched.report()
    assert_close(got, expected, rtol=1e-5, atol=1e-5 * expected.abs().max().item())
    assert got.stride() == expected.stride()


@pytest.mark.parametrize(("reason", "call"), LEFT)
def test_calls_that_it_leaves(reason, call):
    expected = seeded(call)
    with ops.patch() as patched:
        got = seeded(call)
    assert not patched.taken and reason in patched.report()
    assert_close(got, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(("size", "align"), [((50, 61), False), ((10, 21, 23), True)])
def test_the_identity_warps_that_it_takes_keep_their_gradient(size, align):
    expected = seeded(lambda: warp_gradient(size, align=align))
    with ops.patch() as patched:
        got = seeded(lambda: warp_gradient(size, align=align))
    assert patched.taken == {"grid_sample": 1}
    assert_close(got, expected, rtol=0, atol=1e-5 * expected.abs().max().item())


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_may_have_either_pass_in_the_block(reentrant):
    x, points, regions = images().requires_grad_(), grid().requires_grad_(), rois()

    def block(x, points):
        warped = F.grid_sample(doubled(x / 255).sin(), points, align_corners=False)
        return vision.roi_align(warped.square(), regions, 2).square()

    def gradients(forward, backward):
        x.grad = points.grad = None
        with forward():
            loss = checkpoint(block, x, points, use_reentrant=reentrant).sum()
        with backward():
            thread = threading.Thread(target=loss.backward)
            thread.start()
            thread.join()
        return x.grad, points.grad

    expected = gradients(nullcontext, nullcontext)
    for contexts in list(product((nullcontext, ops.patch), repeat=2))[1:]:
        for got, wanted in zip(gradients(*contexts), expected, strict=True):
            assert_close(got, wanted, rtol=0, atol=1e-5 * wanted.abs().max().item())


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: F.interpolate(images(), 80, align_corners=False), ValueError),
        (lambda: F.interpolate(images(), 80, mode="linear"), NotImplementedError),
        (lambda: F.grid_sample(images(), grid()[:1], align_corners=True), RuntimeError),
        (lambda: F.interpolate(images(), sizes=3), TypeError),
    ],
)
def test_errors_are_the_originals(call, error):
    with ops.patch(), pytest.raises(error) as raised:
        call()
    assert "strida" not in str(raised.value)


def test_autocast_gives_the_originals_types():
    x, points, regions = images(dtype=torch.bfloat16), grid(), rois()

    def model():
        with torch.autocast("cpu"):
            return F.grid_sample(x, points, align_corners=True), vision.roi_align(x, regions, 2)

    expected = model()
    with ops.patch() as patched:
        assert_close(model(), expected, rtol=2**-7, atol=1e-3)
    assert patched.taken.total() == 2


def test_patches_overlap_reach_every_thread_and_end_in_any_order():
    code, signature = F.interpolate.__code__, inspect.signature(F.interpolate)
    first, second = ops.patch(), ops.patch()
    assert inspect.signature(F.interpolate) == signature
    first.undo()
    first.undo()
    thread = threading.Thread(target=doubled, args=[images()])
    thread.start()
    thread.join()
    second.undo()
    doubled(images())
    assert (first.taken.total(), second.taken.total()) == (0, 1)
    assert F.interpolate.__code__ is code and inspect.signature(F.interpolate) == signature


def test_an_error_undoes_it():
    code = vision.nms.__code__
    with pytest.raises(KeyError), ops.patch():
        raise KeyError
    assert vision.nms.__code__ is code


def test_a_gpu_is_left_alone_unless_asked_for(device):
    x = images().to(device)
    with ops.patch() as patched:
        doubled(x)
        assert ops.set_determinism("exact") == "exact"
    assert patched.taken.total() == (device == "cpu")
    with ops.patch(cuda=True) as patched:
        doubled(x)
        assert ops.set_determinism("torch") == "torch"
    assert patched.taken.total() == 1 and ops.set_determinism("exact") == "exact"


class Head(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.pool = vision.RoIAlign(2, 1.0, 2)

    def forward(self, x: torch.Tensor, regions: torch.Tensor):
        return self.pool(F.interpolate(x, scale_factor=2.0), regions)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*deprecated")
@pytest.mark.parametrize(
    "record",
    [
        lambda inputs: torch.jit.script(Head()),
        lambda inputs: torch.jit.trace(Head(), inputs),
        lambda inputs: torch.fx.symbolic_trace(Head()),
        lambda inputs: make_fx(Head())(*inputs),
        lambda inputs: torch.export.export(Head(), inputs).module(),
        lambda inputs: torch.export.export(Head(), inputs, strict=True).module(),
    ],
    ids=["script", "trace", "fx", "make_fx", "export", "strict export"],
)
def test_graphs_hold_the_originals(record):
    inputs = images(), rois()
    with ops.patch():
        recorded = record(inputs)
    graph = str(getattr(recorded, "inlined_graph", recorded.graph))
    assert "strida" not in graph and "roi_align" in graph
    assert torch.equal(recorded(*inputs), Head()(*inputs))


def test_compiling_under_it():
    inputs = images(), rois()
    with ops.patch():
        got = torch.compile(Head(), fullgraph=True, backend="aot_eager")(*inputs)
    assert torch.equal(got, Head()(*inputs))
