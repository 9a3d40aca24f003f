"""The quality of communities with default settings, beside Leiden and Infomap.

The parts are: real, every graph with known classes and no k; families, the networks under constants
that were chosen without their family; unseen, graphs that guided no default; lfr, LFR graphs;
noise, how many random graphs and hypergraphs are called significant; given, graphs with k given.

Scores are percentages, and means over the seeds. Where classes overlap, McDaid's NMI stands in for
all the others.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, permutations, product
from unittest.mock import patch

import infomap
import networkit
import networkx as nx
import numpy as np
from common import THREADS, percent, print_table
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import hypergraph_xmc as hx
from hypergraph_xmc.communities import community_embedding, ladder
from hypergraph_xmc.communities.baselines import leiden
from hypergraph_xmc.data.graph import Truth
from hypergraph_xmc.data.linked import linked_adjacency
from hypergraph_xmc.data.partitions import one_hot, renumbered
from hypergraph_xmc.io.datasets.downloads import data_folder

DATA = data_folder() / "graphs"
CONFIDENT = 0.99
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


def network(name: str) -> hx.Graph:
    folder = data_folder() / "networks" / name
    return hx.load_graph(folder / "edges.csv", truth=folder / "truth.csv")


def text_graph(path: str, step: int) -> hx.Graph:
    """Link each text to its ten nearest, among the texts of every so many classes."""
    corpus = hx.load_corpus(data_folder() / "xmc" / path)
    classes = corpus.labels.argmax(axis=1)
    rows = np.flatnonzero((np.diff(corpus.labels.indptr) == 1) & (classes % step == 0))
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(corpus.texts[row] for row in rows)
    edges, classes = kneighbors_graph(vectors, 10, metric="cosine"), renumbered(classes[rows])
    return hx.Graph(edges.maximum(edges.T), truth=Truth(one_hot(classes, classes.max() + 1).T))


FAMILIES = {
    "Citations": "cora-encryption cora-hardware cora-machine-learning cora-systems cora-theory",
    "Documents": "news-2-weighted news-3 news-5",
    "Flights": "openflights usairports",
    "Contacts": "aucs dolphins hospital primary-school ukfaculty",
    "Biology": "fly pbmc yeast",
}
NETWORKS = {name: partial(network, name) for name in " ".join(FAMILIES.values()).split()}
UNSEEN = {
    f"{path.split('/')[0]}, 1 class in {step}": partial(text_graph, path, step)
    for path in ("banking77/train.csv", "clinc150/train.txt", "cooking/train.txt")
    for step in (1, 5, 15)
}
# The constants of the choice, and the values among which "families" picks.
CONSTANTS = {"STABLE_ENOUGH": (0.75, 0.85, 1), "TIE": (0, 0.03), "_WEIGHT_OF_POINTS": (0, 0.25, 1)}
NAMED = "karate polbooks football polblogs email-eu-core cora dblp wikipedia blogcatalog ppi"
GRAPHS = {
    **{name: partial(hx.load_graph, name, directed=False) for name in NAMED.split()},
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


def random_hypergraph(nodes: int, per_node: float, skew: float, seed: int) -> list[set[int]]:
    """Draw groups of 2 to 8 nodes. A node's chance falls with its rank to the power `skew`."""
    random, chances = np.random.default_rng(seed), np.arange(1, nodes + 1.0) ** -skew
    sizes, chances = random.integers(2, 9, int(per_node * nodes)), chances / chances.sum()
    return [{*random.choice(nodes, size, replace=False, p=chances).tolist()} for size in sizes]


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


def scores(graph: hx.Graph, labels: np.ndarray) -> np.ndarray:
    """Return NMI, AMI and ARI."""
    if graph.truth.overlapping:
        return np.full(3, information(graph, labels))
    measures = hx.metrics.nmi, hx.metrics.ami, hx.metrics.ari
    return np.array([measure(graph.truth, labels) for measure in measures])


def agreement(graph: hx.Graph, partitions: list[np.ndarray]) -> float:
    pairs = combinations((labels[graph.linked] for labels in partitions), 2)
    return np.mean([adjusted_rand_score(*pair) for pair in pairs] or [np.nan])


