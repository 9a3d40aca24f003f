"""Whole commands on generated data: beside Leiden, at two sizes, and at the largest ones."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import orjson
import pandas as pd
from common import percent, print_table, run_hxmc, run_parts, run_python
from community_quality import lfr_graph
from scipy import sparse

import hypergraph_xmc as hx

PEERS = [Path(__file__).with_name(f"run_{name}.py") for name in ("networkit", "leiden")]
TEST_EXAMPLES = 10_000


@contextmanager
def new_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def measured(folder: Path, *arguments: object) -> dict:
    """Run a command, and return its metrics, its stages' seconds, and its peak memory."""
    time, peak = run_python(
        "-m", "hypergraph_xmc", *map(str, arguments), "--quiet", "--out", str(folder)
    )
    metrics = json.loads((folder / "metrics.json").read_text())
    return metrics | {"costs": metrics["seconds"] | {"all": time, "peak, MB": peak}}


def print_growth(title: str, job: Callable[[int], dict], size: int, score: str) -> None:
    """Run at a tenth and at full size. A first run compiles, which would flatter the ratios."""
    job(size // 100)
    small, large = job(size // 10), job(size)
    pairs = ((stage, small["costs"][stage], cost) for stage, cost in large["costs"].items())
    rows = [[stage, f"{few:.1f}", f"{many:.1f}", f"{many / few:.1f}"] for stage, few, many in pairs]
    rows += [[score, percent(small[score]), percent(large[score]), ""]] if score in large else []
    print_table([title, f"{size // 10:,}", f"{size:,}", "Ratio"], rows)


def write_edges(graph: hx.Graph, path: Path) -> np.ndarray:
    """Write a plain edge list, and return each node's class."""
    with path.open("wb") as file:
        for first in range(0, graph.n_nodes, 100_000):
            rows, columns = graph.adjacency[first : first + 100_000].nonzero()
            ends = np.column_stack([first + rows, columns])[first + rows < columns]
            listed = orjson.dumps(ends, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
            file.write(listed.replace(b"],[", b"\n").replace(b",", b" ") + b"\n")
    return graph.truth.membership.indices


def nmi_of(path: Path, classes: np.ndarray) -> float:
    found = pd.read_csv(path)
    return hx.metrics.nmi(classes[found.node], found.community)


def beside_leiden(name: str, graph: hx.Graph, runs: int) -> list[str]:
    with new_folder() as folder:
        classes, times = write_edges(graph, edges := folder / "edges.txt"), []
        results = [folder / f"{script.stem}.csv" for script in PEERS]
        for run in range(runs):
            own = measured(ours := folder / str(run), "communities", edges, "--no-plot")
            theirs = (
                run_python(*map(str, (script, edges, result)))[0]
                for script, result in zip(PEERS, results, strict=True)
            )
            times.append([own["costs"]["all"], *theirs])
        scores = (nmi_of(path, classes) for path in (ours / "communities.csv", *results))
        pairs = zip(np.median(times, axis=0), scores, strict=True)
        return [name, *(f"{time:.1f} s, {percent(score)}" for time, score in pairs)]


def leiden():
    run_hxmc("communities", "dblp", "--no-plot")

    def rows() -> Iterator[list[str]]:
        for nodes, runs in (10_000, 3), (200_000, 3), (1_000_000, 1):
            planted = hx.planted_graph(nodes, 10 * nodes, 100)
            yield beside_leiden(f"Planted, {nodes:,}", planted, runs)
            yield beside_leiden(f"LFR, {nodes:,}", lfr_graph(nodes, 0.3), runs)

    print_table(["Graph and nodes", "hxmc", "NetworKit", "igraph"], rows())


def find_communities(nodes: int, *options: object) -> dict:
    with new_folder() as folder:
        classes = write_edges(hx.planted_graph(nodes, 10 * nodes, 100), folder / "edges.txt")
        run = measured(folder / "out", "communities", folder / "edges.txt", "--no-plot", *options)
        return run | {"nmi": nmi_of(folder / "out/communities.csv", classes)}


def communities():
    print_growth("`communities`, nodes", find_communities, 10_000_000, "nmi")


def with_k():
    print_growth("With `-k`", lambda nodes: find_communities(nodes, "-k", 100), 1_000_000, "nmi")


def write_corpus(corpus: hx.Corpus, folder: Path) -> list[object]:
    """Write a corpus as two matrices, and return the arguments that name it."""
    folder.mkdir()
    for name, matrix in ("X.npz", corpus.features), ("Y.npz", corpus.labels):
        sparse.save_npz(folder / name, matrix, compressed=False)
    return [folder / "X.npz", "--labels", folder / "Y.npz"]


def train_trees(size: int) -> dict:
    corpus = hx.planted_corpus(size + TEST_EXAMPLES, size)
    with new_folder() as folder:
        train = write_corpus(corpus.subset(slice(size)), folder / "train")
        test = write_corpus(corpus.subset(slice(size, None)), folder / "test")
        del corpus
        run = measured(folder / "model", "train", *train)
        scores = measured(folder / "scores", "evaluate", folder / "model", *test, "--no-plot")
        return scores | {"costs": run["costs"] | {"model, MB": run["model_megabytes"]}}


def label_tree():
    print_growth("`train`, labels and examples", train_trees, 1_000_000, "p@1")


def embed_labels(size: int) -> dict:
    with new_folder() as folder:
        corpus = write_corpus(hx.planted_corpus(size, size), folder / "train")
        return measured(folder / "out", "labels", *corpus, "--feature-neighbors", 10, "--no-plot")


def labels():
    print_growth("`labels --feature-neighbors 10`", embed_labels, 500_000, "")


if __name__ == "__main__":
    run_parts(__doc__, leiden, communities, with_k, label_tree, labels)
