"""The models that the explorer is tried on, and a reader who uses it."""

import copy
import csv
import io
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import networkx as nx
import numpy as np
import pandas as pd
from PIL import Image

import hypergraph_xmc as hx

AT_REST = "#disk[aria-busy=false]"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
TEAMS = (
    ("OhioState", "domestic_cat", "O’Brien", "São Paulo", "Straße", "Łódź"),
    ("東京", "Москва", "ΟΔΥΣΣΕΥΣ", "C++", "C", "++"),
    ("</script><b>", "<!--<script>", "${style}", "=1+1", 'say "a, b"', "-7"),
    ("Ann", "Bob", "Cy", "Di", "Ed", "Annabel"),
)
NAMES = [name for team in TEAMS for name in team]
TOWNS = {name: ("Oslo", "@home")[at % 2] for at, name in enumerate(NAMES)}
_MIDDLES = np.array([[-0.45, 0.3], [-0.45, -0.3], [0.45, 0.3], [0.45, -0.3]])
_TURNS = np.arange(6) * np.pi / 3
_RING = 0.16 * np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)
PLACES = dict(zip(NAMES, (_MIDDLES[:, None] + _RING).reshape(-1, 2), strict=True))


def league_graph():
    """Four cliques, tied into a left and a right pair, and one isolated node."""
    graph = nx.Graph(pair for team in TEAMS for pair in combinations(team, 2))
    for first, second in TEAMS[:2], TEAMS[2:]:
        graph.add_edges_from(zip(first[:4], second[:4], strict=True))
    graph.add_edge(TEAMS[0][0], TEAMS[2][0])
    graph.add_node("Hermit")
    nx.set_node_attributes(graph, TOWNS, "town")
    return graph


@cache
def league(geometry="poincare"):
    """The two pairs as communities, with the cliques a level below, at known places."""
    truth = {name: f"Team {at}" for at, team in enumerate(TEAMS) for name in team}
    graph = hx.load_graph(league_graph(), truth=truth)
    model = hx.CommunityEmbedding(2, 2, geometry=geometry, random_state=0).fit(graph)
    points = [PLACES.get(name, (0, 0)) for name in graph.names]
    model.embedding_ = replace(model.embedding_, points=np.array(points))
    return model


@cache
def star():
    """A hub with 450 leaves, of which the first is a lesser hub."""
    edges = [("hub", f"leaf {at}") for at in range(450)]
    edges += [("leaf 0", f"leaf {at}") for at in range(1, 60)]
    model = hx.WalkEmbedding(2, num_walks=1, random_state=0).fit(edges)
    turns = np.linspace(0, 6, 451)
    points = 0.8 * np.stack([np.cos(turns), np.sin(turns)], axis=1)
    points[model.embedding_.rows(["hub"])] = 0.2, 0
    model.embedding_ = replace(model.embedding_, points=points)
    return model


STAFF = pd.DataFrame(
    {
        "role": ["cook"] * 9 + ["guard"] * 3 + ["guard"] * 10 + [None, " "],
        "retired": ["yes", "", "", None] * 6,
        "wins": [at % 12 for at in range(24)],
    },
    index=NAMES,
)


def league_with(**columns):
    """The league with some more attributes, all of which its page holds."""
    model = copy.copy(league())
    cells = {name: [*values, None] for name, values in columns.items()}
    model.graph_ = replace(model.graph_, attributes=cells)
    return hx.explore(model, title="League", show=["class", *columns])


def staff():
    """The left community is mostly cooks, although the whole league is mostly guards."""
    return league_with(**{name: column.tolist() for name, column in STAFF.items()})


@cache
def league_map():
    return hx.HyperbolicMap(random_state=0).fit(league_graph())


@cache
def deep_map():
    """The league on a map so deep that the unit disk has too few digits to tell its nodes apart."""
    model = copy.copy(league_map())
    random, count = np.random.default_rng(0), model.graph_.n_nodes
    radius = random.uniform(40, 60, count)
    angle = 1 + 1e-15 * random.permutation(count) ** 2
    model._keep_chart(model._chart._replace(radius=radius, angle=angle))
    return model


