"""`DSNC`: deep stochastic neural codes."""

import math
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from hypergraph_xmc.classifiers.base import Best, MultiLabelClassifier
from hypergraph_xmc.classifiers.settings import DescentSettings
from hypergraph_xmc.classifiers.voting import votes
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, matrix, plain, stored, values
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.setting_types import Count, Dimension, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.search.inner_products import largest_entries
from hypergraph_xmc.solvers.ridge import affine

_MOST_TABLE_BITS, _TABLE_DEPTH = 20, 10


@stored(
    "dsnc",
    encoder=floats("features+1", "bits"),
    decoder=floats("labels", "bits+1"),
    codes=values("examples", "bytes", types=(np.uint8,)),
    voters=matrix("examples", "labels"),
    exclusive=plain(bool),
    rule=lambda model: model.codes_.shape[1] == math.ceil(model.encoder_.shape[1] / 8),
)
@with_settings
class DSNC(DescentSettings, MultiLabelClassifier):
    """Learns a binary code for each example, jointly with its decoder (Gerald 2020, section 3.1).

    Training samples the bits; prediction takes the likelier value of each. The loss is a softmax if
    every example has one label, and else a sigmoid per label. It departs from the thesis in using
    AdaGrad and dropout, in sampling labels if there are many, and in a baseline for REINFORCE.

    `decoding` can be changed after fitting. A "table" holds the linear answer to every code of
    up to 20 bits, and "hamming" lets the nearest training codes vote.
    """

    n_components: Dimension = setting(200, "The number of bits.")
    estimator: Literal["straight-through", "reinforce"] = setting(
        "straight-through", "How the gradient passes through the bits."
    )
    decoding: Literal["linear", "table", "hamming"] = setting("linear", "How bits become labels.")
    n_neighbors: Count = setting(30, "The number of votes in Hamming decoding.")
    intra_weight: Weight = setting(
        1.0, "β, which draws together the codes of examples that share a label."
    )
    inter_weight: Weight = setting(1.0, "γ, which parts the codes of examples that share none.")
    epochs: Count = 30

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        from hypergraph_xmc.classifiers.codes.code_training import train_codes

        self._check_table()
        self.exclusive_ = bool(np.all(np.diff(labels.indptr) == 1))
        trained = train_codes(self.get_params(), features, labels, self.exclusive_, random)
        self.encoder_, self.decoder_ = trained
        self.codes_ = np.packbits(self._bits(features), axis=1)
        self.voters_ = labels.copy()

    def encode(self, X: Any) -> np.ndarray:
        """Return each example's bits."""
        return self._bits(self._matrix(self._queries(X)))

    def _bits(self, features: csr_array) -> np.ndarray:
        return affine(features, self.encoder_) > 0

    def _decoded(self, bits: np.ndarray) -> np.ndarray:
        logits = (bits - np.float32(0.5)) @ self.decoder_[:, :-1].T + self.decoder_[:, -1]
        logits = logits.astype(np.float64)
        return softmax(logits, axis=1) if self.exclusive_ else expit(logits)

    def _rank(self, queries: Rows, count: int) -> Best:
        bits = self._bits(self._matrix(queries))
        if self.decoding == "hamming":
            voters = min(self.n_neighbors, len(self.codes_))
            nearest = self._index.search(np.packbits(bits, axis=1), voters)[1]
            return largest_entries(votes(nearest[:, None], self.voters_), count)
        if self.decoding == "table" and count <= _TABLE_DEPTH:
            (labels, scores) = self._table
            codes = bits @ (1 << np.arange(bits.shape[1]))
            return labels[codes, :count], scores[codes, :count]
        return largest_entries(self._decoded(bits), count)

    def _check_table(self) -> None:
        if self.decoding == "table" and self.n_components > _MOST_TABLE_BITS:
            raise InputError(
                f"A table holds codes of up to {_MOST_TABLE_BITS} bits. Lower n_components."
            )

    @cached_property
    def _table(self) -> Best:
        self._check_table()
        shifts = np.arange(self.encoder_.shape[1])
        depth = min(_TABLE_DEPTH, len(self.decoder_))
        spans = batches(2 ** len(shifts), len(self.decoder_))
        codes = (np.arange(span.start, span.stop)[:, None] >> shifts & 1 > 0 for span in spans)
        parts = [largest_entries(self._decoded(bits), depth) for bits in codes]
        labels, scores = map(np.concatenate, zip(*parts, strict=True))
        return labels, scores

    @cached_property
    def _index(self) -> Any:
        import faiss

        index = faiss.IndexBinaryFlat(8 * self.codes_.shape[1])
        index.add(np.array(self.codes_))
        return index
