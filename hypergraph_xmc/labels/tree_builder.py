"""Choosing how a label tree is built, for `build_label_tree` and for the classifiers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.label_tree import LabelTree, Taxonomy
from hypergraph_xmc.data.matrices import without_diagonal
from hypergraph_xmc.data.names import Names, positions_of
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.embedding.ranking_embedding import RankingEmbedding
from hypergraph_xmc.io.corpus_loading import as_corpus
from hypergraph_xmc.labels import trees
from hypergraph_xmc.labels.centroids import (
    FEATURES_PER_LABEL,
    features_of,
    label_centroids,
    similar_labels,
)
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.labels.taxonomies import build_taxonomy
from hypergraph_xmc.labels.trees import one_parent_each, pruned_tree
from hypergraph_xmc.parallel.pool import Pool, open_pool
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.checks import check_choice, check_integer
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import RandomState, generator
from hypergraph_xmc.runtime.setting_types import GeometryName
from hypergraph_xmc.search.sparse_products import top_products

Method = Literal["embedding", "taxonomy", "kmeans", "huffman", "random", "vocabulary"]
TreeSource = Method | LabelTree | Taxonomy | Embedding
# A tree, with the embedding that it came from if there is one.
Grown = tuple[LabelTree, Embedding | None]
Recipe = Callable[[Generator, Pool], Grown]

# Few samples suffice, because a tree needs only the coarse structure, and the remaining noise makes
# the trees of an ensemble differ.
_SAMPLES_PER_LABEL, _FEWEST_SAMPLES = 200, 500_000
# From this many labels on, the samples are halved to save time, which costs a little precision.
_MANY_LABELS = 200_000
_COOCCURRING = 10
_LOOKALIKES = 30
_COOCCURRENCE_WEIGHT = 0.7
# With millions of labels, each gets fewer feature neighbours, so that the graph stays near this
# size.
_MOST_LINKS = 20_000_000


@dataclass(frozen=True)
class TreeBuilder:
    """The shape of label trees, and the space of any embedding that they need."""

    arity: int
    leaf_size: int
    dimension: int = 32
    geometry: GeometryName = "poincare"

    def grow(
        self,
        source: TreeSource,
        count: int,
        features: csr_array,
        corpus: Corpus,
        random: Generator,
        pool: Pool,
    ) -> tuple[list[LabelTree], Embedding | None]:
        """Return `count` trees of a corpus's labels, and the embedding that the first came from."""
        source = _in_label_order(source, corpus.label_names, self.leaf_size)
        parents = corpus.vocabulary.parents if corpus.vocabulary else None
        recipe = self.recipe(source, corpus.labels, lambda: features, pool, parents)
        grown = pool.members("building trees", recipe, random.spawn(count))
        points = grown[0][1]
        named = None if points is None else replace(points, names=corpus.label_names)
        return [tree for tree, _ in grown], named

    def recipe(
        self,
        source: TreeSource | Coordinates,
        labels: Any,
        features: Callable[[], csr_array],
        pool: Pool,
        parents: csr_array | None = None,
    ) -> Recipe:
        """Do the work that all trees of a forest share, and return a function that builds one.

        The source "vocabulary" needs the `parents` of a `Vocabulary`.
        """
        if isinstance(source, Embedding):
            return partial(self._from_points, source)
        if isinstance(source, Coordinates):
            return partial(self._from_splits, trees.arc_splitter(source.angle), len(source.names))
        if isinstance(source, Taxonomy):
            source = trees.taxonomy_tree(source, max(2, self.leaf_size))
        elif source == "huffman":
            source = trees.huffman_tree(frequencies(labels), self.arity)
        if isinstance(source, LabelTree):
            return lambda *_: (source, None)
        if source == "random":
            return partial(self._from_splits, trees.split_at_random, labels.shape[1])
        if source == "vocabulary" and (parents is None or not parents.nnz):
            raise InputError(
                "The tree 'vocabulary' needs labels that have parents. Give SKOS, or a table with "
                "a column headed 'parent', to --label-names."
            )
        with progress.stage("linking labels"):
            # The graph reads only each label's heaviest features.
            most = None if source in ("kmeans", "vocabulary") else FEATURES_PER_LABEL
            centroids = label_centroids(features(), labels, pool, most)
            if source == "vocabulary":
                taxonomy = one_parent_each(parents, centroids, frequencies(labels))
                return partial(self._from_taxonomy, taxonomy, centroids)
            graph = None if source == "kmeans" else _tree_graph(labels, centroids, pool)
        if graph is None or not graph.n_edges:
            return partial(self._from_splits, trees.halving(centroids), labels.shape[1])
        return partial(
            self._from_graph, graph, (labels, centroids) if source == "taxonomy" else None
        )

    def _from_splits(
        self, split: trees.Splitter, count: int, random: Generator, pool: Pool
    ) -> Grown:
        return trees.balanced_tree(count, split, self.arity, self.leaf_size, random, pool), None

    def _from_taxonomy(
        self, taxonomy: Taxonomy, centroids: csr_array, random: Generator, pool: Pool
    ) -> Grown:
        most = max(2, self.leaf_size)

        def divide(vectors: csr_array) -> LabelTree:
            split, arity = trees.halving(vectors), min(self.arity, most)
            return trees.balanced_tree(vectors.shape[0], split, arity, most, random, pool)

        return pruned_tree(taxonomy, centroids, most, divide), None

    def _from_points(self, points: Embedding, random: Generator, pool: Pool) -> Grown:
        return self._from_splits(trees.point_splitter(points), len(points), random, pool)[0], points

    def _from_graph(
        self, graph: Graph, known: tuple[csr_array, csr_array] | None, random: Generator, pool: Pool
    ) -> Grown:
        """Embed the graph. Split its points or, given the labels and centroids, read a taxonomy."""
        usual = _SAMPLES_PER_LABEL // (2 if graph.n_nodes >= _MANY_LABELS else 1)
        samples = min(max(usual, _FEWEST_SAMPLES // graph.n_nodes), 2000)
        embedder = RankingEmbedding(self.dimension, geometry=self.geometry, samples=samples)
        points = embedder.set_params(random_state=random, n_jobs=pool.threads).fit(graph).embedding_
        if known is None:
            return self._from_points(points, random, pool)
        labels, centroids = known
        taxonomy = build_taxonomy(points, Corpus(None, labels))
        return self._from_taxonomy(taxonomy, centroids, random, pool)[0], points


def build_label_tree(
    source: Any,
    *,
    method: str | None = None,
    arity: int = 16,
    leaf_size: int = 96,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> LabelTree:
    """Build a tree whose leaves are the labels.

    Args:
        source: An `Embedding`, which is split by balanced K-means in its own geometry; the
            `Coordinates` of a map, which are split into arcs; a `Taxonomy`, in which each inner
            label gets a leaf of its own; or a corpus.
        method: For a corpus: "kmeans" (the default) halves the labels' feature centroids over and
            over, as Parabel does; "huffman" gives frequent labels short paths; "random";
            "vocabulary" prunes the taxonomy in the corpus's vocabulary.
        arity: The largest number of children of a node, unless they are all labels.
        leaf_size: The largest number of labels under one parent. Larger groups of siblings in a
            taxonomy are divided.
        random_state: The seed.
        n_jobs: Threads, by default all.

    Example:
        >>> build_label_tree(Embedding([[0.5], [-0.5], [0.6], [-0.6]]), arity=2, leaf_size=2)
        LabelTree(4 labels, 7 nodes, depth 2)
    """
    arity = check_integer("arity", arity, 2)
    builder = TreeBuilder(arity, check_integer("leaf_size", leaf_size, 1))
    if isinstance(source, Embedding | Coordinates | Taxonomy):
        if method is not None:
            raise InputError(f"The method {method!r} builds from a corpus.")
        names, labels, parents = source.names, None, None
    else:
        corpus = as_corpus(source)
        methods = "kmeans", "huffman", "random", "vocabulary"
        source = check_choice("method", method or "kmeans", methods)
        names, labels = corpus.label_names, corpus.labels
        parents = corpus.vocabulary.parents if corpus.vocabulary else None
    with open_pool(n_jobs) as pool:
        recipe = builder.recipe(source, labels, lambda: features_of(corpus), pool, parents)
        return recipe(generator(random_state), pool)[0].named(names)


def _in_label_order(source: TreeSource, names: Names, leaf_size: int) -> TreeSource:
    """Return a user's tree or embedding with its labels numbered as in `names`."""
    if isinstance(source, Embedding):
        order = np.argsort(_columns_of(source.names, names))
        return replace(source, points=source[order], names=())
    if isinstance(source, Taxonomy):
        source = build_label_tree(source, leaf_size=leaf_size)
    if isinstance(source, LabelTree):
        columns = np.append(_columns_of(source.label_names, names), -1)
        return LabelTree(source.parents, columns[source.labels])
    return source


def _columns_of(given: Names, names: Names) -> np.ndarray:
    """Match labels by name or, if either side is merely numbered, by position."""
    column_of = positions_of(names)
    numbers = tuple(map(str, range(len(names))))
    if len(given) == len(names):
        if column_of.keys() >= set(given):
            return np.array([column_of[name] for name in given])
        if numbers in (given, names):
            return np.arange(len(names))
    odd = min(column_of.keys() ^ set(given))
    raise InputError(
        f"The tree has {len(given):,} labels and the corpus {len(names):,}, and only one of them "
        f"has {odd!r}. Build the tree from the same labels."
    )


def _tree_graph(labels: csr_array, centroids: csr_array, pool: Pool) -> Graph:
    """Link each label to those with the most similar examples, and the most similar features."""
    examples = unit_rows(labels.T.tocsr())
    cooccurring = without_diagonal(
        top_products(examples, examples.T.tocsr(), _COOCCURRING + 1, pool)
    )
    lookalikes = similar_labels(
        centroids, int(np.clip(_MOST_LINKS / labels.shape[1], _COOCCURRING, _LOOKALIKES)), pool
    )
    links = _COOCCURRENCE_WEIGHT * cooccurring + lookalikes
    return Graph(links.maximum(links.T))
