"""Labels in the space of the features: their centroids, and which of these are alike."""

from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import without_diagonal
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.features.content import content_of
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.sparse_products import heaviest_per_row, largest_per_row, top_products

FEATURES_PER_LABEL, _LABELS_PER_FEATURE = 48, 128


def features_of(corpus: Corpus) -> csr_array:
    """Return the corpus's features with rows of length 1, or the TF-IDF of its texts."""
    content = content_of(corpus)
    if isinstance(content, tuple):
        return TextFeatures().fit_transform(content)
    return unit_rows(content)


def label_centroids(
    features: csr_array, labels: csr_array, pool: Pool, most: int | None = None
) -> csr_array:
    """Return each label's sum of examples, scaled to length 1, or its `most` heaviest values."""
    examples = labels.T.tocsr()

    def summed(part: slice) -> csr_array:
        centroids = unit_rows(examples[part] @ features)
        return centroids if most is None else heaviest_per_row(centroids, most)

    # Each product clears a buffer as long as the features, so wide ones need large batches.
    parts = batches(labels.shape[1], 1, max(1024, features.shape[1] // 64))
    return sparse.vstack(pool.map(summed, parts), format="csr")


def similar_labels(centroids: csr_array, count: int, pool: Pool) -> csr_array:
    """Link each label to the `count` others of highest cosine, which is the link's weight.

    The cosines are approximate, so that the cost grows only with the number of labels: they use
    each label's heaviest features, and each feature's heaviest labels.
    """
    queries = heaviest_per_row(centroids, FEATURES_PER_LABEL)
    postings = heaviest_per_row(queries.T.tocsr(), max(count + 1, _LABELS_PER_FEATURE))
    found = top_products(queries, postings, count + 1, pool)
    return largest_per_row(without_diagonal(found), count)
