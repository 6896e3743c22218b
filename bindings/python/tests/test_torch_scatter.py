"""Against torch_scatter: scripts/python-env --mmcv pytest this file."""

from itertools import product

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


def both_passes(library, name, src, *arguments, out=None, **options):
    x = src.clone().requires_grad_(src.is_floating_point() and out is None)
    given = {} if out is None else {"out": out.clone()}
    found = getattr(library, name)(x, *arguments, **given, **options)
    values = found[0] if isinstance(found, tuple) else found
    return found, torch.autograd.grad(values.sin().sum(), x) if x.requires_grad else ()


def assert_as_peer(*arguments, **options):
    assert_close(*(both_passes(library, *arguments, **options) for library in (ops, peer)))


REDUCTIONS = "sum", "add", "mean", "max", "min"


@pytest.mark.parametrize("reduce", REDUCTIONS)
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [*product([(6,), (6, 9), (6, 9, 4)], [torch.float64, torch.int32]), ((1, 9), torch.int32)],
)
def test_the_named_forms(reduce, shape, dtype):
    """The peer has no gradient through an index that stretches."""
    src = (torch.randperm(216).view(6, 9, 4) - 99).to(dtype)
    index = torch.randint(5, shape).sort().values
    assert_as_peer(f"segment_{reduce}_coo", src, index, dim_size=6)
    offsets = (index[..., None] < torch.arange(7)).sum(-2)
    assert_as_peer(f"segment_{reduce}_csr", src, offsets)
    # The peer's first run starts from the first group's value, whichever its own is.
    start = torch.randint(-99, 99, (*src.shape[: len(shape) - 1], 6, *src.shape[len(shape) :]))
    index[..., 0] = 0
    ours, theirs = (
        both_passes(library, "segment_coo", src, index, out=start.to(dtype), reduce=reduce)
        for library in (ops, peer)
    )
    assert_close(ours, theirs)


@pytest.mark.parametrize("shape", [(11,), (6, 11), (6, 6, 11)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.int16])
def test_the_gathers(shape, dtype):
    src, index = torch.randint(99, (6, 6, 6)).to(dtype), torch.randint(6, shape).sort().values
    offsets = (index[..., None] < torch.arange(7)).sum(-2)
    assert_as_peer("gather_coo", src, index)
    assert_as_peer("gather_csr", src, offsets)
    out = -ops.gather_coo(src, index)
    assert_as_peer("gather_coo", src, index, out=out)
    assert_as_peer("gather_csr", src, offsets.clamp(2, 9), out=out)


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp", "std"])
@pytest.mark.parametrize(("dim", "shape"), [(0, (40,)), (-1, (30,)), (1, (40, 30))])
def test_the_statistics(name, dim, shape):
    """The peer's gradient of a deviation is NaN for a group of one, so every group has more."""
    src = 9 * torch.randn(40, 30, dtype=torch.float64)
    index = 2 * (torch.rand(shape).argsort(-1) % 3)
    assert_as_peer(f"scatter_{name}", src, index, dim)
    if name == "std":
        assert_as_peer("scatter_std", src, index, dim, unbiased=False)
    if name in ("logsumexp", "std"):
        out = torch.rand_like(ops.scatter_sum(src, index // 2, dim))
        assert_as_peer(f"scatter_{name}", src, index // 2, dim, out=out)
