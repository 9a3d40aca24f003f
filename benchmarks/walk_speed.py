"""Training speed on DBLP beside gensim's Word2Vec, and beside the limits of the machine.

Both take 5 walks of 80, a window of 5 and 5 negatives. Our time includes the walks, and gensim's
does not. Quality is the P@1 of a logistic regression on the vectors, trained on half of the nodes.
"""

import numpy as np
from common import THREADS, deepwalk, percent, print_table, seconds, timed
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import hypergraph_xmc as hx
from hypergraph_xmc.embedding.sampling.pairs import Pairing
from hypergraph_xmc.kernels.tiles import padded_width

WALKS, WINDOW = 5, 5


def operations_per_pair(dimension: int) -> int:
    """Count a distance and two gradients for the partner and five negatives, and two steps."""
    return 6 * (7 * dimension + 40) + 12 * dimension


def limits_of_the_machine() -> tuple[float, float]:
    """Return the operations a second of a matrix product, and the bytes a second of a copy."""
    square, (source, target) = np.ones((2000, 2000), np.float32), np.ones((2, 1 << 25))
    with threadpool_limits(THREADS):
        product = min(seconds(lambda: square @ square) for _ in range(3))
    copy = min(seconds(lambda: np.copyto(target, source)) for _ in range(3))
    return 2 * len(square) ** 3 / product, THREADS * 2 * source.nbytes / copy


def quality(graph: hx.Graph, vectors: np.ndarray) -> str:
    classes = graph.truth.membership.indices
    train, test = np.array_split(np.random.default_rng(0).permutation(len(classes)), 2)
    model = LogisticRegression(max_iter=1000).fit(vectors[train], classes[train])
    return percent(model.score(vectors[test], classes[test]))


def row(graph: hx.Graph, dimension: int, operations: float, traffic: float) -> list[object]:
    model = hx.WalkEmbedding(dimension, num_walks=1, window=1, random_state=0, n_jobs=THREADS)
    model.fit(graph).set_params(num_walks=WALKS, window=WINDOW)
    points, ours = timed(lambda: model.fit_transform(graph))
    vectors, theirs = deepwalk(graph, dimension, walks_per_node=WALKS, window=WINDOW)
    rate = graph.n_nodes * WALKS * Pairing(80, WINDOW).pairs_per_walk / ours
    # A pair reads and writes two rows, and its own eight bytes.
    moved = 2 * (2 * 4 * padded_width(dimension) + 8)
    return [
        dimension,
        *(f"{value:.1f}" for value in (theirs, ours, theirs / ours)),
        f"{quality(graph, vectors)} / {quality(graph, hx.geometry.ball.to_tangent(points))}",
        f"{rate * operations_per_pair(dimension) / operations:.0%}",
        f"{rate * moved / traffic:.0%}",
    ]


if __name__ == "__main__":
    dblp, limits = hx.load_graph("dblp"), limits_of_the_machine()
    print(f"{limits[0] / 1e9:.0f} billion operations and {limits[1] / 1e9:.0f} GB a second")
    header = ["Dimension", "gensim, s", "hxmc, s", "Speed-up", "P@1, gensim / hxmc"]
    print_table(
        [*header, "Of the arithmetic limit", "Of the memory limit"],
        (row(dblp, dimension, *limits) for dimension in (2, 10, 32, 64, 128)),
    )
