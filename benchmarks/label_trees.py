"""Label trees beside PECOS, napkinXC and omikuji, and what each tree builder earns.

PECOS needs a Python of its own, which PECOS_PYTHON names.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import THREADS, percent, print_table, run_hxmc, run_parts, seconds, timed, with_spread
from corpora import MEASURES, Split, path_of, split_of
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier
from hypergraph_xmc.io.results.tree_files import tree_napkinxc

LARGE, SMALL = ("citeulike", "wordnet", "tibsid"), ("bibtex", "delicious", "cooking")
SINGLE_QUERIES = 1000


def ours(name: str, **settings):
    def run(split: Split, _: Path):
        model = make_classifier(name, n_jobs=THREADS, **settings)
        model.fit(split.features[:600], split.labels[:600]).rank(split.queries[:2])
        fitting = seconds(lambda: model.fit(split.features, split.labels))
        predicting = min(seconds(lambda: model.rank(split.queries)) for _ in range(3))
        rows = [split.queries[[row]] for row in range(SINGLE_QUERIES)]
        single = seconds(lambda: [model.rank(row) for row in rows])
        return model.rank(split.queries), fitting, predicting, single

    return run


def pecos(split: Split, folder: Path):
    result = run_pecos(split, folder)
    return result["ranked"], *result["seconds"], None


def run_pecos(split: Split, folder: Path, trees: int = 1, cost: float = 1, top_k: int = 5) -> dict:
    for name in ("features", "labels", "queries"):
        sparse.save_npz(folder / name, sparse.csr_matrix(getattr(split, name)), compressed=False)
    arguments = Path(__file__).with_name("run_pecos.py"), folder, THREADS, trees, cost, top_k
    subprocess.run([os.environ["PECOS_PYTHON"], *map(str, arguments)], check=True)
    with np.load(folder / "result.npz") as result:
        return dict(result)


def napkinxc(split: Split, folder: Path, **settings):
    from napkinxc.models import PLT

    model = PLT(
        str(folder / "plt"),
        threads=THREADS,
        seed=0,
        liblinear_solver="L2R_L2LOSS_SVC_DUAL",
        liblinear_c=1,
        **settings,
    )
    features, labels, queries = map(sparse.csr_matrix, split[:3])
    fitting = seconds(lambda: model.fit(features, labels))
    model.load()
    ranked, predicting = timed(lambda: model.predict(queries, top_k=5))
    return ranked, fitting, predicting, None


def pairs_of(matrix: sparse.csr_array) -> list[list[tuple[int, float]]]:
    rows = matrix.tolil()
    return [list(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]


def write_for_omikuji(split: Split, folder: Path) -> str:
    with (folder / "train.txt").open("w") as file:
        print(*split.features.shape, split.labels.shape[1], file=file)
        for labels, pairs in zip(split.labels.tolil().rows, pairs_of(split.features), strict=True):
            print(
                ",".join(map(str, labels)), *(f"{at}:{value:.6g}" for at, value in pairs), file=file
            )
    return str(folder / "train.txt")


def omikuji(split: Split, folder: Path):
    import omikuji

    path = write_for_omikuji(split, folder)
    model, fitting = timed(lambda: omikuji.Model.train_on_data(path, n_threads=THREADS))
    rows = pairs_of(split.queries)
    ranked, predicting = timed(lambda: [model.predict(row, top_k=5) for row in rows])
    single = seconds(lambda: [model.predict(row, top_k=5) for row in rows[:SINGLE_QUERIES]])
    return [[label for label, _ in pairs] for pairs in ranked], fitting, predicting, single


RUNNERS = {
    "`label-tree`": ours("label-tree"),
    "`parabel`, 1 tree": ours("parabel", n_trees=1),
    "omikuji, 3 trees": omikuji,
    "PECOS, 1 tree": pecos,
    "napkinXC, 1 tree": napkinxc,
}


def peers():
    def rows():
        for name in LARGE + SMALL:
            for title, run in RUNNERS.items():
                with tempfile.TemporaryDirectory() as folder:
                    ranked, fitting, predicting, single = run(split_of(name), Path(folder))
                query = f"{1000 * single / SINGLE_QUERIES:.2f}" if single else ""
                yield (
                    name,
                    title,
                    *split_of(name).measures(ranked),
                    f"{fitting:.1f}",
                    f"{predicting:.2f}",
                    query,
                )

    print_table(["Corpus", "Model", *MEASURES, "Fit, s", "Predict, s", "One query, ms"], rows())
    print_table(
        ["`hxmc train` on tibsid, s", "MB"],
        [np.round(run_hxmc("train", str(path_of("tibsid", "train"))))],
    )


def builders():
    """The three that lie close together get three seeds."""
    settings = {
        "Hyperbolic": ({}, 3),
        "Euclidean twin": ({"geometry": "euclidean"}, 3),
        "K-means": ({"tree": "kmeans"}, 3),
        "Taxonomy": ({"tree": "taxonomy"}, 1),
        "Random": ({"tree": "random"}, 1),
    }

    def cell(name: str, own: dict, seeds: int) -> str:
        split = split_of(name)
        models = (hx.LabelTreeClassifier(random_state=seed, **own) for seed in range(seeds))
        rankings = [model.fit(*split[:2]).rank(split.queries) for model in models]
        scores = [hx.metrics.precision_at_k(split.truth, ranking, 1) for ranking in rankings]
        return with_spread(scores) if seeds > 1 else percent(scores)

    rows = ([title, *(cell(name, *settings[title]) for name in LARGE)] for title in settings)
    print_table(["Trees", *LARGE], rows)


def export():
    """Train napkinXC on one of our trees, and check our measures against its own."""
    from napkinxc import metrics

    split = split_of("citeulike")
    tree = hx.LabelTreeClassifier(n_trees=1).fit(split.features, split.labels).tree_
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "tree.txt")).write_text(
            tree_napkinxc(tree, list(range(tree.n_labels)))
        )
        ranked = napkinxc(split, Path(folder), tree_structure=str(file))[0]
        kept = Path(folder, "plt", "tree.txt").read_text()
        assert sorted(kept.split()) == sorted(file.read_text().split())
    print_table(["napkinXC on our tree", *MEASURES], [["citeulike", *split.measures(ranked)]])

    ranking = hx.Ranking(ranked, np.tile(-np.arange(5), (len(ranked), 1)))
    truth, weights = (
        split.truth.tolil().rows.tolist(),
        metrics.Jain_et_al_inverse_propensity(sparse.csr_matrix(split.labels)),
    )
    for measure in ("precision", "recall", "ndcg", "coverage", "psprecision", "psndcg"):
        extra, own = [weights] * measure.startswith("ps"), measure.replace("psprecision", "psp")
        theirs = getattr(metrics, f"{measure}_at_k")(truth, ranked, *extra, k=5)[-1]
        assert np.isclose(
            getattr(hx.metrics, f"{own}_at_k")(split.truth, ranking, 5, *extra), theirs
        ), measure


if __name__ == "__main__":
    run_parts(__doc__, peers, builders, export)
