"""Runs a Python program with strida in place of the compiled modules that it imports."""

import argparse
import os
import runpy
import sys
from collections.abc import Iterator
from importlib import import_module

from . import install
from ._finder import CLAIMS, modules_of


def listing() -> Iterator[str]:
    absent = import_module("._entries", __package__).Absent
    for package, claims in CLAIMS.items():
        for claim in claims:
            is_absent = {
                name: isinstance(member, type) and issubclass(member, absent)
                for module, members in modules_of(package).items()
                for name, member in members.items()
                if f"{module}.".startswith(f"{claim}.") and callable(member)
            }
            yield claim
            for title, wanted in ("supplied", False), ("not supplied", True):
                if names := sorted(name for name in is_absent if is_absent[name] == wanted):
                    yield f"  {title}: {', '.join(names)}"


def main() -> None:
    parser = argparse.ArgumentParser("python -m strida.dropin", description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="run what asks for a GPU on the CPU")
    parser.add_argument("--only", metavar="A,B", help=f"stand in for some of {', '.join(CLAIMS)}")
    parser.add_argument("--list", action="store_true", help="print what is and is not supplied")
    parser.add_argument("-m", action="store_true", help="take SCRIPT for the name of a module")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGUMENT...]")
    given = parser.parse_args()
    if given.list:
        return print("\n".join(listing()))
    if not given.command:
        parser.error("expected a script to run, or --list")
    script = given.command[0]
    if not given.m and not os.path.exists(script):
        parser.error(f"there is no file {script!r}")
    try:
        install(None if given.only is None else given.only.split(","), given.cpu)
    except ValueError as error:
        parser.error(str(error))
    sys.argv[:] = given.command
    if given.m:
        runpy.run_module(script, run_name="__main__", alter_sys=True)
        return
    # The working directory goes last: it hides nothing, and a checkout there needs no install.
    if sys.path[0] == os.getcwd():
        sys.path.append(sys.path.pop(0))
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    runpy.run_path(os.path.abspath(script), run_name="__main__")


if __name__ == "__main__":
    main()
