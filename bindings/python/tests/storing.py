"""What users store with a release, beside the ONNX model that every_node.py writes.

Run as a program, it writes under the name that it is given: a `torch.export` program that holds
every operator, a pickle of every module, their checkpoint, and the results of them all.
"""

import sys
from pathlib import Path

import every_node
import strida.torch as ops
import strida.torch.spconv as spconv
import torch
from strida.torch._dispatcher._operators import OPERATORS
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

STORED = Path(__file__).parent / "stored"


def overloads():
    passes = [each for forward in OPERATORS.values() for each in (forward, forward.backward)]
    return {overload: each for each in passes if each for overload in each.overloads}


class FirstCalls(TorchDispatchMode):
    """Keeps the arguments of each of our operators' first call."""

    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, _, arguments=(), options=None):
        if operator.namespace == "strida":
            copies = tree_map_only(torch.Tensor, lambda x: x.detach().clone(), arguments)
            self.calls.setdefault(operator, copies)
        return operator(*arguments, **(options or {}))


def call_of_every_overload():
    """With the backward passes and the tangents, which a program that differentiates holds."""
    inputs = [x.requires_grad_() for x in every_node.inputs_of(5, 3)]
    images, shares = inputs[0], torch.rand(2, 1, 2, 1, 1)
    values, places = images.flatten(2).mT.unflatten(2, (2, 2)), torch.rand(2, 1, 2, 1, 1, 2)
    with FirstCalls() as seen:
        torch.ops.strida.topk(inputs[1].detach(), 2, False)
        pooled = torch.ops.strida.max_pool2d(images, [2, 2], [1, 1], [0, 0])
        results = tree_leaves([pooled, every_node.EveryNode()(*inputs)])
        sum(y.sum() for y in results if y.requires_grad).backward()
        for sample, at in [
            (lambda at: ops.grid_sample(images, at), torch.rand(2, 1, 1, 2)),
            (lambda at: ops.multi_scale_deformable_attn(values, [(3, 4)], at, shares), places),
        ]:

            def moved(at, sample=sample):
                return torch.func.jvp(sample, (at,), (torch.ones_like(at),))[1].sum()

            torch.func.grad(moved)(at)
            torch.func.jvp(moved, (at,), (at,))
    for overload, operator in overloads().items():
        given = list(operator.complete(seen.calls.get(operator.overloads[0], ())))
        if given and overload not in seen.calls:
            for at, parameter in enumerate(overload._schema.arguments):
                if str(parameter.type) == "Tensor":
                    given[at] = torch.as_tensor(given[at])
            seen.calls[overload] = given
    return seen.calls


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


def every_module():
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
    for axes in "2d", "3d":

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
    return nn.ModuleDict(modules).requires_grad_(False)


def results_of(modules, images, points, _):
    cells = (3 * points).int()
    sites = nn.functional.pad(cells, (1, 0)).unique(dim=0)
    flat_sites = sites[:, :3].unique(dim=0)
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
    }
    results = {name: module(*arguments[name]) for name, module in modules.items()}
    return tree_map_only(torch.Tensor, torch.Tensor.to_dense, results)


def store(name):
    calls = call_of_every_overload()
    assert set(calls) == set(overloads())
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
    for parameter in modules.parameters():
        parameter.uniform_(-1, 1)
    results = {"inputs": inputs, "arguments": arguments, "program": function(inputs, arguments)}
    results["modules"] = results_of(modules, *inputs)
    torch.save(results, STORED / f"{name}.results.pt")
    torch.save(modules, STORED / f"{name}.modules.pt")
    torch.save(modules.state_dict(), STORED / f"{name}.checkpoint.pt")


if __name__ == "__main__":
    store(sys.argv[1])
