"""Evidence from dense vectors, which favours labels whose examples or names are near the query."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from scipy.special import softmax

from hypergraph_xmc.classifiers.privacy import Privacy
from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.data.matrices import with_width
from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.persistence.schema import floats, matrix, maybe, optional, plain, stored, values
from hypergraph_xmc.search.inner_products import Best, largest_products
from hypergraph_xmc.search.sparse_products import best_products
from hypergraph_xmc.tagging.evidence.source import Features, Proposal, as_rows, products_at

_NEIGHBOURS, _PROPOSED = 30, 12
_SHARPNESS = 15.0
# The ridge penalty of the map from texts to names, which shrinks that map towards the identity. Its
# unit is examples per dimension.
_RIDGE = 3.0
_POWER_STEPS = 5
# Both are in the unit of a prototype, which usually stands for three examples.
_WEIGHT_OF_A_NAME, _SHRINKAGE = 0.4, 0.5
# The names' mean counts as this many examples in the examples' mean.
_NAMES_IN_THE_MEAN = 5
_HALF = (np.float16,)


@stored(
    "prototypes",
    form=plain(str),
    mean=floats("dimensions"),
    points=values("points", "dimensions", types=_HALF),
    labels=matrix("points", "labels"),
    names=maybe(values("labels", "dimensions", types=_HALF)),
    names_mean=floats("dimensions"),
    bridge=maybe(floats("dimensions", "dimensions")),
    discriminates=optional(plain(bool)),
    rule=lambda own: (
        own.form in ("encodings", "vectors") and (own.names is None) == (own.bridge is None)
    ),
)
@dataclass(frozen=True, eq=False)
class Prototypes:
    """The training examples, or means of a few that share a label, as centred unit vectors.

    Attributes:
        form: The field of `Examples` that holds such vectors.
        mean: The mean that is subtracted from each example's vector.
        points, labels: The prototypes in half precision, and the weight of each for each label.
        names: The vector of each label's name, or 0 if it has none. Only an encoder gives them.
        names_mean: The mean that is subtracted from each name's vector.
        bridge: The ridge regression from an example's vector to the mean of its labels' names.
        discriminates: Whether linear discriminant analysis gives further features.
    """

    form: str
    mean: np.ndarray
    points: np.ndarray
    labels: csr_array
    names: np.ndarray | None
    names_mean: np.ndarray
    bridge: np.ndarray | None
    discriminates: bool = False

    @classmethod
    def of(
        cls,
        form: str,
        vectors: np.ndarray,
        labels: csr_array,
        names: np.ndarray | None,
        privacy: Privacy,
    ) -> Self:
        """Keep what may be kept of some training examples."""
        # The mean of a single record's vector would give that record away.
        count = vectors.any(axis=1).sum()
        mean = _unit(vectors).sum(axis=0) * (count > 1) / max(1, len(vectors))
        names_mean = mean
        if names is not None:
            names_mean = names[names.any(axis=1)].mean(axis=0)
            mean = (count * mean + _NAMES_IN_THE_MEAN * names_mean) / (count + _NAMES_IN_THE_MEAN)
        mean = mean.astype(np.float32)
        points, bridge = _centred(vectors, mean), None
        if not privacy.keeps_records:
            groups = _group_sums(points, labels, privacy.readable)
            points, labels = _prototypes(*groups, labels.shape[1], privacy)
        if names is not None:
            names = _centred(names, names_mean)
            penalty = _RIDGE * np.eye(len(mean), dtype=np.float32)
            targets = points.T @ _unit(labels @ names)
            bridge = np.linalg.solve(points.T @ points + penalty, targets + penalty)
            names = names.astype(np.float16)
        return cls(form, mean, points.astype(np.float16), labels, names, names_mean, bridge, True)

    def extended(
        self, examples: Examples, labels: csr_array, names: np.ndarray | None, privacy: Privacy
    ) -> Self:
        """Add more examples, and the names of new labels."""
        added = _centred(getattr(examples, self.form), self.mean)
        points = self.points.astype(np.float32)
        known = with_width(self.labels, labels.shape[1]).copy()
        if not privacy.keeps_records:
            unit, by_label = privacy.readable, known.tocsc()
            by_label.eliminate_zeros()  # An empty prototype would hide no example that joined it.
            sums, owners, sizes = _group_sums(added, labels, unit)
            # Too few examples for a prototype of their own join the nearest one of their label.
            joins = (sizes < unit) & (np.diff(by_label.indptr)[owners] > 0)
            for total, label in zip(sums[joins], owners[joins], strict=True):
                entries = np.arange(*by_label.indptr[label : label + 2])
                entry = entries[np.argmax(points[by_label.indices[entries]] @ total)]
                row = by_label.indices[entry]
                joined = points[row] * by_label.data[entry] + total / unit
                points[row], by_label.data[entry] = _unit(joined[None])[0], np.linalg.norm(joined)
            known = by_label.tocsr()
            apart = sums[~joins], owners[~joins], sizes[~joins]
            added, labels = _prototypes(*apart, labels.shape[1], privacy)
        points = np.vstack([points, added], dtype="f2")
        grown = replace(self, points=points, labels=sparse.vstack([known, labels], "csr"))
        if self.names is None:
            return grown
        all_names = np.pad(self.names, ((0, labels.shape[1] - len(self.names)), (0, 0)))
        if names is not None:
            all_names[len(self.names) :] = _centred(names, self.names_mean)
        return replace(grown, names=all_names)

    @property
    def prior(self) -> tuple[float, ...]:
        """The rough probability counts, and how far a label trails the nearest one."""
        gaps = [0.0, *[0.0, 1.5] * (self.bridge is not None), *[15.0] * self.discriminates]
        return (5.0, *[0.0] * (3 + len(gaps)), *gaps)

    @cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray, Rows]:
        points, labels = self.points.astype(np.float32), self.labels
        if not len(points):  # A search needs something to find.
            points, labels = np.zeros((1, len(self.mean)), "f4"), csr_array((1, labels.shape[1]))
        return points, _unit(labels.T @ points), rows_of(labels)

    @cached_property
    def _names(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All name vectors, then the zero-shot labels that have a name, then their name vectors."""
        names = np.asarray(self.names, np.float32)
        unseen = np.flatnonzero((frequencies(self.labels) == 0) & names.any(axis=1))
        return names, unseen.astype(np.int32), names[unseen]

    @cached_property
    def _discriminants(self) -> np.ndarray:
        """Each label's direction in linear discriminant analysis, with its name as an example.

        It discounts the directions in which the prototypes of one label differ.
        """
        members = self.labels.tocoo()
        points, labels, weights = self._tables[0][members.row], members.col, members.data
        if self.names is not None:
            names = self._names[0]
            labels = np.append(labels, np.arange(len(names)))
            weights = np.append(weights, _WEIGHT_OF_A_NAME * names.any(axis=1))
            points = np.vstack([points, names])
        groups = one_hot(labels, self.labels.shape[1]) * weights.astype(np.float32)
        means = groups @ points / groups.sum(axis=1).clip(1e-9)[:, None]
        strays = (points - means[labels]) * np.sqrt(weights, dtype=np.float32)[:, None]
        scatter, means = strays.T @ strays, _unit(means)
        scatter += (_SHRINKAGE + np.trace(scatter) / len(scatter) / 2) * np.eye(len(scatter))
        return _unit_under(means, np.linalg.inv(scatter).astype(np.float32))

    def propose(self, examples: Examples, leading: Best) -> Proposal:
        """Propose the labels of the nearest prototypes, centroids and names."""
        queries = _centred(getattr(examples, self.form), self.mean)
        known, centroids, labels = self._tables
        neighbours, cosines = largest_products(queries, known, min(_NEIGHBOURS, len(known)))
        votes = as_rows(neighbours, softmax(_SHARPNESS * cosines, axis=1))
        searches = [(queries, centroids)]
        if self.bridge is not None:
            names, unseen, unseen_names = self._names
            searches += [(queries, names), (_unit(queries @ self.bridge), names)]
        if self.discriminates:
            searches.append((queries, self._discriminants))
        nearest = [largest_products(*pair, min(_PROPOSED, len(centroids))) for pair in searches]
        voted = best_products(votes, labels, len(centroids), _PROPOSED)[0]
        proposed = [voted, *(found for found, _ in nearest)]
        if self.bridge is not None and len(unseen):
            both, count = queries + searches[2][0], min(_PROPOSED // 2, len(unseen))
            proposed.append(unseen[largest_products(both, unseen_names, count)[0]])

        def features(candidates: np.ndarray) -> Features:
            shares = products_at(votes, labels, len(centroids), candidates)
            found = [(targets[candidates] @ own[:, :, None])[..., 0] for own, targets in searches]
            gaps = [one - best[:, :1] for one, (_, best) in zip(found, nearest, strict=True)]
            chance = np.max(np.clip(found, 0, 1) * np.exp(_SHARPNESS * np.array(gaps)), axis=0)
            return [chance, shares, np.sqrt(shares), cosines[:, :1], *found, *gaps]

        return Proposal(np.hstack(proposed), features)


def _group_sums(
    points: np.ndarray, labels: csr_array, fewest: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Divide each label's examples into small groups, and return their sums, labels and sizes."""
    # With many labels per example, larger groups keep the prototypes fewer than the examples.
    least, members = max(fewest, labels.nnz // max(1, labels.shape[0])), csr_array(labels.T)
    has_vector = np.count_nonzero(points, axis=1) > 0
    groups = [
        (label, group)
        for label, rows in enumerate(np.split(members.indices, members.indptr[1:-1]))
        if len(rows)
        for group in _bisected(points, rows[has_vector[rows]], least)
    ]
    sums = np.array([points[group].sum(axis=0) for _, group in groups], np.float32)
    owners, sizes = [label for label, _ in groups], [len(group) for _, group in groups]
    return sums.reshape(-1, points.shape[1]), np.array(owners, np.int32), np.array(sizes)


def _bisected(points: np.ndarray, rows: np.ndarray, least: int) -> list[np.ndarray]:
    """Cut the rows across their principal direction, again and again (Boley, 1998)."""
    if len(rows) < 2 * least:
        return [rows]
    centred = points[rows] - points[rows].mean(axis=0)
    direction = centred[0]
    for _ in range(_POWER_STEPS):
        direction = centred.T @ (centred @ direction)
        direction /= np.linalg.norm(direction) + 1e-30
    places = centred @ direction
    # Uneven cuts are limited, so that copies cannot make the recursion deep.
    smallest = max(least, len(rows) // 8)
    cut = min(max(np.count_nonzero(places < 0), smallest), len(rows) - smallest)
    rows = rows[np.argsort(places, kind="stable")]
    return _bisected(points, rows[:cut], least) + _bisected(points, rows[cut:], least)


def _prototypes(
    sums: np.ndarray, owners: np.ndarray, sizes: np.ndarray, n_labels: int, privacy: Privacy
) -> tuple[np.ndarray, csr_array]:
    """Return the sums' directions, and weights by which these add up to their labels' centroids."""
    sums = sums * (sizes >= privacy.link)[:, None]
    weights = (np.linalg.norm(sums, axis=1) / privacy.readable).astype(np.float32)
    bounds = np.arange(len(sums) + 1, dtype=np.int32)
    return _unit(sums), csr_array((weights, owners, bounds), (len(sums), n_labels))


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)).clip(1e-30)
    return (vectors / lengths[:, None]).astype(np.float32)


def _unit_under(means: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """Return the directions that give a vector's likeness to each mean, in a metric."""
    directions = means @ metric / (np.trace(metric) / len(metric))
    return directions / np.sqrt(np.einsum("ij,ij->i", directions, means).clip(1e-30))[:, None]


def _centred(vectors: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Centre and normalise vectors. A zero vector stands for a missing text, and stays zero."""
    return _unit(_unit(vectors) - mean) * vectors.any(axis=1, keepdims=True)
