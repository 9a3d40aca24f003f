"""Training speed on DBLP beside gensim's Word2Vec, and the cost of the whole command.

Both take 10 walks of 80, a window of 5 and 5 negatives. Our time includes the walks, and gensim's
does not. Runs alternate, and each figure is the median of three.
"""

import tempfile
from collections import defaultdict
from statistics import median

from common import THREADS, deepwalk, print_table, run_hxmc, seconds

import hypergraph_xmc as hx
from hypergraph_xmc.sampling.pairs import Pairing


def train(graph: hx.Graph, dimension: int, threads: int) -> float:
    model = hx.WalkEmbedding(dimension, num_walks=10, window=5, random_state=0, n_jobs=threads)
    return seconds(lambda: model.fit(graph))


def main() -> None:
    graph = hx.load_graph("dblp")
    pairs = graph.n_nodes * 10 * Pairing(80, 5).pairs_per_walk
    run_hxmc("communities", "karate")
    train(graph, 2, THREADS)
    runs = defaultdict(list)
    for _ in range(3):
        for dimension in (2, 10):
            runs["gensim", dimension].append(deepwalk(graph, dimension)[1])
            for threads in (1, THREADS):
                runs[threads, dimension].append(train(graph, dimension, threads))
        time, megabytes = run_hxmc("communities", "dblp", "-k", "5", "--threads", str(THREADS))
        runs["command"].append(time)
        runs["memory"].append(megabytes)
        with tempfile.TemporaryDirectory() as cache:
            runs["cold"].append(run_hxmc("communities", "karate", NUMBA_CACHE_DIR=cache)[0])
            runs["warm"].append(run_hxmc("communities", "karate", NUMBA_CACHE_DIR=cache)[0])
    time = {key: median(values) for key, values in runs.items()}
    print_table(
        ["Dimension", "gensim, s", "hxmc, s", "M pairs/s", "Speed-up", "2 threads over 1"],
        (
            [
                dimension,
                f"{time['gensim', dimension]:.1f}",
                f"{(ours := time[THREADS, dimension]):.2f}",
                f"{pairs / ours / 1e6:.0f}",
                f"{time['gensim', dimension] / ours:.1f}×",
                f"{time[1, dimension] / ours:.2f}×",
            ]
            for dimension in (2, 10)
        ),
    )
    costs = {
        f"`hxmc communities dblp -k 5`, {time['memory']:.0f} MB": time["command"],
        "Compiling, on a first Karate run": time["cold"] - time["warm"],
    }
    print_table(
        ["Job", "Seconds", "Share of gensim's 10-D training"],
        ([job, f"{cost:.1f}", f"{cost / time['gensim', 10]:.2f}"] for job, cost in costs.items()),
    )


if __name__ == "__main__":
    main()
