"""The loop between the tagger and the people who check it.

The parts are: promises, and whether they are kept; drift; order, of the rows to review; and audit,
beside cleanlab. Every split is drawn at random from a corpus's training and test examples together.
"""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import numpy as np
from common import THREADS, percent, print_table, run_parts, timed
from corpora import VOCABULARIES, path_of
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union

import hypergraph_xmc as hx
from hypergraph_xmc.metrics.ranking import hits
from hypergraph_xmc.tagging.triage import Promise

SPLITS, TEST_SHARE = 50, 0.2
PRECISIONS = {"banking77": (0.9, 0.95, 0.98), "cooking": (0.7, 0.8), "tibsid": (0.6, 0.7, 0.8)}


@cache
def whole(name: str) -> hx.Corpus:
    parts = [path_of(name, "train"), path_of(name, "test")]
    names = parts[0].with_name(VOCABULARIES[name]) if name in VOCABULARIES else None
    return hx.load_corpus(parts, label_names=names)


def split(name: str, seed: int) -> tuple[hx.Corpus, hx.Corpus]:
    order = np.random.default_rng(seed).permutation(whole(name).n_examples)
    test, train = np.split(order, [int(TEST_SHARE * len(order))])
    return whole(name).subset(train), whole(name).subset(test)


def fitted(corpus: hx.Corpus, seed: int) -> hx.LabelTreeClassifier:
    if not corpus.vocabulary:
        corpus = corpus.with_labels(np.flatnonzero(corpus.labels.sum(axis=0)))
    return hx.LabelTreeClassifier(random_state=seed, n_jobs=1).fit(corpus)


def for_seeds(job, count: int, *arguments) -> np.ndarray:
    with ProcessPoolExecutor(THREADS) as pool:
        runs = [pool.submit(job, seed, *arguments) for seed in range(count)]
        return np.array([run.result() for run in runs])


def _promises(seed: int, name: str, size: int | None) -> list[tuple[int, int, int]]:
    """Count the accepted labels, the right ones, and the most that a threshold could accept."""
    train, test = split(name, seed)
    model, outcomes = fitted(train.subset(slice(size)), seed), []
    truth = model.truth(test)
    for precision in PRECISIONS[name]:
        accepted, ranking = Promise.of(model, precision).accepted(test)
        depth = 1 if model.one_label_ else ranking.labels.shape[1]
        order = np.argsort(-ranking.scores[:, :depth], axis=None)
        shares = np.cumsum(hits(truth, ranking, depth).ravel()[order]) / np.arange(
            1, len(order) + 1
        )
        right = (accepted * truth[:, : accepted.shape[1]]).count_nonzero()
        outcomes.append(
            (accepted.nnz, right, np.flatnonzero(shares >= precision).max(initial=-1) + 1)
        )
    return outcomes


def promises() -> None:
    def rows():
        for name, size in product(PRECISIONS, (300, None)):
            runs = for_seeds(_promises, SPLITS, name, size).transpose(1, 2, 0)
            for precision, (accepted, right, most) in zip(PRECISIONS[name], runs, strict=True):
                counts = np.sum(accepted > 0), np.sum(right >= precision * accepted)
                yield name, size or "All", precision, *counts, f"{accepted.sum() / most.sum():.0%}"

    print_table(["Corpus", "Examples", "Precision", "Made", "Not broken", "Of hindsight"], rows())


def _drifts(seed: int, sizes: tuple[int, ...]) -> list[tuple[bool, bool]]:
    train, test = split("banking77", seed)
    withheld = np.random.default_rng(seed).choice(train.n_labels, 10, replace=False)
    known, rest = (~np.isin(one.labels.indices, withheld) for one in (train, test))
    model, usual, novel = fitted(train.subset(known), seed), test.subset(rest), test.subset(~rest)
    batches = (
        (usual.texts[: size - size // 10] + novel.texts[: size // 10], usual.texts[:size])
        for size in sizes
    )
    return [tuple(hx.drift(model, batch).found for batch in pair) for pair in batches]


def drift() -> None:
    sizes = 200, 500, 1000, 2000
    found = for_seeds(_drifts, 2 * SPLITS, sizes).mean(axis=0)
    rows = ((size, *map(percent, own)) for size, own in zip(sizes, found, strict=True))
    print_table(["Batch", "Flagged, with a tenth of new intents", "Flagged, without"], rows)


def _orders(seed: int, name: str) -> list[float]:
    """Label 300 rows at random, and 700 more from the top of the review."""
    train, test = split(name, seed)
    first, pool = train.subset(slice(300)), train.subset(slice(300, None))
    model = fitted(first, seed)
    review = hx.triage(model, pool, PRECISIONS[name][1]).review[:700]
    chosen = train.subset(np.append(np.arange(300), 300 + review))
    models = [
        fitted(one, seed) for one in (train.subset(slice(1000)), train.subset(slice(1500)), chosen)
    ]
    return [one.score(test) for one in (*models, model.partial_fit(pool.subset(review)))]


def order() -> None:
    rows = (
        (name, *map(percent, for_seeds(_orders, 10, name).T)) for name in ("banking77", "cooking")
    )
    header = "1,000 at random", "1,500 at random", "1,000 in order", "The same, by update"
    print_table(["P@1", *header], rows)


def _cleanlab_ranking(labels: np.ndarray, chances: np.ndarray, method: str) -> np.ndarray:
    from cleanlab.rank import get_label_quality_scores

    return np.argsort(get_label_quality_scores(labels, chances, method=method))


def audit() -> None:
    """Cleanlab gets a cross-validated regression on words and their pieces, and its best score."""
    corpus, rows = hx.load_corpus(path_of("banking77", "train")), []
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True)
    features = make_union(TfidfVectorizer(sublinear_tf=True), pieces)
    peer = make_pipeline(features, LogisticRegression(C=10, max_iter=300))
    methods = "self_confidence", "normalized_margin", "confidence_weighted_entropy"
    for seed in range(5):
        random, labels = np.random.default_rng(seed), corpus.labels.indices.astype(int)
        changed = random.choice(len(labels), 100, replace=False)
        labels[changed] += random.integers(1, corpus.n_labels, 100)
        labels %= corpus.n_labels
        names = np.array(corpus.label_names)[labels]
        ours, own_time = timed(lambda names=names: hx.audit(corpus.texts, names))
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        chances, time = timed(
            lambda labels=labels, folds=folds: cross_val_predict(
                peer, corpus.texts, labels, cv=folds, method="predict_proba", n_jobs=THREADS
            )
        )
        lists = (
            ours.suspects["example"],
            *(_cleanlab_ranking(labels, chances, one) for one in methods),
        )
        rows.append([*(np.isin(changed, one[:100]).sum() for one in lists), own_time, time])
    header = "hxmc audit", *(f"cleanlab, {one}" for one in methods), "Our seconds", "Its seconds"
    print_table(header, [np.mean(rows, axis=0).round(1)])


warnings.simplefilter("ignore", hx.InputWarning)
if __name__ == "__main__":
    run_parts(__doc__.splitlines()[0], promises, drift, order, audit)
