"""Which imports get a stand-in, in which processes. Each test starts an interpreter."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest
from strida.dropin._finder import CLAIMS

BROKEN = "raise OSError('undefined symbol')"


@pytest.fixture
def python(tmp_path):
    """Runs Python in a folder that it first fills. Packages in its `site` count as installed."""

    def run(*arguments, files, within=".", fails=False):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(dedent(text))
        path = [str(tmp_path / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path / within,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode != 0) == fails, done.stderr
        return done if fails else done.stdout.splitlines()

    return run


def test_nothing_happens_until_it_is_called_and_then_only_what_is_asked(python):
    program = """
        import os, sys
        from importlib.util import find_spec
        before = list(sys.meta_path), dict(os.environ)
        import strida.dropin as dropin
        assert before == (sys.meta_path, os.environ)
        import torch_cluster
        for arguments in {}, {"only": ["spconv", "sparse"]}, {"cpu": "yes"}:
            try:
                dropin.install(**arguments)
            except (RuntimeError, ValueError) as error:
                print(error)
        assert before == (sys.meta_path, os.environ)
        dropin.install("flash_attn")
        dropin.install(["mmcv._ext", "flash_attn"], cpu=True)
        names = "flash_attn", "mmcv._ext", "cumm"
        print(*(find_spec(name).origin == "strida.dropin" for name in names))
        print("torch" in sys.modules)
    """
    real = {f"site/{x}.py": "" for x in ("torch_cluster", "cumm", "mmcv/__init__")}
    imported, unknown, flag, *rest = python("main.py", files={"main.py": program, **real})
    assert "torch_cluster: already imported" in imported
    assert "some of spconv, torch_scatter" in unknown and "got 'sparse'" in unknown
    assert "cpu: expected a bool" in flag
    assert rest == ["True True False", "False"]


def test_it_takes_the_names_of_broken_builds(python):
    program = """
        import sys
        from importlib import import_module
        try:
            import torch_scatter
        except OSError:
            assert "torch_scatter.scatter" in sys.modules
        import strida.dropin
        strida.dropin.install()
        from strida.dropin._finder import CLAIMS, modules_of
        for package in CLAIMS:
            for name in modules_of(package):
                if import_module(name).__spec__.origin != "strida.dropin":
                    print(name)
        strida.dropin.install()
        import spconv, strida.torch.spconv, torch_scatter
        from torch_scatter.scatter import scatter
        assert torch_scatter.scatter is scatter
        assert spconv.pytorch.conv.SubMConv3d is strida.torch.spconv.SubMConv3d
        assert not hasattr(spconv.utils, "VoxelGeneratorV2")  # OpenPCDet tells versions by it.
        try:
            import spconv.build
        except ModuleNotFoundError as error:
            print(error.name)
    """
    files = {"main.py": program}
    for name in (name.replace(".", "/") for names in CLAIMS.values() for name in names):
        files |= {
            f"site/{name.partition('/')[0]}/__init__.py": "",
            f"site/{name}/__init__.py": BROKEN,
        }
    files["site/pcdet/version/__init__.py"] = files["site/spconv/build.py"] = ""
    files["site/torch_scatter/__init__.py"] = f"from . import scatter\n{BROKEN}"
    files["site/torch_scatter/scatter.py"] = ""
    assert python("main.py", files=files) == ["pcdet.version", "spconv.build"]


def test_checkouts_that_were_never_built(python):
    program = """
        import pcdet, pointnet2_ops, pointops
        print(pcdet.__version__, pointops.found.__name__, pointnet2_ops.found.__name__)
    """
    files = {
        "tools/main.py": program,
        "pcdet/__init__.py": "from .version import __version__",
        "tools/libs/pointops/__init__.py": BROKEN,
        "tools/libs/pointops/functions/__init__.py": "from .query import found",
        "tools/libs/pointops/functions/query.py": "from pointops._C import knn_query_cuda as found",
        "tools/pointnet2_ops_lib/pointnet2_ops/__init__.py": "from ._ext import three_nn as found",
    }
    launcher = "-m", "strida.dropin", "main.py"
    assert python(*launcher, files=files, within="tools") == ["0.6.0 knn_query_cuda three_nn"]
    elsewhere = python(*launcher, files={"other/main.py": program}, within="other", fails=True)
    assert "No module named 'pcdet'" in elsewhere.stderr
    program = """
        import sys
        from importlib.util import find_spec
        sys.path.insert(0, "libs")
        print(*(find_spec(x).origin.split("/")[-3] for x in ("pcdet", "pointops")))
    """
    files = {"tools/main.py": program, "site/pcdet/__init__.py": ""}
    assert python(*launcher, files=files, within="tools") == ["site pointops"]


def test_the_launcher_runs_a_program_as_python_would(python):
    program = """
        import sys, beside, checkout, hidden
        print(__name__, sys.argv[1:], hidden.place)
        sys.exit(3)
    """
    files = {"demo/main.py": program, "demo/beside.py": "", "checkout.py": ""}
    files |= {"hidden.py": "place = 'here'", "site/hidden.py": "place = 'site'"}
    launcher, arguments = ("-m", "strida.dropin"), ["--cpu", "--list", "-m", "a b; $c", "--"]
    done = python(*launcher, "demo/main.py", *arguments, files=files, fails=True)
    assert (done.returncode, done.stdout) == (3, f"__main__ {arguments} site\n")
    for arguments, message in (
        ([], "expected a script"),
        (["absent.py"], "there is no file 'absent.py'"),
        (["--only", "spconv,x", "checkout.py"], "got 'x'"),
    ):
        assert message in python(*launcher, *arguments, files={}, fails=True).stderr


def test_a_child_still_runs_its_own_sitecustomize(python):
    program = """
        import subprocess, sys
        subprocess.run([sys.executable, "child.py"], check=True)
    """
    child = """
        import importlib.util, sitecustomize
        print(sitecustomize.own, importlib.util.find_spec("cumm").origin)
    """
    files = {"main.py": program, "child.py": child, "site/sitecustomize.py": "own = True"}
    assert python("-m", "strida.dropin", "main.py", files=files) == ["True strida.dropin"]


WORKERS = """
    import torch
    from torch.utils.data import DataLoader, Dataset

    class Sums(Dataset):
        def __len__(self):
            return 1

        def __getitem__(self, _):
            import torch_scatter
            return torch_scatter.scatter_sum(torch.ones(3).cuda(), torch.tensor([1, 1, 0]))

    if __name__ == "__main__":
        import strida.dropin
        strida.dropin.install(cpu=True)
        for start in "fork", "spawn":
            loader = DataLoader(Sums(), num_workers=1, multiprocessing_context=start)
            print([x.tolist() for x in loader])
