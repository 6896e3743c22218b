"""Deformable convolution against torchvision, and matmul against PyTorch."""

import pytest
import strida.torch as ops
import torch
import torchvision
from comparing import assert_same
from torch.testing import assert_close

WINDOW = (2, 1), (1, 2), (1, 2)


def deform_inputs(channels=6, filters=4, groups=2, offset_groups=3, dtype=torch.float32):
    """The input, offset, weight, bias and mask. A sixteenth of the offsets are whole."""
    offset = torch.randint(-48, 48, (2, offset_groups * 12, 5, 9)) / 16
    weight = torch.randn(filters, channels // groups, 3, 2) / 4
    inputs = (
        torch.randn(2, channels, 9, 7),
        offset,
        weight,
        torch.randn(filters),
        torch.rand(2, offset_groups * 6, 5, 9),
    )
    return [x.to(dtype) for x in inputs]


def deformed(library):
    return lambda x, offset, weight, bias=None, mask=None: library.deform_conv2d(
        x, offset, weight, bias, *WINDOW, mask
    )


@pytest.mark.parametrize(
    "sizes", [(6, 4, 2, 3), (3, 1, 1, 1), (80, 70, 1, 2), (40, 40, 40, 1), (72, 9, 3, 8)]
)
@pytest.mark.parametrize("count", [3, 5])
def test_deform_conv2d(device, sizes, count):
    inputs = deform_inputs(*sizes, torch.float64)[:count]
    assert_same(deformed(ops), deformed(torchvision.ops), inputs, device, atol=1e-11)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_deform_conv2d_in_narrower_types(device, dtype):
    # A GPU rounds 16-bit samples before it multiplies them, as torchvision's does.
    rounding = 16 * torch.finfo(dtype).eps if device == "cuda" else 0
    inputs = deform_inputs(dtype=dtype)[:3]
    assert_same(deformed(ops), deformed(torchvision.ops), inputs, device, atol=2e-5 + rounding)


@pytest.mark.parametrize("bad", [float("inf"), -1e30, 2.0**31])
def test_an_offset_that_is_nowhere_samples_zero(device, bad):
    x, offset, weight = (x.to(device).requires_grad_() for x in deform_inputs()[:3])
    out = deformed(ops)(x, offset + bad, weight)
    assert not any(y.any() for y in (out, *torch.autograd.grad(out.sum(), [x, offset, weight])))


def test_the_module_loads_torchvisions_and_runs_under_autocast():
    x, offset, _, _, mask = deform_inputs()
    theirs, mine = (
        library.DeformConv2d(6, 4, (3, 2), *WINDOW, 2) for library in (torchvision.ops, ops)
    )
    mine.load_state_dict(theirs.state_dict())
    assert_close(mine(x, offset, mask), theirs(x, offset, mask))
    given = x.bfloat16(), offset.bfloat16(), mask.bfloat16()
    expected = theirs(*(each.float() for each in given)).bfloat16()
    with torch.autocast("cpu"):
        assert_close(mine(*given), expected, atol=0.02, rtol=0.02)


def test_a_second_derivative_by_the_offsets_raises():
    x, offset, weight = (x.requires_grad_() for x in deform_inputs()[:3])
    (slope,) = torch.autograd.grad(
        deformed(ops)(x, offset, weight).sum(), offset, create_graph=True
    )
    with pytest.raises(NotImplementedError, match="by offset"):
        slope.sum().backward()


@pytest.mark.parametrize(
    "shapes",
    [
        ((5000, 10), (10, 64)),
        ((7, 32), (32, 900)),
        ((3, 9, 4), (4, 5)),
        ((9, 4), (3, 4, 1)),
        ((300, 3, 3), (300, 3, 3)),
        ((2, 0), (0, 3)),
    ],
)
def test_matmul(device, shapes):
    inputs = [torch.randn(shape, dtype=torch.float64) for shape in shapes]
    assert_same(ops.matmul, torch.matmul, inputs, device, atol=1e-11)


def test_they_compile():
    def model(x, offset, weight):
        return ops.matmul(ops.deform_conv2d(x, offset, weight, None, *WINDOW)[0], x[0, 0])

    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    assert_same(compiled, model, deform_inputs()[:3], "cpu", atol=0)


def test_mistakes_are_named():
    x, offset, weight, bias, mask = deform_inputs()
    for message, call in {
        r"offset: expected shape \(2, G \* 12, 5, 9\)": lambda: deformed(ops)(
            x, offset[..., 1:], weight
        ),
        "G divides the 6": lambda: deformed(ops)(x, offset.repeat(1, 4, 1, 1), weight),
        "groups divide Cout": lambda: deformed(ops)(x, offset, weight[1:]),
        r"bias: expected shape \(4,\)": lambda: deformed(ops)(x, offset, weight, bias[:1]),
        r"mask: expected shape \(2, 18, 5, 9\)": lambda: deformed(ops)(
            x, offset, weight, bias, mask[:1]
        ),
        "weight: expected float32": lambda: deformed(ops)(x, offset, weight.double()),
        "can multiply": lambda: ops.matmul(x[0], x[0]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
