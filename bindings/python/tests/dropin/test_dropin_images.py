"""Regions, deformable layers and the focal loss, in both passes, against `strida.torch`'s."""

import formulas
import pytest
import strida.torch as ops
import torch
from entries import both_passes, covers, filling, only_backward, unset
from torch.testing import assert_close

BINS = {"pooled_height": 2, "pooled_width": 3, "spatial_scale": 0.5}
TYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16])


def images_and_rois(dtype=torch.float32):
    rois = torch.tensor([[0, 1.5, 2, 13, 11], [1, -2, 3.25, 9, 20]], dtype=dtype)
    return torch.randn(2, 4, 8, 9).to(dtype), rois


@covers("mmcv._ext", "roi_align_backward roi_align_forward")
@pytest.mark.parametrize(("mode", "name"), [(0, "max"), (1, "avg")])
@TYPES
def test_roi_align(ext, device, mode, name, dtype):
    x, rois = images_and_rois(dtype)
    out, d_out, d_x = both_passes(lambda x: ops.roi_align(x, rois, (2, 3), 0.5, 2, True, name), x)
    options = {"aligned_height": 2, "aligned_width": 3, "spatial_scale": 0.5, "sampling_ratio": 2}
    options |= {"pool_mode": mode, "aligned": True}
    argmax = unset(out), unset(out)
    with filling(out, d_x) as (forward, backward):
        ext.roi_align_forward(x, rois, forward, *argmax, **options)
        x.zero_()  # Upstream does not save it, so a model may edit it in place.
        with only_backward():
            ext.roi_align_backward(d_out, rois, *(a.clone() for a in argmax), backward, **options)


@covers("mmcv._ext", "roi_pool_backward roi_pool_forward")
@TYPES
def test_roi_pool(ext, device, dtype):
    x, rois = images_and_rois(dtype)
    out, d_out, d_x = both_passes(lambda x: ops.roi_pool(x, rois, (2, 3), 0.5, "mmcv"), x)
    argmax = unset(out, torch.int32)
    with filling(out, d_x) as (forward, backward):
        ext.roi_pool_forward(x, rois, forward, argmax, **BINS)
        with only_backward():
            ext.roi_pool_backward(d_out, rois, argmax, backward, **BINS)


@covers("mmcv._ext", "roi_align_rotated_backward roi_align_rotated_forward")
def test_roi_align_rotated(ext, device):
    x, rois = images_and_rois()[0], torch.tensor([[1, 8, 7, 9, 5, 0.4]])
    options = {"sampling_ratio": 2, "aligned": False, "clockwise": True}
    out, d_out, d_x = both_passes(
        lambda x: ops.roi_align_rotated(x, rois, (2, 3), 0.5, **options), x
    )
    with filling(out, d_x) as (forward, backward):
        ext.roi_align_rotated_forward(x, rois, forward, **BINS, **options)
        with only_backward():
            ext.roi_align_rotated_backward(d_out, rois, backward, **BINS, **options)


@covers("mmcv._ext", "deform_roi_pool_backward deform_roi_pool_forward")
@pytest.mark.parametrize("shape", [(2, 2, 2, 3), (0,)])
def test_deform_roi_pool(ext, device, shape):
    (x, rois), offset = images_and_rois(), torch.randn(shape)
    options = {"sampling_ratio": 2, "gamma": 0.2}

    def pool(x, offset):
        moves = offset if offset.numel() else None
        return ops.deform_roi_pool(x, rois, moves, (2, 3), 0.5, **options) + 0 * offset.sum()

    out, d_out, *gradients = both_passes(pool, x, offset)
    with filling(out, *gradients) as (forward, *backward):
        ext.deform_roi_pool_forward(x, rois, offset, forward, **BINS, **options)
        with only_backward():
            ext.deform_roi_pool_backward(d_out, x, rois, offset, *backward, **BINS, **options)


def layer():
    """Two groups of each kind, and a window that differs along the axes in every way."""
    window = {"stride": (2, 1), "padding": (1, 3), "dilation": (1, 2), "convention": "mmcv"}
    return torch.randn(2, 4, 7, 5), torch.randn(2, 24, 4, 7), torch.randn(6, 2, 2, 3), window


