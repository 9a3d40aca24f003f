"""`TextFeatures`: TF-IDF that a model file can hold."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.matrices import canonical
from hypergraph_xmc.data.names import composed
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.features.settings import TextSettings
from hypergraph_xmc.persistence.estimator import Estimator
from hypergraph_xmc.persistence.schema import floats, stored, texts
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.setting_types import AtLeastOne
from hypergraph_xmc.runtime.settings import check_settings, setting, with_settings

_LARGE_VOCABULARY = 50_000


def _normalised(text: str) -> str:
    return composed(text).lower()


@stored("text-features", terms=texts("terms"), idf=floats("terms"))
@with_settings
class TextFeatures(TransformerMixin, TextSettings, Estimator):
    """Turns texts into rows of sublinear TF-IDF with length 1, as scikit-learn does.

    Attributes:
        terms_: The term of each column.
        idf_: Its inverse document frequency.

    Example:
        >>> TextFeatures().fit(["red wine", "white wine"]).terms_
        ('red', 'white', 'wine')
    """

    min_examples: AtLeastOne | None = setting(
        None, "Terms in fewer examples are dropped. By default 1, or 2 above 50,000 terms."
    )

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the terms of the texts X."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> csr_array:
        """Learn the terms of the texts X, and return their features."""
        check_settings(self)
        counter = self._counter(None)
        self.__dict__.pop("_known_terms", None)
        try:
            with progress.stage("counting words"):
                counts = csr_array(counter.fit_transform(X))
        except ValueError as error:
            raise InputError(f"The texts hold no words to learn from ({error}).") from error
        examples = np.bincount(counts.indices)
        fewest = self.min_examples or 1 + (len(examples) > _LARGE_VOCABULARY)
        kept = examples >= min(fewest, examples.max())
        counts = counts if kept.all() else counts[:, kept]
        self.terms_ = tuple(counter.get_feature_names_out()[kept])
        self.idf_ = TfidfTransformer().fit(counts).idf_
        return self._weighted(canonical(counts, np.float32, "term counts"))

    def transform(self, X: Iterable[str]) -> csr_array:
        """Return the features of the texts X. Unknown terms are ignored."""
        check_is_fitted(self)
        return self._weighted(self._known_terms.transform(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the term of each column."""
        check_is_fitted(self)
        return np.array(self.terms_, dtype=object)

    @cached_property
    def _known_terms(self) -> CountVectorizer:
        return self._counter(self.terms_).set_params(dtype=np.float32)

    def _counter(self, terms: tuple[str, ...] | None) -> CountVectorizer:
        lengths = (1, self.ngrams)
        return CountVectorizer(preprocessor=_normalised, ngram_range=lengths, vocabulary=terms)

    def _weighted(self, counts: Any) -> csr_array:
        weighting = TfidfTransformer(norm=None, sublinear_tf=True)
        weighting.idf_ = self.idf_
        return unit_rows(weighting.transform(counts, copy=False) if counts.shape[0] else counts)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
