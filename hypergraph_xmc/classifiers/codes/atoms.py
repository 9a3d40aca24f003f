"""`AtomsNetwork`."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.settings import DescentSettings
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import each, floats, matrix, part, stored
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.setting_types import Count, Dimension, Members, Share, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.solvers.ridge import affine


@stored(
    "atom-dictionary",
    selectors=floats("features+1", "atoms"),
    atoms=matrix("atoms", "labels"),
    biases=floats("labels"),
)
@dataclass(frozen=True, eq=False)
class Dictionary:
    """One network: features × atoms for the selectors, atoms × labels, and a bias per label.

    The first half of the atoms are positive, and the entries of the others are stored negated.
    """

    selectors: np.ndarray
    atoms: csr_array
    biases: np.ndarray


@stored("atoms", dictionaries=each(part(Dictionary, "features", "labels")))
@with_settings
class AtomsNetwork(DescentSettings, MultiLabelClassifier):
    """Adds and subtracts a few learned, sparse sets of labels (Gerald 2020, section 3.2).

    It departs from the thesis in giving each label a bias, in weighting a selected atom by its
    probability, in pruning the smallest entries to reach `sparsity` exactly, in using AdaGrad and
    dropout, and in sampling labels if there are many.

    Attributes:
        dictionaries_: The networks.
    """

    n_components: Dimension = setting(128, "The number of positive atoms, and of negative ones.")
    n_estimators: Members = setting(2, "The networks whose probabilities are averaged.")
    sparsity: Share = setting(0.8, "The least share of zeros in the atoms.")
    selection: Share = setting(0.1, "The share of atoms that an example should select.")
    cutoff: Share = setting(0.1, "Prediction selects the atoms whose probability is above this.")
    sparsity_weight: Weight = setting(1.0, "The weight of the penalty on dense atoms.")
    selection_weight: Weight = setting(10.0, "The weight of the penalty on missing `selection`.")
    redundancy_weight: Weight = setting(1.0, "The weight of the penalty on overlapping atoms.")
    epochs: Count = 20

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        from hypergraph_xmc.classifiers.codes.atom_training import train_atoms

        train = partial(train_atoms, self.get_params(), features, labels)
        networks = pool.distribute("training", train, random.spawn(self.n_estimators))
        self.dictionaries_ = [Dictionary(*network) for network in networks]

    def atom(self, number: int, member: int = 0) -> list[tuple[str, float]]:
        """Return an atom's labels and weights, heaviest first. Negative atoms come last."""
        self._check_fitted()
        member = check_integer("member", member, 0, len(self.dictionaries_) - 1)
        atoms = self.dictionaries_[member].atoms
        row = atoms[[check_integer("number", number, 0, atoms.shape[0] - 1)]]
        order = np.argsort(-np.abs(row.data), kind="stable")
        return [(self.label_names_[row.indices[at]], float(row.data[at])) for at in order]

    def _scores(self, queries: csr_array) -> np.ndarray:
        def probabilities(network: Dictionary) -> np.ndarray:
            chances = expit(affine(queries, network.selectors))
            selected = csr_array(chances * (chances > self.cutoff))
            return expit((selected @ network.atoms).toarray() + network.biases)

        return np.mean([probabilities(network) for network in self.dictionaries_], axis=0)
