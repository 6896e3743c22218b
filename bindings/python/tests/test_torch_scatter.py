"""Against torch_scatter: scripts/python-env --mmcv pytest this file."""

import pytest
import strida.torch as ops
import torch
from torch.testing import assert_close

peer = pytest.importorskip("torch_scatter")


@pytest.mark.parametrize("name", ["sum", "add", "mean", "mul", "max", "min"])
@pytest.mark.parametrize(
    ("dim", "index_shape"), [(0, (9,)), (1, (4,)), (-1, (9, 4, 5)), (1, (9, 4))]
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.int64])
@pytest.mark.parametrize("given", [False, True])
def test_scatter(name, dim, index_shape, dtype, given):
    src, index, shape = (
        torch.randint(1, 5, (9, 4, 5)).to(dtype),
        torch.randint(5, index_shape),
        [9, 4, 5],
    )
    shape[dim] = 6
    start = torch.randint(1, 5, shape).to(dtype)

    def run(library):
        x = src.clone().requires_grad_(dtype.is_floating_point and not given)
        found = getattr(library, f"scatter_{name}")(x, index, dim, start.clone() if given else None)
        values = found[0] if name in ("max", "min") else found
        return found, torch.autograd.grad(values.square().sum(), x) if x.requires_grad else ()

    assert_close(run(ops), run(peer))


@pytest.mark.parametrize("reduce", ["sum", "mean", "max", "min"])
@pytest.mark.parametrize("indptr", [[0, 2, 2, 7, 9], [[1, 3, 4]], []])
def test_segment_csr_of_integers(reduce, indptr):
    # The peer divides by zero if it has rows and no offsets.
    x = torch.randint(-9, 9, (9 if indptr else 0, 4))
    bounds = torch.tensor(indptr, dtype=torch.int64)
    assert_close(*(library.segment_csr(x, bounds, reduce=reduce) for library in (ops, peer)))


@pytest.mark.parametrize("reduce", ["sum", "mean", "max", "min"])
@pytest.mark.parametrize("indptr", [[0, 2, 2, 6], [[1, 3, 4]], [[0, 1, 4], [2, 2, 3]] * 3])
def test_segment_csr(reduce, indptr):
    x, bounds = torch.randn(6, 4, 3, dtype=torch.float64), torch.tensor(indptr)
    assert_close(*(library.segment_csr(x, bounds, reduce=reduce) for library in (ops, peer)))
    # The peer's gradient is uninitialised for rows before the first group.
    assert torch.autograd.gradcheck(
        lambda x: ops.segment_csr(x, bounds, None, reduce), x.requires_grad_()
    )
