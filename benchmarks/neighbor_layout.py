"""Measures the layout by neighbours beside openTSNE, and the time to draw beside the fit's.

`python benchmarks/neighbor_layout.py [quality] [speed]`. It needs HXMC_DATA or a network.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import THREADS, percent, print_table, run_parts, timed
from community_quality import GRAPHS, fit, lfr_graph
from scipy import sparse
from scipy.spatial import KDTree
from scipy.stats import spearmanr

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets.planted import planted_graph
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.neighbours import NeighbourSearch, neighbours_within

NAMES = "polblogs", "email-eu-core", "ppi", "blogcatalog", "dblp"
PERPLEXITIES = 30, 10


def nearest(points: np.ndarray, count: int) -> np.ndarray:
    search = NeighbourSearch(points, hx.geometry.ball, False)
    return neighbours_within(points, np.arange(len(points)), count, search, Pool(THREADS))


def kept(near: np.ndarray, mapped: np.ndarray) -> str:
    return percent((near[:, :10, None] == mapped[:, None]).any(axis=2))


def open_tsne(points: np.ndarray, near: np.ndarray, perplexity: int) -> np.ndarray:
    """Give it the same hyperbolic neighbours, and return each point's ten nearest in its map."""
    from openTSNE import TSNE, affinity, initialization, nearest_neighbors

    near = near[:, : 3 * perplexity]
    distances = hx.geometry.distance(points[:, None], points[near])
    index = nearest_neighbors.PrecomputedNeighbors(near.astype(int), distances)
    affinities = affinity.PerplexityBasedNN(knn_index=index, perplexity=perplexity)
    start = initialization.pca(hx.geometry.ball.to_tangent(points), random_state=0)
    peer = TSNE(n_jobs=THREADS, random_state=0, negative_gradient_method="bh")
    places = np.asarray(peer.fit(affinities=affinities, initialization=start))
    return KDTree(places).query(places, 11)[1][:, 1:]


def quality_row(name: str, graph: hx.Graph) -> list[str]:
    model = fit(graph, 0, None)
    scene, own_seconds = timed(lambda: hx.plots.scene_of(model, layout="neighbors", n_jobs=THREADS))
    points, places = model.embedding_[scene.rows], scene.embedding.points
    near = nearest(points, 3 * max(PERPLEXITIES))
    peers = [timed(lambda each=each: open_tsne(points, near, each)) for each in PERPLEXITIES]
    return [
        name,
        f"{len(points):,}",
        kept(near, nearest(places, 10)),
        *(kept(near, mapped) for mapped, _ in peers),
        f"{spearmanr(scene.importances, np.hypot(*places.T))[0]:.2f}",
        f"{peers[0][1] / own_seconds:.0f}",
    ]


def quality() -> None:
    hx.plots.scene_of(fit(GRAPHS["karate"](), 0, None), layout="neighbors")
    graphs = {name: GRAPHS[name]() for name in NAMES} | {"LFR, mixing 0.3": lfr_graph(13_000, 0.3)}
    peers = (f"openTSNE, perplexity {each}" for each in PERPLEXITIES)
    header = ["Graph", "Nodes", "Kept", *peers, "Degree and radius", "Times as fast"]
    print_table(header, (quality_row(*pair) for pair in graphs.items()))


def speed_row(name: str, graph: hx.Graph) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        edges = sparse.triu(graph.undirected().adjacency).tocoo()
        np.savetxt(file := Path(folder, "edges.txt"), np.transpose(edges.coords), fmt="%d")
        command = [sys.executable, "-m", "hypergraph_xmc", "communities", file, "--json", "--quiet"]
        printed = subprocess.check_output([*command, "--out", Path(folder, "out")])
    stages = json.loads(printed)["seconds"]
    drawing = stages.pop("drawing")
    fitting = sum(time for stage, time in stages.items() if stage not in ("reading", "writing"))
    return [name, f"{fitting:.1f}", f"{drawing:.1f}", f"{drawing / fitting:.2f}"]


def speed() -> None:
    graphs = {name: GRAPHS[name]() for name in ("football", "cora", "blogcatalog", "dblp")}
    graphs["Planted, 200,000 nodes"] = planted_graph(200_000, 1_000_000, 100)
    speed_row("", graphs["football"])
    print_table(["Graph", "Fit, s", "Drawing, s", "Ratio"], map(speed_row, graphs, graphs.values()))


if __name__ == "__main__":
    run_parts(__doc__, quality, speed)
