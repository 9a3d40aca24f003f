"""Every command and its Python call, on an input and on one ten times as large.

The graphs have hubs, groups of very unequal sizes and names in text. The texts draw their words and
labels from long tails. No default was tuned on either. The parts are graphs and texts, and each
lists its jobs with the steepest growth first.
"""

import os
import tempfile
import warnings
from contextlib import chdir

import numpy as np
import pandas as pd
from common import print_table, run_hxmc, run_parts, run_python, seconds

import hypergraph_xmc as hx

NODES, TEXTS = 10_000, 3000


def write_graph(nodes: int) -> None:
    """Write a graph, an earlier state of it, the edges that came later, and the nodes' groups."""
    random = np.random.default_rng(0)
    groups = np.sort((nodes // 200 * random.random(nodes) ** 2).astype(int))
    ends = np.cumsum(random.pareto(1.5, nodes) + 1)
    starts = np.append(0, ends)[np.searchsorted(groups, np.arange(groups.max() + 2))]
    sources = np.searchsorted(ends, random.random(6 * nodes) * ends[-1])
    own, is_inside = groups[sources], random.random(len(sources)) < 0.8
    low, high = np.where(is_inside, [starts[own], starts[own + 1]], [[0], [ends[-1]]])
    targets = np.searchsorted(ends, random.uniform(low, high))
    names = np.char.add("user-", random.permutation(nodes).astype(str))
    edges = pd.DataFrame({"source": names[sources], "target": names[targets]})
    is_new = (sources % 50 == 0) | (targets % 50 == 0)
    for name, rows in ("graph", edges), ("earlier", edges[~is_new]), ("later", edges[is_new]):
        rows.to_csv(f"{name}.csv", index=False)
    used = np.union1d(sources, targets)
    pd.DataFrame({"node": names[used], "class": groups[used] % 20}).to_csv("truth.csv", index=False)


def write_texts(count: int) -> None:
    random = np.random.default_rng(0)
    letters = random.choice(list("abcdefghiklmnoprstu"), (20 * count, 7))
    words = np.array(list(map("".join, letters)))
    for name, size in ("train", count), ("test", count), ("more", count // 50):
        labels = (count // 5 * random.random((size, 3)) ** 3).astype(int)
        own = labels.repeat(5, axis=1) * 50 + random.zipf(1.5, (size, 15)) % 50
        drawn = np.hstack([own, random.zipf(1.2, (size, 45)) % len(words)])
        texts = map(" ".join, words[random.permuted(drawn, axis=1)])
        listed = map("|".join, words[::-1][labels])
        pd.DataFrame({"text": texts, "labels": listed}).to_csv(f"{name}.csv", index=False)


def kept(model, name: str) -> None:
    os.makedirs(name, exist_ok=True)
    model.save(name)


def texts_in(name: str) -> hx.Corpus:
    return hx.load_corpus(f"{name}.csv")


# The Python calls read the same files, and some save the models that later jobs need.
GRAPH_JOBS = {
    "info graph.csv": lambda: hx.load_graph("graph.csv"),
    "communities earlier.csv --no-plot": lambda: kept(
        hx.CommunityEmbedding().fit("earlier.csv"), "c"
    ),
    "communities graph.csv -k 20 --no-plot": lambda: hx.CommunityEmbedding(20).fit("graph.csv"),
    "communities graph.csv --overlap --no-plot": lambda: hx.CommunityEmbedding(overlap=True).fit(
        "graph.csv"
    ),
    "cut c -k 5 --no-plot": lambda: hx.load("c").cut(5),
    "update c graph.csv --no-plot": lambda: hx.load("c").update("graph.csv"),
    "place c later.csv --no-plot": lambda: hx.load("c").place("later.csv"),
    "plot c": lambda: hx.plot_disk(hx.load("c"), "disk.png"),
    "export c": lambda: hx.export(hx.load("c"), "graph.gexf"),
    "map graph.csv --no-plot": lambda: hx.HyperbolicMap().fit("graph.csv"),
    "embed graph.csv --no-plot": lambda: hx.WalkEmbedding().fit("graph.csv"),
    "classify graph.csv --truth truth.csv --no-plot": lambda: hx.NodeClassifier().fit(
        hx.load_graph("graph.csv", truth="truth.csv")
    ),
    "links graph.csv": lambda: hx.LinkPredictor().fit("graph.csv").suggest(),
}
TEXT_JOBS = {
    "train train.csv": lambda: kept(hx.LabelTreeClassifier().fit("train.csv"), "t"),
    "predict t test.csv": lambda: hx.load("t").rank(texts_in("test")),
    "predict t test.csv --precision 0.99": lambda: hx.triage(hx.load("t"), texts_in("test"), 0.99),
    "predict t more.csv --explain": lambda: hx.load("t").explain(texts_in("more")),
    "evaluate t test.csv --no-plot": lambda: hx.evaluate(hx.load("t"), "test.csv"),
    "update t more.csv": lambda: hx.load("t").partial_fit("more.csv"),
    "audit train.csv --no-plot": lambda: hx.audit("train.csv"),
    "labels train.csv --no-plot": lambda: hx.LabelEmbedding().fit("train.csv"),
}


def costs(jobs: dict, write, size: int) -> list[tuple[float, float, float]]:
    """Return each job's seconds in Python and as a command, and the command's peak megabytes."""

    def command(words: list[str]) -> tuple[float, float]:
        return (
            run_python("-m", "hypergraph_xmc", *words) if words[0] == "info" else run_hxmc(*words)
        )

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write(size)
        return [(seconds(call), *command(line.split())) for line, call in jobs.items()]


def compare(jobs: dict, write, size: int) -> None:
    costs(jobs, write, size)  # This compiles.
    rows = zip(jobs, costs(jobs, write, size), costs(jobs, write, 10 * size), strict=True)
    times = [f"{door}, {count:,}" for count in (size, 10 * size) for door in ("Python", "Command")]
    print_table(
        ["`hxmc …`", *times, "Growth", "Peak, MB"],
        (
            [
                f"`{line}`",
                *(f"{time:.1f}" for time in (*small[:2], *large[:2])),
                f"{large[0] / small[0]:.1f}",
                f"{large[2]:,.0f}",
            ]
            for line, small, large in sorted(rows, key=lambda row: row[1][0] / row[2][0])
        ),
    )


def graphs() -> None:
    compare(GRAPH_JOBS, write_graph, NODES)


def texts() -> None:
    compare(TEXT_JOBS, write_texts, TEXTS)


if __name__ == "__main__":
    warnings.simplefilter("ignore", hx.InputWarning)
    run_parts(__doc__.splitlines()[0], graphs, texts)
