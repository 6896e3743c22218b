import pytest
import strida.torch as ops
import torch


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def default_determinism():
    yield
    ops.set_determinism("exact")
    torch.use_deterministic_algorithms(False)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return request.param


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "cuda"], help="run only the tests of this device")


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
    """Graphs and streams come first, and the compiler's slow tests last."""
    if chosen := config.getoption("device"):

        def uses_it(item):
            given = item.callspec.params if hasattr(item, "callspec") else {}
            return given.get("device") == chosen or item.path.name == "test_gpu.py"

        config.hook.pytest_deselected(items=[item for item in items if not uses_it(item)])
        places = {"test_gpu.py": -2, "test_families.py": -1, "test_tracing.py": 1}
        items[:] = sorted(filter(uses_it, items), key=lambda item: places.get(item.path.name, 0))
