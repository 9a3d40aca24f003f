"""Every classifier on three corpora, and what the thesis and the tutorial say of single ones."""

import os
import tempfile
from functools import partial
from itertools import product

import numpy as np
from common import THREADS, percent, print_table, run_parts, seconds, timed
from corpora import MEASURES, fitted, precisions, split_of
from scipy import sparse

import hypergraph_xmc as hx

# The variable MODELS may name some, with commas between them.
CHOSEN = os.environ["MODELS"].split(",") if "MODELS" in os.environ else list(hx.classifiers.MODELS)


def everything():
    def cells(row: dict) -> list:
        if row["error"]:
            return [row["model"], row["error"]]
        shares = " / ".join(percent(row[f"p@{k}"]) for k in (1, 3, 5)), percent(row["psp@5"])
        times = f"{row['fit_seconds']:.1f}", f"{row['predict_seconds']:.2f}"
        return [
            f"`{row['model']}`",
            *shares,
            *times,
            *(f"{row[f'{key}_megabytes']:.0f}" for key in ("model", "peak")),
        ]

    for corpus in ("bibtex", "delicious", "citeulike"):
        features, labels, queries, truth = split_of(corpus)
        train, test = hx.Corpus(features, labels), hx.Corpus(queries, truth)
        rows = hx.compare(train, test, models=CHOSEN, n_jobs=THREADS)
        print_table(
            [corpus, *MEASURES, "Fit, s", "Predict, s", "Size, MB", "Peak, MB"], map(cells, rows)
        )


def one_vs_all():
    from napkinxc.models import BR

    def rows():
        for corpus in ("bibtex", "delicious", "citeulike"):
            split = split_of(corpus)
            features, labels, queries = map(sparse.csr_matrix, split[:3])
            model, ours = timed(partial(fitted, corpus, "dismec"))
            with tempfile.TemporaryDirectory() as folder:
                peer = BR(
                    folder,
                    threads=THREADS,
                    liblinear_solver="L2R_L2LOSS_SVC_DUAL",
                    liblinear_c=1,
                    weights_threshold=0.01,
                )
                theirs = seconds(partial(peer.fit, features, labels))
                scores = split.measures(peer.predict(queries, top_k=5))[0]
            yield corpus, precisions(corpus, model), f"{ours:.1f}", scores, f"{theirs:.1f}"

    fitted("bibtex", "dismec")
    print_table(["Corpus", "`dismec`", "Fit, s", "napkinXC", "Fit, s"], rows())


def recall(exact: np.ndarray, found: np.ndarray) -> str:
    return percent((exact[:, :, None] == found[:, None]).any(axis=2))


def search():
    def filtered(corpus: str, name: str):
        model, split = fitted(corpus, name), split_of(corpus)
        exact, slow = timed(lambda: model.rank(split.queries))
        for kind, probes in product(("approximate", "lsh"), (4, 12)):
            model.set_params(search=kind, probes=probes).rank(split.queries[:1])
            found, fast = timed(lambda: model.rank(split.queries))
            share = recall(exact.labels, found.labels)
            yield corpus, name, kind, probes, share, f"{slow / fast:.1f}"

    cases = ("citeulike", "cplst"), ("wordnet", "leml"), ("delicious", "dismec")
    print_table(
        ["Corpus", "Model", "Search", "Probes", "Recall@5", "Speed-up"],
        (row for case in cases for row in filtered(*case)),
    )


def hashing():
    def row(buckets: int | None) -> list:
        model = fitted("cooking", "leml", hash_features=buckets)
        return [
            buckets or "None",
            precisions("cooking", model),
            f"{model.weights_.nbytes / 1e6:.1f}",
        ]

    print_table(["Buckets", "`leml` on cooking", "Weights, MB"], map(row, (None, 4096, 1024)))


if __name__ == "__main__":
    run_parts(__doc__, everything, one_vs_all, search, hashing)
