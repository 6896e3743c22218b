"""The one list of operators. Each other file here is a family, whose `CASES` get every sweep.

| sweep | in |
|---|---|
| derivatives and vmap | test_derivatives.py |
| devices, types and peers | test_families.py, test_peers.py, test_gpu.py |
| compile, export, ONNX and tensors without data | test_graphs.py, test_tracing.py |
| NumPy, flags, and opcheck | test_numpy.py, test_mistakes.py, test_coverage.py |
"""

import pkgutil
from importlib import import_module

import strida.torch
import torch
from torch.utils._pytree import tree_leaves

from ._case import Sizes

FAMILIES = {
    file.name: import_module(f".{file.name}", __name__).CASES
    for file in pkgutil.iter_modules(__path__)
    if not file.name.startswith("_")
}
CASES = {name: each for family in FAMILIES.values() for name, each in family.items()}
assert len(CASES) == sum(map(len, FAMILIES.values())), "two cases have one name"

SMALL, MEDIUM, LARGE = Sizes(4, 2, 1), Sizes(40, 3, 2), Sizes(300, 6, 4)


def those(condition, among=CASES):
    """The names of the cases that meet it."""
    return [name for name in among if condition(CASES[name])]


DIFFERENTIABLE = those(lambda each: each.variables and each.derivatives > 0)
NEVER_WAITING = those(lambda each: not each.waits and not each.has_options)


class Model(torch.nn.Module):
    """Some cases as one module. It takes the inputs of them all, and gives the results by name."""

    def __init__(self, names, library=strida.torch, dtype=torch.float32, device="cpu"):
        super().__init__()
        cases = {name: CASES[name] for name in names}
        self.library, self.dtype, self.device = library, dtype, device
        self.inputs = list(dict.fromkeys(x for each in cases.values() for x in each.inputs))
        self.variables = {
            x for each in cases.values() if each.derivatives > 0 for x in each.variables
        }
        self.steps = [
            (name, each.call, [self.inputs.index(x) for x in each.inputs])
            for name, each in cases.items()
        ]
        self.layers = torch.nn.ModuleDict(
            {name: each.layer(library) for name, each in cases.items() if each.layer}
        )
        generator = torch.Generator().manual_seed(0)
        for parameter in self.parameters():
            parameter.data = torch.randint(-20, 21, parameter.shape, generator=generator) / 64
        self.to(device, dtype)

    def draw(self, sizes, exact=False):
        """Exact reals are multiples of 1/64, so that no search or suppression turns on rounding."""
        drawn = [each.draw(sizes) for each in self.inputs]
        return self.take(
            (64 * x).round() / 64 if exact and x.is_floating_point() else x for x in drawn
        )

    def take(self, tensors):
        """Inputs, in this model's type and on its device."""
        return [
            x
            if each.role == "option"
            else x.to(self.device, self.dtype if x.is_floating_point() else x.dtype)
            for each, x in zip(self.inputs, tensors, strict=True)
        ]

    def forward(self, *given):
        return {
            name: call(
                self.layers[name] if name in self.layers else self.library,
                *[given[at] for at in places],
            )
            for name, call, places in self.steps
        }

    def both_passes(self, inputs, upstream=torch.Tensor.detach, function=None):
        """The results, and then the gradients for `upstream(result)`."""
        given = [
            x.detach().requires_grad_(each in self.variables)
            for each, x in zip(self.inputs, inputs, strict=True)
        ]
        results = tree_leaves((function or self)(*given))
        outputs = [y for y in results if y.requires_grad]
        leaves = [x for x in (*given, *self.parameters()) if x.requires_grad]
        if leaves:
            results += torch.autograd.grad(outputs, leaves, [upstream(y) for y in outputs])
        return [x.detach() for x in results]


def case(name, device="cpu", requires_grad=True):
    """Its first real result as a function of its variables, and those, small and in double."""
    torch.manual_seed(0)
    model = Model([name], dtype=torch.float64, device=device).requires_grad_(False)
    inputs = model.draw(SMALL)
    places = [model.inputs.index(x) for x in CASES[name].variables]

    def function(*variables):
        given = list(inputs)
        for at, x in zip(places, variables, strict=True):
            given[at] = x
        return [y for y in tree_leaves(model(*given)) if y.is_floating_point()][0]

    return function, tuple(inputs[at].clone().requires_grad_(requires_grad) for at in places)
