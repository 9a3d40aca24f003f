"""The thesis's tables 4.2 to 4.5, beside the Euclidean twin, DeepWalk and Leiden.

As in the thesis, one jointly trained embedding is clustered by K-means and by EM, and classified.
"""

import argparse
from collections import defaultdict
from itertools import combinations, product

import numpy as np
from common import deepwalk, percent, print_table

import hypergraph_xmc as hx
from hypergraph_xmc.communities.baselines import leiden
from hypergraph_xmc.communities.scoring import score_partition
from hypergraph_xmc.nodes.cross_validation import (
    BASELINE,
    METHODS,
    CrossValidation,
    deal_folds,
    precisions,
)
from hypergraph_xmc.parallel.pool import open_pool

SMALL, LARGE = ("karate", "polblogs", "polbooks", "football"), ("dblp", "wikipedia", "blogcatalog")
DEEPWALK_DIMENSIONS = 2, 10, 128
# Table 4.2: K-means; EM; ComE.
PUBLISHED_CLUSTERS = {
    ("dblp", 2): "78.5 / 66.1 / 6.8; 78.6 / 66.2 / 6.7; 75.9 / 55.9 / 10.1",
    ("dblp", 5): "79.6 / 71.3 / 4.6; 81.2 / 69.7 / 4.8; 87.5 / 62.0 / 5.8",
    ("dblp", 10): "71.4 / 65.4 / 6.0; 81.5 / 69.3 / 5.2; 80.4 / 56.6 / 5.6",
    ("wikipedia", 2): "8.6 / 6.9 / 96.6; 16.1 / 5.5 / 96.6; 9.3 / 6.3 / 94.7",
    ("wikipedia", 5): "9.7 / 8.8 / 93.7; 10.1 / 8.6 / 93.8; 10.7 / 8.0 / 91.2",
    ("wikipedia", 10): "9.3 / 8.6 / 91.0; 11.9 / 8.6 / 90.5; 11.1 / 7.7 / 89.6",
    ("blogcatalog", 2): "8.1 / 4.4 / 92.5; 9.8 / 4.1 / 93.1; 7.5 / 3.4 / 93.6",
    ("blogcatalog", 5): "13.4 / 10.4 / 88.4; 12.6 / 10.1 / 87.8; 12.7 / 10.5 / 87.6",
    ("blogcatalog", 10): "18.9 / 14.6 / 85.9; 16.5 / 14.0 / 84.7; 15.8 / 13.3 / 86.7",
}
# Tables 4.3 and 4.4, P@1: logistic / Gaussian / barycenter; ComE.
PUBLISHED_CLASSES = {
    ("karate", 2): "87 / 91 / 92; –",
    ("polblogs", 2): "96 / 95 / 95; –",
    ("polbooks", 2): "82 / 83 / 83; –",
    ("football", 2): "39 / 79 / 80; –",
    ("dblp", 2): "82.9 / 88.7 / 86.6; 75.3",
    ("dblp", 5): "91.2 / 90.9 / 90.0; 89.8",
    ("dblp", 10): "91.6 / 90.7 / 90.2; 90.1",
    ("dblp", 128): "–; 92",
    ("wikipedia", 2): "47.2 / 45.1 / 4.9; 47.2",
    ("wikipedia", 5): "47.4 / 45.1 / 5.1; 47.2",
    ("wikipedia", 10): "47.5 / 44.6 / 8.3; 48.1",
    ("wikipedia", 128): "–; 49",
    ("blogcatalog", 2): "16.8 / 17.5 / 3.8; 16.2",
    ("blogcatalog", 5): "24.8 / 25.1 / 13.3; 25.9",
    ("blogcatalog", 10): "35.5 / 33.1 / 23.0; 34.1",
    ("blogcatalog", 128): "–; 43",
}


def cross_validate(graph, points, geometry, seed, methods):
    membership = graph.truth.membership
    split = CrossValidation(
        points, membership, geometry, deal_folds(membership, 5, np.random.default_rng(seed))
    )
    with open_pool(None) as pool:
        return {method: precisions(split.hits(method, pool)) for method in methods}


