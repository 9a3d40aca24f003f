"""`DSNC`: deep stochastic neural codes."""

import math
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.codes.base import EncoderDecoder
from hypergraph_xmc.classifiers.voting import sparse_votes
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import matrix, stored, values
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.setting_types import Count, Dimension, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.search.hamming import HammingIndex
from hypergraph_xmc.search.inner_products import Best, largest_entries
from hypergraph_xmc.search.sparse_products import UsualScores
from hypergraph_xmc.solvers.ridge import affine

_MOST_TABLE_BITS, _TABLE_DEPTH = 20, 10


@stored(
    "dsnc",
    codes=values("examples", "bytes", types=(np.uint8,)),
    voters=matrix("examples", "labels"),
    rule=lambda model: model.codes_.shape[1] == math.ceil(model.encoder_.shape[1] / 8),
)
@with_settings
class DSNC(EncoderDecoder):
    """Learns a binary code for each example, jointly with its decoder (Gerald 2020, section 3.1).

    Training samples the bits, and prediction takes the more likely value of each. The output is a
    softmax if every example has one label, and otherwise one sigmoid per label.

    `decoding` can be changed after fitting. "linear" applies the decoder to the code. "table" looks
    the result up in a table of all codes, which is filled at the first prediction and allows up to
    20 bits. "hamming" finds the nearest training codes by multi-index hashing, and lets them vote.
    The last two do not score every label for each query.

    Unlike the thesis, this implementation trains with AdaGrad and dropout, samples the labels if
    there are many, and uses a baseline in REINFORCE.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = DSNC(n_components=32).fit(texts, ["drink", "drink", "food", "food"])
        >>> model.encode(["sweet wine"]).shape
        (1, 32)
        >>> model = model.set_params(decoding="hamming", n_neighbors=1)
        >>> model.rank("red wine").named()[0][0][0]
        'drink'
    """

    n_components: Dimension = setting(200, "The number of bits.")
    estimator: Literal["straight-through", "reinforce"] = setting(
        "straight-through", "How the gradient passes through the bits."
    )
    decoding: Literal["linear", "table", "hamming"] = setting("linear", "How bits become labels.")
    n_neighbors: Count = setting(30, "The number of neighbours that vote in Hamming decoding.")
    intra_weight: Weight = setting(
        1.0,
        "The weight β of the loss that pulls together the codes of examples with a shared label.",
    )
    inter_weight: Weight = setting(
        1.0,
        "The weight γ of the loss that pushes apart the codes of examples with no shared label.",
    )
    epochs: Count = 30

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        self._check_table(self.n_components)
        self._train(features, labels, random)
        self.codes_ = np.packbits(self._bits(features), axis=1)
        self.voters_ = labels.copy()

    def encode(self, X: Any) -> np.ndarray:
        """Return each example's bits."""
        return self._bits(self._matrix(self._queries(X)))

    def _bits(self, features: csr_array) -> np.ndarray:
        return affine(features, self.encoder_) > 0

    def _rank(self, queries: Rows, count: int) -> Best:
        bits = self._bits(self._matrix(queries))
        if self.decoding == "hamming":
            nearest = self._index.nearest(bits, self.n_neighbors)
            return self._unvoted.best(sparse_votes(nearest[:, None], self.voters_), count)
        if self.decoding == "table" and count <= _TABLE_DEPTH:
            (labels, scores) = self._table
            codes = bits @ (1 << np.arange(bits.shape[1]))
            return labels[codes, :count], scores[codes, :count]
        return self._best_decoded(bits, count)

    def _best_decoded(self, bits: np.ndarray, count: int) -> Best:
        parts = batches(len(bits), len(self.decoder_))
        found = [largest_entries(self._decoded(bits[part]), count) for part in parts]
        labels, scores = map(np.concatenate, zip(*found, strict=True))
        return labels, scores

    def _scores_per_example(self) -> int:
        return self.encoder_.shape[1]

    def _check_table(self, bits: int) -> None:
        if self.decoding == "table" and bits > _MOST_TABLE_BITS:
            raise InputError(
                f"A table holds codes of up to {_MOST_TABLE_BITS} bits. Fit with fewer bits."
            )

    @cached_property
    def _table(self) -> Best:
        self._check_table(width := self.encoder_.shape[1])
        numbers = np.arange(2**width, dtype="<u4")[:, None].view(np.uint8)
        codes = np.unpackbits(numbers, axis=1, count=width, bitorder="little")
        return self._best_decoded(codes, min(_TABLE_DEPTH, len(self.decoder_)))

    @cached_property
    def _index(self) -> HammingIndex:
        return HammingIndex(np.unpackbits(self.codes_, axis=1, count=self.encoder_.shape[1]))

    @cached_property
    def _unvoted(self) -> UsualScores:
        return UsualScores(np.zeros(len(self.decoder_)))
