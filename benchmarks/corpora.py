"""The corpora of the classifier benchmarks, as features, and the measures that the tables show."""

from functools import cache
from typing import NamedTuple

import numpy as np
from common import THREADS, percent
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier
from hypergraph_xmc.classifiers.inputs import aligned_labels
from hypergraph_xmc.data.matrices import with_width
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.io.datasets.downloads import data_folder

ENDINGS = {
    "citeulike": "txt.gz",
    "wordnet": "txt.gz",
    "tibsid": "tsv.xz",
    "bibtex": "txt.gz",
    "delicious": "txt",
    "cooking": "txt",
    "clinc150": "txt",
}
# These were not at hand when the defaults of the trees were set.
LATER_ENDINGS = {"banking77": "csv", "nlupp": "csv", "codiesp": "csv.xz", "fao": "csv.xz"}
EVERY_CORPUS = ENDINGS | LATER_ENDINGS
VOCABULARIES = {"tibsid": "subjects.tsv", "codiesp": "icd10cm.csv.xz", "fao": "vocabulary.csv"}
MEASURES = "P@1 / 3 / 5", "PSP@5"


class Split(NamedTuple):
    """Rows of length 1. The truth has further columns for labels that training lacks."""

    features: sparse.csr_array
    labels: sparse.csr_array
    queries: sparse.csr_array
    truth: sparse.csr_array

    def measures(self, ranked) -> list[str]:
        """Score a `Ranking`, or five labels per query."""
        labels = np.asarray(getattr(ranked, "labels", ranked))
        ranking = hx.Ranking(labels, np.broadcast_to(-np.arange(labels.shape[1]), labels.shape))
        counts = with_width(self.labels, self.truth.shape[1]).sum(axis=0)
        weights = hx.metrics.inverse_propensities(counts, self.labels.shape[0])
        precisions = (hx.metrics.precision_at_k(self.truth, ranking, k) for k in (1, 3, 5))
        tail = hx.metrics.psp_at_k(self.truth, ranking, 5, weights)
        return [" / ".join(map(percent, precisions)), percent(tail)]


def path_of(name: str, part: str):
    return data_folder() / "xmc" / name / f"{part}.{EVERY_CORPUS[name]}"


def splits_with_names(name: str) -> tuple[hx.Corpus, hx.Corpus]:
    """Return the training and the test corpus as they are, with any vocabulary."""
    names = path_of(name, "train").with_name(VOCABULARIES[name]) if name in VOCABULARIES else None
    train = hx.load_corpus(path_of(name, "train"), label_names=names)
    return train, hx.load_corpus(path_of(name, "test"))


@cache
def split_of(name: str) -> Split:
    train, test = (hx.load_corpus(path_of(name, part)) for part in ("train", "test"))
    if train.features is None:
        text = hx.TextFeatures()
        features, queries = text.fit_transform(train.texts), text.transform(test.texts)
    else:
        features, queries = train.features, with_width(test.features, train.n_features)
    truth = aligned_labels(test, train.label_ids, train.label_names)[0]
    return Split(unit_rows(features), train.labels, unit_rows(queries), truth)


@cache
def validation_of(name: str) -> Split:
    """Set a fifth of the training rows aside. All tuning is done on these."""
    features, labels = split_of(name)[:2]
    order = np.random.default_rng(0).permutation(labels.shape[0])
    held, taught = np.split(order, [len(order) // 5])
    return Split(features[taught], labels[taught], features[held], labels[held])


def fitted(corpus: str, name: str, **settings):
    split = split_of(corpus)
    return make_classifier(name, n_jobs=THREADS, **settings).fit(split.features, split.labels)


def precisions(corpus: str, model) -> str:
    return split_of(corpus).measures(model.rank(split_of(corpus).queries))[0]


def first_members(model, attribute: str, sizes):
    """Yield the model with only its first so many members, for each size."""
    members = getattr(model, attribute)
    for size in sizes:
        setattr(model.set_params(), attribute, members[:size])
        yield model
