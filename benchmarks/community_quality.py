"""The quality of communities with default settings, beside Leiden and Infomap.

The parts are: real, the graphs with known classes and no k; lfr, the same on LFR graphs; noise,
how many random graphs are called significant; given, the graphs with k given.

Scores are percentages, and means over the seeds. Where classes overlap, NMI is McDaid's.
"""

import argparse
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain, combinations, permutations, product
from typing import NamedTuple

import infomap
import networkit
import networkx as nx
import numpy as np
from common import THREADS, percent, print_table
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import hypergraph_xmc as hx
from hypergraph_xmc.communities.baselines import leiden
from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.data.partitions import one_hot, renumbered
from hypergraph_xmc.embedding.linked import linked_adjacency
from hypergraph_xmc.io.datasets.downloads import data_folder

DATA = data_folder() / "graphs"
CONFIDENT = 0.99
# Leiden's resolution is scanned from 0.001 to 1,000, and then more finely around the best.
COARSE_EXPONENTS = np.arange(-6, 7) / 2
FINE_EXPONENTS = np.array([-3, -2, -1, 1, 2, 3]) / 8
VARIANTS = {"Without O3": {"community_weight": 0}, "Without votes": {"edge_aware": False}}
NOISE_SIZES = 50, 200, 500, 2000, 5000


def from_files(edges: str, classes: str) -> hx.Graph:
    return hx.load_graph(DATA / edges, truth=DATA / classes)


def ego_network(ego: int, features: bool = False) -> hx.Graph:
    with np.load(DATA / f"facebook_ego/fb_{ego}.npz") as arrays:

        def matrix(name: str) -> sparse.csr_array:
            parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
            return sparse.csr_array(parts, shape=tuple(arrays[f"{name}.shape"]))

        adjacency = hx.load_graph(matrix("adj_matrix")).undirected().adjacency
        graph = hx.Graph(adjacency, truth=Truth(matrix("labels")))
        return hx.load_graph(graph, features=matrix("attr_matrix")) if features else graph


NAMED = "karate polbooks football polblogs email-eu-core cora dblp wikipedia blogcatalog ppi"
GRAPHS = {
    **{name: partial(hx.load_graph, name) for name in NAMED.split()},
    **{f"facebook-{ego}": partial(ego_network, ego) for ego in (348, 414, 1684)},
    "dblp_prone": partial(from_files, "dblp_prone/dblp.ungraph", "dblp_prone/dblp.cmty"),
    "amazon": partial(
        from_files,
        "snap_amazon_subset/amazon-1.90.ungraph.txt",
        "snap_amazon_subset/amazon-1.90.cmty.txt",
    ),
}


def lfr_graph(nodes: int, mixing: float) -> hx.Graph:
    """Degrees have mean 20 and reach 50, and communities have 20 to 100 nodes."""
    # With several threads, the seed would not decide the graph.
    threads = networkit.getMaxNumberOfThreads()
    networkit.setNumberOfThreads(1)
    networkit.setSeed(0, False)
    generator = networkit.generators.LFRGenerator(nodes)
    generator.generatePowerlawDegreeSequence(20, 50, -2)
    generator.generatePowerlawCommunitySizeSequence(20, 100, -1)
    generator.setMu(mixing)
    generator.run()
    networkit.setNumberOfThreads(threads)
    ends = np.array(list(generator.getGraph().iterEdges()))
    edges = sparse.coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(nodes, nodes))
    classes = renumbered(np.array(generator.getPartition().getVector()))
    return hx.Graph(edges + edges.T, truth=Truth(one_hot(classes, classes.max() + 1).T))


def erdos_renyi(degree: float, nodes: int, seed: int) -> nx.Graph:
    return nx.gnm_random_graph(nodes, int(degree * nodes / 2), seed)


def power_law(least_degree: int, nodes: int, seed: int) -> nx.Graph:
    degrees = least_degree * (1 + np.random.default_rng(seed).pareto(1.5, nodes))
    degrees = degrees.clip(max=nodes / 5).astype(int)
    degrees[0] += degrees.sum() % 2
    network = nx.Graph(nx.configuration_model(degrees.tolist(), seed=seed))
    network.remove_edges_from(list(nx.selfloop_edges(network)))
    return network


