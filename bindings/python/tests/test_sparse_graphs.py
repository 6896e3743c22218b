"""Every sparse function and module gives the eager answer from a graph, on other inputs too."""

import copy
import io
from functools import partial

import pytest
import strida.torch as ops
import strida.torch.spconv as spconv
import torch
from exporting import Wrapped, exported, exported_by_tracing, results_in, session_of
from torch import nn
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves

pytestmark = pytest.mark.filterwarnings(
    "ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning", "ignore::FutureWarning"
)


def scan(seed, grid, share=0.3):
    """Features, indices, the grid in a tensor, and dense cells. An odd seed gives other strides."""
    torch.manual_seed(seed)
    cells = (torch.rand(*grid, 1) < share) * torch.randn(*grid, 2)
    indices = cells[..., 0].nonzero().int()
    indices = indices[torch.randperm(len(indices))]
    features = torch.randn(len(indices), 2)
    if seed % 2:
        features, indices, cells = (x.mT.contiguous().mT for x in (features, indices, cells))
    return [features, indices, torch.tensor(grid), cells]


EXAMPLE, DYNAMIC = scan(0, (2, 4, 5, 6)), [(0,), (0,), (), (0, 1, 2, 3)]
OTHERS = [scan(1, (3, 7, 4, 9)), scan(2, (2, 3, 4, 4), 0)]


def jit_trace(model):
    stored = io.BytesIO()
    torch.jit.save(torch.jit.trace(Wrapped(model), (EXAMPLE,), check_trace=False), stored)
    return torch.jit.load(io.BytesIO(stored.getvalue()))


def export(model):
    shapes = [[dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in DYNAMIC]]
    return torch.export.export(Wrapped(model), (EXAMPLE,), dynamic_shapes=shapes).module()


def compile_whole(model, backend="eager"):
    torch.compiler.reset()
    return torch.compile(Wrapped(model), fullgraph=True, dynamic=True, backend=backend)


def compile_ahead(model):
    return compile_whole(model, "aot_eager")


def in_onnx_runtime(proto):
    return partial(results_in, session_of(proto))


def onnx_by_export(model):
    return in_onnx_runtime(exported(model, EXAMPLE, DYNAMIC))


def onnx_by_trace(model):
    return in_onnx_runtime(exported_by_tracing(model, EXAMPLE, DYNAMIC))


GRAPHS = jit_trace, export, onnx_by_export, onnx_by_trace


class Block(spconv.SparseModule):
    """A residual block that calls its own norm, as OpenPCDet's does."""

    def __init__(self):
        super().__init__()
        self.layer, self.norm = spconv.SubMConv3d(2, 2, 3, indice_key="near"), nn.BatchNorm1d(2)
        nn.init.uniform_(self.norm.running_mean)

    def forward(self, x):
        y = self.layer(x)
        return y.replace_feature(self.norm(y.features)) + x


class Everything(nn.Module):
    def __init__(self):
        super().__init__()
        self.solid = spconv.SparseSequential(
            spconv.SparseConvTranspose3d(2, 2, 2, 2, record_voxel_count=True),
            Block(),
            spconv.SparseMaxPool3d(3, 2, 1, indice_key="down"),
            spconv.SparseInverseConv3d(2, 3, 3, "down"),
            spconv.SubMConv3d(3, 2, 3, indice_key="near"),
            spconv.SparseAvgPool3d(3, 2),
        )
        self.flat = spconv.SparseSequential(
            spconv.SparseConv2d(2, 2, 1, 2, indice_key="thin"),
            spconv.SparseInverseConv2d(2, 3, 1, "thin"),
            spconv.SubMConv2d(3, 3, 1),
            nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2), spconv.Identity()),
            spconv.SparseConvTranspose2d(2, 2, 2, 2),
            spconv.SparseMaxPool2d(2),
            spconv.SparseAvgPool2d(2),
        )
        self.line = spconv.SparseSequential(
            spconv.SparseConvTranspose1d(2, 4, 2, 2, groups=2),
            spconv.ConcatTable().add(spconv.SubMConv1d(4, 4, 3, groups=4)).add(spconv.SparseReLU()),
            spconv.AddTable(),
            spconv.SparseConv1d(4, 2, 2, 2, indice_key="short"),
            spconv.SparseInverseConv1d(2, 2, 2, "short"),
            spconv.ConcatTable()
            .add(spconv.SubMConv1d(2, 2, 1, groups=2))
            .add(spconv.SparseIdentity()),
            spconv.JoinTable(),
            spconv.SparseMaxPool1d(2),
            spconv.SparseAvgPool1d(2),
        )
        self.norm = spconv.SparseBatchNorm(4)
        self.pools = nn.ModuleList([spconv.SparseGlobalMaxPool(), spconv.SparseGlobalAvgPool()])
        self.voxels = spconv.utils.PointToVoxel([0.5, 0.5], [-1, -1, 1, 1], 2, 9, 3)
        self.to_dense = spconv.ToDense()
        self.left, self.right = (spconv.SparseConv3d(2, 2, 3, 2, 1) for _ in range(2))

    def forward(self, features, indices, grid, cells):
        held = spconv.SparseConvTensor(features, indices, grid[1:], grid[0])
        # As Pointcept finds it. The row of zeros is for the empty scan.
        ends = nn.functional.pad(indices, (0, 0, 0, 1)).amax(0) + 2
        found = spconv.SparseConvTensor(features, indices, list(ends[1:]), ends[0])
        flat = spconv.SparseConvTensor.from_dense(cells[:, 0])
        results = [self.solid(held), self.flat(flat), self.left(found) + self.right(found) + 1]
        # Without the other two axes, many sites repeat.
        line = spconv.SparseConvTensor(features, indices[:, ::3], grid[3:], grid[0])
        results.append(self.norm(self.line(line)))
        results.append(spconv.functional.sparse_add(line, line.replace_feature(features.sin())))
        voxels = self.voxels.generate_voxel_with_id(features, empty_mean=True)
        return [
            [pool(held) for pool in self.pools],
            voxels,
            spconv.utils.gather_features_by_pc_voxel_id(voxels[0], voxels[3]),
            [(x.features, x.indices, self.to_dense(x)) for x in results],
            flat.dense(False),
            ops.sparse_max_pool3d_coo(indices.t(), features, grid, 3, 2, "SAME"),
            ops.sparse_max_pool3d_coo(indices.t(), features, cells.shape[:4], 2, ceil_mode=True),
        ]


