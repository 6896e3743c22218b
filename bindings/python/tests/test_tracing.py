"""The operators under torch.compile, export, fx and jit.trace, and on tensors without data."""

import io

import formulas
import pytest
import strida.torch as ops
import torch
import torch._inductor.config
import torch.nn.functional as F
from cases import DIFFERENTIABLE, NEVER_WAITING, SMALL, Model, case
from cases.boxes import WEIGHT
from cases.sampling import LEVELS
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        yield


def assert_same_passes(got, expected, inputs):
    assert_close(got, expected)
    assert_close(*(torch.autograd.grad(y.square().sum(), inputs) for y in (got, expected)))


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_compile(name, device):
    function, inputs = case(name, device)
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert_same_passes(compiled(*inputs), function(*inputs), inputs)


def test_inductor_finds_the_strides_that_the_shape_rules_promise(device):
    def model(images, grid):
        return ops.grid_sample(ops.interpolate(images, scale_factor=1.5, mode="bilinear"), grid)

    images = torch.rand(2, 6, 5, 4, device=device).permute(0, 3, 1, 2)[:, 1:, 1:]
    grid = torch.rand(2, 2, 3, 4, device=device).permute(0, 2, 3, 1)
    inputs = images.requires_grad_(), grid.requires_grad_()
    # Inductor otherwise spends half a minute on trying the compiler's instruction sets.
    with torch._inductor.config.patch({"cpp.vec_isa_ok": True}):
        assert_same_passes(torch.compile(model, fullgraph=True)(*inputs), model(*inputs), inputs)


def test_one_graph_serves_every_size():
    def model(images):
        enlarged = ops.interpolate(images, scale_factor=(1.5, 2), mode="bilinear")
        return ops.interpolate(enlarged, images.shape[2:]), enlarged

    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    with torch._dynamo.config.patch(error_on_recompile=True):
        for shape in (2, 3, 5, 7), (4, 5, 8, 6):
            images = torch.rand(shape, requires_grad=True)
            for got, expected in zip(compiled(images), model(images), strict=True):
                assert_close(got, expected)


def test_transforms_compile():
    function, (image, grid) = case("grid_sample", requires_grad=False)

    def transformed(image, grids):
        gradients = torch.func.vmap(torch.func.grad(lambda at: function(image, at).sum()))(grids)
        return gradients, torch.func.jvp(function, (image, grids[0]), (2 * image, grids[1]))

    inputs = image, torch.stack([grid, grid / 2])
    compiled = torch.compile(transformed, fullgraph=True, backend="aot_eager")
    assert_close(compiled(*inputs), transformed(*inputs))


@pytest.mark.parametrize("name", ["grid_sample", "roi_align"])
def test_compiled_autograd_takes_an_eager_graph(name):
    function, inputs = case(name)
    expected = torch.autograd.grad(function(*inputs).square().sum(), inputs)
    loss = function(*inputs).square().sum()
    with torch._dynamo.compiled_autograd._enable(torch.compile(backend="eager")):
        loss.backward()
    assert_close([x.grad for x in inputs], list(expected))


def test_lists_in_tensors_compile():
    _, (value, *points) = case("attention")
    _, boxes = case("encode")

    def attend(shapes):
        return ops.multi_scale_deformable_attn(value, shapes, *points)

    def encode(weight):
        return ops.rotated_box_encode(*boxes, weight)

    for function, inputs, lists in [
        (attend, [value, *points], [LEVELS, LEVELS[::-1]]),
        (encode, boxes, [WEIGHT, WEIGHT[::-1]]),
    ]:
        compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
        for numbers in lists:
            assert_same_passes(compiled(torch.tensor(numbers)), function(numbers), inputs)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_graph_break_runs_the_operator_eagerly():
    boxes, scores = formulas.scattered_boxes(30, 50), torch.rand(30)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=False):
        got = torch.compile(lambda b: ops.nms(b, scores, 0.2), backend="eager")(boxes)
    assert torch.equal(got, ops.nms(boxes, scores, 0.2))


