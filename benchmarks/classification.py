"""`hxmc classify` with default settings, and the placing of held-out nodes."""

import warnings

import numpy as np
from common import percent, print_table

import hypergraph_xmc as hx

# Graph, dimension, seeds.
CASES = [
    *((name, 2, 5) for name in ("karate", "polblogs", "polbooks", "football")),
    ("dblp", 2, 3),
    ("dblp", 10, 3),
    ("wikipedia", 10, 1),
    ("blogcatalog", 10, 1),
    ("blogcatalog", 128, 1),
]


def neighbours_vote(graph: hx.Graph) -> float:
    """Return the P@1 of the known neighbours' votes over 5 folds. Larger classes win ties."""
    classes, adjacency = graph.truth.membership, graph.undirected().adjacency
    folds, hits = np.random.default_rng(0).permutation(graph.n_nodes) % 5, []
    for held in np.eye(5, dtype=bool)[:, folds]:
        votes = (adjacency[held][:, ~held] @ classes[~held]).toarray()
        best = np.argmax(votes + 1e-3 * classes[~held].mean(axis=0), axis=1)
        hits.append(classes[np.flatnonzero(held), best])
    return float(np.concatenate(hits).mean())


def classify(name: str, dimension: int, seeds: int) -> list[object]:
    models = [
        hx.NodeClassifier(hx.WalkEmbedding(dimension, random_state=seed), random_state=seed).fit(
            name
        )
        for seed in range(seeds)
    ]
    chosen = ", ".join(sorted({model.method_ for model in models}))
    scores = [model.scores_["p@1"] for model in models], neighbours_vote(hx.load_graph(name))
    return [name, dimension, seeds, *map(percent, scores), chosen]


def place() -> list[str]:
    graph = hx.load_graph("dblp")
    held = np.random.default_rng(0).random(graph.n_nodes) < 0.1
    model = hx.NodeClassifier(random_state=0).fit(graph.subgraph(~held))
    with warnings.catch_warnings(action="ignore", category=hx.InputWarning):
        ranking = model.place(graph).rank(np.flatnonzero(held))
    return [
        percent(model.scores_["p@1"]),
        percent(hx.metrics.precision_at_k(graph.truth.membership[held], ranking, 1)),
    ]


if __name__ == "__main__":
    print_table(
        ["Graph", "Dimension", "Seeds", "P@1", "Neighbours' vote", "Methods chosen"],
        (classify(*case) for case in CASES),
    )
    print_table(["DBLP, trained nodes", "The 10% placed afterwards"], [place()])
