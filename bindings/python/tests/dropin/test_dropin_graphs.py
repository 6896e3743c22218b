"""torch_scatter, torch_cluster and pyg-lib, in Python and in TorchScript."""

import pickle
import sys
from types import SimpleNamespace

import pytest
import strida.torch as ops
import torch
from entries import COVERED, MEMBERS, covers
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")

SCATTER = {name: x for name, x in MEMBERS["torch_scatter"].items() if callable(x)}
COVERED.update(("torch_scatter", name) for name in SCATTER)


@pytest.mark.parametrize("name", SCATTER)
def test_torch_scatter(device, name, monkeypatch):
    src = torch.rand(3, 3, device=device).requires_grad_()
    index = torch.tensor([0, 1, 1, 3] if name.endswith("csr") else [0, 2, 2], device=device)
    expected = getattr(ops, name)(src, index)
    for function in SCATTER[name], torch.jit.script(SCATTER[name]):
        found = function(src, index)
        assert_close(found, expected)
        assert found[0].requires_grad
    monkeypatch.setitem(sys.modules, "torch_scatter", SimpleNamespace(**SCATTER))
    assert pickle.loads(pickle.dumps(SCATTER[name])) is SCATTER[name]


def test_a_script_keeps_a_call_that_only_writes():
    scatter = SCATTER["scatter"]

    @torch.jit.script
    def twice(src, index, out):
        scatter(src, index, out=out, reduce="sum")
        scatter(src, index, out=out, reduce="sum")
        return out

    for _ in range(3):  # It is optimised after its first calls.
        assert twice(torch.ones(2), torch.tensor([1, 1]), torch.zeros(2)).tolist() == [0, 4]


@covers("torch_scatter.utils", "broadcast")
def test_broadcast(ext, device):
    index, other = torch.arange(3), torch.zeros(3, 3, 2)
    assert_close(ext.broadcast(index, other, -2), index[:, None].expand(3, 3, 2))
    assert_close(ext.broadcast(index.diag(), other, 2), index.diag()[..., None].expand(3, 3, 2))


def clouds():
    return torch.tensor([[0.0], [1], [3], [0], [5]]), torch.tensor([0, 0, 0, 1, 1])


@covers("torch_cluster", "fps grid_cluster knn knn_graph nearest radius radius_graph")
@pytest.mark.parametrize("form", [lambda x: x, torch.jit.script], ids=["python", "script"])
def test_torch_cluster(ext, device, form):
    (x, batch), y, batch_y = clouds(), torch.tensor([[2.9], [2.9]]), torch.tensor([0, 1])
    for ratio in 0.5, torch.tensor(0.5):
        assert form(ext.fps)(x, batch, ratio, False).tolist() == [0, 2, 3]
    assert form(ext.grid_cluster)(x, torch.tensor([2.0])).tolist() == [0, 0, 1, 0, 2]
    assert form(ext.knn)(x, y, 1, batch, batch_y).tolist() == [[0, 1], [2, 4]]
    assert form(ext.radius)(x, y, 2.0, batch, batch_y).tolist() == [[0, 0], [1, 2]]
    assert form(ext.nearest)(y, x, batch_y, batch).tolist() == [2, 4]
    assert form(ext.knn_graph)(x, 1, batch).tolist() == [[1, 0, 1, 4, 3], [0, 1, 2, 3, 4]]
    assert form(ext.knn_graph)(x, 1, batch, True).tolist() == [[0, 1, 2, 3, 4]] * 2
    edges = form(ext.radius_graph)(x, 2.5, batch, flow="target_to_source")
    assert edges.tolist() == [[0, 1, 1, 2], [1, 0, 2, 1]]
    with pytest.raises(ValueError, match="a point in the cloud of each"):
        ext.nearest(y, x, batch_y + 1, batch)
    assert "batch_size" in ext.knn.__doc__  # PyTorch Geometric looks for the argument there.


@covers("pyg_lib.ops", "fps grid_cluster knn nearest radius")
def test_pyg_lib(ext, device):
    x, y, pyg = clouds()[0], torch.tensor([[2.9], [2.9]]), torch.ops.pyg
    ptr, ptr_y = torch.tensor([0, 3, 5]), torch.tensor([0, 1, 2])
    for each in ext, pyg:
        assert each.fps(x, ptr, 0.5, False).tolist() == [0, 2, 3]
        assert each.grid_cluster(x, torch.tensor([2.0])).tolist() == [0, 0, 1, 0, 2]
        assert each.nearest(y, x, ptr_y, ptr).tolist() == [2, 4]
        assert each.knn(x, y, ptr_x=ptr, ptr_y=ptr_y).tolist() == [[0, 1], [2, 4]]
        assert each.radius(x, y, r=2.0, ptr_x=ptr, ptr_y=ptr_y).tolist() == [[0, 0], [1, 2]]
    assert pyg.knn(x, y[:1], None, None, 2, False, 1).tolist() == [[0, 0], [2, 1]]
    others = pyg.radius(x, x, ptr, ptr, 4.0, 1, 1, True)
    assert others.tolist() == [[0, 1, 2], [1, 0, 0]]
