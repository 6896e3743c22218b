"""Plain eager calls skip the dispatcher. Whatever needs it must still get it."""

import pytest
import strida.torch as ops
import torch
from cases import DIFFERENTIABLE, case
from comparing import ROIS
from processes import printed_by
from torch.testing import assert_close
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.checkpoint import checkpoint
from watching import Operators


def test_a_first_call_does_not_import_the_compiler():
    assert (
        printed_by("""
        import sys, torch, strida.torch as ops
        x = torch.ones(1, 1, 2, 2, requires_grad=True)
        ops.interpolate(x, 4).sum().backward()
        with torch.autocast("cpu"):
            ops.grid_sample(x, x).sum().backward()
        print("torch._dynamo" in sys.modules, "sympy" in sys.modules)
    """)
        == "False False"
    )


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_a_dispatch_mode_sees_both_passes(name):
    function, inputs = case(name)
    expected = torch.autograd.grad(function(*inputs).square().sum(), inputs)
    with Operators() as seen:
        got = torch.autograd.grad(function(*inputs).square().sum(), inputs)
    with Operators() as forward:
        function(*inputs)
    backward = seen.names[len(forward.names) :]
    assert backward and set(backward) <= {name + "_backward" for name in forward.names}
    assert_close(got, expected, rtol=0, atol=0)


def test_a_function_mode_and_the_profiler_see_calls():
    seen = []

    class Watching(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            seen.append(function)
            return function(*args, **(kwargs or {}))

    function, inputs = case("grid_sample")
    with Watching():
        function(*inputs)
    assert torch.ops.strida.grid_sample.default in seen
    with torch.autograd.profiler.profile() as profile:
        function(*inputs)
    assert "strida::grid_sample" in [event.name for event in profile.function_events]


def test_subclasses_keep_their_type():
    class Tagged(torch.Tensor):
        pass

    function, (image, grid) = case("grid_sample", requires_grad=False)
    expected = function(image, grid)
    tagged = function(image, grid.as_subclass(Tagged))
    assert type(tagged) is Tagged and torch.equal(tagged, expected)
    pair = function(TwoTensor(image, 2 * image), TwoTensor(grid, grid))
    assert_close((pair.a, pair.b), (expected, 2 * expected))
    assert type(function(torch.nn.Parameter(image), grid)) is torch.Tensor


def test_tensors_whose_memory_is_not_their_values():
    negated = torch.rand(1, 1, 2, 3, dtype=torch.complex64).conj().imag
    assert negated.is_neg()
    assert_close(ops.interpolate(negated, 4), ops.interpolate(negated.resolve_neg(), 4))
    image = torch.rand(1, 1, 2, 3, requires_grad=True)
    ops.interpolate(image, 4).backward(torch._efficientzerotensor(1, 1, 4, 4))
    assert torch.equal(image.grad, torch.zeros_like(image))


def test_saved_tensors_are_autograds():
    function, (image, grid) = case("grid_sample")
    changing = grid.clone()
    out = function(image, changing)
    changing += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        out.sum().backward()
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(saved.append, lambda x: x):
        ops.roi_align(torch.rand(2, 1, 5, 6, requires_grad=True), ROIS, 2)
    assert [x.shape for x in saved] == [ROIS.shape]  # A linear operator keeps no input.


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing(reentrant):
    function, inputs = case("attention")
    checkpoint(function, *inputs, use_reentrant=reentrant).square().sum().backward()
    expected = torch.autograd.grad(function(*inputs).square().sum(), inputs)
    assert_close([x.grad for x in inputs], list(expected))


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_gradients_can_be_off(mode):
    function, inputs = case("grid_sample")
    with mode():
        assert not function(*inputs).requires_grad


def test_autocast_keeps_coordinates_in_float(device):
    image = torch.rand(1, 2, 9, 9, device=device)
    grid = torch.rand(1, 3, 3, 2, device=device).bfloat16()
    with torch.autocast(device, torch.bfloat16):
        assert torch.equal(ops.grid_sample(image, grid), ops.grid_sample(image, grid.float()))
        assert ops.upsample_bicubic2d(image.bfloat16(), 4).dtype == torch.bfloat16


@pytest.mark.parametrize("pool", [ops.roi_align, ops.ps_roi_align, ops.ps_roi_pool])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_autocast_keeps_the_type_of_pooled_data(device, pool, dtype):
    image, rois = torch.rand(2, 4, 5, 6, device=device).to(dtype), ROIS.to(device).bfloat16()
    expected = pool(image.float(), rois.float(), 2).to(dtype)
    with torch.autocast(device, torch.bfloat16):
        assert_close(pool(image, rois, 2), expected)
