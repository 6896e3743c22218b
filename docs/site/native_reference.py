"""The reference of C and C++: an entry for each public name, with its comments and its example."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import rst
from declarations import C_HEADER, Declaration, declarations
from snippets import snippets
from sphinx.util.logging import getLogger
from topics import Topic

warn = getLogger(__name__).warning

# The marked code that the examples of C++ and of C take for granted.
PREAMBLES = {"printed", "DLTensor"}
# The headers that <strida/cpu.hpp> and its kin leave out.
APART = re.compile(r"strida/(interop/|io/|cuda/thrust).*")


def write(root: Path, source: Path, topics: list[Topic]) -> None:
    examples = snippets(root)
    listed = [name for topic in topics for name in topic.cpp]
    cpp: dict[str, list[Declaration]] = {}
    c = []
    for each in declarations(root):
        if each.file == C_HEADER:
            c.append(each)
        elif each.kind != "macro" or each.name in listed:
            cpp.setdefault(each.name, []).append(each)

    for name in sorted(cpp.keys() - listed):
        warn(f"{name} has no entry: list it in docs/public-names.md or on its family's page")
    for name in sorted(listed - cpp.keys()):
        warn(f"{name} is listed as public, but no header declares it")
    for name in sorted(examples.keys() - cpp.keys() - {x.name for x in c} - PREAMBLES):
        warn(f"{name} has an example, but is no public name")

    for topic in topics:
        blocks = [
            f"The manual explains these names in :doc:`/{topic.guide}`.",
            ".. cpp:namespace:: strida",
        ]
        for name in sorted(cpp.keys() & topic.cpp):
            blocks += [rst.heading(name, "-"), *entry("cpp", cpp[name], examples)]
        rst.write(source / f"reference/cpp/{topic.page}.rst", f"{topic.title} in C++", blocks)
    pages = rst.contents([f"{topic.title} <cpp/{topic.page}>" for topic in topics])
    introduction = Path(__file__).with_name("cpp.rst").read_text()
    blocks = [
        introduction,
        rst.directive("code-block", "cpp", examples["printed"]),
        rst.directive("rubric", "Topics"),
        pages,
    ]
    rst.write(source / "reference/cpp.rst", "C++", blocks)

    introduction, group = Path(__file__).with_name("c.rst").read_text(), ""
    blocks = [introduction, rst.directive("code-block", "c", examples["DLTensor"])]
    for each in c:
        if each.group not in ("", group):  # Doxygen puts no struct in a group.
            group = each.group
            title, _, remarks = group.partition("\n")
            blocks += [rst.heading(title, "-"), prose(remarks)]
        blocks += [rst.heading(each.name, "~"), *entry("c", [each], examples)]
    rst.write(source / "reference/c.rst", "C", blocks)


def entry(language: str, overloads: list[Declaration], examples: dict[str, str]) -> Iterator[str]:
    for each in overloads:
        yield described(language, [each])
    name = overloads[0].name
    example = examples.get(name, "")
    if not example:
        warn(f"{name} has no example")
    elif not uses(example, overloads[0]) or not re.search(r"\b(CHECK|assert)", example):
        warn(f"the example of {name} must use it, and check a result")
    yield rst.directive("rubric", "Example")
    yield rst.directive("code-block", language, example)


def uses(code: str, public: Declaration) -> bool:
    """An operator shows as its sign, and an enumeration may show only as its values."""
    if sign := re.fullmatch(r"operator(\W+)", public.name):
        return sign[1] in code
    values = [x.name for x in public.members if public.kind == "enum"]
    return not {public.name.rpartition("::")[2], *values}.isdisjoint(re.findall(r"\w+", code))


def described(language: str, overloads: list[Declaration]) -> str:
    """Declarations that share the comment of the first."""
    first = overloads[0]
    if not first.comment:
        warn(f"{first.file}:{first.line}: {first.name} has no comment")
    blocks = [prose(first.comment)]
    if first.value:
        blocks.append(f"It is defined as ``{first.value}``.")
    if header := APART.search(first.file):
        blocks.append(f"It is declared in ``<{header[0]}>``.")
    members = []
    for _, namesakes in groupby(first.members, lambda x: x.name):
        runs: list[list[Declaration]] = []
        for each in namesakes:
            if each.comment or not runs:
                runs.append([])
            runs[-1].append(each)
        members += [described(language, run) for run in runs]
    kind = first.kind
    if kind == "macro":
        language = "c"
    elif (language, kind) == ("cpp", "enum"):
        kind = "enum-class"
    signatures = "\n".join(x.signature for x in overloads)
    return rst.directive(f"{language}:{kind}", signatures, *blocks, *members)


def prose(comment: str) -> str:
    """Markup for a comment, in which only code and the manual's pages are special."""

    def marked(found: re.Match[str]) -> str:
        code, page, special = found.groups()
        if special:
            return "\\" + special
        return rf"\ ``{code}``\ " if code else f":doc:`/{page}`"

    return re.sub(r"`(.+?)`|\b(docs/[\w/-]+)\.md|([*|_\\]|^[-(+\d])", marked, comment).removeprefix(
        "\\ "
    )
