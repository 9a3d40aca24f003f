"""Labels by the votes of training examples."""

import numpy as np
from scipy.sparse import csr_array


def usual_voters(labels: csr_array) -> int:
    """Return how many neighbours should vote. Where labels are rare, many would drown them."""
    most = min(80, 1 + labels.shape[0] // 4)
    return int(np.clip(6 * np.sqrt(labels.nnz / labels.shape[1]), 5, most))


def votes(neighbours: np.ndarray, labels: csr_array) -> np.ndarray:
    """Return each label's share among each row's neighbours, in which nearer ones weigh more.

    `neighbours` is examples × members × k, nearest first, and filled up with −1.
    """
    size, members, count = neighbours.shape
    weights = (neighbours >= 0) / (np.arange(count, dtype=np.float32) + 1 + count / 8)
    weights /= members * weights.sum(axis=2, keepdims=True)
    parts = weights.ravel(), neighbours.ravel().clip(0), np.arange(size + 1) * members * count
    return (csr_array(parts, (size, labels.shape[0])) @ labels).toarray().clip(0, 1)
