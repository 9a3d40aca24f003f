"""Link prediction beside Adamic–Adar, on a tenth of the edges that the predictor never sees.

    python benchmarks/links.py [targets] [others] [features] [two_mode]

The AUC is against 100,000 random non-edges, and hits are counted among the best 1,000 pairs.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from common import percent, print_table, run_parts
from scipy import sparse
from sklearn.metrics import roc_auc_score

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets.downloads import data_folder
from hypergraph_xmc.nodes.links.holdouts import AdamicAdar, hide_in_turn
from hypergraph_xmc.nodes.links.pairs import OpenPairs, among, edge_keys, ends_of, keys_of
from hypergraph_xmc.parallel.pool import Pool

DATA = data_folder() / "graphs"
TOP, NON_EDGES = 1000, 100_000
# The defaults were chosen on other splits than these.
SEEDS = 11, 12, 13


class WithoutEmbedding(hx.LinkPredictor):
    """Leaves every node at the origin, where it has no distances and no nearest points."""

    def _embed(self, adjacency, random):
        nowhere = hx.WalkEmbedding()
        nowhere.embedding_ = hx.Embedding(np.zeros((adjacency.shape[0], 1)))
        nowhere.settings_, nowhere.losses_ = {}, {}
        return nowhere


def any_tenth(graph: hx.Graph, seed: int) -> tuple[hx.Graph, np.ndarray]:
    rest, hidden = next(hide_in_turn(graph.adjacency, 1, np.random.default_rng(seed)))
    return replace(graph, adjacency=rest), hidden


def keeping_an_edge(graph: hx.Graph, seed: int) -> tuple[hx.Graph, np.ndarray]:
    rest, hidden = hx.split_edges(graph, 0.1, seed)
    return rest, edge_keys(hidden.adjacency)


SPLITS = {"any tenth": any_tenth, "`split_edges`": keeping_an_edge}


def by_predictor(kind: type, rest: hx.Graph, keys: np.ndarray, seed: int) -> tuple:
    """Return the scores of the pairs, and the best pairs."""
    model = kind(random_state=seed).fit(rest)
    scores = model.score_pairs(np.array(rest.names)[np.transpose(ends_of(keys))])
    sources, targets, _ = zip(*model.suggest(TOP), strict=True)
    return scores, keys_of(model.embedding_.rows(sources), model.embedding_.rows(targets))


def by_adamic_adar(rest: hx.Graph, keys: np.ndarray, seed: int) -> tuple:
    baseline = AdamicAdar(rest.adjacency, rest.sides, Pool())
    return baseline.scores(keys), baseline.best(TOP, np.random.default_rng(seed))


METHODS = {
    "hxmc": partial(by_predictor, hx.LinkPredictor),
    "Without the embedding": partial(by_predictor, WithoutEmbedding),
    "Adamic–Adar": by_adamic_adar,
}


def measure(method, graph: hx.Graph, split, seeds) -> str:
    """Return the mean AUC and the mean hits."""
    aucs, hits = [], []
    for seed in seeds:
        rest, hidden = split(graph, seed)
        drawn = OpenPairs(graph.adjacency, graph.sides).sample(NON_EDGES, np.random.default_rng(0))
        keys = np.concatenate([hidden, drawn])
        scores, best = method(rest, keys, seed)
        aucs.append(roc_auc_score(among(keys, hidden), scores))
        hits.append(among(best, hidden).sum())
    return f"{percent(aucs)} / {np.mean(hits):.0f}"


def compare(graphs: dict, splits: dict, seeds) -> None:
    rows = (
        [name, kind, *(measure(method, graph, split, seeds) for method in METHODS.values())]
        for name, source in graphs.items()
        for graph in [hx.load_graph(source).undirected()]
        for kind, split in splits.items()
    )
    print_table(["AUC / hits", "Hidden", *METHODS], rows)


def targets() -> None:
    compare({name: name for name in ("cora", "dblp", "ppi", "email-eu-core")}, SPLITS, SEEDS)


def others() -> None:
    graphs = {name: name for name in ("polblogs", "wikipedia", "blogcatalog")}
    graphs["dblp_prone"] = DATA / "dblp_prone/dblp.ungraph"
    graphs["amazon"] = DATA / "snap_amazon_subset/amazon-1.90.ungraph.txt"
    compare(graphs, {"any tenth": any_tenth}, SEEDS[:1])


def features() -> None:
    cora = hx.load_graph("cora", features="x")
    shuffled = cora.features.take(np.random.default_rng(0).permutation(cora.n_nodes))
    graphs = {"Its words": cora, "Shuffled words": replace(cora, features=shuffled)}
    rows = (
        [name, *(measure(METHODS["hxmc"], graph, split, SEEDS) for split in SPLITS.values())]
        for name, graph in graphs.items()
    )
    print_table(["Cora, AUC / hits", *SPLITS], rows)


def two_mode() -> None:
    """Cora's papers and the words in them."""
    words = sparse.csr_array(hx.load_graph("cora", features="x").features.matrix)
    compare(
        {"cora's words": hx.load_graph(words, two_mode=True)}, {"any tenth": any_tenth}, SEEDS[:1]
    )


if __name__ == "__main__":
    run_parts(__doc__, targets, others, features, two_mode)
