"""Recognising an example again: near copies within a corpus, and rows that a model learned from."""

from collections.abc import Iterable
from hashlib import blake2b
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.partitions import joined
from hypergraph_xmc.features.content import Content
from hypergraph_xmc.features.text import TextFeatures

_LEAST_COSINE = 0.9
_BANDS, _HASHES_PER_BAND = 3, 2


def first_copies(terms: csr_array) -> np.ndarray:
    """Return for each text the first that is nearly the same, given their rows of length 1.

    A held-out text whose copy stays in training makes a model look far surer than it is. Texts are
    sorted by their min-hashes (Broder, 1997), and neighbours in that order are compared.

    Example:
        >>> first_copies(csr_array([[1.0, 0], [0, 1], [0.99, 0.14]])[[0, 1, 0]]).tolist()
        [0, 1, 0]
    """
    random, rows = np.random.default_rng(0), np.flatnonzero(np.diff(terms.indptr))
    if not len(rows):
        return np.arange(terms.shape[0])
    orders = (random.permutation(terms.shape[1]) for _ in range(_BANDS * _HASHES_PER_BAND))
    hashes = [np.minimum.reduceat(one[terms.indices], terms.indptr[rows]) for one in orders]
    sums, pairs = (terms @ random.random(terms.shape[1], np.float32))[rows], []
    for band in range(_BANDS):
        keys = np.roll(hashes, band * _HASHES_PER_BAND, axis=0)
        order = np.lexsort([sums, *keys])
        alike = np.flatnonzero(~np.diff(keys[-_HASHES_PER_BAND:, order]).any(axis=0))
        pair = rows[order[[alike, alike + 1],]]
        pairs.append(pair[:, (terms[pair[0]] * terms[pair[1]]).sum(axis=1) >= _LEAST_COSINE])
    groups = joined(terms.shape[0], np.hstack(pairs).T)
    return np.unique(groups, return_index=True)[1][groups]


def first_copies_in(corpus: Corpus) -> np.ndarray:
    """Return the `first_copies` of a corpus's texts. Numeric examples are no copies."""
    if not corpus.texts:
        return np.arange(corpus.n_examples)
    return first_copies(TextFeatures().fit_transform(corpus.texts))


def distinct_rows(firsts: np.ndarray) -> np.ndarray:
    """Return the rows that are not copies of earlier ones, given the result of `first_copies`."""
    return np.flatnonzero(firsts == np.arange(len(firsts)))


def fingerprints_of(content: Content) -> np.ndarray:
    """Return a one-way hash of each example. Saved models rely on it never changing."""
    records: Iterable[bytes]
    if isinstance(content, tuple):
        records = (text.strip().encode(errors="surrogatepass") for text in content)
    else:
        rows = csr_array(content)
        entries = np.rec.fromarrays([rows.indices, rows.data], formats="<i4,<f4").tobytes()
        records = (entries[8 * start : 8 * stop] for start, stop in pairwise(rows.indptr.tolist()))
    digests = b"".join(blake2b(record, digest_size=8).digest() for record in records)
    return np.frombuffer(digests, "<i8")
