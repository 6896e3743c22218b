"""What a GPU's extension is given. A stand-in takes its place, so these need no GPU."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import strida.torch as ops
import torch
from strida.torch import _native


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
        _native.call("watch", torch.device("cuda", index))
        assert current == [0]
        return seen.pop()

    extension = SimpleNamespace(watch=lambda place: seen.append((current[-1], place[:3])))
    monkeypatch.setattr(_native, "_extension", lambda _: extension)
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
    assert _native._extension.__wrapped__("cuda") == module


def test_a_result_keeps_its_block():
    blocks = _native._Blocks(torch.device("cpu"))
    _, address = blocks.allocate(512), blocks.allocate(64)
    result = blocks.tensor(address + 8, "int32", [3, 2])
    assert (result.data_ptr(), result.dtype, result.stride()) == (address + 8, torch.int32, (2, 1))
    assert result.untyped_storage().data_ptr() == address
    assert blocks.tensor(0, "int64", [0, 4]).shape == (0, 4)
