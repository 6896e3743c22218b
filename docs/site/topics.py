"""The manual's own lists of public names, which decide the page of each entry."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Topic:
    title: str
    guide: str  # the page of the manual that explains it, such as docs/files
    cpp: list[str]
    python: list[str]

    @property
    def page(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower())


def quoted(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text.replace(r"\|", "|"))


def topics(root: Path) -> list[Topic]:
    """The rows of docs/public-names.md, and then the families in the order of docs/operators.md."""
    rows = re.findall(
        r"^\| \[(.+?)\]\((.+?)\.md.*?\) \|(.*)", (root / "docs/public-names.md").read_text(), re.M
    )
    found = [
        Topic(title[0].upper() + title[1:], f"docs/{guide}", quoted(names), [])
        for title, guide, names in rows
    ]
    for family in re.findall(
        r"^\| \[\w+\]\((\S+)\.md\)", (root / "docs/operators.md").read_text(), re.M
    ):
        page = (root / f"docs/{family}.md").read_text()
        table, others = page.partition("\n| C++ |")[2].split("\nAlso public", 1)
        cpp = "".join(re.findall(r"^\|([^|]*)", table, re.M)) + others.partition("\n")[0]
        python = re.findall(r"^ops\.(\w+)\(", page, re.M)
        found.append(
            Topic(page.partition("\n")[0].lstrip("# "), f"docs/{family}", quoted(cpp), python)
        )
    return found