@pytest.mark.parametrize(
    "graph_of", [*GRAPHS, compile_whole, pytest.param(compile_ahead, marks=pytest.mark.full)]
)
def test_other_scans(graph_of):
    model = Everything().eval()
    graph = graph_of(model)
    for inputs in OTHERS:
        with torch.no_grad():
            assert_close(graph(inputs), tree_leaves(model(*inputs)))


def test_every_public_name_has_a_case():
    modules = list(Everything().modules())
    classes = {kind.__name__ for module in modules for kind in type(module).__mro__}
    called = set(Everything.forward.__code__.co_names)
    take_no_tensors = {"ConvAlgo", "conv", "convert_state_dict", "modules", "pool", "tables"}
    assert set(spconv.__all__) - classes - called == take_no_tensors


def test_a_pool_of_coo_tensors():
    pool = ops.MaxPool3D(2)
    example, *others = (inputs[3].to_sparse(4) for inputs in (EXAMPLE, *OTHERS))
    torch.compiler.reset()
    for graph in torch.jit.trace(pool, example, check_trace=False), torch.compile(pool):
        for x in others:
            assert_close(graph(x), pool(x))
    with pytest.raises(NotImplementedError, match="sparse_max_pool3d_coo"):
        torch.export.export(pool, (example,))


class Moving(nn.Module):
    """Moves its sites by the last number of `grid`, which is right only if that is 6."""

    def __init__(self, use):
        super().__init__()
        self.use, self.layer = use, spconv.SubMConv3d(2, 2, 3, indice_key="near")

    def forward(self, features, indices, grid, cells):
        x = self.layer(spconv.SparseConvTensor(features, indices.clone(), [20, 20, 20], 20))
        if self.use == "+":
            return (
                x + spconv.SparseConvTensor(features, indices + grid[3] - 6, [20] * 3, 20)
            ).features
        if self.use == "edit":
            x.indices.add_(grid[3] - 6)
        else:
            x = spconv.SparseConvTensor(
                x.features, x.indices, [20, 20, 14 + grid[3]], 20, indice_dict=x.indice_dict
            )
        return self.layer(x).features


@pytest.mark.parametrize("graph_of", [*GRAPHS, compile_ahead])
@pytest.mark.parametrize("use", ["+", "edit", "shape"])
def test_a_graph_checks_its_sites(graph_of, use):
    model = Moving(use).requires_grad_(False)
    graph = graph_of(model)
    assert_close(graph(EXAMPLE), [model(*EXAMPLE)])
    with pytest.raises(Exception, match="expected the same sites in the same order"):
        graph([*EXAMPLE[:2], EXAMPLE[2] + 1, EXAMPLE[3]])


def test_a_compiled_norm_trains_as_an_eager_one():
    model = spconv.SparseSequential(
        spconv.SparseConv3d(2, 2, 1, 2, record_voxel_count=True), nn.BatchNorm1d(2)
    )
    twin = copy.deepcopy(model)

    def step(model, features, indices):
        return model(spconv.SparseConvTensor(features, indices, [4, 5, 6], 2)).features

    torch.compiler.reset()
    compiled = torch.compile(step, fullgraph=True, backend="aot_eager")
    features, indices = EXAMPLE[:2]
    # No window holds a site at an odd position.
    for sites in indices, torch.tensor([0, 1, 1, 1], dtype=torch.int32).expand(1, 4):
        outcomes = []
        for run, each in (compiled, model), (step, twin):
            out = run(each, features[: len(sites)], sites)
            gradients = torch.autograd.grad(out.sin().sum(), list(each.parameters()))
            outcomes.append((out, gradients, each.state_dict()))
        assert_close(*outcomes)
    assert len(out) == 0 and twin[1].num_batches_tracked == 1
