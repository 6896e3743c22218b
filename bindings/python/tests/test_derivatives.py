"""Reverse and forward mode, second derivatives, and torch.func."""

import itertools
import warnings

import formulas
import pytest
import strida.torch as ops
import torch
from cases import DIFFERENTIABLE, case, those
from cases.boxes import WEIGHT
from comparing import ROIS
from strida._records import RECORDS
from torch import func
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.autograd.functional import hessian, jacobian
from torch.testing import assert_close
from watching import Operators

# PyTorch warns when it loops over a batch, for want of a rule.
pytestmark = pytest.mark.filterwarnings("error:There is a performance drop")

FIRST_ORDER = those(lambda each: each.derivatives == 1, DIFFERENTIABLE)
EVERY_ORDER = those(lambda each: each.derivatives == 2, DIFFERENTIABLE)


def cubed(function):
    return lambda *inputs: function(*inputs).pow(3).sum()


@pytest.mark.parametrize("name", FIRST_ORDER)
def test_gradients(name, device):
    assert gradcheck(*case(name, device))


@pytest.mark.parametrize("name", EVERY_ORDER)
def test_both_modes_and_second_derivatives(name, device):
    assert gradcheck(*case(name, device), check_forward_ad=True)
    assert gradgradcheck(*case(name, device), check_fwd_over_rev=True)


@pytest.mark.parametrize("name", EVERY_ORDER)
def test_jacobians_and_hessians(name, device):
    function, inputs = case(name, device, requires_grad=False)
    every = tuple(range(len(inputs)))
    with Operators() as seen:
        function(*inputs)
    if any(RECORDS[x].backward and RECORDS[x].stacks_along is None for x in seen.names):
        warnings.filterwarnings("ignore", "There is a performance drop")
    expected = jacobian(function, inputs)
    for transform in func.jacrev, func.jacfwd:
        assert_close(transform(function, every)(*inputs), expected)
    expected = hessian(cubed(function), inputs)
    for outer, inner in itertools.product([func.jacfwd, func.jacrev], repeat=2):
        assert_close(outer(inner(cubed(function), every), every)(*inputs), expected)


@pytest.mark.parametrize("name", ["grid_sample", "attention"])
def test_derivatives_of_16_bit_data(name, device):
    function, (data, *points) = case(name, device, requires_grad=False)

    def derivatives(data):
        inputs = data, *(x.float() for x in points)
        gradients = func.grad(lambda *xs: function(*xs).sum(), tuple(range(len(inputs))))
        return func.jvp(function, inputs, inputs)[1], *func.jvp(gradients, inputs, inputs)[1]

    got, expected = derivatives(data.half()), derivatives(data.half().float())
    assert [x.dtype for x in got[:3]] == [torch.float16, torch.float16, torch.float32]
    assert_close(got, expected, rtol=2e-3, atol=2e-3, check_dtype=False)


def test_a_third_derivative_by_the_grid_raises():
    function, (image, grid) = case("cubic_grid")
    loss = function(image, grid).sum()
    for _ in range(2):
        loss = torch.autograd.grad(loss, grid, create_graph=True)[0].sum()
    with pytest.raises(NotImplementedError, match="no autograd formula for the gradient by"):
        loss.backward()


def test_the_tangent_of_a_resized_row():
    row = torch.tensor([[[[0.0, 1.0]]]])
    _, tangent = func.jvp(
        lambda x: ops.interpolate(x, (1, 4), mode="bilinear"), (row,), (torch.ones_like(row),)
    )
    assert tangent.flatten().tolist() == [1, 1, 1, 1]


def test_a_pullback_is_differentiable_after_its_transform_has_ended():
    function, (image, grid) = case("grid_sample")
    out, pullback = func.vjp(lambda x: function(x, grid.detach()), image)
    d_out = torch.rand_like(out).requires_grad_()
    (got,) = torch.autograd.grad(pullback(d_out)[0], d_out, image)
    assert_close(got, out)


@pytest.mark.parametrize("name", FIRST_ORDER)
def test_a_missing_derivative_raises(name):
    function, inputs = case(name)
    first = torch.autograd.grad(cubed(function)(*inputs), inputs, create_graph=True)
    with pytest.raises(NotImplementedError, match="no autograd formula for forward mode or a sec"):
        sum(gradient.sum() for gradient in first).backward()
    with pytest.raises(NotImplementedError, match="no autograd formula"):
        func.jvp(function, inputs, inputs)


@pytest.mark.parametrize("name", those(lambda each: each.variables and each.derivatives == 0))
def test_a_missing_derivative_is_never_zero(name):
    function, inputs = case(name, requires_grad=False)
    for index, x in enumerate(inputs):

        def of_one(x, index=index):
            return function(*inputs[:index], x, *inputs[index + 1 :])

        assert_refused(of_one, x)


