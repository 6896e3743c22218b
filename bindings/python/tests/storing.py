"""What users store with a release.

Run as a program, it writes under the name that it is given: an ONNX model of every case, a
`torch.export` program that holds every operator, with the cases' arguments, a pickle of every
module, their checkpoint, and the results of them all.
"""

import sys
from pathlib import Path

import every_node
import numpy as np
import strida.onnx
import strida.torch as ops
import strida.torch.spconv as spconv
import torch
from cases import Model, those
from cases._case import Sizes
from torch import nn
from torch.utils._pytree import tree_leaves, tree_map_only
from watching import call_of_every_pass, calls_of_overloads

STORED = Path(__file__).parent / "stored"


class EveryOperator(every_node.EveryNode):
    """The public functions, with all that they put around the operators, and then each by hand."""

    def __init__(self, operators):
        super().__init__()
        self.operators = operators

    def on_stacks(self, points):
        counts, centres = torch.tensor([4, 5]), torch.cat([points[:2], points[:1] + 5])
        sizes = counts, torch.tensor([1, 2])
        distances, three = ops.three_nn(centres, points[:9], *sizes[::-1])
        balls = ops.ball_query(0, 0.6, 3, points[:9], centres, *sizes)
        return [
            ops.grouping_operation(points[:9], balls, *sizes),
            ops.three_interpolate(points, three, distances),
            ops.voxelization(points, *every_node.CUBES, 2, 5),
        ]

    def forward(self, inputs, arguments):
        by_hand = [call(*given) for call, given in zip(self.operators, arguments, strict=True)]
        return tree_leaves([super().forward(*inputs), self.on_stacks(inputs[1]), by_hand])


def every_module(names=None):
    """An entry that a release has stored stays as it is. `names` picks those of one release."""
    torch.manual_seed(0)
    modules = {
        "DeformConv2d": ops.DeformConv2d(4, 2, 1, groups=2),
        "DeformConv2dPack": ops.DeformConv2dPack(4, 2, 3, padding=1),
        "DynamicScatter": ops.DynamicScatter(*every_node.CUBES, True),
        "MaxPool3D": ops.MaxPool3D(2, padding="SAME"),
        "ModulatedDeformConv2d": ops.ModulatedDeformConv2d(4, 2, 1),
        "ModulatedDeformConv2dPack": ops.ModulatedDeformConv2dPack(4, 2, 3, 2, 1),
        "PSROIPool": ops.PSROIPool(2, 2, 0.9, 2, 1),
        "QueryAndGroup": ops.QueryAndGroup(0.6, 3, normalize_xyz=True),
    }
    for axes in "2d", "3d", "1d":

        def layer(name, *arguments, axes=axes, **options):
            return getattr(spconv, name + axes)(*arguments, **options)

        modules[axes] = spconv.SparseSequential(
            layer("SubMConv", 3, 4, 3, indice_key="same"),
            nn.ReLU(),
            layer("SubMConv", 4, 2, 1),
            layer("SparseConv", 2, 3, 3, 2, 1, indice_key="down", record_voxel_count=True),
            layer("SparseInverseConv", 3, 2, 3, "down"),
            layer("SparseMaxPool", 2, 1),
            spconv.Identity(),
            layer("SparseConvTranspose", 2, 2, 2, 2, algo=spconv.ConvAlgo.Native),
            layer("SparseAvgPool", 2),
            spconv.ToDense(),
        )

    def both():
        return spconv.ConcatTable().add(spconv.SparseIdentity()).add(spconv.SparseReLU())

    modules |= {
        "RoIAwarePool3d": ops.RoIAwarePool3d(2, 4, "avg"),
        "RoIPointPool3d": ops.RoIPointPool3d(3),
        "SparseGlobalAvgPool": spconv.SparseGlobalAvgPool(),
        "SparseGlobalMaxPool": spconv.SparseGlobalMaxPool(),
        "tables": nn.Sequential(
            spconv.SparseBatchNorm(3).eval(),
            both(),
            spconv.JoinTable(),
            spconv.SubMConv3d(6, 6, 3, groups=3),
            both(),
            spconv.AddTable(),
            spconv.ToDense(),
        ),
    }
    return nn.ModuleDict({x: modules[x] for x in names or modules}).requires_grad_(False)


