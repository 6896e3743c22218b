"""Against torch_cluster: scripts/python-env --cluster pytest this file."""

import pytest
import strida.torch as ops
import torch

peer = pytest.importorskip("torch_cluster")

pytestmark = pytest.mark.parametrize("width", [1, 3, 9])


def clouds(width, *counts):
    batch = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
    return torch.randn(sum(counts), width, dtype=torch.float64), batch


def test_knn(width):
    (x, batch_x), (y, batch_y) = clouds(width, 50, 0, 3, 40), clouds(width, 9, 2, 4, 7)
    for batches in (), (batch_x, batch_y):
        assert ops.knn_edges(x, y, 5, *batches).equal(peer.knn(x, y, 5, *batches))


def test_radius(width):
    """On a CPU, the peer keeps any of too many neighbours, in any order."""
    (x, batch_x), (y, batch_y) = clouds(width, 50, 0, 3, 40), clouds(width, 9, 2, 4, 7)
    ours, theirs = (each.radius(x, y, width**0.5, batch_x, batch_y, 99) for each in (ops, peer))
    assert ours.numel() and ours.equal(theirs.unique(dim=1))


@pytest.mark.parametrize("ratio", [None, 0.07, 1.0, torch.tensor([0.1, 0.5, 0.9])])
def test_fps(width, ratio):
    x, batch = clouds(width, 100, 1, 30)
    for given in {"batch": batch}, {"ptr": torch.tensor([0, 100, 101, 131])}:
        ours, theirs = (
            each.fps(x, ratio=ratio, random_start=False, **given) for each in (ops, peer)
        )
        assert ours.equal(theirs)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_grid_cluster(width, dtype):
    x, size = clouds(width, 300)[0].to(dtype), torch.rand(width, dtype=dtype) + 0.2
    for corners in (), (size - 9,), (size - 9, size + 7):
        assert ops.grid_cluster(x, size, *corners).equal(peer.grid_cluster(x, size, *corners))
