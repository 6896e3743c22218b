"""Layouts, types and forms of arguments, and those that are refused."""

import numpy as np
import pytest
import strida.torch as ops
import torch
import torch.nn.functional as F
from cases.groups import CUBES
from comparing import ROIS

INDICES = torch.tensor([[0, 0, 0, 1], [0, 1, 2, 0], [2, 1, 1, 0], [1, 1, 0, 3]])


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
    "part", [np.s_[:], np.s_[:, :, 1:4, 2:], np.s_[:, 1:3], np.s_[:1, ::2, :, :1], np.s_[:, :1]]
)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_resizing_lays_out_its_result_as_pytorch_does(part, layout):
    image = torch.rand(2, 4, 5, 6).contiguous(memory_format=layout)[part]
    expected = F.interpolate(image, 7, mode="bilinear")
    for device in "cpu", "meta":
        given = torch.empty_strided(image.shape, image.stride(), device=device)
        got = ops.interpolate(given, 7, mode="bilinear")
        assert got.is_contiguous() == expected.is_contiguous()
        assert got.is_contiguous(memory_format=layout)


@pytest.mark.parametrize("pool", [ops.roi_align, ops.ps_roi_align, ops.ps_roi_pool])
def test_listed_bfloat16_boxes_reach_every_image(device, pool):
    images = torch.arange(259.0, device=device).view(-1, 1, 1, 1).expand(-1, 1, 4, 4)
    boxes = [torch.tensor([[0, 0, 2, 2]], dtype=torch.bfloat16, device=device)] * 259
    torch.testing.assert_close(pool(images, boxes, 1).flatten(), images[:, 0, 0, 0])


@pytest.mark.parametrize("size", [np.int64(2), np.array([2, 2]), (np.int32(2), 2), torch.tensor(2)])
@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_sizes_may_be_numpys(size, device):
    image, rois = torch.rand(2, 4, 5, 6, device=device), ROIS.to(device)
    assert ops.roi_align(image, rois, size).shape == (2, 4, 2, 2)
    assert ops.ps_roi_pool(image, rois, size).shape == (2, 1, 2, 2)
    assert ops.interpolate(image, size).shape == (2, 4, 2, 2)


def test_a_scale_in_a_tensor_acts_as_its_number():
    images = torch.rand(1, 2, 7, 10, requires_grad=True)
    scales = torch.tensor([0.7, 1.9], dtype=torch.float64), (0.7, 1.9)
    results = [ops.interpolate(images, scale_factor=x, mode="bicubic") for x in scales]
    assert torch.equal(*results)
    assert torch.equal(*(torch.autograd.grad(y.square().sum(), images)[0] for y in results))


def test_no_boxes_may_be_a_flat_tensor():
    kept = ops.batched_nms(torch.empty(0), torch.empty(0), torch.empty(0), 0.5)
    assert (kept.shape, kept.dtype) == ((0,), torch.int64)


def test_large_integer_scores_keep_their_order():
    boxes = torch.tensor([[0, 0, 1, 1.0]] * 2)
    assert ops.nms(boxes, torch.tensor([2**24, 2**24 + 1]), 0.5).tolist() == [1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.grid_sample(x, x, "linear "), "one of bilinear, nearest, bicubic"),
        (lambda x: ops.grid_sample(x[0], x), "input: expected 4 or 5 axes"),
        (lambda x: ops.interpolate(x, 3, mode="cubic"), "one of nearest, nearest-exact"),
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
        (lambda x: ops.interpolate(x.int(), 3), "float64 or uint8, got int32"),
        (lambda x: ops.interpolate(x, 2.5), "size: expected 1 or 2 integers"),
        (lambda x: ops.interpolate(x, scale_factor=0.1), "factors that leave a pixel"),
        (lambda x: ops.interpolate(x, scale_factor=float("nan")), "out of range"),
        (lambda x: ops.affine_grid(torch.eye(2, 3).long()[None], (1, 1, 1, 4)), "a floating type"),
        (lambda x: ops.voxel_mean(x.view(4, 4).int(), *CUBES), "points: expected a floating type"),
        (lambda x: ops.ps_roi_align(x[0], ROIS, 1), "ps_roi_align: input: expected 4 axes"),
        (lambda x: ops.rotated_box_decode(x, x, torch.ones(4)), "rotated_box_decode: anchors"),
        (
            lambda x: ops.sparse_max_pool3d_coo(INDICES[:3], x[0, 0], (1, 2, 2, 2), 2),
            r"indices: expected shape \(4, nnz\); transpose an \(nnz, 4\) array, got \(3, 4\)",
        ),
        (lambda x: ops.roi_align(x, ROIS, 1, pool_mode="sum"), "one of avg, max"),
        (lambda x: ops.MaxPool3D(2, padding="FULL"), "one of SAME, VALID"),
        (lambda x: ops.MaxPool3D(2, padding="VALID", ceil_mode=True), "ceil_mode: expected False"),
        (lambda x: ops.sparse_max_pool3d(x, 2, data_format="NCDHW"), "one of NDHWC"),
        (lambda x: ops.interpolate(x.to_sparse(), 3), "input: expected a dense tensor"),
        (lambda x: ops.box_iou(x.view(4, 4).cfloat(), x.view(4, 4)), "expected real numbers"),
        # Their results could not be allocated, so the limits must be checked first.
        (lambda x: ops.interpolate(x, 2**30), "at most 72057594037927936 elements"),
        (lambda x: ops.roi_align(x, ROIS, 2**20, 1.0, 2000), "sampling_ratio: expected at most"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(torch.rand(2, 2, 2, 2))
