"""Rotated boxes, voxels and attention against mmcv: scripts/python-env --mmcv pytest this file."""

import formulas
import pytest
import strida.torch as ops
import torch
from comparing import assert_same

mmcv = pytest.importorskip("mmcv.ops")

GRID = [0.5, 0.4, 1.0], [-4, -4, -2, 4, 4, 2]


@pytest.mark.parametrize("clockwise", [True, False])
@pytest.mark.parametrize("mode", ["iou", "iof"])
@pytest.mark.parametrize("aligned", [False, True])
def test_box_iou_rotated(device, clockwise, mode, aligned):
    first, second = formulas.rotated_boxes(90, 80), formulas.rotated_boxes(90, 80)
    got = ops.box_iou_rotated(first.to(device), second.to(device), mode, aligned, clockwise).cpu()
    torch.testing.assert_close(
        got, mmcv.box_iou_rotated(first, second, mode, aligned, clockwise), atol=1e-5, rtol=0
    )


@pytest.mark.parametrize("clockwise", [True, False])
def test_nms_rotated(device, clockwise):
    boxes, scores = formulas.rotated_boxes(1500, 300), torch.randperm(1500).float()
    got = ops.nms_rotated(boxes.to(device), scores.to(device), 0.3, clockwise=clockwise)
    torch.testing.assert_close(
        [x.cpu() for x in got], mmcv.nms_rotated(boxes, scores, 0.3, clockwise=clockwise)
    )


def test_nms_rotated_keeps_classes_apart(device):
    boxes, scores = formulas.rotated_boxes(600, 150), torch.randperm(600).float()
    labels = torch.arange(600) % 2
    got = ops.nms_rotated(boxes.to(device), scores.to(device), 0.3, labels.to(device))[1]
    each = [2 * mmcv.nms_rotated(boxes[k::2], scores[k::2], 0.3)[1] + k for k in (0, 1)]
    assert set(got.tolist()) == set(torch.cat(each).tolist())


@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("clockwise", [False, True])
def test_roi_align_rotated(device, ratio, aligned, clockwise):
    rois = torch.cat([torch.randint(0, 2, (25, 1)), formulas.rotated_boxes(25, 100)], 1)
    options = (3, 4), 0.25, ratio, aligned, clockwise
    assert_same(
        lambda x: ops.roi_align_rotated(x, rois.to(device), *options),
        lambda x: mmcv.roi_align_rotated(x, rois, *options),
        [torch.rand(2, 5, 20, 27)],
        device,
        atol=2e-5,
    )


@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("aligned", [False, True])
def test_roi_align_max(device, ratio, aligned):
    rois = formulas.random_rois(2, 12, side=76)
    assert_same(
        lambda x: ops.roi_align(x, rois.to(device), (3, 4), 0.25, ratio, aligned, "max"),
        lambda x: mmcv.roi_align(x, rois, (3, 4), 0.25, ratio, "max", aligned),
        [torch.randn(2, 5, 20, 27)],
        device,
        atol=2e-5,
    )


@pytest.mark.parametrize("max_voxels", [50, 20000])
def test_voxelization(device, max_voxels):
    points = 3 * torch.randn(6000, 5)
    voxels, cells, counts = mmcv.voxelization(points, *GRID, 4, max_voxels)
    got = ops.voxelization(points.to(device), *GRID, 4, max_voxels)
    torch.testing.assert_close([x.cpu() for x in got], [voxels, cells, counts], atol=0, rtol=0)
    got = ops.voxel_mean(points.to(device), *GRID, 4, max_voxels)
    torch.testing.assert_close(
        [x.cpu() for x in got], [voxels.sum(1) / counts[:, None], cells, counts]
    )


def test_dynamic_voxelization(device):
    points = 3 * torch.randn(6000, 4)
    assert torch.equal(
        ops.voxelization(points.to(device), *GRID, -1, -1).cpu(),
        mmcv.voxelization(points, *GRID, -1, -1),
    )