class Detector(torch.nn.Module):
    def forward(self, images, boxes, scores):
        kept = ops.nms(boxes, scores, 0.3)
        features = ops.interpolate(images, scale_factor=2.0)
        return ops.roi_align(features, [boxes[kept]], 2, 0.25)


def detections(side, count):
    return torch.rand(1, 3, side, side), formulas.scattered_boxes(count, 60), torch.rand(count)


def test_an_exported_program_is_stored_and_differentiated():
    any_size = torch.export.Dim.AUTO
    dynamic = {2: any_size, 3: any_size}, {0: any_size}, {0: any_size}
    stored = io.BytesIO()
    torch.export.save(
        torch.export.export(Detector(), detections(8, 9), dynamic_shapes=dynamic), stored
    )
    program, (images, *rest) = torch.export.load(stored).module(), detections(11, 20)
    expected = Detector()(images, *rest)
    got, tangent = torch.func.jvp(lambda x: program(x, *rest), (images,), (2 * images,))
    assert_close((got, tangent), (expected, 2 * expected))


@pytest.mark.parametrize("name", NEVER_WAITING)
def test_meta_tensors(name):
    real, meta = (Model([name], dtype=torch.float64, device=x) for x in ("cpu", "meta"))
    got, expected = (model.both_passes(model.draw(SMALL)) for model in (meta, real))
    assert [(x.shape, x.dtype) for x in got] == [(x.shape, x.dtype) for x in expected]
    assert all(x.is_meta for x in got)


@pytest.mark.parametrize("name", ["grid_sample", "attention", "box_iou", "encode"])
def test_a_meta_tensor_among_real_ones_is_an_error(name):
    function, (first, *others) = case(name)
    with pytest.raises(ValueError, match="expected tensors on cpu, got meta"):
        function(first, *(x.to("meta") for x in others))


def test_a_meta_list_among_real_tensors_is_an_error():
    _, boxes = case("encode")
    with pytest.raises(ValueError, match="expected tensors on cpu, got meta"):
        ops.rotated_box_encode(*boxes, torch.ones(5, device="meta"))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*deprecated")
@pytest.mark.parametrize(
    "model",
    [
        lambda x, of: of.interpolate(x, scale_factor=2.0),
        lambda x, of: of.interpolate(x, scale_factor=1.5, recompute_scale_factor=True),
        lambda x, of: of.interpolate(x[:, :, 1:], size=x.shape[2:], mode="bilinear"),
        lambda x, of: of.interpolate(x, size=(4, 2 * x.shape[3])),
        lambda x, of: of.interpolate(x, size=x.shape[3]),
        lambda x, of: of.affine_grid(x[:, 0, :2, :3], x.shape, False),
    ],
)
def test_a_jit_trace_serves_other_sizes(model):
    traced = torch.jit.trace(lambda x: model(x, ops), torch.rand(1, 1, 3, 3))
    images = torch.rand(2, 1, 5, 7)
    assert_close(traced(images), model(images, F))


def test_fx_symbolic_trace():
    class Model(Detector):
        def __init__(self):
            super().__init__()
            self.pool = ops.PSROIPool(1, 1, 1.0, 1, 3)

        def forward(self, images, boxes, scores):
            pooled = super().forward(images, boxes, scores)
            resized = ops.interpolate(input=pooled, size=images.shape[2:], mode="bicubic")
            warped = ops.grid_sample(resized, resized.permute(0, 2, 3, 1)[..., :2], "nearest")
            return self.pool(warped, F.pad(boxes, (1, 0)) / 10)

    traced, inputs = torch.fx.symbolic_trace(Model()), detections(8, 9)
    assert {ops.nms, ops.interpolate, ops.roi_align} < {node.target for node in traced.graph.nodes}
    assert_close(traced(*inputs), Model()(*inputs))
