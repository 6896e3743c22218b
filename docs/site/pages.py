"""Lays out the Markdown pages as the repository has them, with every file that they link to."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import rst
from markdown_it import MarkdownIt
from pygments.lexers import find_lexer_class_for_filename
from topics import Topic

PICTURES = ".jpg", ".png", ".svg"
NAVIGATION = {
    "Start": ["docs/installing", "docs/dropin", "docs/first-steps", "docs/migration"],
    "Manual": [
        *("docs/expressions", "docs/operators", "docs/custom-operators", "docs/files"),
        *("docs/backends", "docs/ascend", "docs/python", "docs/deploying", "docs/records"),
        *("docs/safety", "docs/performance", "docs/glossary"),
    ],
    "Reference": [
        *("docs/public-names", "reference/cpp", "reference/c", "reference/strida.torch"),
        *("reference/strida.torch.spconv", "reference/strida.numpy", "reference/strida.onnx"),
        "reference/strida.dropin",
    ],
    "Project": [
        *("CHANGELOG", "CONTRIBUTING", "docs/architecture", "docs/bindings"),
        *("docs/adding-an-operator", "docs/testing"),
    ],
}


def write(root: Path, source: Path, families: list[Topic]) -> None:
    """The reference must be in `source` already. Sphinx reports a page that is in no menu."""
    manual = [*root.glob("*.md"), *root.glob("docs/*.md"), *root.glob("docs/operators/*.md")]
    waiting, seen = list(manual), set(manual)
    for path in waiting:
        target = source / path.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".md":
            target.write_text(
                ("" if path in manual else "---\norphan: true\n---\n") + path.read_text()
            )
            links = {x for x in linked(path) if x.is_relative_to(root) and x.is_file()} - seen
            waiting += links
            seen |= links
        elif path.suffix in PICTURES:
            shutil.copy(path, target)
        else:
            listing(path, target, str(path.relative_to(root)))

    for caption, pages in NAVIGATION.items():
        present = [x for x in pages if any((source / f"{x}.{y}").exists() for y in ("md", "rst"))]
        add_menu(source / "README.md", present, f":caption: {caption}")
    add_menu(source / "docs/operators.md", [x.guide for x in families])
    for family in families:
        entries = sorted(source.glob(f"reference/*/{family.page}.rst"))
        items = "".join(f"- [](/{x.relative_to(source)})\n" for x in entries)
        append(
            source / f"{family.guide}.md", f"Each name has an entry with an example in:\n\n{items}"
        )


def linked(page: Path) -> Iterator[Path]:
    for block in MarkdownIt().enable("table").parse(page.read_text()):
        for token in block.children or ():
            address = urlsplit(str(token.attrs.get("href") or token.attrs.get("src", "")))
            if address.path and not address.scheme:
                yield (page.parent / unquote(address.path)).resolve()


def listing(path: Path, target: Path, title: str) -> None:
    """A page that shows a source file, under the name that links to the file have."""
    lexer = find_lexer_class_for_filename(path.name)
    code = rst.directive("code-block", lexer.aliases[0] if lexer else "text", path.read_text())
    page = target.with_name(f"{target.name}.rst")
    rst.write(page, title, [code])
    page.write_text(":orphan:\n:no-search:\n\n" + page.read_text())


def add_menu(page: Path, entries: list[str], option: str = "") -> None:
    append(
        page, "\n".join(["```{toctree}", ":hidden:", option, *(f"/{x}" for x in entries), "```"])
    )


def append(page: Path, text: str) -> None:
    """Additions go last, so that a warning has the line's number in the repository."""
    page.write_text(f"{page.read_text()}\n{text}\n")
