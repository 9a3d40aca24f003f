"""The explorer in headless Chromium: frames a second at 100,000 nodes, and opening 1,000,000.

The models are planted and not fitted: 40 communities of 25 parts each, which fill the disk, and 4
edges per node. The page opens on the hyperbolic map of that graph, and its layout by neighbours
is the planted points. The window has 1280 × 800 pixels. Each figure is the median of three.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np
from common import print_table, run_parts, seconds, timed
from playwright.sync_api import Browser, Page, sync_playwright
from scipy.sparse import coo_array
from scipy.spatial import KDTree

import hypergraph_xmc as hx
from hypergraph_xmc.plots.atlas import atlas_of

COMMUNITIES, PARTS, EDGES_PER_NODE = 40, 25, 4
FRAMES, RUNS = 180, 3
AT_REST = "#disk[aria-busy=false]"

# Each frame gets one event, as from a mouse. A drag goes round, and the wheel goes in and out.
MOVE = """async ([gesture, frames]) => {
  const canvas = document.getElementById("disk"), began = performance.now();
  for (let frame = 0; frame < frames; frame++) {
    const turn = 2 * Math.PI * frame / frames, deltaY = turn < Math.PI ? -15 : 15;
    const place = { clientX: 470 + 150 * Math.sin(turn), clientY: 550 - 150 * Math.cos(turn) };
    canvas.dispatchEvent(gesture === "drag"
      ? new PointerEvent("pointermove", { ...place, pointerId: 1 })
      : new WheelEvent("wheel", { clientX: 560, clientY: 340, deltaY }));
    await new Promise(requestAnimationFrame);
  }
  return 1000 * frames / (performance.now() - began);
}"""
# From choosing a node until the first frame of its glide to the middle.
CENTRE = """async (node) => {
  const began = performance.now();
  history.replaceState(null, "", `#${new URLSearchParams({ node })}`);
  dispatchEvent(new PopStateEvent("popstate"));
  await new Promise(requestAnimationFrame);
  return (performance.now() - began) / 1000;
}"""
# The communities are painted before the first frame that follows the notice of loading.
WATCH_OPENING = """window.marks = {};
(function look() {
  if (document.getElementById("notice")?.textContent || window.marks.rings
    || document.getElementById("block-end")) window.marks.rings ??= performance.now();
  if (document.getElementById("disk")?.ariaBusy === "false") window.marks.all = performance.now();
  else requestAnimationFrame(look);
})();"""


class PlantedCommunities(hx.CommunityEmbedding):
    """Holds given points and levels, in place of a fit."""

    def plant(self, graph: hx.Graph, points: np.ndarray, levels: list[np.ndarray]) -> None:
        """Take the coarsest level as the model's answer."""
        self.graph_, self.embedding_ = graph, hx.Embedding(points, graph.names)
        self.labels_, self.family_order_ = levels[0], np.arange(COMMUNITIES)
        self.likeness_, self.significant_, self._levels = None, True, levels
        self.settings_, self.weight_power_ = {}, 1.0

    def labels_by_level(self) -> list[np.ndarray]:
        """Return the given levels."""
        return self._levels


def planted_model(count: int) -> hx.CommunityEmbedding:
    random = np.random.default_rng(0)
    radii, angles = 0.95 * np.sqrt(random.random(count)), 2 * np.pi * random.random(count)
    points = radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    seeds = points[: COMMUNITIES * PARTS]
    parts = KDTree(seeds).query(points)[1]
    communities = KDTree(seeds[:COMMUNITIES]).query(seeds)[1][parts]
    # Most edges lead a short way along this order, and a tenth lead to a hub anywhere.
    order = np.lexsort([parts, communities])
    sources = np.tile(np.arange(count), EDGES_PER_NODE)
    near = (sources + random.integers(1, count // len(seeds), len(sources))) % count
    hubs = np.argsort(order)[(count * random.random(len(sources)) ** 3).astype(int)]
    ends = order[sources], order[np.where(random.random(len(sources)) < 0.1, hubs, near)]
    edges = coo_array((np.ones(len(sources)), ends), (count, count)).tocsr()
    edges.setdiag(0)
    names = tuple(f"Node {node}" for node in range(count))
    model = PlantedCommunities()
    model.plant(hx.Graph(edges + edges.T, names), points, [communities, parts])
    return model


@contextmanager
def saved_page(count: int) -> Iterator[tuple[Browser, str]]:
    """Make a page and say what that cost, apart from the map. Yields a browser and its address."""
    scene = hx.plots.scene_of(planted_model(count), layout="hyperbolic")
    atlas_of(scene)
    page, making = timed(lambda: hx.explore(scene))
    row = f"{count:,}", f"{making:.2f}", f"{len(page.html) / 1e6:.1f}"
    print_table(["Nodes", "Seconds to make the page", "Megabytes"], [row])
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        page.save(path := Path(folder, "disk.html"))
        options = {"executable_path": shutil.which("chromium")}
        yield (
            driver.chromium.launch(args=["--disable-background-networking"], **options),
            path.as_uri(),
        )


def opened(browser: Browser, address: str) -> Page:
    tab = browser.new_page(viewport={"width": 1280, "height": 800})
    tab.add_init_script(WATCH_OPENING)
    tab.goto(address)
    tab.wait_for_function("() => window.marks.all")
    return tab


def frame_rate(tab: Page, gesture: str) -> float:
    tab.click("#home")
    tab.wait_for_selector(AT_REST)
    tab.mouse.move(470, 400)
    if gesture == "drag":
        tab.mouse.down()
    rate = tab.evaluate(MOVE, [gesture, FRAMES])
    tab.mouse.up()
    if "view=" not in tab.evaluate(
        "new Promise((done) => setTimeout(() => done(location.hash), 900))"
    ):
        raise RuntimeError(f"The {gesture} did not move the map.")
    return rate


def frames() -> None:
    with saved_page(100_000) as (browser, address):
        tab, rows = opened(browser, address), []
        for layout in "Map", "Neighbours":
            tab.select_option("#layout", label=layout)
            rates = [median(frame_rate(tab, one) for _ in range(RUNS)) for one in ("drag", "zoom")]
            rows.append([layout, *(f"{rate:.0f}" for rate in rates)])
        print_table(["Layout", "Frames a second in a drag", "In a zoom"], rows)


def opening_seconds(browser: Browser, address: str) -> list[float]:
    with opened(browser, address) as tab:
        marks = tab.evaluate("window.marks")
        search = seconds(lambda: tab.fill("#search", "node 123456"))
        centring = tab.evaluate(CENTRE, "Node 12345")
        return [marks["rings"] / 1000, marks["all"] / 1000, search, centring]


def opening() -> None:
    with saved_page(1_000_000) as (browser, address):
        times = np.median([opening_seconds(browser, address) for _ in range(RUNS)], axis=0)
        header = ["Seconds until the rings show", "Until all nodes do", "For the first search"]
        print_table([*header, "To centre a node"], [[f"{time:.1f}" for time in times]])


if __name__ == "__main__":
    run_parts(__doc__, frames, opening)
