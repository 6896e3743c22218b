"""What a GPU's extension is given. A stand-in takes its place, so these need no GPU."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import strida.torch as ops
import torch
from strida.torch._dispatcher import _native


@pytest.fixture
def call_on(monkeypatch):
    """Makes a call on a device. Gives the current device, and (device, stream, atomics), in it."""
    current, seen = [0], []

    @contextmanager
    def switch(index):
        current.append(index)
        yield
        current.pop()

    def call(index):
        _native.call_on_gpu("watched", "forward", torch.device("cuda", index), ())
        assert current == [0]
        return seen.pop()

    def watch(framework, place, arguments):
        seen.append((current[-1], place[:3]))

    records = {"watched": SimpleNamespace(forward=watch)}
    monkeypatch.setattr(_native, "records_for", lambda _: records)
    monkeypatch.setattr(torch.cuda, "device", switch)
    monkeypatch.setattr(torch._C, "_cuda_getCurrentRawStream", lambda n: 70 + n, raising=False)
    return call


def test_a_call_runs_on_its_tensors_device_and_stream(call_on):
    assert call_on(1) == (1, (1, 71, False))


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("level", ["exact", "atomics", "torch"])
def test_determinism_reaches_other_threads(call_on, level, deterministic):
    assert ops.set_determinism(level) == "exact"
    torch.use_deterministic_algorithms(deterministic)
    with ThreadPoolExecutor(1) as other:
        _, (_, _, atomics) = other.submit(call_on, 0).result()
    assert atomics == {"exact": False, "atomics": True, "torch": not deterministic}[level]


def test_an_unknown_determinism_changes_nothing():
    with pytest.raises(ValueError, match="one of exact, atomics, torch"):
        ops.set_determinism("fast")
    assert ops.set_determinism("exact") == "exact"


@pytest.mark.parametrize(("hip", "module"), [(None, "strida._cuda"), ("6.4", "strida._hip")])
def test_rocm_has_its_own_extension(monkeypatch, hip, module):
    monkeypatch.setattr(torch.version, "hip", hip)
    monkeypatch.setattr(_native, "import_module", lambda name: name)
    monkeypatch.setattr(_native, "records_of", lambda extension: extension)
    assert _native.records_for.__wrapped__("cuda") == module
