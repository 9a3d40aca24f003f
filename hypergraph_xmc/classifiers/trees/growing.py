"""The trees that a classifier's `tree` setting stands for."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.label_tree import LabelTree
from hypergraph_xmc.data.names import Names, positions_of
from hypergraph_xmc.data.taxonomy import Taxonomy
from hypergraph_xmc.embedding.ranking.estimator import RankingEmbedding
from hypergraph_xmc.labels import trees
from hypergraph_xmc.labels.centroids import label_centroids
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.labels.taxonomies import build_taxonomy
from hypergraph_xmc.labels.tree_graph import tree_graph
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError, check_choice, check_integer

TreeSource = str | LabelTree | Taxonomy | Embedding
Grown = tuple[LabelTree, Embedding | None]

BUILDERS = "embedding", "taxonomy", *trees.CORPUS_METHODS
# A tree needs only the coarse structure, and an ensemble gains from what is left to chance.
_SAMPLES_PER_LABEL, _FEWEST_SAMPLES = 200, 500_000


@dataclass(frozen=True)
class Grower:
    """Builds label trees. `LabelTreeClassifier` documents the settings."""

    source: TreeSource
    arity: int
    leaf_size: int
    dimension: int = 32
    geometry: str = "poincare"

    def __post_init__(self) -> None:
        if not isinstance(self.source, LabelTree | Taxonomy | Embedding):
            check_choice("tree", self.source, BUILDERS)
        check_integer("arity", self.arity, 2)

    def grow(
        self,
        features: sparse.csr_array,
        labels: sparse.csr_array,
        names: Names,
        randoms: list[np.random.Generator],
        pool: Pool,
    ) -> list[Grown]:
        """Return one tree per generator, with the embedding that it came from."""
        source, count = self.source, labels.shape[1]
        if isinstance(source, LabelTree | Taxonomy):
            tree = (
                trees.build_label_tree(source, leaf_size=self.leaf_size)
                if isinstance(source, Taxonomy)
                else source
            )
            return [(_relabelled(tree, names), None)] * len(randoms)
        if isinstance(source, Embedding):
            points = source.points[np.argsort(_columns_of(source.names, names))]
            task = partial(self._from_points, replace(source, points=points, names=()))
        elif source == "huffman":
            return [(trees.huffman_tree(frequencies(labels), self.arity), None)] * len(randoms)
        elif source == "random":
            task = partial(self._from_splits, trees.split_at_random, count)
        else:
            with progress.stage("linking labels"):
                centroids = label_centroids(features, labels, pool)
                graph = None if source == "kmeans" else tree_graph(labels, centroids, pool)
            if graph is None or not graph.n_edges:
                task = partial(self._from_splits, trees.halving(centroids), count)
            elif source == "taxonomy":
                task = partial(self._from_taxonomy, graph, labels)
            else:
                task = partial(self._from_graph, graph)
        return pool.members("building trees", task, randoms)

    def _from_splits(
        self, split: trees.Splitter, count: int, random: np.random.Generator, pool: Pool
    ) -> Grown:
        return trees.balanced_tree(count, split, self.arity, self.leaf_size, random, pool), None

    def _from_points(self, points: Embedding, random: np.random.Generator, pool: Pool) -> Grown:
        return self._from_splits(trees.point_splitter(points), len(points), random, pool)[0], points

    def _from_graph(self, graph: Graph, random: np.random.Generator, pool: Pool) -> Grown:
        return self._from_points(self._embedded(graph, random, pool), random, pool)

    def _from_taxonomy(
        self, graph: Graph, labels: sparse.csr_array, random: np.random.Generator, pool: Pool
    ) -> Grown:
        points = self._embedded(graph, random, pool)
        taxonomy = build_taxonomy(points, Corpus(None, labels))
        return trees.taxonomy_tree(taxonomy, max(2, self.leaf_size)), points

    def _embedded(self, graph: Graph, random: np.random.Generator, pool: Pool) -> Embedding:
        samples = min(max(_SAMPLES_PER_LABEL, _FEWEST_SAMPLES // graph.n_nodes), 2000)
        return (
            RankingEmbedding(
                self.dimension,
                geometry=self.geometry,
                samples=samples,
                random_state=random,
                n_jobs=pool.threads,
            )
            .fit(graph)
            .embedding_
        )


def _columns_of(given: Names, names: Names) -> np.ndarray:
    """Match labels by name or, if either side is merely numbered, by position."""
    column_of, numbers = positions_of(names), tuple(map(str, range(len(names))))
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


def _relabelled(tree: LabelTree, names: Names) -> LabelTree:
    columns = np.append(_columns_of(tree.label_names, names), -1)
    return LabelTree(tree.parents, columns[tree.labels])
