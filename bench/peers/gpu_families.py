"""The families of operators, which are the folders of tests/cases, and which one a test is of."""

import re
from pathlib import Path

CASES = sorted((Path(__file__).parents[2] / "tests" / "cases").glob("*/*.cpp"))
SHARED = "shared"  # of several families, or of none
FAMILIES = [*dict.fromkeys(path.parent.name for path in CASES), SHARED]
OPERATORS = {
    name: path.parent.name
    for path in CASES
    for name in (path.stem, *re.findall(r"^STRIDA_CASE\w*\((\w+)", path.read_text(), re.MULTILINE))
}


def family_of(name: str) -> str:
    """The family that is part of the name, or else that of the longest operator that is."""
    for words in dict(zip(FAMILIES, FAMILIES, strict=True)), OPERATORS:
        if found := [word for word in words if re.search(f"(?<![a-z]){word}(?![a-z])", name)]:
            return words[max(found, key=len)]
    return SHARED
