"""`explore`: the disk as one self-contained web page."""

import base64
import hashlib
import html
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from hypergraph_xmc.data.names import visible
from hypergraph_xmc.plots.page_data import check_shown, page_data
from hypergraph_xmc.plots.scene import Scene, graph_of, layouts_of, scene_of
from hypergraph_xmc.runtime.files import PathLike
from hypergraph_xmc.runtime.publishing import writing

# The modules may use only these forms: named imports without `as`, and exported declarations.
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|const|class) (\w+))", re.MULTILINE)
_COMMENT = re.compile(r"^ *(?://.*|/\*\*(?:[^*]|\*(?!/))*\*/)\n", re.MULTILINE)


@dataclass(frozen=True, repr=False)
class DiskPage:
    """The interactive web page that `explore` returns.

    It needs no network. Write it to a file with `save`, or let a notebook show it inline.

    Attributes:
        html: The whole page.

    Example:
        >>> import hypergraph_xmc as hx
        >>> points = hx.Embedding([[0.5, 0.0], [-0.5, 0.0], [0.0, 0.5]], ("a", "b", "c"))
        >>> page = hx.explore(points, title="Three points")
        >>> "<title>Three points</title>" in page.html
        True
    """

    html: str

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the page. It replaces a file of your own only with `overwrite=True`."""
        with writing(path, overwrite=overwrite) as temporary:
            temporary.write_text(self.html, encoding="utf-8", newline="\n")

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts allow-downloads" srcdoc="{html.escape(self.html)}"'
            ' title="Poincaré disk" style="width: 100%; height: 640px; border: 0"></iframe>'
        )


def explore(
    model: Any,
    *,
    color: Any = None,
    center: object = None,
    title: str | None = None,
    show: str | Sequence[str] = (),
    layout: str | None = None,
    n_jobs: int | None = None,
) -> DiskPage:
    """Return an interactive map, in which to pan, zoom, search and inspect nodes and communities.

    Args:
        model: A fitted model, an `Embedding`, or a scene.
        color: The initial colouring, as in `plot_disk`.
        center: The node in the middle, as in `plot_disk`.
        title: The title of the page. By default it counts the nodes and the communities.
        show: Further node attributes to put into the page, and "class" for the known classes.
            Without it, the page holds only what names or colours the nodes.
        layout: The layout in which the page opens, as in `plot_disk`. It holds the others too.
        n_jobs: Threads for the layouts, by default all.
    """
    # A title from a file name may hold a lone surrogate, which UTF-8 cannot encode.
    title = None if title is None else visible(str(title)).encode(errors="replace").decode()
    scene = scene_of(model, center=center, layout=layout, n_jobs=n_jobs)
    show = check_shown(show, graph_of(scene.model))
    data = page_data(scene, _other_scenes(scene, center, n_jobs), color, center, title, show)
    script, style = _linked_script("main.js"), source("page.css")
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)};"
        " img-src data:; base-uri 'none'; form-action 'none'"
    )
    parts = {"early_blocks": data.early, "late_blocks": data.late, "title": html.escape(data.title)}
    template = Template(source("page.html"))
    return DiskPage(template.substitute(parts, policy=policy, script=script, style=style))


def _other_scenes(scene: Scene, center: object, n_jobs: int | None) -> Iterator[Scene]:
    """Lay the model out in each other way. This is lazy, so that bad options are refused first."""
    for layout in layouts_of(scene.model):
        if layout != scene.layout:
            other = scene_of(scene, center=center, layout=layout, n_jobs=n_jobs)
            # A scene that was sampled round another centre has other nodes.
            if np.array_equal(other.rows, scene.rows):
                yield other


def _digest(text: str) -> str:
    """Return the hash by which a content security policy allows this inline text."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def source(path: str) -> str:
    """Return the text of one of the explorer's files."""
    return files(__package__).joinpath("explorer", *path.split("/")).read_text(encoding="utf-8")


@cache
def _linked_script(entry: str) -> str:
    """Return a script that runs a module after those it imports, each in a scope of its own."""
    texts: dict[str, str] = {}
    order: TopologicalSorter[str] = TopologicalSorter()
    waiting = [entry]
    while waiting:
        if (path := waiting.pop()) not in texts:
            texts[path] = _COMMENT.sub("", source(path))
            imported = [_resolved(path, target) for _, target in _IMPORT.findall(texts[path])]
            order.add(path, *imported)
            waiting += imported
    scopes = "".join(_scope(path, texts[path]) for path in order.static_order())
    return f'"use strict";\nconst linkedModules = {{}};\n{scopes}'


def _resolved(importer: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), target))


def _scope(path: str, text: str) -> str:
    def binding(found: re.Match[str]) -> str:
        return f'const {found[1]} = linkedModules["{_resolved(path, found[2])}"];'

    exported = ", ".join(name for _, name in _EXPORT.findall(text))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(binding, text))
    return f'linkedModules["{path}"] = (() => {{{body}return {{ {exported} }};\n}})();\n'
