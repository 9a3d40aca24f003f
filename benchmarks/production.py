"""The default model's size, what its updates achieve, and what privacy costs."""

import tempfile
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
from common import THREADS, percent, print_table, run_parts, timed
from corpora import EVERY_CORPUS, splits_with_names

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier

CORPORA = "cooking", "citeulike", "tibsid"
UPDATED = [*(("label-tree", name) for name in CORPORA), ("plt", "cooking")]
NEW_LABELS, DOCUMENTS = 8, 30


def _fitted(kind: str, corpus: hx.Corpus, **settings):
    """Return the model and its seconds, which leave out compiling."""
    model = make_classifier(kind, n_jobs=THREADS, random_state=0, **settings)
    deepcopy(model).fit(corpus.subset(slice(600))).partial_fit(corpus.subset(slice(600, 700)))
    return timed(lambda: model.fit(corpus))


def _precision(model, test: hx.Corpus) -> float:
    return hx.metrics.precision_at_k(model.truth(test), model.rank(test, top_k=1), 1)


def _found(model, test: hx.Corpus, label: str) -> float:
    """Return the share of a label's test documents that have it among their five best."""
    rows = test.labels[:, [test.label_ids.index(label)]].nonzero()[0]
    best = model.rank(test.subset(rows), top_k=5).labels
    return float((best == model.label_ids_.index(label)).any(axis=1).mean())


def _drawn_labels(train: hx.Corpus, test: hx.Corpus) -> np.ndarray:
    """Draw labels that have few more examples than a batch, so that little else is withheld."""
    counts = train.labels.sum(axis=0)
    tested = dict(zip(test.label_ids, test.labels.sum(axis=0), strict=True))
    is_tested = np.array([tested.get(label, 0) >= 5 for label in train.label_ids])
    choices = np.flatnonzero((counts >= DOCUMENTS) & (counts <= 3 * DOCUMENTS) & is_tested)
    return np.random.default_rng(0).choice(choices, NEW_LABELS, replace=False)


def new_label():
    """Withhold some labels with all their documents, and teach each in an update of its own."""

    def row(kind: str, name: str) -> tuple:
        train, test = splits_with_names(name)
        labels = _drawn_labels(train, test)
        batches = [train.labels[:, [label]].nonzero()[0][:DOCUMENTS] for label in labels]
        rest = np.flatnonzero(train.labels[:, labels].sum(axis=1) == 0)
        others = np.setdiff1d(np.arange(train.n_labels), labels)
        old = _fitted(kind, train.subset(rest).with_labels(others))[0]
        anew, fitting = _fitted(kind, train.subset(np.union1d(rest, np.concatenate(batches))))
        results = []
        for label, batch in zip(labels, batches, strict=True):
            new, updating = timed(partial(deepcopy(old).partial_fit, train.subset(batch)))
            found = (_found(model, test, train.label_ids[label]) for model in (new, anew))
            results.append((_precision(new, test), *found, updating / fitting))
        *shares, ratio = np.mean(results, axis=0)
        return name, kind, *map(percent, [_precision(old, test), *shares]), f"{ratio:.2f}"

    header = "P@1 before", "P@1 after", "In the top 5", "In a new fit's", "Time over a fit's"
    print_table(["Corpus", "Model", *header], (row(*case) for case in UPDATED))


def last_fifth():
    def row(kind: str, name: str) -> tuple:
        train, test = splits_with_names(name)
        order = np.random.default_rng(0).permutation(train.n_examples)
        first, last = map(train.subset, np.split(order, [4 * len(order) // 5]))
        model, (anew, fitting) = _fitted(kind, first)[0], _fitted(kind, train)
        before = _precision(model, test)
        ratio = timed(lambda: model.partial_fit(last))[1] / fitting
        scores = before, _precision(model, test), _precision(anew, test)
        return name, kind, *map(percent, scores), f"{ratio:.2f}"

    header = "P@1 before", "P@1 after", "Of a new fit", "Time over a fit's"
    print_table(["Corpus", "Model", *header], (row(*case) for case in UPDATED))


def privacy():
    """Compare the three settings of what a model keeps, as means of three seeds."""

    def cells(name: str, settings: dict) -> tuple[str, str]:
        train, test = splits_with_names(name)
        models = (
            hx.LabelTreeClassifier(n_jobs=THREADS, random_state=seed, **settings)
            for seed in range(3)
        )
        found = [hx.evaluate(model := one.fit(train), test).scores for one in models]
        means = (np.mean([scores[key] for scores in found]) for key in ("p@1", "p@5", "psp@5"))
        with tempfile.TemporaryDirectory() as folder:
            model.save(folder)
            size = Path(folder, "model.hxmc").stat().st_size / 1e6
        return " / ".join(map(percent, means)), f"{size:.1f}"

    def row(name: str) -> list[str]:
        levels = {"keep_records": True}, {}, {"private": True}
        return [name, *(cell for settings in levels for cell in cells(name, settings))]

    print_table(
        ["Corpus", "With records", "MB", "Default", "MB", "Private", "MB"], map(row, EVERY_CORPUS)
    )


if __name__ == "__main__":
    run_parts(__doc__, new_label, last_fifth, privacy)
