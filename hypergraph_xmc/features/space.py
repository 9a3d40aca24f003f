"""`FeatureSpace`: converting raw examples to the features that a model sees."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.utils import murmurhash3_32

from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import Rows, rows_of, unit_factor
from hypergraph_xmc.features.content import Content, Features
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.persistence.schema import floats, integers, maybe, part, size, stored, texts
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError, UnknownTextWarning, warn

_ROWS_FOR_SCALES, _UNLIKE = 2000, 100


@stored(
    "feature-space",
    width=size("width"),
    columns=integers("features", below="width"),
    buckets=maybe(size("buckets")),
    names=texts(),
    scales=maybe(floats("scaled")),
    text=maybe(part(TextFeatures, terms="width")),
    rule=lambda space: bool(np.all(np.diff(space.columns) > 0)) and space.buckets != 0,
)
@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """The features that a model knows. Dense examples stay dense, and sparse ones stay sparse.

    Attributes:
        width: The number of columns in training.
        columns: The columns that had a nonzero value in training. The model sees only these, so
            unused feature ids cost nothing.
        text: What turns text into features, if the model was trained on text.
        buckets: The number of buckets, if the features are hashed. `columns` are then buckets.
        names: The columns' headings, if they had any.
        scales: The factor on each column, if the features were on unlike scales.
    """

    width: int
    columns: np.ndarray
    text: TextFeatures | None
    buckets: int | None = None
    names: Names = ()
    scales: np.ndarray | None = None

    @classmethod
    def learn(
        cls,
        content: Content,
        text: TextFeatures,
        labels: csr_array | None = None,
        buckets: int | None = None,
    ) -> tuple[Self, Features]:
        """Return the space of some training examples, and their features with all columns."""
        is_text = isinstance(content, tuple)
        features = text.fit_transform(content, labels) if isinstance(content, tuple) else content
        buckets = buckets if buckets and buckets < features.shape[1] else None
        empty = cls(0, np.empty(0, np.int32), text if is_text else None, buckets)
        space = empty.including(features)
        if not len(space.columns):
            raise InputError(
                "Every feature of every example is 0, so there is nothing to learn from."
            )
        if not is_text and _are_on_unlike_scales(csr_array(features[:_ROWS_FOR_SCALES])):
            space = replace(space, scales=_scales(csr_array(features)))
        return space, features

    def extended(
        self, content: Content, n_earlier: int, min_readable: int
    ) -> tuple[Self, Features]:
        """Return the space extended by new examples, and the features of those examples."""
        space = self
        if self.text is not None and isinstance(content, tuple):
            text = self.text.extended(content, n_earlier, min_readable)
            space = replace(self, width=len(text.terms_), text=text)
        features = space.extract(content)
        return space.including(features), features

    def extract(self, content: Content) -> Features:
        """Return the features of any examples, with all their columns."""
        return self.read(content)[0]

    def read(
        self, content: Content, warns: np.ndarray | bool = True
    ) -> tuple[Features, np.ndarray | None]:
        """Return what `extract` does, and for texts how familiar each is, from 0 to 1.

        `warns` marks the texts that get a warning if they are unfamiliar.
        """
        if not isinstance(content, tuple):
            if self.text is not None and content.shape[1] != self.width:
                raise InputError("This model was trained on text, so give it text, not features.")
            return content, None
        if not content:
            return csr_array((0, self.width), dtype=np.float32), None
        if self.text is None:
            raise InputError("This model was trained on numeric features, so it cannot read text.")
        features, familiarity = self.text.with_familiarity(content)
        if unknown := np.count_nonzero((familiarity < 1) & warns):
            warn(
                "Texts that are empty or have few words that the model knows, so that their labels "
                f"may be mere guesses: {unknown:,} of {len(content):,}.",
                UnknownTextWarning,
            )
        return features, familiarity

    def scaled(self, features: Features) -> Rows | np.ndarray:
        """Scale each row to length 1, and keep the known columns. Sparse input becomes `Rows`."""
        if features.shape[1] > self.width:
            if abs(features[:, self.width :]).sum():
                warn(f"The model knows {self.width:,} features. Those beyond them are ignored.")
            features = features[:, : self.width]
        if self.scales is not None:
            # A column that an update brought has no scale.
            scales = np.append(self.scales, np.ones(features.shape[1], np.float32))[
                : features.shape[1]
            ]
            features = features @ diags_array(scales, format="csr")
        features = hashed(features, self.buckets) if self.buckets else features
        if isinstance(features, np.ndarray):
            whole = np.pad(features, ((0, 0), (0, self.width - features.shape[1])))
            lengths = np.sqrt(np.einsum("ij,ij->i", whole, whole, dtype=np.float64)).clip(1e-150)
            known = whole[:, self.columns]
            return np.divide(known, lengths[:, None], out=known, casting="same_kind")
        given = rows_of(features)
        bounds, columns, values = kept = Rows(*map(np.empty_like, given))
        _keep_known(given, np.asarray(self.columns, np.int32), self.width, kept)
        return Rows(bounds, columns[: bounds[-1]], values[: bounds[-1]])

    def including(self, features: Features) -> Self:
        """Return the space that also has the columns that `features` uses."""
        limits.check_size("features", features.shape[1], limits.FEATURES)
        used = np.zeros(max(self.width, features.shape[1]), bool)
        features = hashed(features, self.buckets) if self.buckets else features
        if isinstance(features, np.ndarray):
            used[np.flatnonzero(features.any(axis=0))] = True
        else:
            used[features.indices[features.data != 0]] = True
        used[self.columns] = True
        return replace(self, width=len(used), columns=np.flatnonzero(used).astype(np.int32))


def _are_on_unlike_scales(features: csr_array) -> bool:
    """Tell whether a column is so much larger than the rest that it hides them in a unit row."""
    used, columns, counts = np.unique(features.indices, return_inverse=True, return_counts=True)
    sizes = np.bincount(columns, np.abs(features.data)) / counts
    filled = np.where(2 * counts > features.shape[0], sizes, 0)
    if len(used) > 1 and filled.max() > _UNLIKE * np.quantile(sizes, 0.25, method="lower") > 0:
        warn(
            f"The features are on unlike scales: column {used[filled.argmax()]:,} is over "
            f"{_UNLIKE} times as large as others. Each column is divided by its typical size."
        )
        return True
    return False


def _scales(features: csr_array) -> np.ndarray:
    """Return the factors that give each column's nonzero values a mean square of 1."""
    counts = np.bincount(features.indices, minlength=features.shape[1])
    squares = np.bincount(features.indices, features.data.astype(float) ** 2, len(counts))
    return np.sqrt(np.divide(counts, squares, np.ones(len(counts)), where=squares > 0)).astype("f4")