def places_on_map(model, centre=None):
    """Return where Python draws each node of the map, as it is seen from one if that is named."""
    plane = hx.plots.scene_of(model, layout="hyperbolic").centred(centre).embedding
    return dict(zip(plane.names, plane.points, strict=True))


def disk_radius(box, has_rings):
    """Return the radius of the disk in pixels, given the box of its canvas."""
    span = min(box["width"], box["height"])
    return 0.48 * span - has_rings * (0.036 * span + 14)


class Reader:
    """Uses a page in Chromium. Places are in the unit disk, as it appears without zoom."""

    def __init__(self, tab):
        self.tab, self.has_rings = tab, False

    def rest(self):
        self.tab.wait_for_selector(AT_REST)

    def pixel(self, place):
        box = self.tab.locator("#disk").bounding_box()
        radius = disk_radius(box, self.has_rings)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return float(x + radius * place[0]), float(y - radius * place[1])

    def point_at(self, place, offset=(0, 0)):
        """Move the mouse, and return the tooltip."""
        self.rest()
        x, y = np.add(self.pixel(place), offset).tolist()
        self.tab.mouse.move(x + 1, y)
        self.tab.mouse.move(x, y)
        return self.tab.locator("#tooltip")

    def name_at(self, place, offset=(0, 0)):
        tooltip = self.point_at(place, offset)
        return tooltip.locator("div").first.text_content() if tooltip.is_visible() else None

    def click(self, place, offset=(0, 0)):
        self.point_at(place, offset)
        self.tab.mouse.down()
        self.tab.mouse.up()

    def drag(self, start, end):
        self.tab.mouse.move(*self.pixel(start))
        self.tab.mouse.down()
        self.tab.mouse.move(*self.pixel(end), steps=3)
        self.tab.mouse.up()

    def search(self, text):
        self.tab.fill("#search", text)
        self.tab.press("#search", "Enter")

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)

    @property
    def selected(self):
        return self.tab.locator("#selected")

    @property
    def legend(self):
        return self.tab.locator("#legend .row")

    def colour_by(self, title):
        self.tab.get_by_label("Colour by").select_option(label=title)

    def written_on(self, action):
        """Return the texts that some action paints on canvases for the first time."""
        self.tab.evaluate(
            """window.written = [];
            for (const kind of [CanvasRenderingContext2D, OffscreenCanvasRenderingContext2D]) {
              const paint = kind.prototype.fillText;
              kind.prototype.fillText = function (text, ...rest) {
                written.push(text);
                paint.call(this, text, ...rest);
              };
            }; 0"""
        )
        action()
        self.rest()
        return self.tab.evaluate("written")

    def section(self, heading):
        return self.tab.get_by_role("region", name=heading, exact=True)

    def rows(self, heading):
        """Return the name and the note of each row under a heading."""
        cells = (self.section(heading).locator(kind) for kind in (".name", ".note"))
        return list(zip(*(cell.all_text_contents() for cell in cells), strict=True))

    def names(self, heading):
        return [name for name, _ in self.rows(heading)]

    def link(self):
        """Return the fragment of the link to the view."""
        self.tab.evaluate(
            "navigator.clipboard.writeText = async (link) => { window.copied = link }"
        )
        self.tab.evaluate("document.getElementById('copy-link').click()")
        return "#" + urlsplit(self.tab.evaluate("window.copied")).fragment

    def view(self):
        """Return the centre and the zoom, as the link to the view gives them."""
        return tuple(map(float, parse_qs(self.link()[1:]).get("view", ["0_0_1"])[0].split("_")))

    def colour_at(self, place):
        self.rest()
        x, y = self.pixel(place)
        shot = self.tab.screenshot(clip={"x": round(x), "y": round(y), "width": 1, "height": 1})
        return "#" + bytes(Image.open(io.BytesIO(shot)).getpixel((0, 0))[:3]).hex()

    def download(self, button):
        with self.tab.expect_download() as started:
            self.tab.get_by_role("button", name=button).click()
        return Path(started.value.path())

    def table(self):
        with self.download("Save CSV").open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))
