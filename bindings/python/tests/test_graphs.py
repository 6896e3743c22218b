"""Each family's cases, through each way of making a graph, and then on other input.

The example has other sizes, strides and values than the later calls, and tensors hold some of the
sizes.
"""

from contextlib import nullcontext
from functools import cache

import onnx
import pytest
import strida.onnx
import strida.torch as ops
import torch
import torch.fx.experimental._config
from cases import CASES, FAMILIES, Model, those
from cases._case import Sizes
from exporting import Wrapped, exported, exported_by_tracing, node_types, results_in, session_of
from strida._records import RECORDS
from strida.torch._onnx._standard import STANDARD
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves
from watching import Operators

pytestmark = pytest.mark.filterwarnings(
    "ignore::torch.jit.TracerWarning", "ignore:.*deprecated", "ignore::DeprecationWarning"
)

EXAMPLE, LARGER, OTHER = Sizes(7, 2, 2), Sizes(40, 5, 2), Sizes(11, 3, 2)
ONE_ROW, NO_ROWS = Sizes(1, 4, 2), Sizes(0, 4, 2)


class Family(Model):
    def __init__(self, family):
        super().__init__(those(lambda each: each.in_graphs, FAMILIES[family]))
        self.requires_grad_(False)
        self.example = self.draw(EXAMPLE)
        self.dynamic = [
            [axis for axis in range(a.dim()) if a.shape[axis] != b.shape[axis]]
            for a, b in zip(self.example, self.draw(LARGER), strict=True)
        ]

    def draw_strided(self):
        """The second axis is the innermost."""
        return [
            x.movedim(1, -1).contiguous().movedim(-1, 1) if x.dim() > 2 else x.t().contiguous().t()
            for x in self.draw(OTHER)
        ]


def check(results, model, inputs, tolerance=0):
    """A failure names its case."""
    expected = {name: tree_leaves(each) for name, each in model(*inputs).items()}
    assert len(results) == len(tree_leaves(expected)), results
    left = map(torch.as_tensor, results)
    for name, each in expected.items():
        close = 1e-5 if CASES[name].composite else tolerance
        assert_close({name: [next(left) for _ in each]}, {name: each}, rtol=close, atol=close)


def traced(model):
    return torch.jit.trace(Wrapped(model), (model.example,), check_trace=False, strict=False)


def program(model, strict=False):
    shapes = [[dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in model.dynamic]]
    given = Wrapped(model), (model.example,)
    return torch.export.export(*given, dynamic_shapes=shapes, strict=strict).module()


def strict_program(model):
    return program(model, strict=True)


def compiled(model, backend="eager", fullgraph=True):
    torch.compiler.reset()
    function = torch.compile(Wrapped(model), fullgraph=fullgraph, dynamic=True, backend=backend)
    # Otherwise sizes that are equal by chance would be one symbol, and others compiled anew.
    with torch.fx.experimental._config.patch(use_duck_shape=False):
        function(model.example)
    return function


def compiled_ahead(model):
    return compiled(model, "aot_eager")


def compiled_in_pieces(model):
    """After a break, strida's own functions are compiled, and their integers become symbols."""
    return compiled(model, fullgraph=False)


# Dynamo is what may freeze a size, and opcheck takes each operator through AOTAutograd. So by
# default, these slow routes take only the families that compute real options or break a graph.
SLOW = {
    strict_program: ["resizing", "regions"],
    compiled_ahead: ["resizing"],
    compiled_in_pieces: ["groups", "sparse"],
}


@pytest.mark.parametrize(
    ("family", "route"),
    [
        pytest.param(x, route, marks=[] if x in SLOW.get(route, FAMILIES) else pytest.mark.full)
        for x in FAMILIES
        for route in (traced, program, compiled, *SLOW)
    ],
)
def test_graphs_give_the_eager_answers(family, route):
    model = Family(family)
    graph = route(model)
    # For other strides, dynamo compiles again. `compiled_ahead` sees to that.
    other = model.draw(OTHER) if route in (compiled, compiled_in_pieces) else model.draw_strided()
    for inputs in model.draw(LARGER), other:
        check(graph(inputs), model, inputs)


@cache
def records_of(family):
    """Those that give values. A graph may drop one whose results are only shapes."""
    model = Family(family)
    with Operators() as seen:
        model(*model.example)
    calls = zip(seen.names, seen.results, strict=True)
    return {name for name, y in calls if any(x.numel() for x in tree_leaves(y))} & set(RECORDS)


@cache
def onnx_of(family, with_own_nodes):
    """Only a family with standard nodes is exported twice."""
    if not with_own_nodes and not records_of(family) & set(STANDARD):
        return onnx_of(family, True)
    model = Family(family)
    with strida.onnx.own_operators() if with_own_nodes else nullcontext():
        proto = exported(model, model.example, model.dynamic)
    onnx.checker.check_model(proto)
    return proto


every_family = pytest.mark.parametrize("family", FAMILIES)


@every_family
def test_our_own_nodes_give_the_eager_answers(family, caplog):
    model, proto = Family(family), onnx_of(family, True)
    assert [x for x in caplog.records if x.name == "onnxscript" and x.levelname == "WARNING"] == []
    assert {x.domain: x.version for x in proto.opset_import}["ai.strida"] == 1
    assert node_types(proto, "ai.strida") >= records_of(family)
    session = session_of(proto)
    for inputs in map(model.draw, [LARGER, OTHER, ONE_ROW, NO_ROWS, Sizes(300, 6, 2)]):
        check(results_in(session, inputs), model, inputs)


@every_family
def test_a_default_export_gives_the_eager_answers(family, run):
    model = Family(family)
    later = [model.draw(sizes) for sizes in (LARGER, OTHER, ONE_ROW, NO_ROWS)]
    results = run(onnx_of(family, False), later, strida.onnx.library_path())
    for found, inputs in zip(results, later, strict=True):
        check(found, model, inputs, 1e-5)


@every_family
def test_the_older_exporter_gives_the_eager_answers(family):
    model = Family(family)
    session = session_of(exported_by_tracing(model, model.example, model.dynamic))
    for inputs in map(model.draw, [LARGER, OTHER, ONE_ROW]):
        check(results_in(session, inputs), model, inputs, 1e-5)


def test_an_exported_program_takes_any_number_of_rows_and_groups():
    def inputs(rows, offsets):
        index = torch.randint(5, (rows, 3))
        return [torch.randn(rows, 3), index, torch.randint(rows + 1, (offsets,)).sort().values]

    def function(x, index, indptr):
        return ops.scatter_mean(x, index, 0, dim_size=5), ops.segment_csr(x, indptr, reduce="max")

    rows, offsets = torch.export.dims("rows", "offsets")
    shapes = [[{0: rows}, {0: rows}, {0: offsets}]]
    graph = torch.export.export(Wrapped(function), (inputs(7, 4),), dynamic_shapes=shapes).module()
    for sizes in (9, 2), (1, 1), (0, 3), (3, 0):
        given = inputs(*sizes)
        assert_close(graph(given), list(function(*given)))
