"""Following a graph as it changes, beside fitting it anew.

The parts are: growth, in which a random tenth of the nodes arrives; and births, in which a whole
class arrives. Scores are percentages, and means over the seeds.
"""

import random
import warnings
from collections.abc import Iterator

import igraph
import numpy as np
from common import percent, print_table, run_parts, timed
from community_quality import GRAPHS, fit, information, lfr_graph
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.communities.baselines import leiden
from hypergraph_xmc.communities.time.changes import inherited_ids
from hypergraph_xmc.plots.scene import scene_of

SEEDS = range(3)
NAMES = "football", "polblogs", "email-eu-core", "cora", "dblp", "ppi", "amazon"


def graphs() -> Iterator[tuple[str, hx.Graph]]:
    yield from ((name, GRAPHS[name]()) for name in NAMES)
    yield "LFR, mixing 0.4", lfr_graph(5000, 0.4)


def kept_share(before: np.ndarray, after: np.ndarray) -> float:
    return float(np.mean((before == after)[before >= 0]))


def leiden_followed(graph: hx.Graph, is_old: np.ndarray, seed: int) -> float:
    """Start Leiden from its earlier result, and hand its ids on as we do ours."""
    before, start = leiden(graph.subgraph(is_old), seed), np.full(graph.n_nodes, -1)
    start[is_old] = before
    earlier = start.copy()
    start[start < 0] = before.max() + 1 + np.arange(np.sum(start < 0))
    edges = sparse.triu(graph.adjacency, format="coo")
    network = igraph.Graph(graph.n_nodes, np.column_stack(edges.coords).tolist())
    random.seed(seed)
    found = network.community_leiden("modularity", edges.data, initial_membership=start.tolist())
    groups = np.array(found.membership)
    ids = inherited_ids(earlier, groups, before.max() + 1)
    return kept_share(before, ids[groups][is_old])


def map_shift(first: hx.CommunityEmbedding, second: hx.CommunityEmbedding) -> float:
    """Return the median distance that a node moves on the page, in radii of the disk."""
    old, new = scene_of(first).embedding, scene_of(second).embedding
    shared = sorted({*old.names} & {*new.names})
    return float(np.median(np.linalg.norm(old[shared] - new[shared], axis=1)))


def grown(graph: hx.Graph, count: int | None, seed: int) -> list[float]:
    is_old = np.random.default_rng(seed).random(graph.n_nodes) < 1 / 1.1
    old = fit(graph.subgraph(is_old), seed, count)
    updated, update_seconds = timed(lambda: old.update(graph))
    new, fit_seconds = timed(lambda: fit(graph, seed, count))
    return [
        kept_share(old.labels_, updated.labels_[is_old]),
        kept_share(old.labels_, new.labels_[is_old]),
        leiden_followed(graph, is_old, seed),
        information(graph, updated.labels_),
        information(graph, new.labels_),
        update_seconds / fit_seconds,
        map_shift(old, updated),
        map_shift(old, new),
    ]


def growth() -> None:
    fit(hx.load_graph("karate"), 0).update("karate")  # Compiling is not timed.

    def row(name: str, graph: hx.Graph, count: int | None) -> list[str]:
        *shares, time, shift, new_shift = np.mean([grown(graph, count, seed) for seed in SEEDS], 0)
        cells = " / ".join(map(percent, shares[:3])), " / ".join(map(percent, shares[3:]))
        return [name, str(count or "–"), *cells, f"{time:.2f}", f"{shift:.2f} / {new_shift:.2f}"]

    header = "Ids kept: update / new fit / Leiden", "NMI: update / new fit", "Time ratio"
    print_table(
        ["Graph", "k", *header, "Map shift: update / new fit"],
        (
            row(name, graph, count)
            for name, graph in graphs()
            for count in [None, len(graph.truth.names)][: 1 + (name in ("dblp", "cora"))]
        ),
    )


def withheld(graph: hx.Graph, seed: int) -> list[float]:
    """Withhold one of the three largest classes."""
    classes = graph.truth.membership
    is_new = classes[:, [np.argsort(-classes.sum(axis=0))[seed]]].toarray().ravel() > 0
    old = fit(graph.subgraph(~is_new), seed)
    updated = old.update(graph)
    born = [change.community for change in updated.changes_ if change.event == "birth"]
    with warnings.catch_warnings(action="ignore"):
        placed = old.place(graph)
        is_late = np.random.default_rng(seed).random(graph.n_nodes) < 0.1
        ordinary = fit(graph.subgraph(~is_late), seed).place(graph)
    arrived = slice(np.sum(~is_late), None)
    return [
        np.mean(np.isin(updated.labels_, born)[is_new & graph.linked]),
        len(born),
        np.mean(
            (placed.labels_ < 0)[
                placed.graph_.linked & (np.arange(graph.n_nodes) >= np.sum(~is_new))
            ]
        ),
        np.mean((ordinary.labels_[arrived] < 0)[ordinary.embedding_.placed[arrived]]),
    ]


def births() -> None:
    def row(name: str, graph: hx.Graph) -> list[str]:
        share, count, *flagged = np.mean([withheld(graph, seed) for seed in SEEDS], axis=0)
        return [name, percent(share), f"{count:.1f}", *map(percent, flagged)]

    header = "In new communities", "Births", "Flagged by place", "Ordinary newcomers flagged"
    print_table(
        ["Graph", *header],
        (row(name, graph) for name, graph in graphs() if name not in ("polblogs", "ppi", "amazon")),
    )


if __name__ == "__main__":
    run_parts(__doc__, growth, births)
