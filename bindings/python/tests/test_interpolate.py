"""interpolate against PyTorch: its own OpInfo samples, and the modes and shapes that they lack."""

from functools import partial

import pytest
import strida.torch as ops
import torch
import torch.nn.functional as F
from comparing import assert_same
from torch.testing._internal.common_methods_invocations import op_db

OPINFOS = {
    info.variant_test_name: info for info in op_db if info.name == "nn.functional.interpolate"
}


def bound(function, sample):
    return lambda x: function(x, *sample.args, **sample.kwargs)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("mode", OPINFOS)
def test_opinfo_samples(device, mode, dtype):
    samples = list(OPINFOS[mode].reference_inputs("cpu", dtype))
    assert samples
    for sample in samples:
        # In float, a position near 450 is rounded by 3e-5, and neighbours differ by up to 18.
        atol = 1e-11 if dtype == torch.float64 else 4e-6 * max(sample.input.shape) + 1e-5
        ours, theirs = bound(ops.interpolate, sample), bound(F.interpolate, sample)
        assert_same(ours, theirs, [sample.input], device, atol)


@pytest.mark.parametrize("mode", OPINFOS)
def test_opinfo_samples_of_uint8(device, mode):
    for sample in OPINFOS[mode].reference_inputs("cpu", torch.uint8):
        got = bound(ops.interpolate, sample)(sample.input.to(device)).cpu()
        exact = bound(F.interpolate, sample)(sample.input.float()).clamp(0, 255)
        assert got.dtype == torch.uint8 and (got - exact).abs().max() < 1


@pytest.mark.skipif(not hasattr(torch._C._nn, "_upsample_lanczos2d_aa"), reason="PyTorch is older")
@pytest.mark.parametrize("resizing", [{"size": (7, 31)}, {"scale_factor": (1.7, 0.6)}], ids=str)
def test_lanczos(device, resizing):
    options = {"mode": "lanczos", "antialias": True, **resizing}
    ours, theirs = partial(ops.interpolate, **options), partial(F.interpolate, **options)
    assert_same(ours, theirs, [torch.rand(2, 3, 19, 12, dtype=torch.float64)], device, 1e-11)


@pytest.mark.parametrize("mode", ["nearest", "trilinear", "area"])
def test_a_cropped_volume_stays_channels_last(device, mode):
    volume = torch.rand(2, 4, 5, 6, 3, device=device).permute(0, 4, 1, 2, 3)[..., 1:]
    got = ops.interpolate(volume, (6, 3, 7), mode=mode)
    assert got.is_contiguous(memory_format=torch.channels_last_3d)
    torch.testing.assert_close(got, F.interpolate(volume, (6, 3, 7), mode=mode))


@pytest.mark.parametrize(
    ("rank", "options", "message"),
    [
        (2, {}, "input: expected 3 or 4 or 5 axes"),
        (4, {"mode": "linear"}, "input: expected 3 axes for linear"),
        (5, {"mode": "bicubic"}, "input: expected 4 axes for bicubic"),
        (3, {"mode": "linear", "antialias": True}, "input: expected 4 axes for antialias"),
        (4, {"mode": "lanczos"}, "antialias: expected true for lanczos"),
        (4, {"mode": "area", "align_corners": True}, "got area"),
    ],
)
def test_what_pytorch_refuses(rank, options, message):
    with pytest.raises(ValueError, match=message):
        ops.interpolate(torch.rand([2] * rank), 3, **options)
