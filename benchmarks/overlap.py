"""The quality of covers with default settings, beside our own partition, Leiden and NOCD.

The parts are: ego, the Facebook ego networks; planted, random graphs with known covers; disjoint,
graphs whose classes do not overlap; others, further graphs whose classes do.

Scores are McDaid's overlapping NMI over all nodes, as percentages, and means over the seeds. NOCD's
are those that Shchur and Günnemann (2019) publish for edges alone, with k given.
"""

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np
from common import percent, print_table
from community_quality import GRAPHS, fit
from planted_covers import PLANTED

import hypergraph_xmc as hx
from hypergraph_xmc.communities.baselines import leiden

NOCD = {"facebook-348": 34.7, "facebook-414": 56.3, "facebook-1684": 34.7}
PARTS = {
    "ego": list(NOCD),
    "planted": list(PLANTED),
    "disjoint": ["football", "email-eu-core", "polblogs", "cora", "dblp"],
    "others": ["blogcatalog", "ppi", "dblp_prone", "amazon"],
}
COLUMNS = "Cover", "Partition", "Leiden", "In several, true", "found", "In none, true", "found"


def partition_and_cover(graph: hx.Graph, count: int | None, seed: int) -> tuple:
    model = fit(graph, seed, count, overlap=True)
    return model.labels_, model.cover_


def measures(name: str, is_given: bool, seed: int) -> list[float]:
    """Return the values of `COLUMNS` for one fit. The seed also draws a planted graph."""
    graph = (PLANTED[name](seed) if name in PLANTED else GRAPHS[name]()).undirected()
    labels, cover = partition_and_cover(graph, len(graph.truth.names) if is_given else None, seed)
    score = partial(hx.metrics.onmi, graph.truth, nodes=np.ones(graph.n_nodes, bool))
    counts = np.array([np.diff(matrix.indptr) for matrix in (graph.truth.membership, cover)])
    scores = map(score, (cover, labels, leiden(graph, seed)))
    return [*scores, *np.mean(counts > 1, axis=1), *np.mean(counts == 0, axis=1)]


def rows(names: list[str], is_given: bool, seeds: int) -> Iterator[list]:
    all_runs = []
    for name in names:
        runs = [measures(name, is_given, seed) for seed in range(seeds)]
        all_runs += runs
        yield [name, *map(percent, np.transpose(runs)), NOCD.get(name, "–")]
    published = f"{np.mean(list(NOCD.values())):.1f}" if names == list(NOCD) else "–"
    yield ["Mean", *map(percent, np.transpose(all_runs)), published]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=5, help="fits of each graph")
    parser.add_argument("--no-k", action="store_true", help="let the fit choose the count")
    options = parser.parse_args()
    for part in options.parts:
        print_table(["Graph", *COLUMNS, "NOCD"], rows(PARTS[part], not options.no_k, options.seeds))
