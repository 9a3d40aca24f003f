"""`load`: a saved model of any kind."""

from importlib import import_module
from typing import Any

from hypergraph_xmc import classifiers
from hypergraph_xmc.classifiers.catalogue import MODELS
from hypergraph_xmc.persistence.model_file import read_model
from hypergraph_xmc.runtime.files import PathLike

# What a model file may name, besides the classifiers. Released names must stay.
_MODULES = {
    "Graph": "data.graph",
    "Truth": "data.graph",
    "Embedding": "data.embedding",
    "LabelTree": "data.label_tree",
    "HyperbolicKMeans": "points.kmeans",
    "HyperbolicGaussianMixture": "points.mixture",
    "BarycenterClassifier": "points.prototypes",
    "GaussianClassifier": "points.prototypes",
    "MostCommonClassifier": "points.prototypes",
    "HyperbolicLogisticRegression": "points.logistic",
    "NodeClassifier": "nodes.node_classifier",
    "Taxonomy": "data.taxonomy",
    "TextFeatures": "features.text",
    "RankingEmbedding": "embedding.ranking.estimator",
    "LabelEmbedding": "labels.label_embedding",
    "WalkEmbedding": "embedding.walks.estimator",
    "CommunityEmbedding": "communities.community_embedding",
    "FeatureSpace": "classifiers.inputs",
    "ExampleTree": "classifiers.example_trees.tree",
    "Part": "classifiers.neighbours.partitioned",
    "Partition": "classifiers.neighbours.partitioned",
    "Learner": "classifiers.neighbours.hyperbolic",
    "Dictionary": "classifiers.codes.atoms",
    "Evidence": "classifiers.trees.reranking",
}


def _class_of(kind: str) -> Any:
    if kind in MODELS.values():
        return getattr(classifiers, kind)
    return getattr(import_module(f"hypergraph_xmc.{_MODULES[kind]}"), kind)


def load(path: PathLike, *, mmap: bool | None = None) -> Any:
    """Load a model from a `model.hxmc` file, or from the folder that holds one.

    No code from the file runs. With `mmap`, which is the default from 100 MB, arrays are read from
    the file as they are needed, so it must not be changed in place while the model is in use.
    """
    return read_model(path, _class_of, mmap)
