"""Communities from directions, signs, layers, time and points, beside leidenalg and Infomap.

The parts are: directed; signed; layered; planted, slices of time with known communities; school, a
real log; growth, the time that longer logs take; and points. Scores are percentages, and means over
the seeds.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product

import igraph
import infomap
import leidenalg
import numpy as np
import pandas as pd
from common import percent, print_table, run_parts, timed
from community_quality import fit
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import adjusted_rand_score as ari

import hypergraph_xmc as hx
from hypergraph_xmc.communities.signs import broken_edges
from hypergraph_xmc.io.datasets.downloads import data_folder

NETWORKS = data_folder() / "networks"
SEEDS = range(5)
MODULARITY = leidenalg.ModularityVertexPartition


def network(name: str, file: str = "edges.csv", **options) -> hx.Graph:
    return hx.load_graph(NETWORKS / name / file, truth=NETWORKS / name / "truth.csv", **options)


def as_igraph(size: int, ends: np.ndarray, weights: np.ndarray, *, directed=False) -> igraph.Graph:
    return igraph.Graph(size, ends.tolist(), directed, edge_attrs={"weight": weights.tolist()})


def multiplex_leiden(layers: list[igraph.Graph], signs: list[int], seed: int) -> np.ndarray:
    parts, search = [MODULARITY(one, weights="weight") for one in layers], leidenalg.Optimiser()
    search.set_rng_seed(seed)
    search.optimise_partition_multiplex(parts, layer_weights=signs)
    return np.array(parts[0].membership)


def directed_infomap(graph: hx.Graph, seed: int) -> np.ndarray:
    search, edges = (
        infomap.Infomap(silent=True, two_level=True, directed=True, seed=seed + 1),
        graph.adjacency.tocoo(),
    )
    search.add_links(zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True))
    modules = search.run().modules()
    return np.array([modules.get(node, -1) for node in range(graph.n_nodes)])


def directed() -> None:
    graphs = {
        name: network(name, directed=True)
        for name in ("openflights", "usairports", "ukfaculty", "fly")
    }
    graphs |= {name: hx.load_graph(name, directed=True) for name in ("polblogs", "email-eu-core")}

    def scores(graph: hx.Graph, seed: int) -> list[float]:
        graph = graph.subgraph(graph.linked)
        edges = graph.edge_list()
        arcs = as_igraph(graph.n_nodes, edges.ends, edges.weights, directed=True)
        found = fit(graph, seed).labels_, fit(graph.undirected(), seed).labels_
        found += multiplex_leiden([arcs], [1], seed), directed_infomap(graph, seed)
        return [hx.metrics.ami(graph.truth, labels) for labels in found]

    rows = {name: np.mean([scores(one, seed) for seed in SEEDS], 0) for name, one in graphs.items()}
    rows["Mean"] = np.mean([*rows.values()], axis=0)
    header = "AMI", "hxmc", "hxmc, undirected", "leidenalg", "Infomap"
    print_table(header, ([name, *map(percent, row)] for name, row in rows.items()))


def signed() -> None:
    files = "tribes/edges.csv", "alliances/edges.csv", "bitcoin-otc/ratings.csv.xz"

    def row(file: str) -> list[str]:
        graph = hx.load_graph(NETWORKS / file)
        edges = graph._with_checked_parts(edges=None).edge_list()
        masks = edges.weights > 0, edges.weights < 0
        layers = [
            as_igraph(graph.n_nodes, edges.ends[own], abs(edges.weights[own])) for own in masks
        ]
        cells = [file.split("/")[0], f"{len(edges):,} / {masks[1].sum():,}"]
        for search in (
            (lambda seed: fit(graph, seed).labels_),
            (lambda seed: multiplex_leiden(layers, [1, -1], seed)),
        ):
            broken = [broken_edges(graph, search(seed)).weights for seed in SEEDS]
            counts = np.mean([(len(one), np.sum(one < 0)) for one in broken], axis=0)
            cells.append("{:,.0f} / {:,.0f}".format(*counts))
        return cells

    print_table(["Broken ties: all / negative", "All ties", "hxmc", "leidenalg"], map(row, files))

    def is_significant(nodes: int, density: float, hostile: float, seed: int) -> bool:
        random = np.random.default_rng(seed)
        edges = np.triu(random.random((nodes, nodes)) < density, 1)
        half = edges * np.where(random.random(edges.shape) < hostile, -1, 1)
        return fit(hx.load_graph(half + half.T), seed).significant_

    shapes = [*product([(30, 1), (100, 0.3), (300, 0.03), (1000, 0.01)], (0.1, 0.5), SEEDS)]
    count = sum(is_significant(*shape, hostile, seed) for shape, hostile, seed in shapes)
    print(f"\nRandom signs on random graphs that are called significant: {count} of {len(shapes)}")


def layered() -> None:
    table, truth = pd.read_csv(NETWORKS / "aucs/layers.csv"), NETWORKS / "aucs/truth.csv"

    def scores(noise: int, seed: int) -> list[float]:
        random, names = np.random.default_rng(seed), np.unique(table[["source", "target"]])
        pairs = random.permutation(np.column_stack(np.triu_indices(len(names), 1)))
        more = pd.DataFrame(names[pairs[: noise * len(table)]], columns=["source", "target"])
        rows = pd.concat([table, more.assign(layer="noise")], ignore_index=True)
        graph = hx.load_graph(rows, layer="layer", truth=truth)
        ends, codes = graph.edges.ends, pd.factorize(rows["layer"])[0]
        layers = [
            as_igraph(graph.n_nodes, ends[codes == at], np.ones(sum(codes == at)))
            for at in {*codes}
        ]
        search = infomap.Infomap(silent=True, two_level=True, seed=seed + 1)
        for layer, (one, other) in zip(codes.tolist(), ends.tolist(), strict=True):
            search.add_multilayer_intra_link(layer, one, other)
        states = pd.DataFrame(
            [(one.node_id, one.module_id, one.flow) for one in search.run().nodes(states=True)]
        )
        flows = states.groupby([0, 1])[2].sum().unstack().idxmax(axis=1).to_numpy()
        found = fit(graph, seed).labels_, fit(hx.load_graph(rows), seed).labels_
        found += multiplex_leiden(layers, [1] * len(layers), seed), flows
        return [hx.metrics.ami(graph.truth, labels) for labels in found]

    print_table(
        ["AMI on aucs", "hxmc", "hxmc, summed", "leidenalg", "Infomap"],
        (
            [name, *map(percent, np.mean([scores(noise, seed) for seed in SEEDS], axis=0))]
            for noise, name in enumerate(["Five layers", "With as many edges of noise"])
        ),
    )


def planted_log(groups: np.ndarray, inside: float, outside: float, seed: int) -> pd.DataFrame:
    """Draw edges for slices × nodes of groups, where −1 is absent. The rates are mean degrees."""
    random, rows = np.random.default_rng(seed), []
    for time, own in enumerate(groups):
        present = np.flatnonzero(own >= 0)
        sets = [
            (present, outside),
            *((present[own[present] == one], inside) for one in {*own[present]}),
        ]
        pairs = np.vstack(
            [random.choice(nodes, (int(len(nodes) * degree / 2), 2)) for nodes, degree in sets]
        )
        pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
        rows.append(np.column_stack([pairs, np.full(len(pairs), time)]))
    return pd.DataFrame(np.vstack(rows), columns=["source", "target", "time"])


def histories(seed: int) -> Iterator[tuple[str, np.ndarray, list[tuple[str, str]]]]:
    """Yield 12 slices of 6 groups of 50 nodes, with the events that happen."""
    random, still = np.random.default_rng(seed), np.tile(np.arange(300) // 50, (12, 1))
    is_late = (np.arange(12) >= 6)[:, None]
    yield "Nothing changes", still, []
    yield "Two groups merge", np.where(is_late & (still == 1), 0, still), [("merge", "6")]
    yield "A group splits", np.where(~is_late & (still == 1), 0, still), [("split", "6")]
    is_brief = np.isin(np.arange(12), (4, 5))[:, None]
    events = [("merge", "4"), ("split", "6")]
    yield "Two merge for two slices", np.where(is_brief & (still == 1), 0, still), events
    events = [("birth", "6"), ("death", "6")]
    yield "One leaves, one comes", np.where(still == is_late, -1, still), events
    drifting = still.copy()
    for time in range(1, 12):
        drifting[time] = np.where(
            random.random(300) < 0.05, random.integers(6, size=300), drifting[time - 1]
        )
    yield "5% move in each slice", drifting, []
    yield (
        "All regroup once",
        np.where((np.arange(12) >= 5)[:, None], random.permutation(still[0]), still),
        None,
    )


def by_slice(groups: np.ndarray, found: pd.DataFrame) -> float:
    slices = found.groupby("time")
    return np.mean([ami(groups[time][own["node"]], own["community"]) for time, own in slices])


def timeline_table(model: hx.CommunityEmbedding) -> pd.DataFrame:
    found = model.timeline_
    nodes, times = np.array(model.graph_.names, int), np.array(found.times, int)
    columns = nodes[found.nodes], times[found.slices], found.labels
    return pd.DataFrame(dict(zip(("node", "time", "community"), columns, strict=True)))


def temporal_leiden(log: pd.DataFrame, coupling: float, seed: int) -> pd.DataFrame:
    slices = {
        time: igraph.Graph.TupleList(own.to_numpy()[:, :2].tolist(), vertex_name_attr="id")
        for time, own in log.groupby("time")
    }
    found = leidenalg.find_partition_temporal(
        [*slices.values()], MODULARITY, interslice_weight=coupling, seed=seed
    )[0]
    rows = [
        (node, time, one)
        for (time, graph), labels in zip(slices.items(), found, strict=True)
        for node, one in zip(graph.vs["id"], labels, strict=True)
    ]
    return pd.DataFrame(rows, columns=["node", "time", "community"])


def planted() -> None:
    def scores(seed: int) -> Iterator[list[float]]:
        for _, groups, events in histories(seed):
            log = planted_log(groups, 3.2, 1.7, seed)
            model = fit(hx.load_graph(log), seed, every=1)
            found = (
                timeline_table(model),
                *(temporal_leiden(log, one, seed) for one in (0, 0.3, 1, 3)),
            )
            own, alone, *coupled = (by_slice(groups, one) for one in found)
            listed = [(change.event, change.time) for change in model.timeline_.changes]
            yield [own, alone, max(coupled), np.nan if events is None else listed == events]

    means = np.mean([[*scores(seed)] for seed in SEEDS], axis=0)
    print_table(
        [
            "AMI by slice",
            "hxmc",
            "Leiden on each slice",
            "leidenalg, best coupling",
            "Events right",
        ],
        ([name, *map(percent, row)] for (name, *_), row in zip(histories(0), means, strict=True)),
    )


def school() -> None:
    graph = network("primary-school", "contacts.tsv.xz")
    model, seconds = timed(lambda: fit(graph, 0, every="1h"))
    found, rows = model.timeline_, []
    for at, time in enumerate(found.times):
        labels = np.full(graph.n_nodes, -1)
        labels[found.nodes[found.slices == at]] = found.labels[found.slices == at]
        day, hour = divmod(int(time) // 3600, 24)
        counts = np.sum(labels >= 0), len({*labels} - {-1})
        rows.append(
            [f"Day {day + 1}, {hour}:00", *counts, percent(hx.metrics.ami(graph.truth, labels))]
        )
    print_table(["Hour", "People", "Communities", "AMI with the classes"], rows)
    print(f"\n{len(found.changes)} changes, {seconds:.1f} s")


def growth() -> None:
    """Groups of 50 live for 5 slices, so at any time most nodes are absent."""

    def row(slices: int) -> list[str]:
        groups = np.arange(slices * 100) // 50
        age = np.arange(slices)[:, None] - groups // 2
        groups = np.where((age >= 0) & (age < 5), groups, -1)
        graph = hx.load_graph(planted_log(groups, 6, 1, 0))
        (model, seconds), plain = (
            timed(lambda: fit(graph, 0, every=1)),
            timed(lambda: fit(graph, 0))[1],
        )
        counts = slices, graph.n_nodes, len(graph.edges)
        return [
            *(f"{count:,}" for count in counts),
            percent(by_slice(groups, timeline_table(model))),
            f"{plain:.1f}",
            f"{seconds:.1f}",
        ]

    print_table(
        ["Slices", "Nodes", "Edges", "AMI", "Seconds without time", "With"],
        map(row, (10, 100, 1000)),
    )


def scanpy_labels(points: np.ndarray, seed: int) -> np.ndarray:
    import scanpy

    cells = scanpy.AnnData(obsm={"X_pca": points}, shape=(len(points), 0))
    scanpy.pp.neighbors(cells, use_rep="X_pca", random_state=seed)
    scanpy.tl.leiden(cells, flavor="igraph", n_iterations=2, random_state=seed)
    return cells.obs["leiden"].cat.codes.to_numpy()


def points() -> None:
    """The clouds are 30 Gaussians. A first run on a sample compiles the code of both tools."""
    searches = (
        lambda points, seed: fit(hx.load_graph(points, format="points"), seed).labels_,
        scanpy_labels,
    )
    cells, types = np.load(NETWORKS / "pbmc/pca.npy"), pd.read_csv(NETWORKS / "pbmc/truth.csv")
    scores = ([ari(types.iloc[:, 1], one(cells, seed)) for seed in SEEDS] for one in searches)
    rows = [["pbmc, ARI", *(percent(np.mean(one)) for one in scores)]]
    clouds, classes = make_blobs(100_000, 50, centers=30, cluster_std=8, random_state=0)
    for search in searches:
        search(clouds[:10_000], 0)
    found, times = zip(*(timed(partial(one, clouds, 0)) for one in searches), strict=True)
    rows.append(["100,000 × 50, ARI", *(percent(ari(classes, x)) for x in found)])
    rows.append(["Their seconds", *(f"{one:.1f}" for one in times)])
    print_table(["Points", "hxmc", "scanpy"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", hx.InputWarning)
    run_parts(__doc__, directed, signed, layered, planted, school, growth, points)
