"""`hxmc update`, for a model of communities or a classifier."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from hypergraph_xmc.cli.community_files import claim_communities, write_result
from hypergraph_xmc.cli.job import METRICS, Job, start_job
from hypergraph_xmc.cli.options import AnyReading, NodeOutput, ThreadsFlag, ZeroOrMore
from hypergraph_xmc.runtime.errors import InputError

if TYPE_CHECKING:
    from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
    from hypergraph_xmc.data.corpus import Corpus


def update(
    model: str,
    data: str,
    /,
    *,
    seed: ZeroOrMore = 0,
    threads: ThreadsFlag = None,
    reading: AnyReading = AnyReading(),
    output: NodeOutput = NodeOutput(),
) -> None:
    """Update saved communities for a changed graph, or a classifier with new examples.

    Communities keep their ids, and the changes are listed. A classifier also learns the new labels
    that the examples have. The old model is not modified.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        data: For communities, the whole graph as it is now, whose nodes are matched by name. For a
            classifier, only the new examples.
        seed: The random seed. The same seed gives the same result.
    """
    with start_job("update", output, data, *reading.files) as job:
        fitted = job.read_model(model).set_params(n_jobs=threads)
        if hasattr(fitted, "partial_fit"):
            job.claim(METRICS, model=fitted)
            job.check_shown()
            report = _teach(job, fitted, job.read(reading.corpus, data), seed)
        elif hasattr(fitted, "update"):
            claim_communities(job, fitted, changes=True)
            graph = job.read(reading.graph_or_labels, data)
            job.check_shown(graph, None if graph.described_by else fitted.graph_)
            updated = fitted.update(graph, random_state=seed)
            report = write_result(job, updated, {}, seed, **_turnover(fitted, updated))
        else:
            raise InputError(
                f"{model} is of the class {type(fitted).__name__}, which cannot be updated. "
                "Models of communities can, and so can the classifiers label-tree and plt."
            )
    report()


def _teach(job: Job, model: Any, corpus: "Corpus", seed: int) -> Callable[[], None]:
    from hypergraph_xmc.classifiers.tuning import plain_settings

    labels, features = len(model.label_ids_), len(model.features_.columns)
    job.write_model(model.set_params(random_state=seed).partial_fit(corpus))
    scores = {
        "examples": model.n_examples_,
        "new_examples": corpus.n_examples,
        "labels": len(model.label_ids_),
        "new_labels": len(model.label_ids_) - labels,
        "new_features": len(model.features_.columns) - features,
    }
    job.write_metrics(scores, plain_settings(model))
    return partial(job.report, {"": scores})


def _turnover(old: "CommunityEmbedding", new: "CommunityEmbedding") -> dict[str, int]:
    before = dict(zip(old.graph_.names, old.labels_.tolist(), strict=True))
    after = dict(zip(new.graph_.names, new.labels_.tolist(), strict=True))
    moved = (before[name] not in (-1, after[name]) for name in before.keys() & after.keys())
    return {
        "new_nodes": len(after.keys() - before.keys()),
        "departed_nodes": len(before.keys() - after.keys()),
        "moved_nodes": sum(moved),
    }
