"""The commands that give a saved model new data: `hxmc update` and `place`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hypergraph_xmc.cli.classify import CLASS_FIGURES, write_unlabelled
from hypergraph_xmc.cli.communities import claim_communities, write_communities, write_result
from hypergraph_xmc.cli.embed import WORD2VEC, load_embedded, write_points
from hypergraph_xmc.cli.job import DISK_FILES, METRICS, Job, show_notes, start_job
from hypergraph_xmc.cli.map import claim_map, write_map, write_scored_map
from hypergraph_xmc.cli.options import (
    AnyReading,
    EdgeReading,
    NodeOutput,
    Printing,
    Several,
    ThreadsFlag,
    ZeroOrMore,
)
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.pipes import is_readable
from hypergraph_xmc.runtime.progress import stage

if TYPE_CHECKING:
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.data.graph import Graph

Reading = TypeVar("Reading", bound=EdgeReading)


def update(
    model: str,
    data: str | None = None,
    /,
    *,
    retire: Several = None,
    merge: Several = None,
    seed: ZeroOrMore = 0,
    threads: ThreadsFlag = None,
    reading: AnyReading = AnyReading(),
    output: NodeOutput = NodeOutput(),
) -> None:
    """Update communities or a map for a changed graph, or a classifier with new examples.

    Communities keep their ids, and the changes are listed. A map keeps its orientation. A
    classifier also learns the new labels that the examples have. The old model is not modified.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        data: For communities or a map, the whole graph as it is now, whose nodes are matched by
            name. For a classifier, only the new examples.
        retire: A label that the classifier should no longer suggest. It can be repeated.
        merge: OLD=NEW gives a label's scores and later examples to another, or renames it. It can
            be repeated.
        seed: The random seed. The same seed gives the same result.
    """
    if not (data or retire or merge):
        raise InputError("Give the new data, or for a classifier --retire or --merge.")
    with start_job("update", output, data or model, *reading.files) as job:
        fitted = job.read_model(model).set_params(n_jobs=threads)
        if (retire or merge) and not hasattr(fitted, "change_labels"):
            raise InputError(f"{model} is no classifier, so it has no labels to retire or merge.")
        if not data or hasattr(fitted, "partial_fit"):
            job.claim(METRICS, model=fitted)
            job.check_shown()
            report = _update_classifier(job, fitted, data, reading, retire or [], merge or [], seed)
        elif hasattr(fitted, "update"):
            is_map = hasattr(fitted, "route")
            (claim_map if is_map else partial(claim_communities, changes=True))(job, fitted)
            graph = job.read(_alike(reading, fitted.graph_).graph_or_labels, data)
            if not is_map:
                claim_communities(job, fitted, graph, changes=True)
            job.check_shown(graph, None if graph.described_by else fitted.graph_)
            updated = fitted.update(graph, random_state=seed)
            if is_map:
                report = write_scored_map(job, updated, None, seed)
            else:
                report = write_result(job, updated, {}, seed, **_node_changes(fitted, updated))
        else:
            raise InputError(
                f"{model} is of the class {type(fitted).__name__}, which cannot be updated. "
                "Models of communities and maps can, and so can the classifiers label-tree and plt."
            )
    report()


def _alike(reading: Reading, known: "Graph") -> Reading:
    """Read directions and layers as they were read for a model's graph."""
    if reading.directed not in (None, known.directed):
        kind = "directed" if known.directed else "undirected"
        raise InputError(f"The model's graph is {kind}, so this one must be too.")
    layer = None if known.edges is None else known.edges.layer
    return replace(reading, directed=bool(known.directed), layer=reading.layer or layer)


def _update_classifier(
    job: Job,
    model: Any,
    data: str | None,
    reading: AnyReading,
    retire: list[str],
    merge: list[str],
    seed: int,
) -> Callable[[], None]:
    from hypergraph_xmc.classifiers.matching import spellings_of, successor_columns
    from hypergraph_xmc.classifiers.tuning import plain_settings

    labels, examples, known = len(model.label_ids_), model.n_examples_, spellings_of(model)
    # A model without examples is trained anew, and keeps none of its features.
    features = len(model.features_.columns) * bool(examples or not data)
    # The labels change first, so that the examples of an old one teach its successor.
    if retire or merge:
        model.change_labels(retire=retire, merge=_merges(merge, known))
    if data:
        model.set_params(random_state=seed).partial_fit(job.read(reading.corpus, data, known=known))
    job.write_model(model)
    retired = len(successor_columns(model.vocabulary_))
    scores = {
        "examples": model.n_examples_,
        "new_examples": model.n_examples_ - examples,
        "labels": len(model.label_ids_) - retired,
        "new_labels": len(model.label_ids_) - labels,
        **({"retired_labels": retired} if retired else {}),
        "new_features": len(model.features_.columns) - features,
    }
    job.write_metrics(scores, plain_settings(model))
    return partial(job.report, {"": scores})


