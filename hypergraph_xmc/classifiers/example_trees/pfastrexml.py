"""`PfastreXML`."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.example_trees.fastxml import FastXML
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.labels.centroids import label_centroids
from hypergraph_xmc.metrics.ranking import inverse_propensities
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import matrix, stored
from hypergraph_xmc.runtime.setting_types import Positive, Share
from hypergraph_xmc.runtime.settings import setting, with_settings

_FEATURES_PER_CENTROID = 512


@stored("pfastrexml", centroids=matrix("features", "labels"))
@with_settings
class PfastreXML(FastXML):
    """FastXML on propensity-scored labels, re-ranked by tail classifiers (Jain et al., 2016).

    A label's tail classifier is 1 / (1 + exp(γ |x − μ|² / 2)), where μ is the centroid of its
    examples. Unlike in the paper, the centroid has length 1 and keeps only its 512 heaviest
    features.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = PfastreXML(n_trees=1).fit(texts, ["drink", "drink", "food", "food"])
        >>> model.trees_[0].leaves.shape[0]  # With one leaf, only the tail classifiers decide.
        1
        >>> model.rank("sweet wine").named()[0][0][0]
        'drink'
    """

    tail_share: Share = setting(
        0.2, "The tail classifier's share in a label's log-score, which is 1 − α in the paper."
    )
    gamma: Positive | None = setting(
        None, "The sharpness γ of the tail classifiers. By default, 40 / √(examples per label)."
    )

    gives_probabilities = False

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        weights = inverse_propensities(self.label_counts_, self.n_examples_).astype(np.float32)
        super()._fit(features, with_values(labels, weights[labels.indices]), random, pool)
        self.centroids_ = label_centroids(features, labels, pool, _FEATURES_PER_CENTROID).T.tocsr()

    def _scores(self, queries: csr_array) -> np.ndarray:
        scores = super()._scores(queries)
        cosines = (queries @ self.centroids_).toarray()
        found = scores.nonzero()
        # Centroids help most where labels are rare.
        gamma = self.gamma or 40 / np.sqrt(max(1, self.label_counts_.mean()))
        log_tails = -np.logaddexp(0, gamma * (1 - cosines[found]))
        scores[found] = scores[found] ** (1 - self.tail_share) * np.exp(self.tail_share * log_tails)
        return scores
