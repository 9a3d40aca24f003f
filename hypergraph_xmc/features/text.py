"""`TextFeatures`: TF-IDF that a model file can hold."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.matrices import canonical, with_values
from hypergraph_xmc.data.names import composed
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.persistence.estimator import Estimator
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, check_integer

_LARGE_VOCABULARY = 50_000


def _normalised(text: str) -> str:
    return composed(text).lower()


class TextFeatures(Estimator):
    """Turns texts into rows of sublinear TF-IDF with length 1, as scikit-learn does.

    Args:
        ngrams: Terms are runs of up to this many words.
        min_examples: Terms in fewer examples are dropped. By default 1, or 2 if there are more than
            50,000 terms.

    Attributes:
        terms_: The term of each column.
        idf_: Its inverse document frequency.

    Example:
        >>> TextFeatures().fit(["red wine", "white wine"]).terms_
        ('red', 'white', 'wine')
    """

    def __init__(self, *, ngrams: int = 1, min_examples: int | None = None) -> None:
        self.ngrams = ngrams
        self.min_examples = min_examples

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the terms of the texts X."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sparse.csr_array:
        """Learn the terms of the texts X, and return their features."""
        counter = self._counter(None)
        self.__dict__.pop("_count", None)
        try:
            with progress.stage("counting words"):
                counts = sparse.csr_array(counter.fit_transform(X))
        except ValueError as error:
            raise InputError(f"The texts hold no words to learn from ({error}).") from error
        examples = np.bincount(counts.indices)
        fewest = self.min_examples
        fewest = 1 + (len(examples) > _LARGE_VOCABULARY) if fewest is None else fewest
        kept = examples >= min(check_integer("min_examples", fewest, 1), examples.max())
        self.terms_ = tuple(counter.get_feature_names_out()[kept])
        self.idf_ = 1 + np.log((1 + counts.shape[0]) / (1 + examples[kept]))
        return self._weighted(counts if kept.all() else counts[:, kept])

    def transform(self, X: Iterable[str]) -> sparse.csr_array:
        """Return the features of the texts X. Unknown terms are ignored."""
        check_is_fitted(self)
        return self._weighted(self._count(X))

    @cached_property
    def _count(self) -> Callable[[Iterable[str]], Any]:
        return self._counter(self.terms_).transform

    def _counter(self, terms: tuple[str, ...] | None) -> CountVectorizer:
        lengths = 1, check_integer("ngrams", self.ngrams, 1, 10)
        return CountVectorizer(preprocessor=_normalised, ngram_range=lengths, vocabulary=terms)

    def _weighted(self, counts: Any) -> sparse.csr_array:
        counts = canonical(counts, np.float32, "term counts")
        weights = (1 + np.log(counts.data)) * self.idf_[counts.indices]
        return unit_rows(with_values(counts, weights))
