"""`TextFeatures`: TF-IDF that a model file can hold."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.features.analyzers import (
    Analyzer,
    check_stems,
    has_meaning,
    is_gram,
    is_word,
    spelling,
)
from hypergraph_xmc.features.choosing import chosen_analyzer
from hypergraph_xmc.features.counting import count_all, count_known, rows_with
from hypergraph_xmc.features.settings import TextSettings
from hypergraph_xmc.persistence.estimator import Estimator
from hypergraph_xmc.persistence.schema import floats, named, plain, stored, texts
from hypergraph_xmc.persistence.values import is_cached
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.setting_types import AtLeastOne
from hypergraph_xmc.runtime.settings import check_settings, setting, with_settings

_LARGE_VOCABULARY = 50_000
# A word has many character n-grams. At full weight they would outweigh the word itself.
_GRAM_WEIGHT = 0.5


@stored(
    "text-features",
    analyzer=plain(str),
    stems=named(plain(str)),
    terms=texts("terms"),
    idf=floats("terms"),
    known_share=plain(float),
)
@with_settings
class TextFeatures(TransformerMixin, TextSettings, Estimator):
    """Turns texts in any script into rows of sublinear TF-IDF with length 1.

    Attributes:
        analyzer_: The full name of the analyser in use.
        stems_: The stems of the words that recurred in training. They are saved so that a new
            version of PyStemmer cannot change them.
        terms_: The term of each column. A character n-gram has * for the rest of its word.
            A hashed term is # and 16 hexadecimal digits.
        idf_: The inverse document frequency of each term, halved for a character n-gram.
        known_share_: The share of a new text's terms that is usually known, if the text is like
            those in training.

    Example:
        >>> TextFeatures().fit(["red wine", "white wine"]).terms_
        ('red', 'white', 'wine')
    """

    min_readable: AtLeastOne = setting(
        1, "A term in fewer distinct texts is stored only as a one-way hash."
    )

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the terms of the texts X.

        If labels y are given, the default analyser is chosen from the texts, and may add stemming
        and character n-grams. Without labels it is plain words.
        """
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> csr_array:
        """Learn the terms of the texts X as `fit` does, and return their features."""
        check_settings(self)
        examples = _listed(X)
        with progress.stage("counting words"):
            name = chosen_analyzer(self.analyzer, examples, are_labelled=y is not None)
            analyzer = Analyzer.named(name)
            uses, phrases = self._count_phrases(examples, analyzer)
            if not phrases:
                raise InputError("The texts hold no words to learn from.")
            terms_of_phrases, terms = count_all(map(analyzer.terms, phrases))
            counts = uses @ terms_of_phrases
            found = rows_with(counts)
            fewest = min(self._fewest(len(terms)), found.max())
            distinct = _distinct_rows(examples)
            kept, names = self._stored(terms, np.flatnonzero(found >= fewest), counts[distinct])
            counts = counts[:, kept]
        self.__dict__.pop("_reader", None)
        self.analyzer_ = name
        self.stems_ = self._recurring_stems(uses[distinct], phrases, analyzer)
        self.terms_ = names
        self.idf_ = _rarities([terms[column] for column in kept], rows_with(counts), len(examples))
        # These terms would be known even if any one text had been left out of training.
        shared = terms_of_phrases @ (found > fewest).astype(np.float32)
        shares = _known_shares(uses, phrases, shared, terms_of_phrases.sum(axis=1))
        self.known_share_ = float(np.median(shares))
        return self._weighted(counts)

    def extended(self, X: Iterable[str], n_earlier: int, min_readable: int = 1) -> Self:
        """Return a copy with the new terms of the texts X. `n_earlier` texts were seen before."""
        (analyzer, known), examples, grown = self._reader, _listed(X), copy(self)
        grown.min_readable = max(self.min_readable, min_readable)
        uses, phrases = self._count_phrases(examples, analyzer)
        terms_of_phrases, terms = count_all(map(analyzer.terms, phrases))
        counts, distinct = uses @ terms_of_phrases, _distinct_rows(examples)
        found, is_new = rows_with(counts), [key not in known for key in self._keys(terms)]
        wanted = np.flatnonzero((found >= self._fewest(len(known))) & np.array(is_new, bool))
        kept, names = grown._stored(terms, wanted, counts[distinct])
        rarities = _rarities([terms[at] for at in kept], found[kept], n_earlier + len(examples))
        grown.terms_, grown.idf_ = self.terms_ + names, np.append(self.idf_, rarities)
        grown.stems_ = self.stems_ | grown._recurring_stems(uses[distinct], phrases, analyzer)
        return grown

    def transform(self, X: Iterable[str]) -> csr_array:
        """Return the features of the texts X. Unknown terms are ignored."""
        return self.with_familiarity(X)[0]

    def with_familiarity(self, X: Iterable[str]) -> tuple[csr_array, np.ndarray]:
        """Return the texts' features, and how familiar each text is, from 0 to 1.

        Familiarity is 1 for a text with at least half the usual share of known terms.
        """
        analyzer, column_of = self._reader
        uses, phrases = self._count_phrases(_listed(X), analyzer)
        terms = list(map(analyzer.terms, phrases))
        known = count_known(map(self._keys, terms), column_of)
        features = self._weighted(uses @ known)
        if not self.known_share_:
            return features, (np.diff(features.indptr) > 0).astype(np.float32)
        sizes = np.array([len(own) for own in terms])
        shares = _known_shares(uses, phrases, known.sum(axis=1), sizes)
        return features, np.minimum(2 * shares / self.known_share_, 1).astype(np.float32)

    def words_with_rates(self, texts: Iterable[str]) -> tuple[csr_array, np.ndarray]:
        """Return which stems each text has, and the share of the training texts that had each."""
        analyzer, column_of = self._reader
        uses, words = count_all(map(analyzer.words, texts))
        stems_of_words, stems = count_all([analyzer.stem(word)] for word in words)
        rates = count_known(zip(self._keys(stems)), column_of) @ np.exp(1 - self.idf_)
        return (uses @ stems_of_words).sign(), rates

    def words_with_terms(self, text: str, columns: np.ndarray) -> tuple[list[str], csr_array]:
        """Return a text's distinct words and signs, and how often each has some columns' terms."""
        analyzer = self.analysis
        terms_of = defaultdict[str, list[str]](list)
        for phrase in dict.fromkeys(analyzer.phrases(text, self.ngrams)):
            terms_of[spelling(phrase)] += self._keys(analyzer.terms(phrase))
        column_of = positions_of(self.terms_[column] for column in columns)
        return list(terms_of), count_known(terms_of.values(), column_of)

    @property
    def analysis(self) -> Analyzer:
        """What splits a text into words and terms."""
        return self._reader[0]

    @property
    def language(self) -> str | None:
        """The language in which words are stemmed, if they are."""
        return self.analysis.language

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the term of each column."""
        check_is_fitted(self)
        return np.array(self.terms_, dtype=object)

    @cached_property
    def _reader(self) -> tuple[Analyzer, dict[str, int]]:
        check_is_fitted(self)
        check_settings(self)
        analyzer = Analyzer.named(self.analyzer_, self.stems_)
        if analyzer.language:
            check_stems(self.stems_, analyzer.language)
        return analyzer, positions_of(self.terms_)

    def _count_phrases(
        self, examples: list[str], analyzer: Analyzer
    ) -> tuple[csr_array, list[str]]:
        """Count words first, so that each distinct one is stemmed and cut up only once."""
        return count_all(analyzer.phrases(text, self.ngrams) for text in examples)

    def _stored(
        self, terms: list[str], wanted: np.ndarray, counts: csr_array
    ) -> tuple[list[int], tuple[str, ...]]:
        """Return the wanted terms' positions and what is stored for each, in the latter's order.

        In the order of the terms themselves, a hash's neighbours would tell how its term begins.
        """
        is_readable = (rows_with(counts) >= self.min_readable).tolist()
        name_of = {
            at: terms[at] if is_readable[at] else _hashed(terms[at]) for at in wanted.tolist()
        }
        kept = sorted(name_of, key=name_of.__getitem__)
        return kept, tuple(map(name_of.__getitem__, kept))

    def _keys(self, terms: list[str]) -> list[str]:
        """Return the names under which these terms are stored, if they are known."""
        if self.min_readable == 1:
            return terms
        column_of = self._reader[1]
        return [term if term in column_of else _hashed(term) for term in terms]

    def _fewest(self, n_terms: int) -> int:
        return self.min_examples or 1 + (n_terms > _LARGE_VOCABULARY)

    def _recurring_stems(
        self, uses: csr_array, phrases: list[str], analyzer: Analyzer
    ) -> dict[str, str]:
        if not analyzer.language:
            return {}
        fewest = max(2, self.min_examples or 0, self.min_readable)
        columns = np.flatnonzero(rows_with(uses) >= fewest)
        recurring = sorted(phrases[column] for column in columns)
        return {word: analyzer.stem(word) for word in recurring if is_word(word)}

    def _weighted(self, counts: csr_array) -> csr_array:
        counts.sort_indices()
        weights = np.log(counts.data) + 1
        weights *= self.idf_[counts.indices]
        return unit_rows(with_values(counts, weights))

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not is_cached(self, name)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _hashed(term: str) -> str:
    """Return a term's one-way hash. Saved models rely on it never changing."""
    return "#" + hashlib.blake2b(term.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def _distinct_rows(examples: list[str]) -> list[int]:
    return list({text: row for row, text in enumerate(examples)}.values())


def _known_shares(
    uses: csr_array, phrases: list[str], known: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Return each text's share of known terms, given each phrase's known and total terms."""
    counted = np.fromiter(map(has_meaning, phrases), np.float32, len(phrases))
    return (uses @ (known * counted)) / np.maximum(uses @ (sizes * counted), 1)


def _rarities(terms: list[str], examples_with: np.ndarray, n_examples: int) -> np.ndarray:
    idf = 1 + np.log((1 + n_examples) / (1 + examples_with))
    return idf * np.where(list(map(is_gram, terms)), _GRAM_WEIGHT, 1)


def _listed(examples: Iterable[str | bytes]) -> list[str]:
    if isinstance(examples, str | bytes):
        raise InputError("Give a list of texts, not one text.")
    listed = [text.decode() if isinstance(text, bytes) else text for text in examples]
    for row, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(f"Example {row:,}, counted from 0, is not a text: {text!r:.40}.")
    return listed