def _merges(pairs: list[str], known: frozenset[str]) -> dict[str, str]:
    """Read each OLD=NEW. A label may hold that sign too, as in a URI."""
    merges: dict[str, str] = {}
    for pair in pairs:
        cuts = [
            (pair[:at].strip(), pair[at + 1 :].strip())
            for at in range(len(pair))
            if pair[at] == "="
        ]
        if not (cuts := list(filter(all, cuts))):
            raise InputError(f"--merge takes OLD=NEW, such as colour=color, not {pair!r}.")
        old, new = max(cuts, key=lambda cut: (cut[0] in known, cut[1] in known))
        if merges.setdefault(old, new) != new:
            raise InputError(f"The label {old!r} can be merged into only one other.")
    return merges


def _node_changes(old: "CommunityEmbedding", new: "CommunityEmbedding") -> dict[str, int]:
    before = dict(zip(old.graph_.names, old.labels_.tolist(), strict=True))
    after = dict(zip(new.graph_.names, new.labels_.tolist(), strict=True))
    moved = (before[name] not in (-1, after[name]) for name in before.keys() & after.keys())
    return {
        "new_nodes": len(after.keys() - before.keys()),
        "departed_nodes": len(before.keys() - after.keys()),
        "moved_nodes": sum(moved),
    }


def place(
    model: str,
    graph: str | None = None,
    /,
    *,
    reading: EdgeReading = EdgeReading(),
    output: NodeOutput = NodeOutput(),
) -> None:
    """Add new nodes to a fitted model, leaving its own nodes as they are.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        graph: The edges of the new nodes, to known nodes and to each other. A new node needs
            none if it has a row in --features.
    """
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.embedding.base import GraphEstimator

    if not (graph or reading.features):
        raise InputError("Give the edges of the new nodes, or their --features, or both.")
    # `place` may replace the model that it reads, so the model is not protected as an input.
    with start_job("place", output, graph or model, *reading.files, model=model) as job:
        job.draft.inputs = [path for path in job.draft.inputs if path != Path(model)]
        with stage("reading"):
            fitted = load_embedded(model)
            if not isinstance(fitted, GraphEstimator):
                raise InputError(f"{model} is a model of labels. Only a graph's model takes nodes.")
            _claim_results(job, fitted)
            new_graph, features = _read_new_nodes(fitted.graph_, graph, reading, output)
        job.check_shown(fitted.graph_, new_graph)
        with stage("placing"):
            grown = fitted.place(new_graph, features)
        _claim_results(job, grown)(grown)
        first, more = fitted.graph_.n_nodes, {}
        if isinstance(grown, CommunityEmbedding):
            more["misfit_nodes"] = int(
                sum((grown.labels_ < 0)[first:] & grown.embedding_.placed[first:])
            )
        after = grown.graph_
        scores = {
            "nodes": after.n_nodes,
            "edges": after.n_edges,
            "new_nodes": after.n_nodes - first,
            **more,
        }
        job.write_metrics(scores, grown.settings_)
    job.report({"": scores})


def _claim_results(job: Job, model: Any) -> Callable[[Any], None]:
    """Claim the results that this kind of model has, and return the call that writes them anew."""
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap
    from hypergraph_xmc.nodes.node_classifier import NodeClassifier

    if isinstance(model, CommunityEmbedding):
        claim_communities(job, model, changes=model.changes_ is not None)
        return partial(write_communities, job)
    if isinstance(model, HyperbolicMap):
        claim_map(job, model)
        return partial(write_map, job)
    classifies = isinstance(model, NodeClassifier)
    word2vec = job.draft.uses_model and bool(job.draft.ours(WORD2VEC))
    names = ["embedding.csv", METRICS, *["predictions.csv"] * classifies, *[WORD2VEC] * word2vec]
    figures = CLASS_FIGURES if classifies else DISK_FILES
    job.claim(*names, figures=figures, model=model)
    if job.draft.uses_model:
        # Known nodes get no new edges among themselves, so the links between them still hold.
        job.draft.kept.add("links.csv")

    def write(grown: Any) -> None:
        if classifies:
            write_unlabelled(job, grown, top_k=5)
        write_points(job, grown, word2vec)
        job.draw(grown, figures)

    return write


def _read_new_nodes(
    known: "Graph", path: str | None, reading: EdgeReading, printing: Printing
) -> tuple["Graph | None", Any]:
    """Read the new nodes' edges and features.

    A file of features is read separately, since it may name nodes that have no edges.
    """
    from hypergraph_xmc.io.graphs.node_tables import node_rows

    is_separate = bool(reading.features) and (path is None or is_readable(reading.features or ""))
    edges = replace(reading, features=None) if is_separate else reading
    new_graph = _alike(edges, known).graph(path) if path else None
    notes, names = (
        list(new_graph.notes if new_graph else ()),
        known.names + (new_graph.names if new_graph else ()),
    )
    beside = replace(reading.opened(path or ""), notes=notes)
    rows = node_rows(reading.features, names, beside) if is_separate else None
    show_notes(notes, printing)
    return new_graph, rows