"""


def test_it_holds_in_workers(python):
    files = {"main.py": WORKERS, "site/torch_scatter.py": BROKEN}
    assert python("main.py", files=files) == ["[[[1.0, 2.0]]]"] * 2


def test_it_holds_in_torchruns_processes(python):
    program = """
        import os, spconv.pytorch as spconv, torch
        rank = int(os.environ["LOCAL_RANK"])
        torch.cuda.set_device(rank % torch.cuda.device_count())
        torch.distributed.init_process_group(backend="nccl")
        layer = spconv.SubMConv1d(1, 1, 3).cuda()
        model = torch.nn.parallel.DistributedDataParallel(layer, device_ids=[rank])
        features, indices = torch.full((1, 1), 1.0 + rank), torch.cuda.IntTensor([[0, 1]])
        model(spconv.SparseConvTensor(features, indices, [3], 1)).features.sum().backward()
        os.write(1, f"{layer.weight.grad.sum()}\\n".encode())
        torch.distributed.destroy_process_group()
    """
    torchrun = "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"
    torchrun += "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "main.py"
    files = {"main.py": program, "site/spconv.py": BROKEN}
    assert python("-m", "strida.dropin", "--cpu", "-m", *torchrun, files=files) == ["1.5"] * 2


def test_code_for_a_gpu_runs_on_the_cpu(python):
    program = os.path.join(os.path.dirname(__file__), "written_for_cuda.py")
    assert python("-m", "strida.dropin", "--cpu", program, files={}) == ["done"]
