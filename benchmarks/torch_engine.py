"""The torch engine beside the numba engine: on DBLP, and on a graph large enough for a GPU."""

import argparse

from common import THREADS, deepwalk, percent, print_table, seconds

import hypergraph_xmc as hx
from hypergraph_xmc.embedding.sampling.pairs import Pairing


def row(name: str, graph: hx.Graph, **settings: object) -> list[object]:
    hx.CommunityEmbedding(2, **settings | {"num_walks": 1}).fit("karate")
    model = hx.CommunityEmbedding(len(graph.truth.names), random_state=0, **settings)
    with hx.show_progress(quiet=True) as times:
        model.fit(graph)
    used = model.settings_
    pairs = (
        graph.n_nodes
        * used["num_walks"]
        * Pairing(used["walk_length"], used["window"]).pairs_per_walk
    )
    engine = f"{used['engine']}, {used['optimizer']}, {settings.get('device', 'cpu')}"
    nmi = percent(hx.metrics.nmi(graph.truth, model.labels_))
    return [
        name,
        used["dimension"],
        engine,
        nmi,
        f"{times['embedding']:.1f}",
        f"{pairs / times['embedding'] / 1e6:.1f}",
    ]


def rows(device: str):
    dblp, torch = hx.load_graph("dblp"), {"engine": "torch", "device": device}
    yield row("dblp", dblp, num_walks=4, n_jobs=THREADS)
    for optimizer in ["rsgd"] if device == "cpu" else ["rsgd", "projected", "adam", "amsgrad"]:
        yield row("dblp", dblp, num_walks=4, optimizer=optimizer, n_jobs=THREADS, **torch)
    if device != "cpu":
        large = hx.planted_graph(200_000, 2_000_000, 20)
        for dimension in (10, 128):
            for settings in ({}, torch):
                yield row(
                    "planted, 200,000 nodes", large, n_components=dimension, num_walks=5, **settings
                )


def beside_gensim() -> list[str]:
    graph = hx.load_graph("dblp")
    model = hx.WalkEmbedding(num_walks=10, window=5, engine="torch", device="cpu", n_jobs=THREADS)
    ours, theirs = seconds(lambda: model.fit(graph)), deepwalk(graph, 10)[1]
    return [f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    print_table(["Graph", "Dimension", "Engine", "NMI", "Seconds", "M pairs/s"], rows(device))
    if device == "cpu":
        print_table(["Torch, s", "gensim, s", "Share of gensim's speed"], [beside_gensim()])
