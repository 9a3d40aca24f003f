"""`HyperbolicNeighbors`."""

from functools import partial

from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.neighbours.hyperbolic import BallClassifier
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime.setting_types import Count, Positive, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings


@stored("hyperbolic-neighbors")
@with_settings
class HyperbolicNeighbors(BallClassifier):
    """Embeds examples by their labels, then learns to map there (Gerald 2020, section 5.3).

    The map stops at its best P@1 on a tenth of the examples, which it does not learn from. It
    departs from the thesis in embedding by `RankingEmbedding` before the locality loss, in
    minimising the map's squared distance by AdaGrad with dropout, and in letting nearer neighbours
    weigh more.
    """

    label_neighbors: Count = setting(
        10, "The examples of highest label cosine that each is drawn to."
    )
    locality_weight: Weight = setting(2.0, "The weight of the locality loss. 0 skips its stage.")
    epochs: Count = 15
    learning_rate: Positive = 1.0

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        from hypergraph_xmc.classifiers.neighbours.example_training import train_by_examples

        train = partial(train_by_examples, self.get_params(), features, labels)
        self._keep(pool.members("training", train, random.spawn(self.n_estimators)), labels)
