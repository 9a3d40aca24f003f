"""Training the maps of `HyperbolicJoint` and `HyperbolicNeighbors`. Only `fit` needs torch."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import softplus

from hypergraph_xmc.classifiers.descent import AdaGradTable, Candidates, Descent, descent
from hypergraph_xmc.classifiers.neighbours.hyperbolic import (
    CUT_OFF_RADIUS,
    Learner,
    free_points,
    mapped,
)
from hypergraph_xmc.classifiers.voting import (
    drawn_neighbours,
    label_neighbours,
    usual_voters,
    votes,
)
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.embedding.ranking_embedding import RankingEmbedding
from hypergraph_xmc.geometry import ball
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.geometry.tensors import all_remoteness, distances_of
from hypergraph_xmc.losses import distance, ranking_loss
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.neighbours import NeighbourSearch, neighbours_within

_SAMPLES = 300
_NEAREST = 50
_LOCAL_NEGATIVES = 10
_LOCALITY_EPOCHS = 6
_MOST_VALIDATION = 2000
_PATIENCE = 3
_SCALE = 6.0


def projected(vectors: Tensor) -> Tensor:
    """Clip vectors to the cut-off radius. This is π in equation 5.4 of the thesis."""
    lengths = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors * (CUT_OFF_RADIUS / lengths.clamp_min(CUT_OFF_RADIUS))


def label_loss(closeness: Tensor, candidates: Candidates) -> Tensor:
    """Return the sum of the softmax losses of the true labels, each against all false labels."""
    false = torch.where(candidates.truth, -1e4, candidates.weights.log())
    negatives = (closeness + false).logsumexp(dim=1)
    (rows, columns) = candidates.truth.nonzero().T
    return softplus(negatives[rows] - closeness[rows, columns]).sum()


def train_joint(
    settings: dict[str, Any], features: csr_array, labels: csr_array, random: Generator
) -> Learner:
    """Train one member of `HyperbolicJoint`."""
    dimension, geometry = settings["n_components"], settings["geometry"]
    shares = labels.mean(axis=0)
    rate = settings["learning_rate"] * (64 / dimension) ** 0.5
    # In many dimensions a label's point could overfit its few examples, so it learns more slowly.
    label_rate = rate * min(1, (10 / dimension) ** 0.5)
    with descent(random, settings["device"]) as run:
        weights = run.table(features.shape[1] + 1, dimension, 0.1 * rate, rate)
        points = run.table(labels.shape[1], dimension, 0.1 * label_rate, label_rate)

        def loss(rows: np.ndarray, batch: csr_array) -> Tensor:
            candidates = run.candidates(labels[rows], shares)
            ends = run.product(batch, weights), run.rows(points, candidates.labels)
            gaps = all_remoteness(*ends, geometry)
            gaps = gaps if settings["squared"] else distances_of(gaps, geometry)
            return label_loss(-settings["sharpness"] * gaps, candidates)

        run.minimise(features, settings, loss)
    space = geometry_named(geometry)
    examples = free_points(features, weights.numpy(), space).astype(np.float32)
    return Learner(weights.numpy(), examples, space.from_spatial(points.numpy()), is_cut_off=False)


def train_by_examples(
    settings: dict[str, Any], features: csr_array, labels: csr_array, random: Generator, pool: Pool
) -> Learner:
    """Embed the examples, refine their points by the locality loss, and learn the map to them."""
    neighbours = label_neighbours(labels, settings["label_neighbors"], random, pool)
    points = _embedded(settings, neighbours, random, pool)
    with descent(random, settings["device"]) as run:
        if settings["locality_weight"] and len(points) > 4 * _NEAREST:
            points = _sharpened(run, settings, points, neighbours, labels, pool)
        weights = _learned_map(run, settings, features, labels, points)
    return Learner(weights, mapped(features, weights))


def _embedded(
    settings: dict[str, Any], neighbours: csr_array, random: Generator, pool: Pool
) -> np.ndarray:
    graph = Graph(neighbours.maximum(neighbours.T))
    space = geometry_named(settings["geometry"])
    # An example that shares no label needs only a direction of its own.
    points = random.standard_normal((graph.n_nodes, settings["n_components"]))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    if graph.n_edges:
        embedder = RankingEmbedding(points.shape[1], geometry=settings["geometry"])
        embedder.set_params(samples=_SAMPLES, random_state=random, n_jobs=pool.threads)
        tangents = space.to_tangent(embedder.fit(graph).embedding_[graph.linked])
        points[graph.linked] = tangents / np.median(np.linalg.norm(tangents, axis=1))
    depth = space.to_tangent(np.array([CUT_OFF_RADIUS]))
    return ball.project(space.from_tangent(depth * points), CUT_OFF_RADIUS).astype(np.float32)


def local_negatives(points: np.ndarray, labels: csr_array, geometry: str, pool: Pool) -> np.ndarray:
    """Return hard negatives: the 10 of each point's 50 nearest whose labels are least similar."""
    search = NeighbourSearch(points, geometry_named(geometry))
    units = unit_rows(labels)
    nearest = neighbours_within(points, np.arange(len(points)), _NEAREST, search, pool)
    cosines = np.stack([(units * units[column]).sum(axis=1) for column in nearest.T], axis=1)
    least_alike = np.argsort(cosines, axis=1, kind="stable")[:, :_LOCAL_NEGATIVES]
    return np.take_along_axis(nearest, least_alike, axis=1)


