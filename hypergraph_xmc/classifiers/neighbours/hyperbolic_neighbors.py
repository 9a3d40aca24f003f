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
    """Nearest neighbours in a hyperbolic embedding of the examples (Gerald 2020, section 5.3).

    The training examples are first embedded so that those with similar labels lie close together. A
    locality loss then pushes away close points whose labels differ. Finally, a linear map learns to
    predict the points from the features. Its training stops early, at the best P@1 on a held-out
    tenth of the examples.

    Unlike the thesis, this implementation embeds with `RankingEmbedding` before it applies the
    locality loss, fits the map by minimising squared distances with AdaGrad and dropout, and gives
    nearer neighbours more weight.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = HyperbolicNeighbors(n_components=8, n_estimators=1, n_neighbors=1)
        >>> model = model.fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("red wine").named()[0][0][0]
        'drink'
    """

    label_neighbors: Count = setting(
        10,
        "The number of examples with the most similar labels that each example is pulled towards.",
    )
    locality_weight: Weight = setting(2.0, "The weight of the locality loss. 0 skips its stage.")
    epochs: Count = 15
    learning_rate: Positive = 1.0

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        from hypergraph_xmc.classifiers.neighbours.ball_training import train_by_examples

        train = partial(train_by_examples, self.get_params(), features, labels)
        self._keep(pool.members("training", train, random.spawn(self.n_estimators)), labels)
