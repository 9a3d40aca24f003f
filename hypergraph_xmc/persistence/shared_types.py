"""The saved fields of the types in `data`. Their constructors check the other invariants."""

import numpy as np

from hypergraph_xmc.data.edge_list import EdgeList
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.hierarchy import Hierarchy
from hypergraph_xmc.data.label_tree import LabelTree, Taxonomy
from hypergraph_xmc.data.node_table import NodeFeatures, NodeTable
from hypergraph_xmc.data.vocabulary import NameLists, Vocabulary
from hypergraph_xmc.persistence.schema import (
    floats,
    integers,
    mask,
    matrix,
    maybe,
    named,
    optional,
    part,
    plain,
    stored,
    texts,
    values,
)


def _has_sound_parts(graph: Graph) -> bool:
    """Check what random walks rely on, and that the `described_by` attributes exist.

    Each hyperedge needs two members, and a node must be in one exactly if it has an edge.
    """
    if (hyperedges := graph.hyperedges) is not None:
        is_member = np.bincount(hyperedges.indices, minlength=graph.n_nodes) > 0
        if np.any(np.diff(hyperedges.indptr) < 2) or np.any(is_member != graph.linked):
            return False
    return set(graph.described_by) <= graph.attributes.keys()


def _covers_its_texts(lists: NameLists) -> bool:
    bounds = lists.bounds.tolist()
    return bounds[:1] == [0] and bounds[-1] == len(lists.texts) and bounds == sorted(bounds)


def declare_shared_types() -> None:
    """Declare the types of `data`, which is a lower layer and cannot import this package."""
    stored("truth", membership=matrix("nodes", "classes"), names=texts("classes"))(Truth)
    stored("node-table", columns=named(values("nodes")))(NodeTable)
    stored(
        "node-features",
        matrix=matrix("nodes", "features"),
        table=part(NodeTable, "nodes"),
        known=mask("nodes"),
    )(NodeFeatures)
    stored(
        "edge-list",
        ends=integers("edges", 2, below="nodes"),
        weights=floats("edges"),
        attributes=part(NodeTable, nodes="edges"),
        time=maybe(plain(str)),
        layer=maybe(plain(str)),
        adds_up=plain(bool),
        rule=lambda edges: {edges.time, edges.layer} <= {None, *edges.attributes},
    )(EdgeList)
    stored(
        "graph",
        adjacency=matrix("nodes", "nodes"),
        names=texts("nodes"),
        directed=plain(int),
        truth=maybe(part(Truth, "nodes", "classes")),
        notes=texts(),
        attributes=part(NodeTable, "nodes"),
        described_by=texts(),
        features=maybe(part(NodeFeatures, "nodes")),
        hyperedges=maybe(matrix("hyperedges", "nodes")),
        sides=maybe(mask("nodes")),
        ids=maybe(plain(tuple)),
        repulsion=optional(maybe(matrix("nodes", "nodes"))),
        edges=optional(maybe(part(EdgeList, "nodes"))),
        rule=_has_sound_parts,
    )(Graph)
    stored(
        "embedding",
        points=floats("points", "dimensions"),
        names=texts("points"),
        geometry=plain(str),
        scale=plain(float),
    )(Embedding)
    stored(
        "tree",
        label_names=texts("labels"),
        parents=integers("nodes", least=-1, below="nodes"),
        labels=integers("nodes", least=-1, below="labels"),
    )(LabelTree)
    stored(
        "hierarchy",
        linked=mask("nodes"),
        merges=integers("merges", 2, below="nodes"),
        roots=plain(int),
        levels=plain(tuple),
        splits=plain(tuple),
        default=plain(int),
        reason=plain(str),
        kept_in={"reason": "rule"},
        modularities=floats("levels"),
        savings=floats("levels"),
        stabilities=floats("levels"),
        supports=maybe(floats("levels")),
    )(Hierarchy)
    parents = integers("labels", least=-1, below="labels")
    confidences = optional(maybe(floats("labels")))
    stored("taxonomy", parents=parents, names=texts("labels"), confidences=confidences)(Taxonomy)
    stored("name-lists", texts=texts(), bounds=integers("labels+1"), rule=_covers_its_texts)(
        NameLists
    )
    stored(
        "vocabulary",
        ids=texts("labels"),
        names=named(texts("labels")),
        synonyms=named(part(NameLists, "labels")),
        parents=matrix("labels", "labels"),
        language=maybe(plain(str)),
        notes=texts(),
        notations=texts(),
        variants=named(texts("labels")),
        retired=named(texts()),
    )(Vocabulary)
