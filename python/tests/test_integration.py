"""The operators as parts of PyTorch, and on NumPy arrays."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import formulas
import numpy as np
import pytest
import strida.numpy
import strida.torch as ops
import torch

WEIGHT = [2.0, 2.0, 1.0, 1.0, 0.3]  # The last is not a float32.
ROIS = torch.tensor([[0, 1, 0, 4, 3], [1, 0, 1, 5, 4.0]], dtype=torch.float64)
INDICES = torch.tensor([[0, 0, 0, 1], [0, 1, 2, 0], [2, 1, 1, 0], [1, 1, 0, 3]])


CUBES = [0.5, 0.5, 1.0], [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]


def cases(library=ops, convert=lambda x: x):
    """Each operator as a function of its differentiable inputs, with inputs in double."""
    rand = partial(torch.rand, dtype=torch.float64)
    boxes = formulas.random_boxes(3).double()
    rois, indices = convert(ROIS), convert(INDICES)
    table = {
        "grid_sample": (library.grid_sample, [rand(2, 2, 3, 4), rand(2, 2, 3, 2)]),
        "bicubic": (lambda x: library.upsample_bicubic2d(x, (5, 3)), [rand(1, 2, 3, 4)]),
        "ps_roi_pool": (lambda x: library.ps_roi_pool(x, rois, 2), [rand(2, 4, 5, 6)]),
        "encode": (lambda a, b: library.rotated_box_encode(a, b, WEIGHT), [boxes, boxes + 3]),
        "decode": (lambda a, d: library.rotated_box_decode(a, d, WEIGHT), [boxes, rand(1, 5, 3)]),
        "sparse": (
            lambda v: library.sparse_max_pool3d_coo(indices, v, (2, 4, 4, 4), 3, 2, 1)[1],
            [rand(4, 3)],
        ),
    }
    return {name: (call, [convert(x) for x in inputs]) for name, (call, inputs) in table.items()}


def torch_only_cases(device="cpu"):
    rand = partial(torch.rand, dtype=torch.float64, device=device)
    rois, boxes = ROIS.to(device), formulas.scattered_boxes(3, 9).double().to(device)

    turned = torch.cat([rois, rois[:, 1:2]], 1)
    return {
        "volume": (ops.grid_sample, [rand(1, 2, 2, 3, 2), rand(1, 1, 2, 2, 3)]),
        "affine_grid": (lambda theta: ops.affine_grid(theta, (1, 1, 2, 3)), [rand(1, 2, 3)]),
        "interpolate": (
            lambda x: ops.interpolate(x, 3, mode="bilinear", antialias=True),
            [rand(1, 1, 7, 4)],
        ),
        "roi_align": (lambda x: ops.roi_align(x, rois, 2), [rand(2, 1, 5, 6)]),
        "rotated": (lambda x: ops.roi_align_rotated(x, turned, 2, 1), [rand(2, 1, 5, 6)]),
        "box_iou": (ops.box_iou, [boxes, boxes + 0.3]),
        "voxel_mean": (lambda x: ops.voxel_mean(x, *CUBES)[0], [rand(9, 4)]),
        "voxelization": (lambda x: ops.voxelization(x, *CUBES, 2)[0], [rand(9, 4)]),
        "attention": (
            lambda v, *rest: ops.multi_scale_deformable_attn(v, [(2, 2), (1, 2)], *rest),
            [rand(1, 6, 2, 2), rand(1, 2, 2, 2, 1, 2), rand(1, 2, 2, 2, 1)],
        ),
    }


@pytest.fixture(params=[*cases(), *torch_only_cases()])
def case(request, device):
    table = cases(convert=lambda x: x.to(device)) | torch_only_cases(device)
    function, inputs = table[request.param]
    return function, [x.clone().requires_grad_() for x in inputs]


def test_gradcheck(case):
    assert torch.autograd.gradcheck(*case)


def test_second_derivative_raises(case):
    function, inputs = case
    first = torch.autograd.grad(function(*inputs).square().sum(), inputs, create_graph=True)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        first[0].sum().backward()


def test_compile(case):
    function, inputs = case
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        got = torch.compile(function, fullgraph=True)(*inputs)
    expected = function(*inputs)
    torch.testing.assert_close(got, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), inputs) for y in (got, expected)))


def test_opcheck(device):
    def rand(*shape):
        return torch.rand(shape, dtype=torch.float64, device=device, requires_grad=True)

    native, points = torch.ops.strida, rand(9, 3).detach()
    window = INDICES.t().to(device), [2, 4, 4, 4], [3] * 3, [2] * 3, [1] * 3, [1] * 3
    for operator, arguments in [
        (native.grid_sample, (rand(2, 2, 3, 4), rand(2, 2, 3, 2), 0, 1, False)),
        (native.resize, (rand(1, 2, 3, 4), [5, 3], 3, False, [0.0, 0.0], False)),
        (native.affine_grid, (rand(1, 2, 3), [2, 3], False)),
        (native.roi_align, (rand(2, 4, 5, 6), ROIS.to(device), [2, 2], 1, 1.0, 2, True, False)),
        (native.box_iou, (rand(2, 4), rand(3, 4))),
        (native.box_iou_rotated, (rand(2, 5).detach(), rand(3, 5).detach(), 0, False, True)),
        (native.nms, (rand(3, 4).detach(), rand(3).detach(), None, 0.5, False)),
        (native.voxel_coordinates, (points, *CUBES)),
        (native.voxel_map, (points, *CUBES, 3)),
        (native.voxel_features, (rand(9, 3), *native.voxel_map(points, *CUBES, 9)[1:], 2, True)),
        (
            native.deformable_attention,
            (rand(1, 4, 1, 2), rand(1, 2, 1, 1, 3, 2), rand(1, 2, 1, 1, 3), [2, 2]),
        ),
        (native.ps_roi_pool, (rand(2, 4, 5, 6), ROIS.unsqueeze(2).to(device), [2, 2], 1.0, 0)),
        (native.code_boxes, (rand(1, 5, 3), rand(1, 5, 3), WEIGHT, True)),
        (native.pool_map, window),
        (native.sparse_max_pool3d, (rand(4, 3), native.pool_map(*window)[1:])),
    ]:
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


def test_autocast_keeps_coordinates_in_float(device):
    image = torch.rand(1, 2, 9, 9, device=device)
    grid = torch.rand(1, 3, 3, 2, device=device).bfloat16()
    with torch.autocast(device, torch.bfloat16):
        assert torch.equal(ops.grid_sample(image, grid), ops.grid_sample(image, grid.float()))
        assert ops.upsample_bicubic2d(image.bfloat16(), 4).dtype == torch.bfloat16


def test_strides_and_empty_inputs(device):
    image = torch.rand(2, 6, 5, 3, device=device).permute(0, 3, 1, 2)
    assert ops.upsample_bicubic2d(image, 8).is_contiguous(memory_format=torch.channels_last)
    grid = torch.rand(1, 4, 4, 2, device=device).expand(2, -1, -1, -1)
    torch.testing.assert_close(
        ops.grid_sample(image[:, :, ::2], grid),
        ops.grid_sample(image[:, :, ::2].contiguous(), grid.contiguous()),
    )
    image = image.detach().requires_grad_()
    ops.ps_roi_pool(image, image.new_empty(0, 5), 1).sum().backward()
    assert torch.equal(image.grad, torch.zeros_like(image))
    nothing = torch.zeros(1, 4, 4, 4, 2, device=device).to_sparse(4)
    assert ops.sparse_max_pool3d(nothing, 2).to_dense().shape == (1, 2, 2, 2, 2)


@pytest.mark.parametrize("align", [ops.roi_align, ops.ps_roi_align, ops.roi_align_rotated])
def test_aligners_keep_channels_last_in_the_gradient(device, align):
    rois = torch.cat([ROIS, ROIS[:, 1:2]], 1) if align is ops.roi_align_rotated else ROIS
    image, gradients = torch.rand(2, 8, 5, 6, device=device), []
    for layout in torch.contiguous_format, torch.channels_last:
        x = image.clone(memory_format=layout).requires_grad_()
        gradients += torch.autograd.grad(align(x, rois.to(device), 2, 1.0).square().sum(), x)
        assert gradients[-1].is_contiguous(memory_format=layout)
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.grid_sample(x, x, "linear "), "one of bilinear, nearest, bicubic"),
        (lambda x: ops.grid_sample(x[0], x), "input: expected 4 or 5 axes"),
        (lambda x: ops.interpolate(x, 3, mode="area"), "one of nearest, nearest-exact"),
        (lambda x: ops.interpolate(x, 3, 2.0), "one of size and scale_factor"),
        (lambda x: ops.affine_grid(x[0], (2, 1, 3, 3)), r"theta: expected shape \(N, 2, 3\)"),
        (lambda x: ops.roi_align(x, torch.full((1, 5), 7.0), 1), "roi 0"),
        (lambda x: ops.nms(x[0, 0], x[0, 0, 0], 0.5), r"boxes: expected shape \(N, 4\)"),
        (lambda x: ops.voxelization(x[0, 0], [1, 1], [0] * 6), "voxel_size: expected 3 numbers"),
        (lambda x: ops.grid_sample(x, x.double()), "grid: expected float32, got float64"),
        (lambda x: ops.grid_sample(x.int(), x), "got int32"),
        (lambda x: ops.upsample_bicubic2d(x, (0, 3)), "output_size"),
        (lambda x: ops.ps_roi_pool(x, torch.full((1, 5), 7.0), 1), "roi 0"),
        (lambda x: ops.ps_roi_pool(x, torch.zeros(1, 5), 2), "multiple of 4 channels"),
        (lambda x: ops.rotated_box_encode(x[0], x[0], [1, 1]), "5 numbers"),
        (lambda x: ops.sparse_max_pool3d(x, 2), "expected COO"),
        (lambda x: ops.sparse_max_pool3d_coo(INDICES * 0, x[0, 0], (1, 2, 2, 2), 2), "twice"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(torch.rand(2, 2, 2, 2))


@pytest.mark.parametrize("name", list(cases()))
def test_numpy_agrees(name):
    function, inputs = cases()[name]
    on_arrays, _ = cases(strida.numpy, torch.Tensor.numpy)[name]
    arrays = [x.numpy() for x in inputs]
    for array in arrays:
        array.flags.writeable = False
    np.testing.assert_array_equal(on_arrays(*arrays), function(*inputs).numpy())


def test_numpy_needs_no_torch():
    code = (
        "import sys; sys.modules['torch'] = None; import numpy as np, strida.numpy as ops;"
        "print(ops.upsample_bicubic2d(np.ones((1, 1, 2, 2), np.float16)[..., ::-1], 3).sum())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "9.0"


def test_distributed_example():
    example = Path(__file__).parents[2] / "examples" / "train_distributed.py"
    output = subprocess.check_output([sys.executable, example], text=True, timeout=300)
    first, last = (float(line.split()[-1]) for line in output.splitlines() if "loss" in line)
    assert last < first / 20
    assert "the processes agree: True" in output