def _sharpened(
    run: Descent,
    settings: dict[str, Any],
    points: np.ndarray,
    neighbours: csr_array,
    labels: csr_array,
    pool: Pool,
) -> np.ndarray:
    """Refine the points by minimising the similarity loss plus the locality loss.

    Both rank a label neighbour above some negatives. The similarity loss draws these uniformly, and
    the locality loss takes them from `local_negatives`.
    """
    geometry = settings["geometry"]
    size = len(points)
    local = local_negatives(points, labels, geometry, pool)
    table = AdaGradTable(run.tensor(points), 0.1 / points.shape[1] ** 0.5)
    space = {"geometry": geometry, "scale": _SCALE * geometry_named(geometry).STRETCH}
    for _ in range(_LOCALITY_EPOCHS):
        order = run.random.permutation(size)
        for rows in (order[part] for part in batches(size, 1, 256)):
            uniform = run.random.integers(size, size=(len(rows), _LOCAL_NEGATIVES))
            partners = drawn_neighbours(neighbours, rows, run.random)
            others = np.column_stack([rows, partners, local[rows], uniform])
            used, places = np.unique(others, return_inverse=True)
            taken = projected(run.rows(table, used))[run.tensor(places)]
            near, far = taken[:, 2:].chunk(2, dim=1)
            overall = ranking_loss(taken[:, 0], taken[:, 1], far, **space)
            locality = ranking_loss(taken[:, 0], taken[:, 1], near, **space)
            run.step(overall + settings["locality_weight"] * locality)
    return projected(table.values).cpu().numpy()


def _learned_map(
    run: Descent,
    settings: dict[str, Any],
    features: csr_array,
    labels: csr_array,
    points: np.ndarray,
) -> np.ndarray:
    (size, dimension) = points.shape
    order = run.random.permutation(len(points))
    held, taught = np.split(order, [min(size // 10, _MOST_VALIDATION) if size >= 500 else 0])
    rate = settings["learning_rate"] * (64 / dimension) ** 0.5
    weights = run.table(features.shape[1] + 1, dimension, 0, rate)
    targets = run.tensor(points[taught])

    def precision(trial: np.ndarray) -> float:
        geometry = geometry_named(settings["geometry"])
        search = NeighbourSearch(mapped(features[taught], trial), geometry, False)
        nearest = taught[search.nearest(mapped(features[held], trial), usual_voters(labels))]
        parts = batches(len(held), labels.shape[1], 1 << 22)
        best = [votes(nearest[part, None], labels).argmax(axis=1) for part in parts]
        return float(labels[held, np.concatenate(best)].mean())

    def loss(rows: np.ndarray, batch: csr_array) -> Tensor:
        # Each epoch is a separate run so that it can be validated, but the learning rate must decay
        # over all of them.
        run.done = epoch / settings["epochs"]
        found = projected(run.product(batch, weights))
        return distance(found, targets[rows], settings["geometry"]).square().sum()

    best = weights.numpy()
    best_precision = -1.0
    waited = 0
    for epoch in range(settings["epochs"]):
        run.minimise(features[taught], settings | {"epochs": 1}, loss)
        score = precision(weights.numpy()) if len(held) else epoch
        waited = waited + 1
        if score >= best_precision:
            best = weights.numpy()
            best_precision = score
            waited = 0
        if waited == _PATIENCE:
            break
    return best
