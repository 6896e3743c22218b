"""Makes a public name between backticks a link to its entry."""

from functools import cache

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode


@cache
def entries(app: Sphinx) -> dict[str, tuple[str, str]]:
    """Each full name's page and anchor, once all the pages have been read."""
    found = (x for language in ("c", "cpp", "py") for x in app.env.domains[language].get_objects())
    return {name: (page, anchor) for name, _, _, page, anchor, _ in found}


def scope(page: str) -> str:
    """What a name may lack on that page. Elsewhere a short name might be of any language."""
    if page.startswith("reference/strida."):
        return page.split("/")[1] + "."
    return "strida::" if page.startswith(("reference/cpp", "docs/public-names")) else ""


def own_words(node: nodes.Element) -> set[str]:
    """The words in the signatures of the entry that holds a node: its name and its parameters."""
    words = set()
    while node := node.parent:
        if isinstance(node, addnodes.desc):
            signatures = node.findall(addnodes.desc_signature)
            words |= {x.astext() for each in signatures for x in each.findall(nodes.Text)}
    return words


def link_names(app: Sphinx, tree: nodes.document, page: str) -> None:
    for code in list(tree.findall(nodes.literal)):
        name = code.astext().removesuffix("()")
        target = entries(app).get(scope(page) + name) or entries(app).get(name)
        is_plain = not isinstance(code.parent, nodes.reference | nodes.title)
        if target and is_plain and name not in own_words(code):
            code.replace_self(make_refnode(app.builder, page, *target, code.deepcopy()))


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", link_names)
