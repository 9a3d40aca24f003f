"""Training a classifier together with its thresholds."""

import warnings
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.copies import distinct_rows, first_copies_in
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.features.encoder import remembering
from hypergraph_xmc.persistence.values import stored_settings
from hypergraph_xmc.runtime.errors import InputError, UnknownTextWarning
from hypergraph_xmc.runtime.seeds import generator

_VALIDATION_SHARE, _MOST_VALIDATION_EXAMPLES = 0.2, 100_000


def fit_with_thresholds(model: MultiLabelClassifier, corpus: Corpus) -> MultiLabelClassifier:
    """Tune thresholds on a held-out fifth of the corpus, and then refit on the whole corpus."""
    held_out = _held_out(corpus, generator(model.random_state))
    with remembering():
        model.fit(corpus.subset(~held_out))
        # The final model learns the held-out texts, so their unknown words are no fault.
        with warnings.catch_warnings(action="ignore", category=UnknownTextWarning):
            model.tune_thresholds(corpus.subset(held_out))
        threshold, thresholds = model.threshold_, cast(np.ndarray, model.thresholds_)
        column_of = positions_of(model.label_ids_)
        model.fit(corpus)
    # With more examples, a private model keeps more labels. Those get the median threshold.
    columns = [column_of.get(label, -1) for label in model.label_ids_]
    model.threshold_, model.thresholds_ = threshold, np.pad(thresholds, (0, 1), "median")[columns]
    return model


def _held_out(corpus: Corpus, random: Generator) -> np.ndarray:
    """Mark a fifth of the labelled examples, with their copies if enough texts are distinct."""
    labelled = np.flatnonzero(np.diff(corpus.labels.indptr))
    for firsts in first_copies_in(corpus), np.arange(corpus.n_examples):
        rows = np.intersect1d(labelled, distinct_rows(firsts))
        if count := min(int(_VALIDATION_SHARE * len(rows)), _MOST_VALIDATION_EXAMPLES):
            return np.isin(firsts, random.choice(rows, count, replace=False))
    raise InputError("Tuning thresholds needs at least 5 labelled examples.")


def plain_settings(model: MultiLabelClassifier) -> dict[str, Any]:
    """Return the model's arguments for `metrics.json`, without those that describe the machine."""
    settings = stored_settings(model)
    return {"seed" if name == "random_state" else name: settings[name] for name in settings}
