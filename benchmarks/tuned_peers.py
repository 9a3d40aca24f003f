"""The label-tree peers with our budget: three trees, a tuned cost, and propensities for PSP@5.

PECOS needs a Python of its own, which PECOS_PYTHON names.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import THREADS, print_table
from corpora import MEASURES, Split, split_of, validation_of
from label_trees import LARGE, pairs_of, run_pecos, write_for_omikuji
from scipy import sparse

import hypergraph_xmc as hx

TREES, DEPTH, COSTS = 3, 30, (0.5, 1.0, 2.0)


def as_arrays(rows: list[list[tuple[int, float]]]) -> tuple[np.ndarray, np.ndarray]:
    pairs = np.array([[*row, *[(0, 0)] * DEPTH][:DEPTH] for row in rows])
    return pairs[..., 0].astype(int), pairs[..., 1]


def pecos(split: Split, folder: Path, trees: int, cost: float):
    result = run_pecos(split, folder, trees, cost, DEPTH)
    return result["ranked"], result["scores"]


def napkinxc(split: Split, folder: Path, trees: int, cost: float):
    from napkinxc.models import PLT

    solver = {"liblinear_solver": "L2R_L2LOSS_SVC_DUAL", "liblinear_c": cost}
    model = PLT(str(folder / "plt"), threads=THREADS, seed=0, ensemble=trees, **solver)
    features, labels, queries = map(sparse.csr_matrix, split[:3])
    model.fit(features, labels)
    return as_arrays(model.predict_proba(queries, top_k=DEPTH))


def omikuji(split: Split, folder: Path, trees: int, cost: float):
    import omikuji

    settings = omikuji.Model.default_hyper_param()
    settings.n_trees, settings.linear_c = trees, cost
    model = omikuji.Model.train_on_data(write_for_omikuji(split, folder), settings, THREADS)
    return as_arrays([model.predict(row, top_k=DEPTH) for row in pairs_of(split.queries)])


def cells(split: Split, labels: np.ndarray, scores: np.ndarray) -> list[str]:
    """Return the measures, and PSP@5 after each score is multiplied by its inverse propensity."""
    weights = hx.metrics.inverse_propensities(split.labels.sum(axis=0), split.labels.shape[0])
    order = np.argsort(-scores * weights[labels], axis=1, kind="stable")[:, :5]
    return [*split.measures(labels[:, :5]), split.measures(np.take_along_axis(labels, order, 1))[1]]


def tuned(peer, name: str) -> list[object]:
    def run(split: Split, trees: int, cost: float):
        with tempfile.TemporaryDirectory() as folder:
            return peer(split, Path(folder), trees, cost)

    def validated(cost: float) -> float:
        split = validation_of(name)
        best = run(split, 1, cost)[0][:, :3]
        return split.truth[np.arange(len(best))[:, None], best].sum()

    cost = max(COSTS, key=validated)
    return [name, peer.__name__, cost, *cells(split_of(name), *run(split_of(name), TREES, cost))]


def rows(names):
    for name in names:
        split = split_of(name)
        ranking = hx.LabelTreeClassifier(random_state=0).fit(*split[:2]).rank(split.queries, DEPTH)
        yield [name, "`label-tree`", "", *cells(split, ranking.labels, ranking.scores)]
        yield from (tuned(peer, name) for peer in (omikuji, pecos, napkinxc))


if __name__ == "__main__":
    print_table(
        ["Corpus", "Model", "C", *MEASURES, "With propensities"], rows(sys.argv[1:] or LARGE)
    )
