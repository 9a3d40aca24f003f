"""The hyperbolic map: its scores on real graphs, what it recovers of generated ones, and its speed.

`python benchmarks/maps.py [quality] [held_out] [recovery] [parents] [speed]`. It needs HXMC_DATA.
"""

import tempfile
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from common import THREADS, percent, print_table, run_hxmc, run_parts, seconds
from label_embeddings import CORPORA
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import average_precision_score
from taxonomies import accuracy, thinned

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets.downloads import data_folder
from hypergraph_xmc.io.datasets.planted import hyperbolic_random_graph, planted_graph
from hypergraph_xmc.nodes.links.pairs import OpenPairs, edge_keys, ends_of

FORMATS, NETWORKS = data_folder() / "formats/graph", data_folder() / "networks"
GRAPHS = {
    "polblogs": partial(hx.load_graph, "polblogs"),
    "email-eu-core": partial(hx.load_graph, "email-eu-core"),
    "Java": partial(hx.load_graph, FORMATS / "Java.gexf"),
    "cora": partial(hx.load_graph, "cora"),
    "ppi": partial(hx.load_graph, "ppi"),
    "CA-GrQc": partial(hx.load_graph, FORMATS / "CA-GrQc.txt"),
    **{
        f"{name}'s labels": partial(hx.label_graph, CORPORA[name])
        for name in ("EUR-Lex", "WordNet", "CiteULike")
    },
    # These guided no default.
    **{
        name: partial(hx.load_graph, NETWORKS / name / "edges.csv")
        for name in ("usairports", "yeast", "cora-systems", "news-5")
    },
}
SEEDS = range(3)


@cache
def giant(name: str) -> hx.Graph:
    """Return the largest component, without weights."""
    graph = GRAPHS[name]().undirected()
    components = connected_components(graph.adjacency)[1]
    graph = graph.subgraph(components == np.bincount(components).argmax())
    return replace(graph, adjacency=graph.adjacency.astype(bool).astype(float))


def mapped(graph: hx.Graph, seed: int = 0) -> hx.HyperbolicMap:
    return hx.HyperbolicMap(random_state=seed, n_jobs=THREADS).fit(graph)


def ranked(graph: hx.Graph, dimension: int = 2) -> hx.Embedding:
    return hx.RankingEmbedding(dimension, random_state=0, n_jobs=THREADS).fit(graph).embedding_


def quality() -> None:
    def cell(graph: hx.Graph, runs: list) -> str:
        scores = [
            (*hx.metrics.rank_edges(graph, points)[:2], hx.metrics.greedy_routing(graph, points))
            for points in runs
        ]
        rank, precision, routing = np.mean(scores, axis=0)
        return f"{rank:.0f} / {percent(precision)} / {100 * routing:.0f}"

    def row(name: str) -> list[str]:
        graph = giant(name)
        maps = [mapped(graph, seed).coordinates_ for seed in SEEDS]
        return [name, f"{graph.n_nodes:,}", cell(graph, maps), cell(graph, [ranked(graph)])]

    print_table(["Graph", "Nodes", "Map", "Ranking loss in 2-D"], map(row, GRAPHS))


def held_out() -> None:
    """Average precision of a hidden tenth of the edges, among 100 random non-edges for each."""

    def precision(graph: hx.Graph, seed: int, distances) -> float:
        rest, hidden = hx.split_edges(graph, 0.1, seed)
        edges = edge_keys(hidden.adjacency)
        others = OpenPairs(graph.adjacency, None).sample(100 * len(edges), np.random.default_rng(0))
        found = distances(rest, *ends_of(np.concatenate([edges, others])))
        return average_precision_score(np.arange(len(found)) < len(edges), -found)

    def on_map(graph: hx.Graph, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return mapped(graph).coordinates_.distances(first, second)

    def by_ranking(graph: hx.Graph, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        points = ranked(graph).points
        return hx.geometry.distance(points[first], points[second])

    def row(name: str) -> list[str]:
        own = [precision(giant(name), seed, on_map) for seed in SEEDS]
        return [name, percent(own), percent(precision(giant(name), 0, by_ranking))]

    names = "polblogs", "Java", "ppi", "CA-GrQc", "EUR-Lex's labels", "usairports", "yeast"
    print_table(["Graph", "Map", "Ranking loss in 2-D"], map(row, names))


def circular_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Fisher and Lee's (1983) coefficient, which no rotation changes. A mirror changes its sign."""
    one, other = (np.stack([np.cos(angles), np.sin(angles)]) for angles in (first, second))
    det = np.linalg.det
    return det(one @ other.T) / np.sqrt(det(one @ one.T) * det(other @ other.T))


def recovery() -> None:
    def row(size: int, beta: float, exponent: float) -> list:
        graph, angles = hyperbolic_random_graph(size, 10, beta, exponent, np.random.default_rng(7))
        model, components = mapped(graph), connected_components(graph.adjacency)[1]
        rows = components == np.bincount(components).argmax()
        agreement = abs(circular_correlation(angles[rows], model.angle_[rows]))
        return [f"{size:,}", exponent, beta, f"{model.beta_:.2f}", f"{agreement:.3f}"]

    cases = product((1000, 10_000), (1.5, 2.5, 4), (2.3, 2.8))
    header = ["Nodes", "Exponent", "β", "Fitted β", "Circular correlation"]
    print_table(header, (row(*case) for case in cases))


def nearest_above(points: hx.Coordinates) -> np.ndarray:
    """Return for each point the nearest one of smaller radius, or −1."""
    order, parents = np.argsort(points.radius), np.full(len(points.radius), -1)
    for at, row in enumerate(order[1:], 1):
        parents[row] = order[points.distances(order[:at], row).argmin()]
    return parents


def parents() -> None:
    corpus = thinned(1, 0)
    maps = (mapped(hx.label_graph(corpus), seed).coordinates_ for seed in SEEDS)
    found = [accuracy(corpus, nearest_above(points)) for points in maps]
    print_table(["WordNet's parents, as the nearest label of smaller radius"], [[percent(found)]])


def speed() -> None:
    def row(name: str, graph: hx.Graph) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            edges = sparse.triu(graph.adjacency).tocoo()
            np.savetxt(file := Path(folder, "edges.txt"), np.transpose(edges.coords), fmt="%d")
            whole, megabytes = run_hxmc("map", str(file), "--no-plot")
        fitting = seconds(lambda: mapped(graph))
        sizes = f"{graph.n_nodes:,}", f"{graph.n_edges:,}"
        return [name, *sizes, f"{fitting:.1f}", f"{whole:.1f}", f"{megabytes:,.0f}"]

    def rows():
        row("", giant("cora"))
        yield row("dblp", hx.load_graph("dblp").undirected())
        yield row("CiteULike's labels", giant("CiteULike's labels"))
        for size in (10_000, 100_000, 1_000_000):
            yield row("Planted", planted_graph(size, 5 * size, 100))

    print_table(["Graph", "Nodes", "Edges", "Fit, s", "`hxmc map`, s", "MB"], rows())


if __name__ == "__main__":
    run_parts(__doc__, quality, held_out, recovery, parents, speed)
