"""Scatter and bev_pool against PyTorch. test_torch_scatter.py holds the first to its model."""

import math
from fractions import Fraction

import numpy as np
import pytest
import strida.numpy
import strida.torch as ops
import torch
from comparing import assert_same
from torch.testing import assert_close

AS_TORCH = {"sum": "sum", "mean": "mean", "max": "amax", "min": "amin", "mul": "prod"}


@pytest.mark.parametrize("reduce", AS_TORCH)
@pytest.mark.parametrize(
    ("dim", "index_shape"), [(0, (9, 1, 1)), (1, (1, 4, 1)), (-1, (9, 4, 5)), (1, (9, 4, 1))]
)
def test_scatter(device, reduce, dim, index_shape):
    index, shape = torch.randint(5, index_shape), [9, 4, 5]
    shape[dim] = 7

    def theirs(x):
        start = x.new_full(shape, reduce == "mul")
        return start.scatter_reduce(
            dim, index.expand_as(x), x, AS_TORCH[reduce], include_self=False
        )

    def ours(x):
        return ops.scatter(x, index.to(x.device), dim, dim_size=7, reduce=reduce)

    assert_same(ours, theirs, [torch.randn(9, 4, 5)], device, atol=1e-6)


def test_the_first_extreme_wins_and_nan_never_does(device):
    nan, inf = float("nan"), float("inf")
    x = torch.tensor([nan, 2, 2, -inf, 1, nan], device=device, requires_grad=True)
    values, positions = ops.scatter_max(x, torch.tensor([0, 0, 0, 1, 3, 4], device=device))
    assert values.tolist() == [2, 0, 0, 1, 0] and positions.tolist() == [1, 6, 6, 4, 6]
    assert torch.autograd.grad(values.sum(), x)[0].tolist() == [0, 1, 0, 0, 1, 0]


def test_integers():
    x, index = torch.tensor([-3, 0, 2**40 + 1]), torch.tensor([0, 0, 2])
    assert ops.scatter_mean(x, index).tolist() == [-2, 0, 2**40 + 1]
    assert [y.tolist() for y in ops.scatter_min(x, index)] == [[-3, 0, 2**40 + 1], [0, 3, 2]]


