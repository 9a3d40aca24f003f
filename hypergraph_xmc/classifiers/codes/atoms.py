"""`AtomsNetwork`."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.settings import DescentSettings
from hypergraph_xmc.data.matrices import with_values
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import each, floats, matrix, part, stored
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.setting_types import Count, Dimension, Members, Share, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.search.sparse_products import UsualScores
from hypergraph_xmc.solvers.ridge import affine


@stored(
    "atom-dictionary",
    selectors=floats("features+1", "atoms"),
    atoms=matrix("atoms", "labels"),
    biases=floats("labels"),
)
@dataclass(frozen=True, eq=False)
class Dictionary:
    """The weights of one Atoms Network.

    `selectors` is a features × atoms matrix, `atoms` is an atoms × labels matrix, and `biases` has
    one value per label. The first half of the atoms are positive, and the entries of the others are
    stored negated.
    """

    selectors: np.ndarray
    atoms: csr_array
    biases: np.ndarray


@stored("atoms", dictionaries=each(part(Dictionary, "features", "labels")))
@with_settings
class AtomsNetwork(DescentSettings, MultiLabelClassifier):
    """Scores labels by a sum of a few learned, sparse label vectors (Gerald 2020, section 3.2).

    These vectors are called atoms. A positive atom raises the scores of its labels, and a negative
    atom lowers them. Each atom has a linear selector that decides whether an example uses it.

    A prediction reads only the labels of the selected atoms, and the other labels keep the score of
    their bias. Its time therefore depends on the size of the atoms, not on the number of labels.

    Unlike the thesis, this implementation gives each label a bias, weights a selected atom by its
    probability, prunes the smallest entries to reach `sparsity` exactly, trains with AdaGrad and
    dropout, and samples the labels if there are many.

    Attributes:
        dictionaries_: The networks.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = AtomsNetwork(n_components=16, n_estimators=1, sparsity=0.5)
        >>> model = model.fit(texts, ["drink", "drink", "food", "food"])
        >>> all(weight > 0 for _, weight in model.atom(0))
        True
        >>> model.dictionaries_[0].atoms.shape  # 16 positive and 16 negative atoms over 2 labels.
        (32, 2)
    """

    n_components: Dimension = setting(128, "The number of positive atoms, and of negative ones.")
    n_estimators: Members = setting(2, "The number of networks, whose outputs are averaged.")
    sparsity: Share = setting(0.8, "The least share of zeros in the atoms.")
    selection: Share = setting(0.1, "The share of atoms that an example should select.")
    cutoff: Share = setting(0.1, "Prediction selects the atoms whose probability is above this.")
    sparsity_weight: Weight = setting(1.0, "The weight of the penalty on dense atoms.")
    selection_weight: Weight = setting(
        10.0, "The weight of the penalty for deviating from `selection`."
    )
    redundancy_weight: Weight = setting(1.0, "The weight of the penalty on overlapping atoms.")
    epochs: Count = 20

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        from hypergraph_xmc.classifiers.codes.training import train_atoms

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

    def _rank(self, queries: Rows, count: int) -> Best:
        features, networks = self._matrix(queries), self.dictionaries_

        def changes_by(network: Dictionary) -> csr_array:
            selection = expit(affine(features, network.selectors))
            sums = csr_array(selection * (selection > self.cutoff)) @ network.atoms
            biases = network.biases[sums.indices].astype(np.float64)
            return with_values(sums, expit(sums.data + biases) - expit(biases))

        changes = sum(map(changes_by, networks[1:]), changes_by(networks[0]))
        scores = self._by_biases[changes.indices] + changes.data / len(networks)
        return self._unselected.best(with_values(changes, scores.clip(0, 1)), count)

    def _scores_per_example(self) -> int:
        return min(len(self.label_ids_), sum(network.atoms.nnz for network in self.dictionaries_))

    @cached_property
    def _by_biases(self) -> np.ndarray:
        return np.mean([expit(one.biases.astype("f8")) for one in self.dictionaries_], axis=0)

    @cached_property
    def _unselected(self) -> UsualScores:
        return UsualScores(self._by_biases)