NOISE = {
    **{f"Erdős–Rényi, degree {mean}": partial(erdos_renyi, mean) for mean in (1.5, 3, 6, 20)},
    "Regular, degree 3": partial(nx.random_regular_graph, 3),
    **{f"Power law, degrees from {least}": partial(power_law, least) for least in (1, 3)},
    "Preferential attachment": lambda nodes, seed: nx.barabasi_albert_graph(nodes, 3, seed),
    "Preferential tree": lambda nodes, seed: nx.barabasi_albert_graph(nodes, 1, seed),
    "Uniform tree": lambda nodes, seed: nx.random_labeled_tree(nodes, seed=seed),
}


def fit(graph: hx.Graph, seed: int, *arguments, **settings) -> hx.CommunityEmbedding:
    model = hx.CommunityEmbedding(*arguments, random_state=seed, n_jobs=THREADS, **settings)
    return model.fit(graph)


def infomap_labels(graph: hx.Graph, seed: int, two_level: bool = True) -> np.ndarray:
    """Return Infomap's flat partition, or else the top level of its hierarchy."""
    edges = sparse.triu(linked_adjacency(graph.undirected()), format="coo")
    # Its seeds start at 1.
    search = infomap.Infomap(silent=True, two_level=two_level, seed=seed + 1)
    search.add_links(zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True))
    modules, labels = search.run().modules(), np.full(graph.n_nodes, -1)
    labels[graph.linked] = [modules[node] - 1 for node in range(edges.shape[0])]
    return labels


def information(graph: hx.Graph, labels: np.ndarray) -> float:
    measure = hx.metrics.onmi if graph.truth.overlapping else hx.metrics.nmi
    return measure(graph.truth, labels)


def tuned_leiden(graph: hx.Graph, seed: int) -> float:
    """Return the NMI at the best resolution. Like our best level, it is picked for each seed."""

    @cache
    def score(exponent: float) -> float:
        return information(graph, leiden(graph, seed, 10**exponent))

    best = max(COARSE_EXPONENTS, key=score)
    return max(map(score, [best, *(best + FINE_EXPONENTS)]))


class Run(NamedTuple):
    """What is kept of one fit."""

    labels: np.ndarray
    is_confident: np.ndarray
    best_level: float


def run_without_k(graph: hx.Graph, seed: int) -> Run:
    model = fit(graph, seed)
    levels = map(model.hierarchy_.level, range(1, len(model.hierarchy_.levels) + 1))
    probabilities = model.shares_.max(axis=1).toarray()
    best = max(information(graph, labels) for labels in levels)
    return Run(model.labels_, probabilities >= CONFIDENT, best)


def agreement(graph: hx.Graph, partitions: list[np.ndarray]) -> str:
    pairs = combinations((labels[graph.linked] for labels in partitions), 2)
    indices = [adjusted_rand_score(*pair) for pair in pairs]
    return f"{np.mean(indices):.2f}" if indices else "–"


