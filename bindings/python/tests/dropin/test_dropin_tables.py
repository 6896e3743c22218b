"""Every entry point is called by a test or raises its name, and the manual lists them all."""

import re
from importlib import import_module
from pathlib import Path

import pytest
import strida
import strida.torch.spconv as spconv
from entries import COVERED, MEMBERS
from strida.dropin.__main__ import listing
from strida.dropin._entries import Absent

ENTRIES = {(module, name): x for module, each in MEMBERS.items() for name, x in each.items()}
ABSENT = {key: x for key, x in ENTRIES.items() if isinstance(x, type) and issubclass(x, Absent)}


def test_every_entry_point_is_called():
    for file in Path(__file__).parent.glob("test_*.py"):
        import_module(file.stem)
    called = [ENTRIES[key] for key in COVERED]
    others = {
        name
        for (module, name), x in ENTRIES.items()
        if callable(x) and x not in called and (module, name) not in ABSENT
        if not x.__module__.startswith(spconv.__name__)  # test_spconv.py has those.
    }
    tested_by_name = {f"Point2VoxelCPU{axes}d" for axes in (1, 2, 3)} | {"Tensor", "from_numpy"}
    tested_here = {
        "Identity",
        "get_compiler_version",
        "get_compiling_cuda_version",
        "is_sparse_conv",
    }
    assert others == tested_by_name | tested_here


def test_what_upstream_asks_about_its_modules():
    for question in "get_compiler_version", "get_compiling_cuda_version":
        assert f"strida {strida.__version__}" in MEMBERS["mmcv._ext"][question]()
    is_sparse_conv = MEMBERS["spconv.pytorch.modules"]["is_sparse_conv"]
    assert is_sparse_conv(spconv.SubMConv2d(1, 1, 3))
    assert not is_sparse_conv(MEMBERS["spconv.pytorch"]["Identity"]())


def test_what_is_absent_raises_its_name():
    assert ("spconv.pytorch", "SubMConv4d") in ABSENT
    for (_, name), entry in ABSENT.items():
        with pytest.raises(NotImplementedError, match=rf"does not supply [\w.]+\.{name}\. "):
            entry(1, any_keyword=2)


def test_the_manuals_table_is_what_the_launcher_lists():
    page = (Path(__file__).parents[4] / "docs/dropin.md").read_text()
    table = page[page.index("| module | supplied | not supplied |") :].partition("\n\n")[0]
    lines = []
    for row in table.splitlines()[2:]:
        module, *cells = (", ".join(re.findall(r"`(.+?)`", x)) for x in row.split("|")[1:-1])
        titled = zip(("supplied", "not supplied"), cells, strict=True)
        lines += [module, *(f"  {title}: {names}" for title, names in titled if names)]
    assert lines == list(listing())
