"""Nothing public lacks a case, and every record passes `torch.library.opcheck`."""

import pytest
import strida.torch as ops
import torch
from strida._records import RECORDS
from watching import PASSES, call_of_every_function, call_of_every_pass, calls_of_overloads


def test_every_public_function_has_a_case():
    take_no_tensors = {"patch", "release_workspace", "set_determinism"}
    assert set(ops.__all__) - set(call_of_every_function()) == take_no_tensors


def has_second_derivatives(record):
    return all(
        x.role != "nonlinear" or (x.tangent and RECORDS[x.tangent].backward) for x in record.inputs
    )


@pytest.mark.parametrize(
    ("name", "overload"),
    [
        # The others differ only in taking some options as tensors, as test_graphs.py gives them.
        pytest.param(name, x, id=x._opname, marks=[pytest.mark.full] * (x._opname != name))
        for name, each in PASSES.items()
        for x in each.overloads
    ],
)
def test_opcheck(device, name, overload):
    calls = call_of_every_pass(device)
    assert name in calls, f"no case reaches {name}"
    arguments = calls_of_overloads(name, calls[name])[overload]
    record = RECORDS[name.removesuffix("_backward")]
    variables = record.variables
    if name != record.name:
        variables = [*variables, PASSES[name].d_out_at] if has_second_derivatives(record) else []
    given = tuple(
        x.detach().requires_grad_()
        if at in variables and record.backward and torch.is_tensor(x)
        else x
        for at, x in enumerate(arguments)
    )
    assert set(torch.library.opcheck(overload, given).values()) == {"SUCCESS"}
