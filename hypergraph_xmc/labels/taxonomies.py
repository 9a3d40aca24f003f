"""`build_taxonomy`, and the two methods that the thesis sketches."""

from collections import deque
from typing import Any, get_args

import numpy as np

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.label_tree import Taxonomy
from hypergraph_xmc.geometry import barycenter
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.io.corpus_loading import as_corpus
from hypergraph_xmc.labels.cones import cone_embedding, cone_parents
from hypergraph_xmc.labels.cooccurrence import accompanied, frequencies
from hypergraph_xmc.labels.settings import Root, TaxonomyMethod
from hypergraph_xmc.labels.subsumption import subsuming_taxonomy
from hypergraph_xmc.runtime.checks import check_choice, check_integer
from hypergraph_xmc.runtime.seeds import RandomState, generator


def build_taxonomy(
    embedding: Embedding,
    corpus: Any,
    *,
    method: str = "blend",
    arity: int = 5,
    root: str = "origin",
    random_state: RandomState = 0,
) -> Taxonomy:
    """Give each label of a corpus a more general parent, or none.

    Args:
        embedding: The labels' points, which are matched to the corpus by name.
        corpus: What `load_corpus` takes, or an examples × labels matrix.
        method: "blend" weighs co-occurrence counts, names and distances, and "counts" leaves out
            the distances. These two give confidences. "cones" embeds the labels anew, in the same
            geometry and dimension, and reads the parents from those points alone. It takes up
            to 100,000 labels that occur with others.
            With "deeper" and "rarer" (Gerald 2020, section 5.4), each parent in turn takes its
            nearest labels that are farther from the root, or less frequent. The thesis leaves open
            what becomes of a label that nobody takes; here it is a root.
        arity: The children per parent, for "deeper" and "rarer".
        root: Where these two start: "origin" or "barycenter".
        random_state: The seed of "cones".
    """
    corpus = as_corpus(corpus)
    embedding = embedding.of(corpus.label_names)
    totals = frequencies(corpus.labels)
    if check_choice("method", method, get_args(TaxonomyMethod)) in ("blend", "counts"):
        blended = embedding if method == "blend" else None
        return subsuming_taxonomy(corpus.labels, corpus.label_names, blended)
    if method == "cones":
        random = generator(random_state)
        cones = cone_embedding(corpus.labels, embedding.shape[1], embedding.geometry, random)
        return Taxonomy(cone_parents(cones), corpus.label_names)
    # A label that never co-occurs with another has no meaningful point.
    met = accompanied(corpus.labels)
    points = embedding[met]
    space = embedding.space
    parents = np.full(len(totals), -1)
    centre = np.zeros(embedding.shape[1])
    if check_choice("root", root, get_args(Root)) == "barycenter" and len(met):
        centre = barycenter(points, geometry=space)
    levels = space.distance(points, centre) if method == "deeper" else -totals[met]
    adopted = _adopt_nearest(points, levels, centre, check_integer("arity", arity, 1), space)
    parents[met] = np.where(adopted >= 0, met[adopted], -1)
    return Taxonomy(parents, corpus.label_names)


def _adopt_nearest(
    points: np.ndarray, levels: np.ndarray, centre: np.ndarray, arity: int, space: Geometry
) -> np.ndarray:
    """Assign parents breadth first. Each takes the nearest free points whose level is higher."""
    parents = np.full(len(points), -1)
    duals = space.dual(points)
    free = np.ones(len(points), bool)
    queue = deque([(-1, centre, -np.inf)])
    while queue and free.any():
        parent, point, level = queue.popleft()
        candidates = np.flatnonzero(free & (levels > level))
        if len(candidates):
            remoteness = duals.take(candidates, axis=0) @ space.lift(point)
            nearest = np.argpartition(remoteness, min(arity, len(candidates)) - 1)[:arity]
            children = candidates[nearest[np.argsort(remoteness[nearest])]]
            parents[children], free[children] = parent, False
            queue.extend((child, points[child], levels[child]) for child in children)
    return parents
