"""The base of `DSNC` and `MLP`: a linear encoder followed by a linear decoder."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.settings import DescentSettings
from hypergraph_xmc.persistence.schema import floats, plain, stored
from hypergraph_xmc.runtime.settings import with_settings


@stored(
    encoder=floats("features+1", "bits"), decoder=floats("labels", "bits+1"), exclusive=plain(bool)
)
@with_settings
class EncoderDecoder(DescentSettings, MultiLabelClassifier):
    """A network with one hidden layer.

    Its output is a softmax if every training example has one label, and otherwise one sigmoid per
    label.
    """

    def _train(
        self, features: csr_array, labels: csr_array, random: Generator, **settings: Any
    ) -> None:
        from hypergraph_xmc.classifiers.codes.training import train_codes

        self.exclusive_ = bool(np.all(np.diff(labels.indptr) == 1))
        trained = train_codes(
            self.get_params() | settings, features, labels, self.exclusive_, random
        )
        self.encoder_, self.decoder_ = trained

    def _decoded(self, codes: np.ndarray) -> np.ndarray:
        logits = (codes - np.float32(0.5)) @ self.decoder_[:, :-1].T + self.decoder_[:, -1]
        logits = logits.astype(np.float64)
        return softmax(logits, axis=1) if self.exclusive_ else expit(logits)
