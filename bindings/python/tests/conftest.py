import gc
import os
import re

import pytest
import strida.torch as ops
import torch

# The peers that this environment is meant to lack. If it is set, any other must be there.
ABSENT_PEERS = os.environ.get("STRIDA_ABSENT_PEERS")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def default_determinism():
    yield
    ops.set_determinism("exact")
    torch.use_deterministic_algorithms(False)


@pytest.fixture(autouse=True)
def graphs_of_this_pytorch(monkeypatch):
    """Of 2.7, the manual promises the tracers, and a `torch.compile` that may break its graph."""
    if torch.__version__ >= "2.8":
        return
    compile, to_onnx = torch.compile, torch.onnx.export

    def skip(*_, **__):
        pytest.skip("it needs a newer torch.export")

    def by_tracing_only(*arguments, dynamo=True, **options):
        return skip() if dynamo else to_onnx(*arguments, dynamo=False, **options)

    monkeypatch.setattr(torch, "compile", lambda *x, fullgraph=False, **y: compile(*x, **y))
    monkeypatch.setattr(torch.export, "export", skip)
    monkeypatch.setattr(torch.export, "load", skip)
    monkeypatch.setattr(torch.onnx, "export", by_tracing_only)


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    if request.param == "cuda":  # cuDNN would round to TF32, and sum in any order.
        monkeypatch.setattr(torch.backends.cudnn, "enabled", False)
    return request.param


@pytest.fixture(params=["newest", "oldest"])
def run(request):
    """Gives an ONNX model's results for each list of inputs, in one version of ONNX Runtime."""
    import oldest_runtime  # A GPU machine may have no ONNX Runtime.

    is_oldest = request.param == "oldest"
    if is_oldest and oldest_runtime.FOLDER is None:
        pytest.skip(
            "could not import 'onnxruntime' at its oldest: STRIDA_OLDEST_ONNXRUNTIME is not set"
        )

    def results(model, cases, library=None):
        feeds = [{f"x{i}": x.numpy() for i, x in enumerate(inputs)} for inputs in cases]
        runner = oldest_runtime.results_there if is_oldest else oldest_runtime.results_here
        version, found = runner(model.SerializeToString(), library, feeds)
        assert version.startswith(oldest_runtime.VERSION + ".") or not is_oldest
        return found

    return results


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "cuda"], help="run only the tests of this device")
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")


def pytest_collection_finish():
    """The compilers make many objects, and each collection would visit all that is imported."""
    gc.freeze()
    gc.set_threshold(100_000)


def failed_without_its_peer(report):
    """A test asks for a peer with `pytest.importorskip`, whose reason names it."""
    if ABSENT_PEERS is not None and report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2]
        peer = re.search(r"could not import '(\w+)", reason)
        if peer and peer[1] not in ABSENT_PEERS.split():
            report.outcome = "failed"
            report.longrepr = f"{reason}\nSTRIDA_ABSENT_PEERS does not list {peer[1]}."
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failed_without_its_peer((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return failed_without_its_peer((yield))


class ModuleWithPeers(pytest.Module):
    """A GPU machine may have no more than PyTorch and torchvision, and no network."""

    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            cause = error.__cause__
            if isinstance(cause, ModuleNotFoundError):
                if cause.name.partition(".")[0] not in ("strida", "torch", "torchvision"):
                    pytest.skip(f"{self.name} needs {cause.name}")
            raise


def pytest_pycollect_makemodule(module_path, parent):
    if parent.config.getoption("device"):
        return ModuleWithPeers.from_parent(parent, path=module_path)


def pytest_collection_modifyitems(config, items):
    """On one device, graphs and streams come first, and the compiler's slow tests last."""
    device = config.getoption("device")

    def is_wanted(item):
        if item.get_closest_marker("full") and not config.getoption("full"):
            return False
        given = item.callspec.params if hasattr(item, "callspec") else {}
        return device in (None, given.get("device")) or item.path.name == "test_gpu.py"

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)
    if device:
        places = {
            "test_gpu.py": -2,
            "test_families.py": -1,
            "test_tracing.py": 1,
            "test_coverage.py": 2,
        }
        items.sort(key=lambda item: places.get(item.path.name, 0))
