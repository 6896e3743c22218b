"""Graphs of resizing and sampling serve other sizes, strides and values than their example's."""

import pytest
import strida.torch as ops
import torch
from exporting import Wrapped, check_runs_like, exported, session_of
from torch.testing import assert_close


def model(images, theta, size, scale):
    count, _, rows, cols = images.shape
    grid = ops.affine_grid(theta, (count, 1, cols, rows - 2), True)
    return [
        ops.interpolate(images, (cols, 5)),
        ops.interpolate(images, scale_factor=(0.7, 2), mode="bilinear"),
        ops.interpolate(images, size[2:], mode="bicubic"),
        ops.interpolate(images, size[3], mode="area"),
        ops.interpolate(images, (size[2], cols), mode="bilinear", antialias=True),
        ops.interpolate(images, scale_factor=scale[0], mode="bilinear"),
        ops.interpolate(images, scale_factor=scale, recompute_scale_factor=True),
        ops.interpolate(images, scale_factor=(cols / 8, 0.7), mode="bicubic"),
        ops.upsample_bicubic2d(images, size[2:], False, scale[1], cols / 8),
        ops.grid_sample(images, grid, "bilinear", "reflection"),
        ops.grid_sample(images, ops.affine_grid(theta, size)),
        ops.affine_grid(theta, (count, 1, size[3], 3)),
    ]


def inputs_of(count, rows, cols, size, scale):
    size, scale = torch.tensor([count, 1, *size]), torch.tensor(scale)
    return [torch.rand(count, 2, rows, cols), torch.randn(count, 2, 3), size, scale]


DYNAMIC = [(0, 2, 3), (0,), (), ()]


def traced(example):
    return torch.jit.trace(model, example)


def program(example, strict=False):
    shapes = [[dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in DYNAMIC]]
    made = torch.export.export(Wrapped(model), (example,), dynamic_shapes=shapes, strict=strict)
    return lambda *inputs: made.module()(list(inputs))


def strict_program(example):
    return program(example, strict=True)


def compiled(example):
    torch.compiler.reset()
    function = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    function(*example)
    return function


def example_and_others():
    others = [inputs_of(3, 13, 11, (4, 17), (0.6, 2.3)), inputs_of(4, 5, 19, (9, 1), (2.0, 1.1))]
    others[1][0] = others[1][0].contiguous(memory_format=torch.channels_last)
    return inputs_of(2, 7, 10, (6, 9), (1.5, 1.3)), others


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*deprecated")
@pytest.mark.parametrize("record", [traced, program, strict_program, compiled])
def test_graphs(record):
    example, others = example_and_others()
    graph = record(example)
    for inputs in others:
        assert_close(graph(*inputs), model(*inputs), rtol=0, atol=0)


def test_onnx():
    example, others = example_and_others()
    session = session_of(exported(model, example, DYNAMIC))
    for inputs in others:
        check_runs_like(session, model, inputs)


def test_a_scale_in_a_tensor_acts_as_its_number():
    images = torch.rand(1, 2, 7, 10, requires_grad=True)
    scales = torch.tensor([0.7, 1.9], dtype=torch.float64), (0.7, 1.9)
    results = [ops.interpolate(images, scale_factor=x, mode="bicubic") for x in scales]
    assert_close(*results, rtol=0, atol=0)
    assert_close(*(torch.autograd.grad(y.square().sum(), images) for y in results), rtol=0, atol=0)
