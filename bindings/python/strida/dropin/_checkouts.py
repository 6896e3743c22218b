"""Finds the Python around a compiled module, which only its build would have installed."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

# The folder in which a repository's programs run, and the way from there to its package.
# A way out of a folder needs its name, or any stranger's code beside the path would be imported.
SOURCES = {
    "pcdet": ("tools", "../pcdet"),
    "pointops": ("*", "libs/pointops/functions"),
    "pointnet2_ops": ("*", "pointnet2_ops_lib/pointnet2_ops"),
}


def in_checkout(name: str, installed: ModuleSpec | None) -> ModuleSpec | None:
    """An installed package comes first."""
    if installed is None:
        start, way = SOURCES[name]
        folders = [Path(entry, way) for entry in sys.path if Path(entry).resolve().match(start)]
    else:
        # Pointcept's build installs `functions` as the package. Its parent cannot be imported.
        inner = (Path(place, "functions") for place in installed.submodule_search_locations or [])
        folders = [folder for folder in inner if (folder / "query.py").exists()]
    for folder in folders:
        if (file := folder.resolve() / "__init__.py").is_file():
            return spec_from_file_location(name, file)
    return installed
