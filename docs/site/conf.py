"""Sphinx's settings. scripts/docs runs it on an empty folder, which `write_sources` fills."""

import re
import shutil
import sys
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(Path(__file__).parent))

project = "strida"
release = ".".join(
    re.findall(r"VERSION_\w+ (\d+)", (ROOT / "include/strida/version.hpp").read_text())
)
root_doc = "README"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "links", "search"]

# The pages are read as GitHub reads them.
myst_heading_anchors = 6
highlight_language = "none"
smartquotes = False

default_role = "literal"
toc_object_entries = False
maximum_signature_line_length = 88
cpp_maximum_signature_line_length = 150  # It counts the template's line too.
python_use_unqualified_type_names = True
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"

html_theme = "furo"
html_title = f"strida {release}"
html_static_path = ["static"]
html_css_files = ["strida.css"]
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
html_show_search_summary = False  # A page that is opened as a file may not fetch another.
html_copy_source = False
html_show_copyright = False
html_domain_indices = False
html_use_index = False


def write_sources(app: Sphinx, _: Config) -> None:
    import native_reference
    import pages
    import python_reference
    from topics import topics

    listed = topics(ROOT)
    native_reference.write(ROOT, app.srcdir, listed)
    python_reference.write(app.srcdir, listed)
    pages.write(ROOT, app.srcdir, [x for x in listed if x.guide.startswith("docs/operators/")])


def add_index(app: Sphinx, failure: Exception | None) -> None:
    """A host serves index.html for the folder."""
    if failure is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("config-inited", write_sources)
    app.connect("build-finished", add_index)
