"""Communities of weighted graphs, of hypergraphs, and of graphs whose nodes have features.

The parts are: weights, beside Leiden and Infomap; hypergraphs, beside Leiden on the weighted pairs;
and features, beside Leiden on the edges and K-means on the features.

Scores are NMI in percent, as means over the seeds.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from common import percent, print_table, run_hxmc, run_parts
from community_quality import ego_network, fit, infomap_labels, information
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import scale

import hypergraph_xmc as hx
from hypergraph_xmc.communities.baselines import leiden
from hypergraph_xmc.communities.weights import weight_power_of, with_weight_power
from hypergraph_xmc.features.node_vectors import vectors_of

SEEDS = range(3)


def ours(graph: hx.Graph, count: int | None, **settings: object) -> str:
    models = (fit(graph, seed, count, **settings) for seed in SEEDS)
    return percent([information(graph, model.labels_) for model in models])


def of_leiden(graph: hx.Graph) -> str:
    return percent([information(graph, leiden(graph, seed)) for seed in SEEDS])


def with_uneven_weights(graph: hx.Graph, spread: float) -> hx.Graph:
    """Give the edges log-normal whole weights, which are twice as large within a class."""
    edges, classes = (
        sparse.triu(graph.adjacency, format="coo"),
        graph.truth.membership.argmax(axis=1),
    )
    factors = np.where(classes[edges.row] == classes[edges.col], 2, 1)
    edges.data = np.ceil(factors * np.random.default_rng(7).lognormal(0, spread, edges.nnz))
    return replace(graph, adjacency=edges + edges.T)


def similarities(rows: np.ndarray, classes: np.ndarray) -> hx.Graph:
    """Link all pairs by a Gaussian kernel, so that only the weights hold the classes."""
    squares = pairwise_distances(rows) ** 2
    weights = np.triu(np.exp(-4 * squares / np.median(squares)), 1)
    return hx.load_graph(sparse.csr_array(weights + weights.T), truth=classes)


def weighted_graphs() -> Iterator[tuple[str, hx.Graph]]:
    for name in "football", "polblogs", "email-eu-core", "cora", "dblp":
        for spread in 1, 2:
            yield (
                f"{name}, σ = {spread}",
                with_uneven_weights(hx.load_graph(name).undirected(), spread),
            )
    wine, digits = load_wine(), load_digits()
    yield "wine, all pairs", similarities(scale(wine.data), wine.target)
    yield "digits, all pairs", similarities(digits.data[-600:], digits.target[-600:])


def weights() -> None:
    def row(name: str, graph: hx.Graph) -> list[str]:
        power = weight_power_of(graph)
        flat = percent([information(graph, infomap_labels(graph, seed)) for seed in SEEDS])
        scores = ours(graph, None), ours(graph, None, weight_power=1), of_leiden(graph)
        return [name, f"{power:g}", *scores, of_leiden(with_weight_power(graph, power)), flat]

    header = "Power", "Default", "With power 1", "Leiden", "Leiden, with our power", "Infomap"
    print_table(["Graph", *header], (row(*named) for named in weighted_graphs()))


def hypergraphs() -> None:
    def row(name: str) -> list[str]:
        graph, megabytes = hx.load_graph(name), run_hxmc("communities", name)[1]
        scores = ours(graph, None), ours(graph, len(graph.truth.names)), of_leiden(graph)
        return [name, *scores, f"{megabytes:.0f}"]

    header = "Hypergraph", "Without k", "With k", "Leiden on the pairs", "Peak of the command, MB"
    print_table(header, map(row, ("high-school", "walmart")))


def smoothed_kmeans(graph: hx.Graph) -> str:
    """Average the features over two steps first, which gives K-means the edges too."""
    steps = graph.adjacency + sparse.eye_array(graph.n_nodes)
    vectors = steps @ (steps @ vectors_of(graph.features))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    models = (KMeans(len(graph.truth.names), n_init=10, random_state=seed) for seed in SEEDS)
    return percent([information(graph, model.fit_predict(vectors)) for model in models])


def features() -> None:
    def row(name: str, graph: hx.Graph) -> list[str]:
        order = np.random.default_rng(0).permutation(graph.n_nodes)
        kinds = graph.features, graph.features.take(order), None
        count = len(graph.truth.names)
        cells = (replace(graph, features=kind) for kind in kinds)
        scores = (f"{ours(cell, count)} / {ours(cell, None)}" for cell in cells)
        return [name, *scores, of_leiden(graph), smoothed_kmeans(graph)]

    graphs = {f"facebook-{ego} (ONMI)": ego_network(ego, features=True) for ego in (348, 414, 1684)}
    graphs = {"cora": hx.load_graph("cora", features="x")} | graphs
    header = "Graph", "Features", "Shuffled", "None", "Leiden", "K-means on smoothed features"
    print_table(header, (row(*named) for named in graphs.items()))


if __name__ == "__main__":
    run_parts(__doc__, weights, hypergraphs, features)
