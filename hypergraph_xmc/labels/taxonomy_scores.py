"""Scores and warnings for a taxonomy that was derived from a corpus."""

import numpy as np

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.taxonomy import Taxonomy
from hypergraph_xmc.labels.cooccurrence import frequencies
from hypergraph_xmc.runtime.errors import warn

_CONFIDENT = 0.9
_EXAMPLES_TO_TELL, _FEW_LABELS_PER_EXAMPLE = 5, 3


def score_taxonomy(taxonomy: Taxonomy, corpus: Corpus) -> dict[str, float]:
    """Count the labels that have a parent, and score the parents if the true ones are known."""
    children = np.flatnonzero(taxonomy.parents >= 0)
    scores: dict[str, float] = {"labels_with_parent": len(children)}
    if taxonomy.confidences is not None:
        scores["confident_parents"] = int(np.sum(taxonomy.confidences >= _CONFIDENT))
    if corpus.vocabulary:
        truth, is_used = corpus.vocabulary.parents, frequencies(corpus.labels) > 0
        if scored := np.sum(is_used & (truth @ is_used > 0)):
            right = truth[children, taxonomy.parents[children]].sum() if len(children) else 0
            scores["parent_accuracy"] = float(right / scored)
    return scores


def warn_if_unfounded(taxonomy: Taxonomy, corpus: Corpus) -> None:
    """Warn where the corpus shows little of a hierarchy, and say why."""
    usual = corpus.labels.nnz / corpus.n_examples
    is_sparse = usual < _FEW_LABELS_PER_EXAMPLE
    cause = (
        f"An example has only {usual:.1f} labels on average, which is too few to show a hierarchy."
        if is_sparse
        else "These labels come together as associates do, and seldom with a more general one."
    )
    parents = taxonomy.parents[frequencies(corpus.labels) >= _EXAMPLES_TO_TELL]
    if taxonomy.confidences is None:
        # Such a method finds parents in any corpus, so their number says nothing.
        if is_sparse:
            warn(f"{cause} A parent may be a mere association.")
    elif 2 * np.sum(parents < 0) > len(parents) + 1:
        warn(f"{cause} Most labels stay at the top, and a parent may be a mere association.")
