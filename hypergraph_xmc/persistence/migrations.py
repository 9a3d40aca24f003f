"""Bringing an older model file up to the current format version. No other module knows of one.

A step rewrites the manifest, and may read and add arrays. It uses no class of the package, since
those change while the formats that a step joins do not.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import KINDS
from hypergraph_xmc.persistence.values import Decoder, encode

Arrays = dict[str, np.ndarray]
Node = dict[str, Any]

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
_SWITCHES = "conditional directed edge_aware match_names overlap prior private".split()
_SWITCHES += "relate_labels rerank shared_sigma squared".split()


def _from_version_1(node: Node, arrays: Arrays) -> Node:
    if (kind := node["kind"]) in _KINDS_OF_VERSION_1:
        return _part(_KINDS_OF_VERSION_1[kind], **node["arguments"])
    fields = {name.removesuffix("_"): item for name, item in node["fitted"].items()}
    kind = _ESTIMATORS_OF_VERSION_1[kind]
    if kind == "community-embedding" and fields:
        dense = csr_array(arrays[fields.pop("membership")["array"]])
        parts = [_added(part, arrays) for part in (dense.data, dense.indices, dense.indptr)]
        fields["shares"] = {"csr": parts, "shape": list(dense.shape)}
        fields |= dict.fromkeys(["hierarchy", "level", "significant", "stability"])
    if kind == "text-features" and fields:
        fields |= {"analyzer": "classic", "stems": {"dict": {}}}
    return {"kind": kind, "settings": node["arguments"], "fields": fields}


def _from_version_2(node: Node, arrays: Arrays) -> Node:
    kind, fields = node["kind"], node["fields"]
    if kind == "text-features" and fields:
        fields["known_share"] = fields.get("known_share") or 0.0
    if "trees" in fields and "link" in fields:
        weights = fields.pop("node_weights", None) or _in_runs(
            fields.pop("weights"), fields, arrays
        )
        forest = {name: fields.pop(name) for name in ("trees", "biases", "link")}
        fields["forest"] = _part("forest", weights=weights, **forest)
    if kind == "label-tree" and fields:
        fields |= _evidence_and_reranker(fields, arrays)
        fields |= {"encoder": fields.get("encoder"), "vector_names": {"tuple": []}}
    if kind == "community-embedding" and fields:
        by_edges = "edges" if fields["hierarchy"] else "both"
        fields["placement"] = by_edges if fields["settings"]["dict"]["edge_aware"] else "points"
        absent = {"weight_power": 1.0, "cover": None, "changes": None, "family_order": None}
        node["fields"] = absent | {"p_value": None, "continuum": False} | fields
    if kind == "hierarchy":
        fields["supports"] = None
    if kind == "boosted-trees":
        fields["n_features"] = fields.pop("n_clues")
    for name, value in node.get("settings", {}).items():
        # True and False passed as numbers. A user's own class may have switches of its own.
        if isinstance(value, bool) and name not in _SWITCHES and "subclass" not in node:
            node["settings"][name] = float(value)
    if kind == "meanings":
        fields["points"] = fields.pop("examples")
        node["kind"] = "prototypes"
    return node


def _in_runs(matrix: Node, fields: Node, arrays: Arrays) -> Node:
    """Lay out the features × nodes matrix of version 1 by the nodes' families."""
    values, nodes, bounds = (arrays[one["array"]] for one in matrix["csr"])
    rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    order = np.lexsort((nodes, rows))
    values, nodes = values[order], nodes[order]
    parents = [arrays[tree["fields"]["parents"]["array"]] for tree in fields["trees"]]
    is_first = np.concatenate([np.append(False, np.diff(own) > 0) for own in parents])
    families = (np.cumsum(is_first) - 1)[nodes]
    starts = np.flatnonzero(np.diff(rows, prepend=-1) | np.diff(families, prepend=-1))
    laid_out = {
        "bounds": np.searchsorted(starts, bounds).astype(np.uint32),
        "families": families[starts].astype(np.uint32),
        "lengths": np.diff(starts, append=len(nodes)).astype(np.uint32),
        "places": (nodes - np.flatnonzero(is_first)[families]).astype(np.uint32),
        "values": values.astype(np.float32),
        "scales": np.ones(len(is_first), np.float32),
    }
    return _part("node-weights", **{name: _added(laid_out[name], arrays) for name in laid_out})