def measure(graph, dimension, seeds):
    """Return each method's partitions and each classifier's precisions, one per seed."""
    count, runs = len(graph.truth.names), defaultdict(list)
    for geometry, seed in product(("poincare", "euclidean"), seeds):
        model = hx.CommunityEmbedding(count, dimension, geometry=geometry, random_state=seed).fit(
            graph
        )
        points = model.embedding_.points
        runs[geometry, "default"].append(model.labels_)
        if geometry == "poincare":
            mixture = hx.HyperbolicGaussianMixture(count, shared_sigma=True, random_state=seed)
            runs[geometry, "em"].append(mixture.fit(points).predict(points))
            runs[geometry, "kmeans"].append(
                hx.HyperbolicKMeans(count, n_init=4, tol=1e-4, random_state=seed).fit_predict(
                    points
                )
            )
        for method, scores in cross_validate(
            graph, points, geometry, seed, [*METHODS, BASELINE]
        ).items():
            runs[geometry, method].append(scores)
    if dimension in DEEPWALK_DIMENSIONS:
        vectors = deepwalk(graph, dimension)[0]
        runs["deepwalk", "kmeans"].append(
            hx.HyperbolicKMeans(count, geometry="euclidean", tol=1e-4, random_state=0).fit_predict(
                vectors
            )
        )
        runs["deepwalk", "logistic"].append(
            cross_validate(graph, vectors, "euclidean", 0, ["logistic"])["logistic"]
        )
    return runs


def partition_cell(graph, partitions):
    runs = [score_partition(graph, labels) for labels in partitions]
    keys = (
        "matched_precision",
        "overlapping_nmi" if graph.truth.overlapping else "nmi",
        "conductance",
    )
    return " / ".join(percent([run[key] for run in runs]) for key in keys) if runs else "–"


def agreement(partitions):
    pairs = list(combinations(partitions, 2))
    return percent([hx.metrics.nmi(*pair) for pair in pairs]) if pairs else "–"


def precision_cell(*columns):
    """Join the means of some (runs, measure) columns."""
    return (
        " / ".join(percent([run[key] for run in runs]) for runs, key in columns)
        if columns[0][0]
        else "–"
    )


def report(graphs, results):
    def published(table, case):
        return table.get(case, "–; –; –" if table is PUBLISHED_CLUSTERS else "–; –").split("; ")

    clusterings = [
        ("poincare", "kmeans"),
        ("poincare", "em"),
        ("poincare", "default"),
        ("euclidean", "default"),
        ("deepwalk", "kmeans"),
    ]
    print_table(
        [
            "Graph",
            "Dim.",
            "Thesis K-means",
            "Thesis EM",
            "ComE",
            "K-means",
            "EM",
            "Default",
            "Twin",
            "DeepWalk",
            "Agreement",
        ],
        (
            [
                *case,
                *published(PUBLISHED_CLUSTERS, case),
                *(partition_cell(graphs[case[0]], runs[key]) for key in clusterings),
                agreement(runs["poincare", "default"]),
            ]
            for case, runs in results.items()
        ),
    )
    partitions = {
        name: [leiden(graph, seed) for seed in range(5)] for name, graph in graphs.items()
    }
    print_table(
        ["Graph", "Leiden", "Its k", "Agreement"],
        (
            [
                name,
                partition_cell(graphs[name], runs),
                f"{np.max(runs, axis=1).mean() + 1:.0f}",
                agreement(runs),
            ]
            for name, runs in partitions.items()
        ),
    )
    print_table(
        [
            "Graph",
            "Dim.",
            "Thesis",
            "ComE",
            "Ours",
            "Twin",
            "DeepWalk",
            "Logistic, P@3 / 5",
            "Most common, P@1 / 3 / 5",
        ],
        (
            [
                *case,
                *published(PUBLISHED_CLASSES, case),
                *(
                    precision_cell(*((runs[geometry, method], "p@1") for method in METHODS))
                    for geometry in ("poincare", "euclidean")
                ),
                precision_cell((runs["deepwalk", "logistic"], "p@1")),
                precision_cell(*((runs["poincare", "logistic"], key) for key in ("p@3", "p@5"))),
                precision_cell(
                    *((runs["poincare", BASELINE], key) for key in ("p@1", "p@3", "p@5"))
                ),
            ]
            for case, runs in results.items()
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=SMALL + LARGE)
    parser.add_argument("--seeds", type=int, default=5, help="up to 10 dimensions")
    parser.add_argument("--wide-seeds", type=int, default=1, help="at 32 and 128 dimensions")
    options = parser.parse_args()
    # The thesis ignores Wikipedia's weights.
    graphs = {
        name: hx.load_graph(name, weighted=name != "wikipedia", directed=False)
        for name in options.graphs
    }
    results = {
        (name, dimension): measure(
            graph, dimension, range(options.seeds if dimension <= 10 else options.wide_seeds)
        )
        for name, graph in graphs.items()
        for dimension in ((2,) if name in SMALL else (2, 5, 10, 32, 128))
    }
    report(graphs, results)
