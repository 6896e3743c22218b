"""The examples of the C and C++ names, which stand in the tests between two `//! [name]`."""

import re
from pathlib import Path
from textwrap import dedent

TESTS = "tests/docs/**/*.?pp", "tests/interop/*.cpp", "tests/c/examples.c"
MARKER = re.compile(r"^ *//! \[(.+)\]\n", re.MULTILINE)
# Empty comments only hold the rows of an array apart under clang-format.
SPACER = re.compile(r"/\*\*/| +//$", re.MULTILINE)


def snippets(root: Path) -> dict[str, str]:
    """Each marked name's code. Several names may mark the same lines."""
    found: dict[str, str] = {}
    for path in sorted(path for pattern in TESTS for path in root.glob(pattern)):
        source = path.read_text()
        for name in dict.fromkeys(MARKER.findall(source)):
            marks = [x for x in MARKER.finditer(source) if x[1] == name]
            if len(marks) != 2 or name in found:
                raise ValueError(f"{path}: [{name}] must stand twice, and in one file")
            code = source[marks[0].end() : marks[1].start()]
            found[name] = dedent(SPACER.sub("", MARKER.sub("", code))).strip("\n")
    return found