def _evidence_and_reranker(fields: Node, arrays: Arrays) -> Node:
    """Regroup the default tagger's parts. Version 1's regression is a re-ranker with no trees."""
    old, regression = fields.get("reranker"), fields.pop("coefficients", None)
    if fields["evidence"] is None:
        return {"reranker": None}
    index = fields["evidence"]["fields"]
    sources, room, reranker = (
        dict.fromkeys(["relations", "mentions", "encodings", "vectors"]),
        0,
        None,
    )
    if old:
        sources = old["fields"]["panel"]["fields"]
        room = (
            16
            + 16 * bool(sources["mentions"])
            + 32 * bool(sources["encodings"] or sources["vectors"])
        )
        if judge := old["fields"]["judge"]:
            reranker = _part(
                "reranker", calibration=old["fields"]["calibration"], **judge["fields"]
            )
    elif regression:
        trees = _part(
            "boosted-trees",
            n_features=len(arrays[regression["array"]]) - 1,
            columns=_added(np.empty((0, 1), np.int32), arrays),
            thresholds=_added(np.empty((0, 1), np.float32), arrays),
            leaves=_added(np.empty((0, 2), np.float32), arrays),
        )
        unchanged = _added(np.array([1.0, 0.0]), arrays)
        reranker = _part("reranker", coefficients=regression, trees=trees, calibration=unchanged)
    votes = _part(
        "record-votes", postings=index["postings"], labels=index["labels"], ids=index.get("ids")
    )
    known = {
        "centroids": index["centroids"],
        "counts": index.get("counts") or fields["label_counts"],
    }
    return {
        "evidence": _part("evidence", votes=votes, room=room, **known, **sources),
        "reranker": reranker,
    }


def _with_hierarchy(node: Node, arrays: Arrays) -> Node:
    """Search for the levels and the verdict that version 1's communities lack.

    This needs today's code, so it follows the steps. That code lies above this module.
    """
    fields = node["fields"]
    if node["kind"] != "community-embedding" or not fields or fields["hierarchy"]:
        return node
    levels = import_module("hypergraph_xmc.communities.levels")
    given = Decoder(arrays.__getitem__, KINDS.__getitem__)(
        [fields[name] for name in ("labels", "graph", "embedding")]
    )
    with open_pool(None) as pool:
        hierarchy, verdict = levels.hierarchy_around(*given, np.random.default_rng(0), pool)
    fields |= verdict._asdict() | {"significant": verdict.significant}
    fields["level"] = hierarchy.default
    fields["hierarchy"] = encode(hierarchy, lambda array: _added(array, arrays)["array"])
    return node


def _part(kind: str, /, **fields: Any) -> Node:
    return {"kind": kind, "fields": fields}


def _added(array: np.ndarray, arrays: Arrays) -> Node:
    arrays[name := f"migrated-{len(arrays)}"] = array
    return {"array": name}


# Each step leads from its version to the next, one stored object at a time.
_STEPS: dict[int, Callable[[Node, Arrays], Node]] = {1: _from_version_1, 2: _from_version_2}
FORMAT_VERSION = max(_STEPS) + 1


def migrated(model: Any, version: int, arrays: Arrays) -> Any:
    """Return a manifest's model as the current version would have written it."""
    for step in range(version, FORMAT_VERSION):
        model = _inside_out(model, _STEPS[step], arrays)
    return _inside_out(model, _with_hierarchy, arrays) if version < 3 else model


def current_kind(model: Node, version: int) -> str:
    """Return today's name for the kind of a manifest's model."""
    return _ESTIMATORS_OF_VERSION_1[model["kind"]] if version == 1 else str(model["kind"])


def _inside_out(node: Any, step: Callable[[Node, Arrays], Node], arrays: Arrays) -> Any:
    """Apply a step to each stored object, after those that it holds."""

    def each(named: Node) -> Node:
        return {name: _inside_out(item, step, arrays) for name, item in named.items()}

    match node:
        case list():
            return [
                _inside_out(item, step, arrays) if isinstance(item, list | dict) else item
                for item in node
            ]
        case {"tuple": items}:
            return {"tuple": _inside_out(items, step, arrays)}
        case {"dict": named}:
            return {"dict": each(named)}
        case {"kind": _}:
            inner = {key: each(node[key]) for key in node if isinstance(node[key], dict)}
            return step(node | inner, arrays)
    return node
