"""`explore`: the disk as one self-contained web page."""

import html
import json
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from hypergraph_xmc.embedding.base import GraphEstimator
from hypergraph_xmc.plots.canvas import view_of
from hypergraph_xmc.plots.colouring import colouring_of
from hypergraph_xmc.plots.disk import point_sizes
from hypergraph_xmc.plots.scene import frequencies_of, scene_of
from hypergraph_xmc.runtime.files import PathLike, replacing

_SCRIPTS = "geometry.js", "drawing.js", "controls.js"


@dataclass(frozen=True, repr=False)
class DiskPage:
    """A page that needs no network. A notebook shows it inline.

    Attributes:
        html: The whole page.
    """

    html: str

    def save(self, path: PathLike) -> None:
        """Write the page."""
        with replacing(path) as temporary:
            temporary.write_text(self.html, encoding="utf-8", newline="\n")

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.html)}"'
            ' title="Poincaré disk" style="width: 100%; height: 640px; border: 0"></iframe>'
        )


def explore(model: Any, *, color: Any = None, center: object = None) -> DiskPage:
    """Return a page to drag, zoom, search and filter. The arguments are as in `plot_disk`."""
    scene = scene_of(model, center=center)
    colouring = colouring_of(scene, color)
    embedding = scene.embedding
    centre = None if center is None else scene.place_of(center)
    measure = "degree" if isinstance(scene.model, GraphEstimator) else "examples"
    counted = measure == "degree" or frequencies_of(scene.model) is not None
    points = view_of(embedding.points, embedding.space, centre)(embedding.points)
    legend = {"title": colouring.title, "names": colouring.names, "colours": colouring.colours}
    data = {
        "hyperbolic": scene.hyperbolic,
        "names": scene.titles,
        "points": points.round(9).ravel().tolist(),
        "radii": np.sqrt(point_sizes(scene)).round(2).tolist(),
        "amounts": scene.importances.astype(int).tolist() if counted else None,
        "measure": measure,
        "groups": colouring.groups.tolist(),
        "legend": legend,
        "edges": scene.edges.ravel().tolist(),
        "edgeCount": scene.n_edges,
        "notes": " ".join(scene.notes),
    }
    script = "\n".join(map(_source, _SCRIPTS))
    # Without "<", no name can end the element or open a comment in it.
    payload = json.dumps(data, separators=(",", ":")).replace("<", r"\u003c")
    template = Template(_source("page.html"))
    return DiskPage(template.substitute(style=_source("page.css"), script=script, data=payload))


def _source(name: str) -> str:
    return (files(__package__) / "explorer" / name).read_text(encoding="utf-8")
