"""Calls the stand-ins' entry points as upstream's Python does, without installing them."""

from contextlib import contextmanager
from functools import wraps
from inspect import signature

import torch
from strida.dropin._finder import CLAIMS, modules_of
from torch.testing import assert_close
from watching import Operators

MEMBERS = {name: each for package in CLAIMS for name, each in modules_of(package).items()}
COVERED = set()

# The records that only list or renumber indices, which a backward pass may need again.
INDEXING = {"bev_segments", "segments", "stack_indices"}


def covers(module, names):
    """Gives a test the module as `ext`, and fails it unless it takes each of the entry points."""
    (module,) = (name for name in MEMBERS if f".{name}".endswith(f".{module}"))
    COVERED.update((module, name) for name in names.split())

    def decorate(test):
        @wraps(test)
        def run(**fixtures):
            taken = set()

            class Module:
                def __getattr__(self, name):
                    taken.add(name)
                    return MEMBERS[module][name]

            with torch.device(fixtures["device"]):
                test(Module(), **fixtures)
            assert taken == set(names.split())

        run.__signature__ = signature(test).replace(
            parameters=list(signature(test).parameters.values())[1:]
        )
        return run

    return decorate


def unset(like, dtype=None):
    """A buffer that an entry point must fill."""
    return torch.full_like(like, 77, dtype=dtype, requires_grad=False)


def ints(numbers):
    return torch.tensor(numbers, dtype=torch.int32)


def both_passes(reference, *inputs):
    """Its result, an upstream gradient, and the inputs' gradients."""
    leaves = [x.clone().requires_grad_() for x in inputs]
    out = reference(*leaves)
    d_out = torch.randn_like(out)
    return out.detach(), d_out, *torch.autograd.grad(out, leaves, d_out)


@contextmanager
def filling(*expected):
    """Gives a buffer for each tensor, and then checks that it holds the same."""
    buffers = [unset(x) for x in expected]
    yield buffers[0] if len(buffers) == 1 else buffers
    assert_close(buffers, list(expected))


@contextmanager
def only_backward():
    with Operators() as watched:
        yield
    assert len(set(watched.names) - INDEXING) == 1
    assert all("_backward" in name for name in set(watched.names) - INDEXING)
