"""Communities of hypergraphs, and of graphs whose nodes have features.

The parts are: hypergraphs, beside Leiden on the weighted pairs; and features, beside Leiden on
the edges and K-means on the features. Scores are NMI in percent, as means over the seeds.
"""

from dataclasses import replace

import numpy as np
from common import percent, print_table, run_hxmc, run_parts
from community_quality import ego_network, fit, information
from scipy import sparse
from sklearn.cluster import KMeans

import hypergraph_xmc as hx
from hypergraph_xmc.communities.baselines import leiden
from hypergraph_xmc.features.node_vectors import vectors_of

SEEDS = range(3)


def ours(graph: hx.Graph, count: int | None) -> str:
    return percent([information(graph, fit(graph, seed, count).labels_) for seed in SEEDS])


def of_leiden(graph: hx.Graph) -> str:
    return percent([information(graph, leiden(graph, seed)) for seed in SEEDS])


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
    run_parts(__doc__, hypergraphs, features)
