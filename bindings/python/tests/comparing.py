import torch


def results(function, inputs, device="cpu"):
    """The output, and the gradients for a seeded upstream gradient."""
    leaves = [x.detach().to(device).requires_grad_() for x in inputs]
    out = function(*leaves)
    drawn = torch.rand(out.shape, generator=torch.Generator().manual_seed(1))
    d_out = drawn.bfloat16().half().to(out)  # exact in every type
    return [t.detach().cpu() for t in (out, *torch.autograd.grad(out, leaves, d_out))]


def assert_same(ours, theirs, inputs, device, atol, rtol=1e-5):
    # PyTorch's 16-bit kernels round their coordinates, so the oracle always runs in float.
    widened = [x.float() if x.dtype.itemsize == 2 else x for x in inputs]
    for got, expected in zip(results(ours, inputs, device), results(theirs, widened), strict=True):
        rounding = torch.finfo(got.dtype).eps if got.dtype.itemsize == 2 else 0
        torch.testing.assert_close(got.to(expected), expected, atol=atol, rtol=rtol + rounding)
