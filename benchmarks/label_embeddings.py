"""Label embeddings: mean rank by dimension, and speed beside gensim and numpy."""

import json
import subprocess
import sys
import tempfile

import numpy as np
from common import THREADS, percent, print_table, run_hxmc, run_parts, seconds

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets.downloads import data_folder

DATA = data_folder() / "xmc"
CORPORA = {
    "CiteULike": DATA / "citeulike/train.txt.gz",
    "WordNet": DATA / "wordnet/train.txt.gz",
    "EUR-Lex": DATA / "eurlex4k-labels/trn_X_Y.txt",
    "Wiki10, test labels": DATA / "wiki10-labels/Wiki10_test_labels.txt",
}
DIMENSIONS = 2, 5, 10, 20, 50


def mean_ranks():
    def rows():
        for name, path in CORPORA.items():
            graph = hx.label_graph(path)
            for geometry in ("poincare", "euclidean"):
                models = (
                    hx.RankingEmbedding(dimension, geometry=geometry, random_state=0).fit(graph)
                    for dimension in DIMENSIONS
                )
                ranks = [hx.metrics.mean_rank(graph, model.embedding_) for model in models]
                degree = hx.metrics.mean_rank(graph, "degree") if geometry == "poincare" else None
                yield [
                    name,
                    geometry,
                    *(f"{rank:.1f}" for rank in ranks),
                    f"{degree:.0f}" if degree else "",
                ]

    print_table(["Corpus", "Geometry", *map(str, DIMENSIONS), "Degree alone"], rows())
    mammals = hx.load_graph("mammals", directed=True)
    runs = [
        hx.metrics.rank_edges(
            mammals, hx.RankingEmbedding(5, random_state=seed).fit(mammals).embedding_
        )
        for seed in range(3)
    ]
    print_table(["Mammals, mean rank", "MAP"], [np.mean(runs, axis=0)[:2].round(3)])


def defaults():
    """Mean rank and MAP of `hxmc labels`."""

    def cell(path, dimension: int) -> str:
        with tempfile.TemporaryDirectory() as folder:
            options = "--dim", str(dimension), "--no-plot", "--quiet", "--json", "--out", folder
            command = sys.executable, "-m", "hypergraph_xmc", "labels", path, *options
            scores = json.loads(subprocess.check_output(command))
        return f"{scores['mean_rank']:.1f} / {percent(scores['map'])}"

    rows = ([name, *(cell(path, size) for size in (2, 5, 10))] for name, path in CORPORA.items())
    print_table(["Corpus", "2, the map", "5", "10"], rows)


def numpy_mean_rank(graph: hx.Graph, points: np.ndarray, nodes: np.ndarray) -> float:
    margins, adjacency, ranks = 1 - np.sum(points**2, axis=1), graph.adjacency, []
    for node in nodes:
        gaps = np.sum((points - points[node]) ** 2, axis=1)
        distances = np.arccosh(1 + 2 * gaps / margins / margins[node])
        neighbours = adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]
        rivals = np.sort(np.delete(distances, [node, *neighbours]))
        ranks.append(1 + np.searchsorted(rivals, distances[neighbours], side="right").mean())
    return float(np.mean(ranks))


def speed():
    from gensim.models.poincare import PoincareKeyedVectors, PoincareModel

    graph = hx.label_graph(CORPORA["CiteULike"])
    model = hx.RankingEmbedding(random_state=0, n_jobs=THREADS)
    embedding, linked = model.fit(graph).embedding_, np.flatnonzero(graph.linked)
    ours = model.settings_["samples"] * len(linked) / seconds(lambda: model.fit(graph))
    edges = np.random.default_rng(0).permutation(np.transpose(graph.adjacency.nonzero()))[:200_000]
    peer = PoincareModel(edges.tolist(), size=10, negative=10, burn_in=0)
    theirs = len(edges) / seconds(lambda: peer.train(1))
    with tempfile.NamedTemporaryFile() as file:
        hx.save_word2vec(embedding, file.name)
        read = PoincareKeyedVectors.load_word2vec_format(file.name)
    assert np.allclose(read.vectors, embedding.points, atol=1e-6)

    hx.metrics.mean_rank(graph, embedding, sample=2)
    exact = seconds(lambda: hx.metrics.mean_rank(graph, embedding, n_jobs=THREADS))
    plain = 10 * seconds(lambda: numpy_mean_rank(graph, embedding.points, linked[::10]))
    print_table(
        ["Measure", "hxmc", "Peer", "Ratio"],
        [
            ["M pairs/s", f"{ours / 1e6:.1f}", f"{theirs / 1e6:.3f}", f"{ours / theirs:.0f}"],
            ["Mean rank, s", f"{exact:.1f}", f"{plain:.1f}", f"{plain / exact:.1f}"],
        ],
    )
    print_table(
        ["`hxmc labels`, s", "MB"], [np.round(run_hxmc("labels", str(CORPORA["CiteULike"])))]
    )


if __name__ == "__main__":
    run_parts(__doc__, defaults, mean_ranks, speed)