@kernel
def _keep_known(given: Rows, columns: np.ndarray, width: int, known: Rows) -> None:
    known.bounds[0] = 0
    count = 0
    unused = width - len(columns)
    for row in range(len(given.bounds) - 1):
        factor = unit_factor(given, row)
        for entry in range(given.bounds[row], given.bounds[row + 1]):
            # A column's new index is at most `unused` below its old one, which narrows the search.
            column = np.int64(given.columns[entry])
            lowest = np.maximum(0, column - unused)
            place = lowest + np.int64(first_not_below(columns[lowest:column], column))
            if place < len(columns) and columns[place] == column:
                known.columns[count], known.values[count] = place, given.values[entry] * factor
                count += 1
        known.bounds[row + 1] = count


def buckets_and_signs(columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's bucket and its sign. Saved models rely on these never changing."""
    hashes = murmurhash3_32(columns.astype(np.int32), positive=True).astype(np.int64)
    return (hashes >> 1) % count, 1 - 2 * (hashes & 1)


def hashed(features: csr_array | np.ndarray, count: int) -> csr_array:
    """Add each feature to its bucket. The signs keep inner products right on average."""
    features = csr_array(features)
    buckets, signs = buckets_and_signs(features.indices, count)
    parts = features.data * signs.astype(np.float32), buckets, features.indptr.copy()
    sums = csr_array(parts, (features.shape[0], count))
    sums.sum_duplicates()
    return sums
