"""Writes the generated pages, which are reStructuredText."""

from collections.abc import Iterable
from pathlib import Path
from textwrap import indent


def heading(title: str, line: str) -> str:
    title = title.replace("*", r"\*").replace("|", r"\|")
    return f"{title}\n{line * len(title)}"


def directive(name: str, argument: str, *blocks: str) -> str:
    """Lines of `argument` after the first are further signatures, or options."""
    body = "\n\n".join([argument, *filter(None, blocks)])
    return f".. {name}:: {indent(body, '   ').removeprefix('   ')}"


def contents(pages: list[str]) -> str:
    return directive("toctree", "\n:maxdepth: 1", "\n".join(pages)) if pages else ""


def write(path: Path, title: str, blocks: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n\n".join([heading(title, "="), *blocks]) + "\n")
