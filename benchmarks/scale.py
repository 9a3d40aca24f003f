"""Whole commands on planted data of two sizes, by stage, and one job on a small cluster."""

import json
import tempfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
from common import THREADS, percent, print_table, run_parts, run_python, seconds
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import hypergraph_xmc as hx


def measured(folder: Path, *arguments: object) -> dict:
    """Run a command, and return its metrics, its stages' seconds, and its peak memory."""
    time, peak = run_python(
        "-m", "hypergraph_xmc", *map(str, arguments), "--quiet", "--out", str(folder)
    )
    metrics = json.loads((folder / "metrics.json").read_text())
    return metrics | {"costs": metrics["seconds"] | {"all": time, "peak, MB": peak}}


def at_two_sizes(job, size: int) -> tuple[dict, dict]:
    """Run at a tenth and at full size. A first run compiles, which would flatter the ratios."""
    job(size // 10)
    return job(size // 10), job(size)


def print_growth(title: str, small: dict, large: dict) -> None:
    pairs = ((stage, small["costs"][stage], cost) for stage, cost in large["costs"].items())
    print_table(
        [title, "A tenth", "Full size", "Ratio"],
        ([stage, f"{few:.1f}", f"{many:.1f}", f"{many / few:.1f}"] for stage, few, many in pairs),
    )


def find_communities(nodes: int, edges: int, count: int) -> dict:
    graph = hx.planted_graph(nodes, edges, count)
    with tempfile.TemporaryDirectory() as name:
        folder, ends = Path(name), sparse.triu(graph.adjacency).nonzero()
        pd.DataFrame({"source": ends[0], "target": ends[1]}).to_csv(
            folder / "edges.csv", index=False
        )
        pd.DataFrame({"class": graph.truth.membership.argmax(axis=1)}).to_csv(
            folder / "truth.csv", index_label="node"
        )
        del graph, ends
        return measured(
            folder,
            "communities",
            folder / "edges.csv",
            "-k",
            count,
            "--truth",
            folder / "truth.csv",
        )


def communities():
    small, large = at_two_sizes(lambda size: find_communities(size, 10 * size, 100), 1_000_000)
    print_growth(f"NMI {percent(small['nmi'])} and {percent(large['nmi'])}", small, large)


def flickr_shape():
    run = find_communities(80_513, 5_900_000, 195)
    print_table(
        ["NMI", *run["costs"]], [[percent(run["nmi"]), *np.round(list(run["costs"].values()), 1)]]
    )


def write_corpus(corpus: hx.Corpus, path: Path) -> None:
    with path.open("wb") as file:
        file.write(f"{corpus.n_examples} {corpus.n_features} {corpus.n_labels}\n".encode())
        matrices = map(sparse.csr_matrix, (corpus.features, corpus.labels))
        dump_svmlight_file(*matrices, file, multilabel=True)


def train_trees(size: int) -> dict:
    corpus = hx.planted_corpus(size + 10_000, size)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part, rows in (("train", slice(size)), ("test", slice(size, None))):
            write_corpus(corpus.subset(rows), folder / part)
        del corpus
        run, scores = (
            measured(folder, "train", folder / "train"),
            measured(folder, "evaluate", folder, folder / "test"),
        )
        extra = {"model, MB": run["model_megabytes"], "evaluating 10,000": scores["costs"]["all"]}
        return scores | {"costs": run["costs"] | extra}


def label_tree():
    small, large = at_two_sizes(train_trees, 500_000)
    print_growth(f"P@1 {percent(small['p@1'])} and {percent(large['p@1'])}", small, large)


def embed_labels(size: int) -> dict:
    with tempfile.TemporaryDirectory() as name:
        write_corpus(hx.planted_corpus(size, size), file := Path(name, "train"))
        return measured(Path(name), "labels", file, "--feature-neighbors", 10)


def labels():
    print_growth("`hxmc labels`", *at_two_sizes(embed_labels, 500_000))


def cluster():
    """What a cluster itself costs: two one-thread workers on this machine, against two threads."""
    from distributed import Client

    corpus, graph = hx.planted_corpus(20_000, 20_000), hx.planted_graph(32_000, 320_000, 20)
    jobs = {
        "`label-tree`": (hx.LabelTreeClassifier(n_jobs=THREADS), corpus),
        "`fastxml`, 10 trees": (hx.classifiers.FastXML(n_trees=10, n_jobs=THREADS), corpus),
        "Walks, 32,000 nodes, 10-D": (
            hx.WalkEmbedding(10, num_walks=5, window=5, n_jobs=THREADS),
            graph,
        ),
        "`dismec`": (hx.classifiers.DiSMEC(n_jobs=THREADS), corpus),
    }
    with Client(n_workers=THREADS, threads_per_worker=1, dashboard_address=None) as client:

        def fit_seconds(model, data, context) -> str:
            with context:
                model.fit(
                    hx.planted_corpus(600, 300)
                    if data is corpus
                    else hx.planted_graph(2000, 9000, 2)
                )
                return f"{seconds(lambda: model.fit(data)):.1f}"

        print_table(
            ["Job", "Threads, s", "Workers, s"],
            (
                [name, fit_seconds(*job, nullcontext()), fit_seconds(*job, hx.use_cluster(client))]
                for name, job in jobs.items()
            ),
        )


if __name__ == "__main__":
    run_parts(__doc__, communities, flickr_shape, label_tree, labels, cluster)
