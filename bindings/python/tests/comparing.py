import torch

ROIS = torch.tensor([[0, 1, 0, 4, 3], [1, 0, 1, 5, 4.0]], dtype=torch.float64)


def results(function, inputs, device="cpu"):
    """The output, and the gradients for a seeded upstream gradient."""
    leaves = [x.detach().to(device).requires_grad_() for x in inputs]
    out = function(*leaves)
    drawn = torch.rand(out.shape, generator=torch.Generator().manual_seed(1))
    d_out = drawn.bfloat16().half().to(out)  # exact in every type
    return [t.detach().cpu() for t in (out, *torch.autograd.grad(out, leaves, d_out))]


def assert_near(results, expected, share):
    """Each is within that share of its largest value, and integers are equal."""
    for got, exact in zip(results, expected, strict=True):
        allowed = share * exact.abs().max().item() if exact.is_floating_point() else 0
        torch.testing.assert_close(got.to(exact), exact, atol=allowed, rtol=0)


def assert_same(ours, theirs, inputs, device, atol, rtol=1e-5):
    # PyTorch's 16-bit kernels round their coordinates, so the oracle always runs in float.
    widened = [x.float() if x.dtype.itemsize == 2 else x for x in inputs]
    for got, expected in zip(results(ours, inputs, device), results(theirs, widened), strict=True):
        rounding = torch.finfo(got.dtype).eps if got.dtype.itemsize == 2 else 0
        torch.testing.assert_close(got.to(expected), expected, atol=atol, rtol=rtol + rounding)
