"""Finds the Python around a compiled module, which only its build would have installed."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

# Each package's folder, from the one in which its repository's programs run.
SOURCES = {
    "pcdet": "../pcdet",
    "pointops": "libs/pointops/functions",
    "pointnet2_ops": "pointnet2_ops_lib/pointnet2_ops",
}


def in_checkout(name: str, installed: ModuleSpec | None) -> ModuleSpec | None:
    """An installed package comes first."""
    if installed is None:
        folders = [Path(entry, SOURCES[name]) for entry in sys.path]
    else:
        # Pointcept's build installs `functions` as the package. Its parent cannot be imported.
        inner = (Path(place, "functions") for place in installed.submodule_search_locations or [])
        folders = [folder for folder in inner if (folder / "query.py").exists()]
    for folder in folders:
        if (file := folder.resolve() / "__init__.py").is_file():
            return spec_from_file_location(name, file)
    return installed
