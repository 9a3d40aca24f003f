"""What a cluster costs: two workers of one thread each on this machine, beside two threads."""

from contextlib import nullcontext

from common import THREADS, print_table, run_parts, seconds
from distributed import Client

import hypergraph_xmc as hx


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


def walks():
    graphs = hx.planted_graph(100_000, 1_000_000, 100), hx.planted_graph(4000, 20_000, 4)
    common = {"random_state": 0, "n_jobs": THREADS}
    compare(
        {
            "Walks, by default": (hx.WalkEmbedding(**common), *graphs),
            "Walks, 5 of 80, window 5": (
                hx.WalkEmbedding(num_walks=5, window=5, **common),
                *graphs,
            ),
            "`communities`": (hx.CommunityEmbedding(**common), *graphs),
        }
    )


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
    run_parts(__doc__, walks, classifiers)
