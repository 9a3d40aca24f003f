"""`AtomsNetwork`."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.errors import check_integer
from hypergraph_xmc.runtime.settings import (
    Count,
    Dimension,
    Members,
    Positive,
    Share,
    Weight,
    with_settings,
)
from hypergraph_xmc.solvers.ridge import affine


@dataclass(frozen=True, eq=False)
class Dictionary:
    """One network: features × atoms for the selectors, atoms × labels, and a bias per label.

    The first half of the atoms are positive, and the entries of the others are stored negated.
    """

    selectors: np.ndarray
    atoms: sparse.csr_array
    biases: np.ndarray


@with_settings
class AtomsNetwork(MultiLabelClassifier):
    """Adds and subtracts a few learned, sparse sets of labels (Gerald 2020, section 3.2).

    It departs from the thesis in giving each label a bias, in weighting a selected atom by its
    probability, in pruning the smallest entries to reach `sparsity` exactly, in using AdaGrad and
    dropout, and in sampling labels if there are many.

    Args:
        n_components: The number of positive atoms, and of negative ones.
        n_estimators: The networks whose probabilities are averaged.
        sparsity: The least share of zeros in the atoms.
        selection: The share of atoms that an example should select.
        cutoff: Prediction selects the atoms whose probability is above this.
        sparsity_weight, selection_weight, redundancy_weight: The weights of the three penalties.
        epochs, learning_rate, dropout, device: As in `DSNC`.

    Attributes:
        dictionaries_: The networks.
    """

    n_components: Dimension = 128
    n_estimators: Members = 2
    sparsity: Share = 0.8
    selection: Share = 0.1
    cutoff: Share = 0.1
    sparsity_weight: Weight = 1.0
    selection_weight: Weight = 10.0
    redundancy_weight: Weight = 1.0
    epochs: Count = 20
    learning_rate: Positive = 1.0
    dropout: Share = 0.2
    device: str | None = None

    def _fit(
        self,
        features: sparse.csr_array,
        labels: sparse.csr_array,
        random: np.random.Generator,
        pool: Pool,
    ) -> None:
        from hypergraph_xmc.classifiers.codes.atom_training import train_atoms

        train = partial(train_atoms, self.get_params(), features, labels)
        networks = pool.distribute("training", train, random.spawn(self.n_estimators))
        self.dictionaries_ = [Dictionary(*network) for network in networks]

    def atom(self, number: int, member: int = 0) -> list[tuple[str, float]]:
        """Return an atom's labels and weights, heaviest first. Negative atoms come last."""
        self._check_fitted()
        atoms = self.dictionaries_[
            check_integer("member", member, 0, len(self.dictionaries_) - 1)
        ].atoms
        row = atoms[[check_integer("number", number, 0, atoms.shape[0] - 1)]]
        order = np.argsort(-np.abs(row.data), kind="stable")
        return [(self.label_names_[row.indices[at]], float(row.data[at])) for at in order]

    def _scores(self, queries: sparse.csr_array) -> np.ndarray:
        def probabilities(network: Dictionary) -> np.ndarray:
            chances = expit(affine(queries, network.selectors))
            selected = sparse.csr_array(chances * (chances > self.cutoff))
            return expit((selected @ network.atoms).toarray() + network.biases)

        return np.mean([probabilities(network) for network in self.dictionaries_], axis=0)
