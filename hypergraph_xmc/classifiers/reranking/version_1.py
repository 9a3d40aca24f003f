"""Re-ranking as the models of format version 1 do it: by a regression on `Evidence` alone."""

import numpy as np
from scipy.special import expit

from hypergraph_xmc.classifiers.reranking.evidence import Evidence
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.search.inner_products import Best


def regression_chances(
    evidence: Evidence, coefficients: np.ndarray, boosts: np.ndarray, queries: Rows, leading: Best
) -> np.ndarray:
    """Return the probability of each of the forest's candidates."""
    clues = evidence.clues(queries, *leading, evidence.neighbours(queries))
    log_odds = np.einsum("ijk,k->ij", clues, coefficients[:-1]) + coefficients[-1]
    return expit(log_odds + boosts[leading[0]]).astype(np.float32)
