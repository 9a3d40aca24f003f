"""Sphinx's settings. `make docs` builds the site, whose first page is the README."""

import re
import shutil
import sys
from pathlib import Path

from sphinx.application import Sphinx

import hypergraph_xmc as hx

sys.path.append(str(Path(__file__).parent / "site"))

project, release = "hypergraph_xmc", hx.__version__
extensions = ["myst_parser", "command_reference", "formulas", "python_reference"]
root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "docs/**.md",
    "datasets/README.md",
]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autosummary_generate = False
napoleon_custom_sections = [("Attributes", "params_style")]
# Without this, the underscore that ends a fitted attribute would be read as a link.
strip_signature_backslash = True
toc_object_entries_show_parents = "hide"
html_theme, html_title = "furo", project
html_static_path, html_css_files = ["site/manual.css"], ["manual.css"]
html_math_renderer = "mathml"
html_show_copyright = html_copy_source = False


def _add_menu(_: Sphinx, name: str, source: list[str]) -> None:
    """Make the site's menu from the README's table of pages, with a section for each row."""
    if name != root_doc:
        return
    table = source[0].partition("## Manual")[2]
    for caption, cell in re.findall(r"^\| (\w[^|]*) \| (\[.*) \|$", table, re.M):
        links = re.findall(r"\[(.+?)\]\((.+?)\)", cell)
        pages = "\n".join(f"{title} <{page}>" for title, page in links)
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def _add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copyfile(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    """Make the README the front page, and its table the menu."""
    app.connect("source-read", _add_menu)
    app.connect("build-finished", _add_index)