@pytest.mark.parametrize("channels", [5, 32])
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
def test_multi_scale_deformable_attn(device, channels, dtype):
    shapes = torch.tensor([[7, 9], [4, 5], [1, 2]])
    inputs = [
        x.to(dtype)
        for x in (
            torch.rand(2, 85, 3, channels),
            1.2 * torch.rand(2, 11, 3, 3, 4, 2) - 0.1,
            torch.rand(2, 11, 3, 3, 4),
        )
    ]
    theirs = mmcv.multi_scale_deform_attn.multi_scale_deformable_attn_pytorch
    assert_same(
        lambda v, *rest: ops.multi_scale_deformable_attn(v, shapes, *rest),
        lambda v, *rest: theirs(v, shapes, *rest),
        inputs,
        device,
        atol=1e-4,
    )


@pytest.mark.parametrize("name", ["DeformConv2dPack", "ModulatedDeformConv2dPack"])
def test_deformable_layers_load_their_checkpoints(name):
    theirs, mine = (getattr(library, name)(8, 6, 3, 2, 1, 1, 2, 4) for library in (mmcv, ops))
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    mine.load_state_dict(theirs.state_dict())
    assert_same(mine, theirs, [torch.randn(2, 8, 9, 10)], "cpu", atol=2e-5)


def test_points_in_boxes():
    torch.manual_seed(0)
    points, boxes = 4 * torch.randn(2, 500, 3), formulas.solid_boxes(40, 5).view(2, 20, 7)
    expected = mmcv.points_in_boxes_cpu(points, boxes)
    assert expected.any() and torch.equal(ops.points_in_boxes_all(points, boxes), expected)


@pytest.mark.parametrize("method", ["naive", "linear", "gaussian"])
@pytest.mark.parametrize("offset", [0, 1])
def test_soft_nms(device, method, offset):
    boxes, scores = formulas.scattered_boxes(400, 150), torch.rand(400)
    options = 0.3, 0.4, 0.05, method, offset
    got = ops.soft_nms(boxes.to(device), scores.to(device), *options)
    torch.testing.assert_close([x.cpu() for x in got], mmcv.soft_nms(boxes, scores, *options))


@pytest.mark.parametrize("name", ["DeformConv2dPack", "ModulatedDeformConv2dPack"])
def test_a_fresh_padded_layer_trains_as_mmcvs(name):
    """Its offsets are zero, so the taps along its border lie at exactly -1."""
    theirs, mine = (getattr(library, name)(4, 6, 3, padding=1) for library in (mmcv, ops))
    mine.load_state_dict(theirs.state_dict())
    images = torch.randn(2, 4, 5, 6)
    for layer in theirs, mine:
        layer(images).sin().sum().backward()
    gradients = [{key: x.grad for key, x in layer.named_parameters()} for layer in (mine, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["DeformConv2dPack", "ModulatedDeformConv2dPack"])
def test_conv_module_takes_the_deformable_layers(name):
    from mmcv.cnn import ConvModule

    ours, theirs = (
        ConvModule(4, 6, 3, padding=1, bias=False, conv_cfg={"type": getattr(library, name)})
        for library in (ops, mmcv)
    )
    assert (ours.transposed, ours.output_padding) == (theirs.transposed, theirs.output_padding)
    ours.load_state_dict(theirs.state_dict())
    assert_same(ours, theirs, [torch.randn(2, 4, 5, 6)], "cpu", atol=2e-5)


def test_patch_takes_its_attention_in_python():
    attention = mmcv.multi_scale_deform_attn.multi_scale_deformable_attn_pytorch
    points = torch.rand(2, 5, 2, 2, 3, 2), torch.rand(2, 5, 2, 2, 3)
    given = torch.rand(2, 16, 2, 4), torch.tensor([(3, 4), (2, 2)]), *points
    expected = attention(*given)
    with ops.patch() as patched:
        torch.testing.assert_close(attention(*given), expected)
    assert patched.taken == {"multi_scale_deformable_attention": 1}
