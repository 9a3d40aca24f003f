"""What a cluster costs: two workers of one thread each on this machine, beside two threads."""

from contextlib import nullcontext
from itertools import starmap
from unittest.mock import patch

import numpy as np
from common import THREADS, print_table, run_parts, seconds
from distributed import Client

import hypergraph_xmc as hx
from hypergraph_xmc.embedding.engines.numba_engine import NumbaEngine
from hypergraph_xmc.embedding.sampling.pairs import Chunk
from hypergraph_xmc.kernels.tiles import as_table

MACHINES, BYTES_PER_SECOND = 16, 10e9 / 8


def bytes_between(client: Client) -> int:
    """Return what the workers have sent, to each other and to the client."""
    totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return sum(totals.values())


def compare(jobs: dict) -> None:
    with Client(n_workers=THREADS, threads_per_worker=1, dashboard_address=None) as client:

        def row(name: str) -> list[str]:
            model, data, small = jobs[name]
            times = []
            for context in nullcontext(), hx.use_cluster(client):
                with context:
                    model.fit(small)
                    before = bytes_between(client)
                    times.append(seconds(lambda: model.fit(data)))
            sent = (bytes_between(client) - before) / 1e6
            return [
                name,
                *(f"{time:.1f}" for time in times),
                f"{times[1] / times[0]:.2f}",
                f"{sent:.0f}",
            ]

        print_table(
            ["Job", "Threads, s", "Workers, s", "Ratio", "Sent by workers, MB"], map(row, jobs)
        )


def planted(nodes: int) -> hx.Graph:
    return hx.planted_graph(nodes, 10 * nodes, 100)


def walk_models(threads: int) -> dict:
    common = {"random_state": 0, "n_jobs": threads}
    return {
        "Walks, by default": hx.WalkEmbedding(**common),
        "Walks, 2 of 80, window 5": hx.WalkEmbedding(num_walks=2, window=5, **common),
    }


def walks():
    models = walk_models(THREADS)
    models["`communities`"] = hx.CommunityEmbedding(random_state=0, n_jobs=THREADS)
    graphs, small = [planted(100_000), planted(1_000_000)], hx.planted_graph(4000, 20_000, 4)
    compare(
        {
            f"{name}, {graph.n_nodes:,} nodes": (model, graph, small)
            for graph in graphs
            for name, model in models.items()
        }
    )


def forecast():
    """Work out the speed-up on 16 machines of one thread, from a run on one thread here.

    Chunks grow with the graph, so every cost below grows in step with the nodes.
    """
    graph, passed_on = planted(1_000_000), (MACHINES - 1) / MACHINES
    points = np.ones((graph.n_nodes // MACHINES, 10), np.float32)
    # A turn copies two parts into a table, and out again.
    turn = np.median([seconds(lambda: as_table(points, points)[:, :10].copy()) for _ in range(9)])
    train = NumbaEngine._train

    def row(name: str, model: hx.WalkEmbedding) -> list[str]:
        shared = []

        def recorded(engine: NumbaEngine, targets: np.ndarray, chunk: Chunk, rate: float) -> None:
            time = seconds(lambda: train(engine, targets, chunk, rate))
            if not engine._sampler.is_tied:
                shared.append((time, 1, len(chunk.starts) * chunk.pairing.pairs_per_walk))

        model.fit(planted(4000))
        with patch.object(NumbaEngine, "_train", recorded):
            whole = seconds(lambda: model.fit(graph))
        training, chunks, pairs = np.sum(shared, axis=0)
        sent = passed_on * (chunks * MACHINES * points.nbytes + 8 * pairs / MACHINES)
        added = sent / BYTES_PER_SECOND + chunks * MACHINES * turn
        times = whole - training, training / MACHINES, added
        return [name, *(f"{100 * time:,.0f}" for time in times), f"{whole / sum(times):.1f}"]

    header = ["100 million nodes", "Serial, s", "Training, s", "Traffic, s", "Speed-up"]
    print_table(header, starmap(row, walk_models(1).items()))


def classifiers():
    corpora = hx.planted_corpus(20_000, 20_000), hx.planted_corpus(600, 300)
    compare(
        {
            "`label-tree`": (hx.LabelTreeClassifier(n_jobs=THREADS), *corpora),
            "`fastxml`, 10 trees": (hx.classifiers.FastXML(n_trees=10, n_jobs=THREADS), *corpora),
            "`dismec`": (hx.classifiers.DiSMEC(n_jobs=THREADS), *corpora),
        }
    )


if __name__ == "__main__":
    run_parts(__doc__, walks, forecast, classifiers)
