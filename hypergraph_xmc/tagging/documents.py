"""Tagging a document passage by passage, where it is far longer than the training texts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from hypergraph_xmc.data.names import Names
from hypergraph_xmc.features.counting import rows_with
from hypergraph_xmc.features.passages import passages_of
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.tagging.evidence.phrases import Phrases

# A passage is as long as this quantile of the training texts, in characters.
_QUANTILE, _SHORTEST_PASSAGE = 0.9, 100
_PASSAGES_IN_A_LONG_TEXT = 6
# A passage that is shown as a reason has at most this many characters.
_LONGEST_REASON = 400
_MOST_PASSAGES = 256
# A word's rate in a document starts from its rate in training, as if from this many passages.
_PRIOR_PASSAGES, _USES_OF_AN_UNKNOWN_WORD = 300, 0.3
# A document repeats its own subject, so this many nats per word are not held against a passage.
_USUAL_ODDITY = 0.3
_PRICE_OF_ODDITY, _PRICE_OF_SURPRISE = 3, 7
# Scores are pooled by this norm, so that a label counts for more if several passages have it.
_POWER = 4
_NAMES_PER_TEXT = 20


def passage_length(texts: Sequence[str]) -> int:
    """Return the length of the texts that a model is used to."""
    return max(_SHORTEST_PASSAGE, int(np.quantile(list(map(len, texts)), _QUANTILE)))


def is_long(text: str, length: int | None) -> bool:
    """Tell whether a text is so long that its terms would dilute each other."""
    return length is not None and len(text.strip()) > _PASSAGES_IN_A_LONG_TEXT * length


def has_passages(text: str) -> bool:
    """Tell whether a reader needs to be shown where in a text its label comes from."""
    return len(text.strip()) > _LONGEST_REASON


def chosen_passages(
    text: str, length: int, reader: TextFeatures, n_examples: int
) -> tuple[tuple[str, ...], np.ndarray]:
    """Return a long text's distinct passages that are most like the training texts, with weights.

    A word speaks against its passage if it is more frequent in the rest of the document than it was
    in training, or if it is unknown. That discounts front matter, licences and tables.
    """
    passages = tuple(dict.fromkeys(passages_of(text, length, length // 2)))
    words, rates = reader.words_with_rates(passages)
    sizes, is_unknown = words.sum(axis=1).clip(1), rates == 0
    rates = np.where(is_unknown, _USES_OF_AN_UNKNOWN_WORD / n_examples, rates)
    own = (rows_with(words) - 1 + _PRIOR_PASSAGES * rates) / (len(passages) - 1 + _PRIOR_PASSAGES)
    oddities = (words @ np.log(own / rates) / sizes - _USUAL_ODDITY).clip(0)
    surprises = (words @ is_unknown / sizes - (1 - reader.known_share_)).clip(0)
    weights = np.exp(-_PRICE_OF_ODDITY * oddities - _PRICE_OF_SURPRISE * surprises)
    # Among equals, the choice is spread over the whole document.
    order = np.lexsort((np.random.default_rng(0).random(len(weights)), -weights))
    chosen = np.sort(order[:_MOST_PASSAGES])
    return tuple(passages[at] for at in chosen), weights[chosen]


def pooled(found: Best, count: int) -> Best:
    """Return a document's best labels. The first keeps the highest score of any passage."""
    labels, places = np.unique(found[0], return_inverse=True)
    sums = np.bincount(places.ravel(), found[1].ravel().astype(float) ** _POWER)
    best = np.argsort(-sums, kind="stable")[:count]
    return labels[best], found[1].max() * (sums[best] / (sums.max() or 1)) ** (1 / _POWER)


def shown_passages(text: str) -> Iterator[tuple[str, ...]]:
    """Yield passages that are short enough to show, a few at a time to bound the memory."""
    passages = passages_of(text, _LONGEST_REASON)
    while some := tuple(islice(passages, _MOST_PASSAGES)):
        yield some


def best_passages(
    ranked: Iterable[tuple[tuple[str, ...], Best]], labels: np.ndarray, phrases: Phrases | None
) -> list[tuple[str, float]]:
    """Return each label's best passage and its score there. Those that name it come first."""
    best, merits = [("", 0.0)] * len(labels), np.zeros(len(labels))
    for passages, (found, scores) in ranked:
        hits = phrases and phrases.hits(passages)[0]
        for place, label in enumerate(labels):
            own = np.where(found == label, scores, 0).max(axis=1)
            raised = own.copy()
            if hits:
                raised[hits.rows[(hits.labels == label) & (hits.counts > 0)]] += 1
            if raised[row := raised.argmax()] > merits[place]:
                best[place], merits[place] = (passages[row], float(own[row])), raised[row]
    return best


def listing_of(names: Names) -> tuple[str, ...]:
    """Join names into texts that are long enough to tell their language."""
    size = int(np.clip(len(names) // 100, 1, _NAMES_PER_TEXT))
    return tuple(" ".join(names[start : start + size]) for start in range(0, len(names), size))
