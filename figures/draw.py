"""Redraws the pictures of the README and the manual."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from hypergraph_xmc.cli.main import main
from hypergraph_xmc.geometry import ball, flat
from hypergraph_xmc.io.datasets.corpora import FOLDER as DATA

FOLDER = Path(__file__).parent
VOCABULARY = "--label-names", DATA / "foods-vocabulary.csv"


def run(*words: object, out: Path, **pictures: str) -> None:
    """Run a command, and keep some of its pictures under new names."""
    assert main([*map(str, words), "--quiet", "--out", str(out)]) == 0
    for made, kept in pictures.items():
        shutil.copyfile(out / f"{made}.png", FOLDER / f"{kept}.png")


def tree_edges(space, depth: int = 6) -> np.ndarray:
    """Lay out a tree with edges of one length, which meet at equal angles."""
    turns = np.exp(2j * np.pi * np.arange(3) / 3)
    edges, frontier = [], [(np.zeros(2), turns)]
    for _ in range(depth):
        parents, frontier = frontier, []
        for point, headings in parents:
            for heading in headings:
                step = space.from_tangent(1.15 * np.array([heading.real, heading.imag]))
                edges.append([point, child := space.translate(point, step)])
                back = complex(*space.translate(-child, point))
                frontier.append((child, back / abs(back) * turns[1:]))
    return np.array(edges)


def draw_two_planes() -> None:
    """Draw one tree in flat space, where its branches fall on each other, and in the disk."""
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    titles = "Flat: different branches land on the same points", "Hyperbolic: every branch has room"
    for axes, space, title in zip(figure.subplots(1, 2), (flat, ball), titles, strict=True):
        edges = tree_edges(space)
        for path in space.geodesics(edges, 8):
            axes.plot(*path.T, color="#0072b2", linewidth=1, alpha=0.5)
        axes.scatter(*edges[:, 1].T, s=9, color="#d55e00", alpha=0.5, zorder=3, linewidths=0)
        axes.add_patch(Circle((0, 0), 1, fill=False, alpha=space.RIM_OPACITY))
        axes.set(aspect=1, title=title)
        axes.axis("off")
    figure.savefig(FOLDER / "two-planes.png", dpi=130)


if __name__ == "__main__":
    draw_two_planes()
    with tempfile.TemporaryDirectory() as name:
        novel, tagger, scores, foods = (Path(name, str(number)) for number in range(4))
        run("communities", "dblp", out=Path(name, "dblp"), disk="dblp")
        pictures = {"disk": "miserables", "levels": "miserables-levels"}
        run("communities", DATA / "miserables.csv", out=novel, **pictures)
        run("train", DATA / "foods-train.csv", *VOCABULARY, out=tagger)
        run(
            "evaluate", tagger, DATA / "foods-test.csv", out=scores, by_threshold="foods-thresholds"
        )
        run("labels", DATA / "foods-train.csv", *VOCABULARY, out=foods, disk="foods-taxonomy")