def has_moved(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Match each community of `other` to the one that it overlaps most, and tell who differs."""
    own, other = own + 1, other + 1
    overlaps = sparse.coo_array((np.ones(len(own)), (other, own))).tocsr()
    return overlaps.argmax(axis=1)[other] != own


def measured(graph: hx.Graph, seeds: int) -> dict[str, np.ndarray]:
    """Return the columns of a graph's row, as percentages and counts."""
    models = [fit(graph, seed) for seed in range(seeds)]
    found = {
        "hxmc": [model.labels_ for model in models],
        "Leiden": [leiden(graph, seed) for seed in range(seeds)],
        "Infomap": [infomap_labels(graph, seed, two_level=False) for seed in range(seeds)],
    }
    sure = [model.shares_.max(axis=1).toarray() >= CONFIDENT for model in models]
    pairs = permutations(zip(found["hxmc"], sure, strict=True), 2)
    moves = [has_moved(own, other)[is_sure] for (own, is_sure), (other, _) in pairs]
    moved = sum(map(np.sum, moves)) / max(1, sum(map(len, moves)))
    return {
        **{name: 100 * np.mean([scores(graph, one) for one in found[name]], 0) for name in found},
        "Counts": np.mean([np.max(partitions, axis=1) + 1 for partitions in found.values()], 1),
        "Agreement": 100 * np.array([agreement(graph, found[name]) for name in ("hxmc", "Leiden")]),
        "Sure, and moved": 100 * np.array([np.mean(np.array(sure)[:, graph.linked]), moved]),
    }


def table(graphs: dict, seeds: int) -> Iterator[dict]:
    """Yield a row for each graph, and then their mean."""

    def cells(row: dict) -> dict[str, str]:
        digits = dict.fromkeys(row, 1) | {"Counts": 0, "Agreement": 0}
        return {key: " / ".join(f"{one:,.{digits[key]}f}" for one in row[key]) for key in row}

    rows = []
    for name, load in graphs.items():
        graph = load().undirected()
        rows.append(measured(graph, seeds))
        yield {"Graph": title(name, graph)} | cells(rows[-1])
    yield {"Graph": "Mean"} | cells(
        {key: np.mean([row[key] for row in rows], 0) for key in rows[0]}
    )


def title(name: str, graph: hx.Graph) -> str:
    return f"{name} (ONMI)" if graph.truth.overlapping else name


def real(options: argparse.Namespace) -> Iterator[dict]:
    yield from table(NETWORKS, options.seeds)
    yield from table({name: GRAPHS[name] for name in options.graphs}, options.seeds)


def unseen(options: argparse.Namespace) -> Iterator[dict]:
    return table(UNSEEN, options.seeds)


def lfr(options: argparse.Namespace) -> Iterator[dict]:
    cases = product(options.lfr_nodes, options.mixing)
    graphs = {f"{case[0]:,} nodes, mixing {case[1]}": partial(lfr_graph, *case) for case in cases}
    return table(graphs, options.seeds)


def under_all_constants(graph: hx.Graph, seed: int) -> list[np.ndarray]:
    """Return the AMI and ARI of one fit's first candidate, under each choice of the constants."""
    with patch.object(community_embedding, "choose", wraps=community_embedding.choose) as choose:
        fit(graph, seed)
    own, labels, found = choose.call_args.args[0], np.full(graph.n_nodes, -1), []
    for values in product(*CONSTANTS.values()):
        with patch.multiple(ladder, **dict(zip(CONSTANTS, values, strict=True))):
            labels[graph.linked] = replace(own).ranked[0].partition.labels
        found.append(scores(graph, labels)[1:])
    return found


def families(options: argparse.Namespace) -> Iterator[dict]:
    graphs = {name: load().undirected() for name, load in NETWORKS.items()}
    found = {
        name: np.mean([under_all_constants(graph, seed) for seed in range(options.seeds)], axis=0)
        for name, graph in graphs.items()
    }
    results = []
    for family, names in FAMILIES.items():
        others = [found[name] for name in found if name not in names.split()]
        best = np.mean(others, axis=(0, 2)).argmax()
        results += (own := [found[name][best] for name in names.split()])
        yield {"Left out": family, "AMI / ARI": " / ".join(map(percent, np.transpose(own)))}
    yield {"Left out": "Mean", "AMI / ARI": " / ".join(map(percent, np.transpose(results)))}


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
    cases = [*enumerate(product((50, 100, 200, 500, 1000), (0.7, 2), (0, 0.3, 0.6, 0.9, 1.2)))]
    found = sum(fit(random_hypergraph(*case, seed), seed).significant_ for seed, case in cases)
    yield {"Kind": "Hypergraphs"} | dict(zip(columns, (len(cases), found, "", ""), strict=True))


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


PARTS = {part.__name__: part for part in (real, families, unseen, lfr, noise, given)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    add("--seeds", type=int, default=5, help="fits of each graph, except in noise")
    add("--graphs", nargs="+", choices=GRAPHS, default=list(GRAPHS), help="for real and given")
    add("--mixing", nargs="+", type=float, default=[tenths / 10 for tenths in range(1, 8)])
    add("--lfr-nodes", nargs="+", type=int, default=[1000, 5000])
    add("--noise-nodes", nargs="+", type=int, default=NOISE_SIZES, help="even numbers")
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
