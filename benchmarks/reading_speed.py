"""Reading speed beside pandas and scikit-learn. Each time is the best of three, in turn."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table, run_python, seconds
from sklearn.datasets import load_svmlight_file

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets.downloads import data_folder

EDGES, NODES = 10_000_000, 1_000_000


def compare(name: str, path: Path, loader: str, peer, repeats: int = 3) -> list[str]:
    runs = [
        (seconds(lambda: getattr(hx, loader)(path)), seconds(lambda: peer(path)))
        for _ in range(repeats)
    ]
    ours, theirs = np.min(runs, axis=0)
    megabytes = run_python("-c", f"import hypergraph_xmc as hx; hx.{loader}({str(path)!r})")[1]
    return [name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}", f"{megabytes:.0f}"]


def rows(path: Path):
    random = np.random.default_rng(0)
    edges = pd.DataFrame(random.integers(NODES, size=(EDGES, 2)), columns=["source", "target"])
    tables = {
        "integer ids": lambda: edges,
        "integer ids, weights": lambda: edges.assign(weight=random.random(EDGES).round(4)),
        "text names": lambda: "user" + edges.astype(str),
    }
    for name, table in tables.items():
        table().to_csv(path, index=False)
        yield compare(f"10 M edges, {name}; `pandas.read_csv`", path, "load_graph", pd.read_csv)
    # Scikit-learn cannot read the header.
    with gzip.open(data_folder() / "xmc/citeulike/train.txt.gz", "rt") as stream:
        path.write_text("".join(stream.readlines()[1:]) * 5)
    yield compare(
        "CiteULike × 5; `load_svmlight_file`",
        path,
        "load_corpus",
        lambda path: load_svmlight_file(path, multilabel=True),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["File; peer", "hxmc, s", "Peer, s", "Ratio", "hxmc, peak MB"],
            rows(Path(folder, "input.txt")),
        )
