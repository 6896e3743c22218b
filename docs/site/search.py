"""Gives a name one search result for each language. scorer.js puts those first."""

from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.domains.c import CDomain
from sphinx.domains.cpp import CPPDomain

# A full name, the name to show, its kind, its page, its anchor and its priority in a search.
Target = tuple[str, str, str, str, str, int]


def once_each(targets: Iterator[Target]) -> Iterator[Target]:
    """Without the parameters, and the overloads after the first."""
    kept = (x for x in reversed(list(targets)) if not x[2].endswith("Param"))
    return iter({x[0]: x for x in kept}.values())


class SearchedC(CDomain):
    def get_objects(self) -> Iterator[Target]:
        return once_each(super().get_objects())


class SearchedCpp(CPPDomain):
    def get_objects(self) -> Iterator[Target]:
        return once_each(super().get_objects())


def skip_headings(app: Sphinx, tree: nodes.document) -> None:
    """An entry's heading only repeats the name that it declares."""
    if app.env.docname.startswith("reference/"):
        for title in list(tree.findall(nodes.title))[1:]:
            title["classes"].append("no-search")


def setup(app: Sphinx) -> None:
    app.add_domain(SearchedC, override=True)
    app.add_domain(SearchedCpp, override=True)
    app.connect("doctree-read", skip_headings)