def has_moved(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Match each community of `other` to the one that it overlaps most, and tell who differs."""
    own, other = own + 1, other + 1
    overlaps = sparse.coo_array((np.ones(len(own)), (other, own))).tocsr()
    return overlaps.argmax(axis=1)[other] != own


def moving_share(runs: list[Run]) -> str:
    pairs = permutations(runs, 2)
    moves = [has_moved(own.labels, other.labels)[own.is_confident] for own, other in pairs]
    return percent(np.concatenate(moves)) if any(map(len, moves)) else "–"


def cells_without_k(graph: hx.Graph, options: argparse.Namespace) -> dict[str, str]:
    seeds = range(options.seeds)
    runs = [run_without_k(graph, seed) for seed in seeds]
    ours, leidens = [run.labels for run in runs], [leiden(graph, seed) for seed in seeds]
    flat, top = ([infomap_labels(graph, seed, two) for seed in seeds] for two in (True, False))

    def nmi(partitions: list[np.ndarray]) -> str:
        return percent([information(graph, labels) for labels in partitions])

    def count(partitions: list[np.ndarray]) -> str:
        return f"{np.max(partitions, axis=1).mean() + 1:,.0f}"

    tuned = "–" if options.no_scan else percent([tuned_leiden(graph, seed) for seed in seeds])
    return {
        "Classes": f"{len(graph.truth.names):,}",
        "Default level": nmi(ours),
        "Leiden": nmi(leidens),
        "Infomap, flat / top level": f"{nmi(flat)} / {nmi(top)}",
        "Best level": percent([run.best_level for run in runs]),
        "Leiden, best resolution": tuned,
        "Count, ours / Leiden / Infomap": " / ".join(map(count, (ours, leidens, flat))),
        "Agreement, ours / Leiden": f"{agreement(graph, ours)} / {agreement(graph, leidens)}",
        f"Nodes at {CONFIDENT}": percent([run.is_confident[graph.linked] for run in runs]),
        "Of those, moved": moving_share(runs),
    }


def title(name: str, graph: hx.Graph) -> str:
    return f"{name} (ONMI)" if graph.truth.overlapping else name


def real(options: argparse.Namespace) -> Iterator[dict]:
    for name in options.graphs:
        graph = GRAPHS[name]().undirected()
        yield {"Graph": title(name, graph)} | cells_without_k(graph, options)


def lfr(options: argparse.Namespace) -> Iterator[dict]:
    for nodes, mixing in product(options.lfr_nodes, options.mixing):
        graph = lfr_graph(nodes, mixing)
        classes, edges = graph.truth.membership.indices, graph.adjacency.tocoo()
        measured = np.mean(classes[edges.row] != classes[edges.col])
        case = {"Nodes": f"{nodes:,}", "Mixing, asked / measured": f"{mixing} / {measured:.2f}"}
        yield case | cells_without_k(graph, options)


def verdicts(network: nx.Graph, seed: int) -> list[int]:
    """The peers give no verdict, so for them it counts whether they split the largest component."""
    graph = hx.load_graph(nx.to_scipy_sparse_array(network, range(len(network))))
    largest = list(max(nx.connected_components(network), key=len))
    splits = [np.ptp(peer(graph, seed)[largest]) > 0 for peer in (leiden, infomap_labels)]
    return [1, fit(graph, seed).significant_, *splits]


def noise(options: argparse.Namespace) -> Iterator[dict]:
    columns = "Graphs", "Called significant", "Leiden splits", "Infomap splits"
    totals = np.zeros(len(columns), int)
    for number, (kind, make) in enumerate(NOISE.items()):
        cases = enumerate(options.noise_nodes, number * len(options.noise_nodes))
        counts = np.sum([verdicts(make(nodes, seed), seed) for seed, nodes in cases], axis=0)
        totals += counts
        yield {"Kind": kind} | dict(zip(columns, counts, strict=True))
    yield {"Kind": "All"} | dict(zip(columns, totals, strict=True))


def scores_with_k(graph: hx.Graph, dimension: int, seeds: int, **settings) -> np.ndarray:
    """Return each seed's matched precision, NMI and conductance."""
    measures = (
        partial(hx.metrics.matched_precision, graph.truth),
        partial(information, graph),
        partial(hx.metrics.conductance, graph),
    )
    count = len(graph.truth.names)
    models = (fit(graph, seed, count, dimension, **settings) for seed in range(seeds))
    return np.array([[measure(model.labels_) for measure in measures] for model in models])


def cells_with_k(graph: hx.Graph, dimension: int, options: argparse.Namespace) -> dict[str, str]:
    scores = scores_with_k(graph, dimension, options.seeds)
    cells = dict(zip(("Precision", "NMI", "Conductance"), map(percent, scores.T), strict=True))
    cells["Lowest NMI"] = percent(scores[:, 1].min())
    for variant, settings in VARIANTS.items() if options.variants else ():
        scores = scores_with_k(graph, dimension, options.seeds, **settings)
        cells[variant] = " / ".join(map(percent, scores.T))
    return cells


def given(options: argparse.Namespace) -> Iterator[dict]:
    for name in options.graphs:
        graph = GRAPHS[name]().undirected()
        for dimension in (10, 2) if name == "dblp" else (10,):
            case = {"Graph": title(name, graph), "Dim.": dimension, "k": len(graph.truth.names)}
            yield case | cells_with_k(graph, dimension, options)


PARTS = {part.__name__: part for part in (real, lfr, noise, given)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    add("--seeds", type=int, default=5, help="fits of each graph, except in noise")
    add("--graphs", nargs="+", choices=GRAPHS, default=list(GRAPHS), help="for real and given")
    add("--mixing", nargs="+", type=float, default=[tenths / 10 for tenths in range(1, 8)])
    add("--lfr-nodes", nargs="+", type=int, default=[1000, 5000])
    add("--noise-nodes", nargs="+", type=int, default=NOISE_SIZES, help="even numbers")
    add("--no-scan", action="store_true", help="skip Leiden's best resolution, which is slow")
    add("--variants", action="store_true", help="in given, also fit without O3 and without votes")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"There is no part {min(unknown)!r}. The parts are {', '.join(PARTS)}.")
    if options.seeds < 1:
        parser.error("--seeds must be at least 1.")
    return options


if __name__ == "__main__":
    options = parse_options()
    for part in options.parts:
        rows = PARTS[part](options)
        first = next(rows)
        print_table(list(first), (row.values() for row in chain([first], rows)))
