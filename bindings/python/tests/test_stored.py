"""What users stored with a release gives the results that it gave then."""

from functools import partial

import pytest
import storing
import torch
from storing import STORED

assert_close = partial(torch.testing.assert_close, rtol=1e-5, atol=1e-5)
pytestmark = pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.pt2")))


def test_a_program(name):
    stored = torch.load(STORED / f"{name}.results.pt")
    program = torch.export.load(STORED / f"{name}.pt2").module()
    assert_close(program(stored["inputs"], stored["arguments"]), stored["program"])


def test_pickled_modules(name):
    stored = torch.load(STORED / f"{name}.results.pt")
    modules = torch.load(STORED / f"{name}.modules.pt", weights_only=False)
    assert_close(storing.results_of(modules, *stored["inputs"]), stored["modules"])
    assert repr(modules) == repr(storing.every_module(modules))


def test_a_checkpoint(name):
    stored = torch.load(STORED / f"{name}.results.pt")
    modules = storing.every_module(stored["modules"])
    modules.load_state_dict(torch.load(STORED / f"{name}.checkpoint.pt"))
    assert_close(storing.results_of(modules, *stored["inputs"]), stored["modules"])