@covers(
    "mmcv._ext", "deform_conv_backward_input deform_conv_backward_parameters deform_conv_forward"
)
def test_deform_conv(ext, device):
    x, offset, weight, window = layer()
    out, d_out, *expected = both_passes(
        lambda *t: ops.deform_conv2d(*t, **window), x, offset, weight
    )
    options = {"kW": 3, "kH": 2, "dW": 1, "dH": 2, "padW": 3, "padH": 1, "dilationW": 2}
    options |= {"dilationH": 1, "group": 2, "deformable_group": 2, "im2col_step": 2}
    with filling(out, *expected) as (forward, d_x, d_offset, d_weight), torch.no_grad():
        ext.deform_conv_forward(x, weight, offset, forward, None, None, **options)
        with only_backward():
            ext.deform_conv_backward_input(
                x, offset, d_out, d_x, d_offset, weight, None, *options.values()
            )
            ext.deform_conv_backward_parameters(
                x, offset, d_out, d_weight, None, None, scale=1, **options
            )
    for oversized in offset.repeat(1, 2, 1, 1), offset.repeat(1, 1, 2, 2):
        with pytest.raises(ValueError, match="offset: expected shape"):
            ext.deform_conv_forward(x, weight, oversized, out, None, None, **options)


@covers("mmcv._ext", "modulated_deform_conv_backward modulated_deform_conv_forward")
@pytest.mark.parametrize("biases", [6, 0])
def test_modulated_deform_conv(ext, device, biases):
    (x, offset, weight, window), mask, bias = layer(), torch.rand(2, 12, 4, 7), torch.rand(biases)

    def convolve(x, weight, bias, offset, mask):
        added = bias if biases else None
        return ops.deform_conv2d(x, offset, weight, added, mask=mask, **window) + 0 * bias.sum()

    out, d_out, *expected = both_passes(convolve, x, weight, bias, offset, mask)
    options = {"kernel_h": 2, "kernel_w": 3, "stride_h": 2, "stride_w": 1, "pad_h": 1, "pad_w": 3}
    options |= {"dilation_h": 1, "dilation_w": 2, "group": 2, "deformable_group": 2}
    options |= {"with_bias": biases > 0}
    given = x, weight, bias, None, offset, mask
    with filling(out, *expected) as (forward, *backward):
        ext.modulated_deform_conv_forward(*given, forward, None, **options)
        with only_backward():
            ext.modulated_deform_conv_backward(*given, None, *backward, d_out, **options)


def attention():
    levels, value = [(3, 4), (2, 2)], torch.rand(2, 16, 2, 4)
    points = torch.rand(2, 5, 2, 2, 3, 2), torch.rand(2, 5, 2, 2, 3)
    passes = both_passes(
        lambda v, *p: ops.multi_scale_deformable_attn(v, levels, *p), value, *points
    )
    return [value, torch.tensor(levels), torch.tensor([0, 12]), *points], *passes


@covers("mmcv._ext", "ms_deform_attn_backward ms_deform_attn_forward")
def test_mmcv_attention(ext, device):
    given, out, d_out, *expected = attention()
    assert_close(ext.ms_deform_attn_forward(*given, im2col_step=64), out)
    with filling(*expected) as backward, only_backward():
        ext.ms_deform_attn_backward(*given, d_out, *backward, im2col_step=64)


@covers("MultiScaleDeformableAttention", "ms_deform_attn_backward ms_deform_attn_forward")
def test_deformable_detr_attention(ext, device):
    given, out, d_out, *expected = attention()
    assert_close(ext.ms_deform_attn_forward(*given, 64), out)
    with only_backward():
        assert_close(ext.ms_deform_attn_backward(*given, d_out, 64), expected)
    given[2] = torch.tensor([4, 0])
    with pytest.raises(ValueError, match=r"level_start_index: expected \[0, 12\], got \[4, 0\]"):
        ext.ms_deform_attn_forward(*given, 64)


@covers("mmcv._ext", "sigmoid_focal_loss_backward sigmoid_focal_loss_forward")
@pytest.mark.parametrize("weights", [[], [2.0, 3, 4]])
def test_focal_loss(ext, device, weights):
    logits, target = torch.randn(4, 3).requires_grad_(), torch.tensor([2, 3, 0, 1])
    factors = torch.tensor([*(weights or [1.0] * 3), 1])[target, None]
    losses = factors * formulas.focal_losses(logits, target, 1.5, 0.3)
    given = logits, target, torch.tensor(weights)
    with filling(losses, *torch.autograd.grad(losses.sum(), logits)) as (forward, backward):
        ext.sigmoid_focal_loss_forward(*given, forward, gamma=1.5, alpha=0.3)
        with only_backward():
            ext.sigmoid_focal_loss_backward(*given, backward, gamma=1.5, alpha=0.3)