@pytest.mark.parametrize("library", [ops, strida.numpy], ids=["torch", "numpy"])
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "int64", "uint64"])
def test_integers_are_exact_at_the_ends_of_their_type(library, dtype):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    groups = [[high, high - 1, high - 4], [], [low, low + 1], [low]]
    convert = torch.from_numpy if library is ops else np.asarray
    x = convert(np.array(sum(groups, []), dtype))
    index, offsets = convert(np.array([0, 0, 0, 2, 2, 3])), convert(np.array([0, 3, 3, 5, 6]))
    floored = [sum(each) // max(len(each), 1) for each in groups]
    assert library.scatter_mean(x, index).tolist() == floored
    truncated = [math.trunc(Fraction(sum(each), max(len(each), 1))) for each in groups]
    assert library.segment_csr(x, offsets, reduce="mean").tolist() == truncated
    for extreme, function in (max, library.scatter_max), (min, library.scatter_min):
        values, positions = function(x, index)
        assert values.tolist() == [extreme(each, default=0) for each in groups]
        assert positions.tolist() == ([0, 6, 4, 5] if extreme is max else [2, 6, 3, 5])
        assert values.dtype == x.dtype


def test_timestamps(device):
    first = 1_700_000_000_123_456_789
    stamps, index = first + torch.arange(8, device=device), torch.arange(8, device=device) // 7
    assert ops.scatter_sum(stamps[5:], index[5:]).tolist() == [2 * first + 11, first + 7]
    assert ops.scatter_mean(stamps, index).tolist() == [first + 3, first + 7]
    out = torch.tensor([-22, 1], device=device)
    assert ops.scatter_mean(stamps, index, out=out).tolist() == [first - 1, first + 8]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_out_is_rounded_once(device, dtype):
    x = torch.full((70000,), 40, dtype=dtype, device=device)
    index = torch.zeros(70000, dtype=torch.int64, device=device)
    assert ops.scatter_mean(x, index, out=x.new_zeros(2)).tolist() == [40, 0]
    assert ops.scatter_sum(x[:2048], index[:2048], out=x.new_full((1,), -(2**15))).item() == 49152


def test_no_offsets():
    x, none = torch.ones(2, 4, 3), torch.zeros(0, dtype=torch.int64)
    assert ops.segment_csr(x, none).shape == (0, 4, 3)
    assert ops.segment_csr(x, none[None], reduce="max").shape == (2, 0, 3)


def test_no_rows():
    assert ops.scatter(torch.zeros(0, 3), torch.zeros(0, dtype=torch.int64), 0).shape == (0, 3)
    assert ops.scatter_max(torch.zeros(0), torch.zeros(0, dtype=torch.int64), dim_size=1)[
        1
    ].tolist() == [0]
    features, cells = ops.dynamic_scatter(torch.zeros(0, 3), torch.zeros(0, 4, dtype=torch.int32))
    assert features.shape == (0, 3) and cells.shape == (0, 4)


@pytest.mark.parametrize("columns", [3, 4])
@pytest.mark.parametrize("averages", [False, True])
def test_dynamic_scatter(device, columns, averages):
    cells = torch.randint(-1, 4, (300, columns), dtype=torch.int32)
    kept = (cells >= 0).all(1)
    distinct, index = cells[kept].unique(dim=0, return_inverse=True)
    layer = ops.DynamicScatter([1, 1, 1], [0, 0, 0, 4, 4, 4], averages)
    assert_same(
        lambda x: layer(x, cells.to(device))[0],
        lambda x: ops.scatter(x[kept], index, 0, reduce="mean" if averages else "max"),
        [torch.randn(300, 5)],
        device,
        atol=1e-6,
    )
    assert_close(layer(torch.randn(300, 1), cells)[1], distinct)


def summed(rows, cells, grid):
    sums = rows.new_zeros(torch.Size(grid).numel(), rows.shape[1]).index_add(0, cells, rows)
    return sums.view(*grid, -1).movedim(-1, 1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_bev_pool(device, dtype):
    grid = 2, 3, 4, 5
    cells = torch.randint(100, (2000,))
    coords = torch.stack(torch.unravel_index(cells, grid), 1)[:, [2, 3, 1, 0]]
    assert_same(
        lambda x: ops.bev_pool(x, coords.to(device), *torch.tensor(grid)),
        lambda x: summed(x, cells, grid),
        [torch.randn(2000, 11).to(dtype)],
        device,
        atol=1e-5,
    )


def test_bev_pool_v2(device):
    ranks = [torch.randint(count, (900,)) for count in (2 * 3 * 7 * 20, 2 * 3 * 20, 50)]
    assert_same(
        lambda depth, feat: ops.bev_pool_v2(
            depth, feat.movedim(2, -1), *(x.to(device) for x in ranks), (2, 1, 6, 5, 9), None, None
        ),
        lambda depth, feat: summed(
            depth.flatten()[ranks[0], None] * feat.movedim(2, -1).reshape(-1, 9)[ranks[1]],
            ranks[2],
            (2, 1, 6, 5),
        ),
        [torch.rand(2, 3, 7, 4, 5), torch.randn(2, 3, 9, 4, 5)],
        device,
        atol=1e-5,
    )


def test_mistakes_are_named():
    x, index = torch.ones(3, 2), torch.tensor([0, 5, 1])
    volume, zero = torch.ones(1, 1, 1, 1, 2), torch.zeros(3, dtype=torch.int32)
    for message, call in {
        "below 2, got 5 in row 1": lambda: ops.scatter(x, index, 0, dim_size=2),
        "got -5 in row 1": lambda: ops.scatter(x, -index, 0),
        "below 3, got 5 in row 1": lambda: ops.scatter(
            x, index[:, None].repeat(1, 2), 0, dim_size=3
        ),
        "stretches to": lambda: ops.scatter(x, index, 1),
        "one of sum, add, mean": lambda: ops.scatter(x, index, 0, reduce="avg"),
        "index: expected integers": lambda: ops.scatter(x, x, 0),
        "dim_size: expected an integer, got 6.0": lambda: ops.scatter(x, index, 0, dim_size=6.0),
        "out: expected shape": lambda: ops.segment_csr(x, index[:1], x),
        "2.24 voxels": lambda: ops.dynamic_scatter(x, index.expand(3, 3) << 24),
        "rising numbers from 0 to 3, got 5 in row 1": lambda: ops.segment_csr(x, index),
        "in row 1": lambda: ops.bev_pool(x, index[:, None].expand(3, 4), 2, 2, 2, 2),
        "ranks_feat.* in row 1": lambda: ops.bev_pool_v2(
            volume, volume, zero, index << 32, zero, (1, 1, 1, 1, 2)
        ),
        "bev_feat_shape": lambda: ops.bev_pool_v2(
            volume, volume, zero, zero, zero, (1, 1, 1, 1, 3)
        ),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_ranks_within_groups(device):
    index = torch.randint(9, (200,), device=device)
    expected = (index[:, None] == index).tril(-1).sum(1)
    torch.testing.assert_close(ops.ingroup_inds(index), expected)


def test_each_points_voxel(device):
    cells = torch.randint(-1, 4, (200, 4), device=device)
    features = torch.randn(200, 2, device=device)
    *found, rows = ops.dynamic_scatter_with_id(features, cells)
    torch.testing.assert_close(found, ops.dynamic_scatter(features, cells))
    is_kept = (cells >= 0).all(1)
    assert (rows[~is_kept] == -1).all() and found[1][rows[is_kept]].equal(cells[is_kept])


def test_statistics_are_those_of_each_group_alone(device):
    x = 300 * torch.randn(60, 3, dtype=torch.float64, device=device)
    index = torch.randperm(60, device=device) % 4
    names = "softmax", "log_softmax", "logsumexp", "std"
    found = {name: getattr(ops, f"scatter_{name}")(x, index, 0) for name in names}
    for group in range(4):
        for name, result in found.items():
            got = result[index == group] if "softmax" in name else result[group]
            torch.testing.assert_close(got, getattr(x[index == group], name)(0))


def test_gathers_and_statistics_refuse_mistakes():
    x, index = torch.rand(3, 2), torch.tensor([0, 3])
    for message, call in {
        "got 3 in row 1": lambda: ops.gather_coo(x, index),
        "a row for each group": lambda: ops.gather_csr(x, index),
        "index: expected 1 to 2 axes": lambda: ops.segment_coo(x, index[None, None]),
        "out: expected shape": lambda: ops.gather_coo(x, index // 2, x),
        "src: expected a floating type": lambda: ops.scatter_softmax(index, index),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_logsumexp_keeps_what_out_holds_for_a_group_with_no_term():
    src, out = torch.tensor([1.0, -torch.inf]), torch.tensor([1.0, 2.0, 3.0])
    expected = torch.stack([out[0].logaddexp(src[0]), out[1], out[2]])
    assert ops.scatter_logsumexp(src, torch.tensor([0, 1]), out=out) is out
    torch.testing.assert_close(out, expected)
