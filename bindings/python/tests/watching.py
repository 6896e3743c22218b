"""What the cases call: the public functions, and below them the dispatcher's operators."""

from functools import cache

import strida.torch as ops
import torch
from cases import CASES, DIFFERENTIABLE, SMALL, Model, case, those
from strida.torch import spconv
from strida.torch._dispatcher._operators import OPERATORS
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only


class Operators(TorchDispatchMode):
    """Notes the calls of strida's operators that reach the dispatcher."""

    def __init__(self):
        super().__init__()
        self.names, self.results, self.first_calls = [], [], {}

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        if operator.namespace == "strida":
            self.names.append(operator._opname)
            self.results.append(result)
            self.first_calls.setdefault(operator, args)
        return result


@cache
def call_of_every_function():
    """For each public name that a case calls, the arguments and the keywords of its first call."""
    calls = {}

    class Watched:
        def __getattr__(self, name):
            def call(*arguments, **options):
                calls.setdefault(name, (arguments, options))
                return getattr(ops, name)(*arguments, **options)

            return call

    model = Model(CASES, Watched())
    model(*model.draw(SMALL))
    return calls


PASSES = {x.name: x for each in OPERATORS.values() for x in (each, each.backward) if x}


@torch.no_grad()
def infer_with_a_folded_norm(device):
    """No case does, since its record is never in a graph and has no derivative."""
    layers = spconv.SparseSequential(spconv.SubMConv3d(2, 3, 3), torch.nn.BatchNorm1d(3))
    sites = torch.ones(1, 2, 2, 2, device=device).nonzero().int()
    features = torch.rand(8, 2, device=device)
    layers.to(device).eval()(spconv.SparseConvTensor(features, sites, [2, 2, 2], 1))


@cache
def call_of_every_pass(device="cpu"):
    """For each of the `PASSES` that the cases or their derivatives reach, its first arguments."""
    with Operators() as seen:
        for name in CASES:
            model = Model([name], dtype=torch.float64, device=device)
            model.both_passes(model.draw(SMALL))
        for name in those(lambda each: each.derivatives == 2, DIFFERENTIABLE):
            function, inputs = case(name, device, requires_grad=False)

            def tangent(*at, function=function):
                return torch.func.jvp(function, at, at)[1].sum()

            torch.func.grad(tangent, tuple(range(len(inputs))))(*inputs)
            torch.func.jvp(tangent, inputs, inputs)
        infer_with_a_folded_norm(device)
    calls = tree_map_only(torch.Tensor, lambda x: x.detach().clone(), seen.first_calls)
    return {
        name: each.complete(calls[each.overloads[0]])
        for name, each in PASSES.items()
        if each.overloads[0] in calls
    }


def calls_of_overloads(name, arguments):
    """A pass's arguments for each of its overloads, which take some of the options as tensors."""
    types = PASSES[name].computed
    return {
        overload: tuple(
            torch.tensor(x, dtype=types[at]) if at in held else x for at, x in enumerate(arguments)
        )
        for held, overload in PASSES[name].variants.items()
    }