def results_of(modules, images, points, boxes):
    cells = (3 * points).int()
    sites = nn.functional.pad(cells, (1, 0)).unique(dim=0)
    flat_sites, line_sites = sites[:, :3].unique(dim=0), sites[:, :2].unique(dim=0)
    volume = spconv.SparseConvTensor(points[: len(sites)], sites, [3, 3, 3], 1)
    arguments = {
        "DeformConv2d": (images, images[:, :2]),
        "DeformConv2dPack": (images,),
        "DynamicScatter": (points, cells),
        "MaxPool3D": (volume.dense(False).to_sparse(4),),
        "ModulatedDeformConv2d": (images, images[:, :2], images[:, :1]),
        "ModulatedDeformConv2dPack": (images,),
        "PSROIPool": (images, torch.tensor([[[1.0], [0], [1], [4], [5]]])),
        "QueryAndGroup": (points[None], points[None, :4], points.t()[None]),
        "2d": (spconv.SparseConvTensor(points[: len(flat_sites)], flat_sites, [3, 3], 1),),
        "3d": (volume,),
        "1d": (spconv.SparseConvTensor(points[: len(line_sites)], line_sites, [3], 1),),
        "RoIAwarePool3d": (boxes, points - 0.5, points),
        "RoIPointPool3d": (points[None] - 0.5, points[None], boxes[None]),
        "SparseGlobalAvgPool": (volume,),
        "SparseGlobalMaxPool": (volume,),
        "tables": (volume,),
    }
    results = {name: module(*arguments[name]) for name, module in modules.items()}
    return tree_map_only(torch.Tensor, torch.Tensor.to_dense, results)


def store_onnx_model(name):
    import onnx  # The tests of the other formats do without it.
    from exporting import exported

    torch.manual_seed(0)
    model = Model(those(lambda each: each.in_graphs)).requires_grad_(False)
    inputs, larger = model.draw(Sizes(7, 2, 2), exact=True), model.draw(Sizes(40, 5, 2))
    dynamic = [
        np.flatnonzero(np.not_equal(a.shape, b.shape)).tolist()
        for a, b in zip(inputs, larger, strict=True)
    ]
    with strida.onnx.own_operators():
        proto = exported(model, inputs, dynamic)
    graph = proto.graph
    values = *graph.input, *graph.output, *graph.value_info, *graph.initializer
    for part in graph, *graph.node, *values:
        del part.metadata_props[:]  # They hold the paths of the sources.
    onnx.save(proto, STORED / f"{name}.onnx")
    arrays = {f"x{i}": x for i, x in enumerate(inputs)}
    arrays |= {f"y{i}": y for i, y in enumerate(tree_leaves(model(*inputs)))}
    np.savez_compressed(STORED / name, **arrays)


def store_program_and_modules(name):
    calls = {}
    for each in call_of_every_pass().items():
        calls |= calls_of_overloads(*each)
    del calls[torch.ops.strida.bev_segments_computed.default]  # Version 1 cannot export it.
    function, arguments = EveryOperator(list(calls)).requires_grad_(False), list(calls.values())
    inputs, sizes = every_node.inputs_of(), torch.export.ShapesCollection()
    for x, axes in zip(inputs, every_node.DYNAMIC, strict=True):
        sizes[x] = dict.fromkeys(axes, torch.export.Dim.AUTO)
    program = torch.export.export(function, (inputs, arguments), dynamic_shapes=sizes)
    program.example_inputs = None
    for node in program.graph.nodes:
        node.meta = {key: value for key, value in node.meta.items() if key != "stack_trace"}
    torch.export.save(program, STORED / f"{name}.pt2")

    modules, inputs = every_module(), every_node.inputs_of(9, 6)
    public = [getattr(package, each) for package in (ops, spconv) for each in package.__all__]
    classes = [x for x in public if isinstance(x, type) and issubclass(x, nn.Module)]
    assert all(any(isinstance(module, each) for module in modules.modules()) for each in classes)
    for parameter in modules.parameters():
        parameter.uniform_(-1, 1)
    results = {"inputs": inputs, "arguments": arguments, "program": function(inputs, arguments)}
    results["modules"] = results_of(modules, *inputs)
    torch.save(results, STORED / f"{name}.results.pt")
    torch.save(modules, STORED / f"{name}.modules.pt")
    torch.save(modules.state_dict(), STORED / f"{name}.checkpoint.pt")


if __name__ == "__main__":
    store_onnx_model(sys.argv[1])
    store_program_and_modules(sys.argv[1])