def test_the_weights_of_three_neighbours_have_no_derivative():
    features, indices = torch.rand(1, 3, 5), torch.tensor([[[0, 1, 2]]])
    assert_refused(lambda x: ops.three_interpolate(features, indices, x), torch.ones(1, 1, 3))


def assert_refused(function, x):
    with pytest.raises(NotImplementedError, match="no autograd formula"):
        func.grad(lambda x: function(x).sum())(x)
    with pytest.raises(NotImplementedError, match="no autograd formula"):
        func.jvp(function, (x,), (x,))
    detached = func.grad(lambda x: function(x.detach()).sum() * x.sum())(x)
    assert_close(detached, function(x).sum().expand_as(x))


def constants():
    image, boxes = torch.rand(2, 4, 5, 6).double(), formulas.random_boxes(3).double()
    turned = formulas.rotated_boxes(3, 9)
    return {
        "rois": (lambda rois: ops.roi_align(image, rois, 2), ROIS),
        "weight": (lambda k: ops.rotated_box_encode(boxes, boxes + 1, k), torch.tensor(WEIGHT)),
        "boxes1": (lambda first: ops.box_iou_rotated(first, turned), turned + 1),
    }


@pytest.mark.parametrize("name", list(constants()))
def test_no_transform_takes_a_constant_for_a_zero(name):
    function, x = constants()[name]
    for transform in func.jacrev, func.jacfwd:
        with pytest.raises(NotImplementedError, match=f"no autograd formula .* by {name}"):
            transform(function)(x)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match=name):
        function(forward_ad.make_dual(x, torch.ones_like(x)))


def test_autograd_gives_rois_no_gradient_as_torchvision_does():
    image, rois = torch.rand(2, 1, 5, 6, requires_grad=True), ROIS.float().requires_grad_()
    ops.roi_align(image, rois, 2).sum().backward()
    assert rois.grad is None and image.grad.sum().item() == pytest.approx(8)


@pytest.mark.parametrize("name", those(lambda each: each.vmaps, DIFFERENTIABLE))
def test_vmap_makes_one_call_for_each_pass(name, device):
    function, inputs = case(name, device, requires_grad=False)
    both = func.grad_and_value(cubed(function), tuple(range(len(inputs))))
    with Operators() as single:
        both(*inputs)
    for index, x in enumerate(inputs):
        batch = [x, 0.9 * x, 0.7 * x]
        each = [both(*inputs[:index], one, *inputs[index + 1 :]) for one in batch]
        dims = tuple(1 if i == index else None for i in range(len(inputs)))
        with Operators() as seen:
            got = func.vmap(both, dims)(
                *inputs[:index], torch.stack(batch, 1), *inputs[index + 1 :]
            )
        assert len(seen.names) == len(single.names) >= 2
        assert_close(got, torch.utils._pytree.tree_map(lambda *xs: torch.stack(xs), *each))


@pytest.mark.parametrize("pool", [ops.roi_align, ops.ps_roi_pool])
@pytest.mark.parametrize("image_dim", [None, 0])
def test_vmap_over_rois(pool, image_dim):
    images = torch.rand(2, 2, 4, 5, 6, dtype=torch.float64)
    given = images[0] if image_dim is None else images
    rois = torch.stack([ROIS, ROIS.flip(0) * torch.tensor([1, 0.5, 1, 1, 0.5])])
    both = func.vmap(func.grad(cubed(lambda x, of: pool(x, of, 2))), (image_dim, 0))
    each = [
        func.grad(cubed(pool))(images[0 if image_dim is None else i], rois[i], 2) for i in (0, 1)
    ]
    assert_close(both(given, rois), torch.stack(each))
    rois[0, 0, 0] = 2  # the first image of the next problem
    with pytest.raises(ValueError, match="roi 0"):
        both(given, rois)


@pytest.mark.parametrize("name", ["grid_sample", "attention", "box_iou", "encode"])
def test_backward_computes_only_what_is_wanted(name):
    function, inputs = case(name)
    expected = torch.autograd.grad(cubed(function)(*inputs), inputs)
    for index, x in enumerate(inputs):
        loss = cubed(function)(*(y if y is x else y.detach() for y in inputs))
        with Operators() as seen:
            assert_close(torch.autograd.grad(loss, x)[0], expected[index])
        assert [y.numel() > 0 for y in seen.results[0]] == [y is x for y in inputs]


def test_autograd_grad_computes_only_what_it_is_asked_for():
    volume, points = torch.rand(1, 16, 4, 4, 4).requires_grad_(), torch.rand(1, 1, 1, 1024, 3)
    distance = ops.grid_sample(volume, points.requires_grad_()).sum()
    expected = torch.autograd.grad(distance, [volume, points], retain_graph=True)
    for index, x in enumerate([volume, points]):
        with Operators() as seen:
            assert_close(torch.autograd.grad(distance, x, retain_graph=True)[0], expected[index])
        assert [y.numel() > 0 for y in seen.results[0]] == [x is volume, x is points]
