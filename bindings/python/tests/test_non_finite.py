"""NaN shows where it means that a model has diverged, and no search returns it."""

import pytest
import strida.torch as ops
import torch
from torch.testing import assert_close

NAN, INF = float("nan"), float("inf")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_nan_offset_spoils_its_position(device, dtype, axis):
    shapes = (2, 3, 4, 4), (2, 8, 3, 3), (5, 3, 2, 2), (2, 4, 3, 3)
    x, offset, weight, mask = inputs = [torch.rand(s, device=device).to(dtype) for s in shapes]
    offset[1, 2 + axis, 0, 2] = NAN
    for each in inputs:
        each.requires_grad_()
    out = ops.deform_conv2d(x, offset, weight, mask=mask)
    out.sum().backward()
    spoiled = (
        (out, (1, slice(None), 0, 2)),
        (offset.grad, (1, slice(2, 4), 0, 2)),
        (mask.grad, (1, 1, 0, 2)),
        (weight.grad, (..., 0, 1)),
    )
    for result, where in spoiled:
        expected = torch.zeros_like(result, dtype=torch.bool)
        expected[where] = True
        assert torch.equal(result.isnan(), expected)
    assert x.grad.isfinite().all()


@pytest.mark.parametrize("odd", [NAN, INF])
@pytest.mark.parametrize(
    ("overlap", "fields"), [(ops.diff_iou_rotated_2d, 5), (ops.diff_iou_rotated_3d, 7)]
)
def test_a_box_that_is_not_finite_spoils_its_pair(device, overlap, fields, odd):
    boxes, targets = (torch.rand(1, fields + 1, fields, device=device) + 1 for _ in range(2))
    boxes[0].diagonal().fill_(odd)
    out = overlap(boxes.requires_grad_(), targets.requires_grad_())
    for result in (out, *torch.autograd.grad(out.sum(), [boxes, targets])):
        assert result[0, :-1].isnan().all()
        assert result[0, -1].isfinite().all()


@pytest.mark.parametrize("field", range(4))
def test_a_nan_upright_box_has_a_nan_gradient_however_far_the_other_is(device, field):
    box, far = torch.tensor([[[0.0, 0, 2, 2]], [[10, 10, 12, 12]]], device=device)
    box[0, field] = NAN
    out = ops.box_iou(box.requires_grad_(), far.requires_grad_())
    assert all(x.isnan().all() for x in (out, *torch.autograd.grad(out.sum(), [box, far])))


def test_attention_skips_a_nan_location_as_mmcvs_kernel_does_and_keeps_a_nan_weight(device):
    locations = torch.tensor([NAN, 0.5, 0.5, 0.5], device=device).view(1, 2, 1, 1, 1, 2)
    weights = torch.tensor([1, NAN], device=device).view(1, 2, 1, 1, 1)
    value, shapes = torch.ones(1, 4, 1, 1, device=device), torch.tensor([[2, 2]])
    out = ops.multi_scale_deformable_attn(value, shapes, locations, weights)
    assert_close(out.flatten().cpu(), torch.tensor([0, NAN]), equal_nan=True)


@pytest.mark.parametrize("odd", [NAN, INF])
def test_the_farthest_points_are_finite(device, odd):
    points = torch.tensor([[odd, 0, 0], [0, 0, 0], [1, 0, 0], [5, 0, 0]], device=device)
    assert ops.furthest_point_sample(points[None], 4).tolist() == [[1, 3, 2, 1]]
    counts = torch.tensor([1, 3], dtype=torch.int32, device=device)
    assert ops.furthest_point_sample(points, 2, counts).flatten().tolist() == [-1, -1, 1, 3]
