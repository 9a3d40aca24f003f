"""Bringing the manifest of an older model file up to the current format version."""

from collections.abc import Callable
from typing import Any

# Version 1 recorded the names of classes. This table describes those files, so it never changes.
_KINDS_OF_VERSION_1 = {
    "Graph": "graph",
    "Truth": "truth",
    "Embedding": "embedding",
    "LabelTree": "tree",
    "Taxonomy": "taxonomy",
    "FeatureSpace": "feature-space",
    "ExampleTree": "example-tree",
    "Part": "part",
    "Partition": "partition",
    "Learner": "ball-map",
    "Dictionary": "atom-dictionary",
    "Evidence": "reranking-evidence",
}
_ESTIMATORS_OF_VERSION_1 = {
    "HyperbolicKMeans": "k-means",
    "HyperbolicGaussianMixture": "gaussian-mixture",
    "BarycenterClassifier": "barycenter-classifier",
    "GaussianClassifier": "gaussian-classifier",
    "MostCommonClassifier": "most-common-classifier",
    "HyperbolicLogisticRegression": "logistic-regression",
    "NodeClassifier": "node-classifier",
    "TextFeatures": "text-features",
    "RankingEmbedding": "ranking-embedding",
    "LabelEmbedding": "label-embedding",
    "WalkEmbedding": "walk-embedding",
    "CommunityEmbedding": "community-embedding",
    "LabelTreeClassifier": "label-tree",
    "Parabel": "parabel",
    "ProbabilisticLabelTree": "plt",
    "HierarchicalSoftmax": "hsm",
    "PopularLabels": "popular",
    "HyperbolicJoint": "hyperbolic-joint",
    "HyperbolicNeighbors": "hyperbolic-neighbors",
    "DSNC": "dsnc",
    "ECOC": "ecoc",
    "AtomsNetwork": "atoms",
    "DiSMEC": "dismec",
    "PDSparse": "pd-sparse",
    "CompressedSensing": "compressed-sensing",
    "CPLST": "cplst",
    "LEML": "leml",
    "SLEEC": "sleec",
    "AnnexML": "annexml",
    "FastXML": "fastxml",
    "PfastreXML": "pfastrexml",
}


def _from_version_1(node: Any) -> Any:
    def each(named: dict[str, Any]) -> dict[str, Any]:
        return {name: _from_version_1(item) for name, item in named.items()}

    match node:
        case list():
            return [_from_version_1(item) for item in node]
        case {"tuple": items}:
            return {"tuple": [_from_version_1(item) for item in items]}
        case {"dict": named}:
            return {"dict": each(named)}
        case {"kind": kind, "arguments": arguments} if kind in _KINDS_OF_VERSION_1:
            return {"kind": _KINDS_OF_VERSION_1[kind], "fields": each(arguments)}
        case {"kind": kind, "arguments": arguments, "fitted": fitted}:
            fields = {name.removesuffix("_"): item for name, item in each(fitted).items()}
            kind = _ESTIMATORS_OF_VERSION_1[kind]
            if kind == "community-embedding" and fields:
                fields["shares"] = {"sparse": fields.pop("membership")}
                fields |= dict.fromkeys(["hierarchy", "level", "significant", "stability"])
            if kind == "text-features" and fields:
                fields |= {"analyzer": "classic", "stems": {"dict": {}}}
            return {"kind": kind, "settings": each(arguments), "fields": fields}
    return node


# Each step leads from its version to the next.
_STEPS: dict[int, Callable[[Any], Any]] = {1: _from_version_1}
FORMAT_VERSION = max(_STEPS) + 1


def migrated(model: Any, version: int) -> Any:
    """Return a manifest's model as the current version would have written it."""
    for step in range(version, FORMAT_VERSION):
        model = _STEPS[step](model)
    return model
