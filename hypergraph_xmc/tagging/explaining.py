"""The names, related labels and training records that support an example's predicted labels."""

import re

import numpy as np

from hypergraph_xmc.classifiers.reasons import Reason, strongest
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.tagging.evidence.name_index import bare
from hypergraph_xmc.tagging.evidence.names import Mentions
from hypergraph_xmc.tagging.evidence.phrases import Phrases
from hypergraph_xmc.tagging.evidence.relations import LEADING, Relations
from hypergraph_xmc.tagging.evidence.votes import RecordVotes

_SHOWN = 3
# Below these limits, a name is barely present in the text, or a related label adds almost nothing.
_LEAST_SHARE_OF_NAME, _LEAST_SUPPORT = 0.7, 0.02


def name_reasons(
    mentions: Mentions, phrases: Phrases, text: str, labels: np.ndarray
) -> list[list[Reason]]:
    """Return a name of each label that stands in the text, weighted by how much of it does.

    A name of one word may also be inflected or be part of a compound, so its letters are enough.
    """
    names = mentions.index.names
    found = mentions.matches(mentions.index.read((text,)), labels[None])
    columns = labels.tolist(), found.names[0].tolist(), found.pieces[0].tolist()
    reason_of = {
        label: Reason("name", names[name], share)
        for label, name, share in zip(*columns, strict=True)
        if share >= _LEAST_SHARE_OF_NAME and len(re.split(r"[-_\s]+", bare((names[name],))[0])) == 1
    }
    hits = phrases.hits((text,))[0]
    for at in np.flatnonzero(hits.counts):
        reason_of[int(hits.labels[at])] = Reason("name", names[hits.names[at]], 1.0)
    return [[reason_of[label]] if label in reason_of else [] for label in labels.tolist()]


def related_reasons(
    relations: Relations, leading: Best, labels: np.ndarray, names: Names
) -> list[list[Reason]]:
    """Return, for each label l, the top-ranked labels m with the largest score(m) · P(l | m)."""
    likely, scores = (part[0, :LEADING] for part in leading)
    supports = relations.links[0][likely][:, labels].toarray().T * scores
    supports[supports < _LEAST_SUPPORT] = 0
    return [strongest("related", lambda at: names[likely[at]], row, _SHOWN) for row in supports]


def record_reasons(kept: RecordVotes, query: Rows, labels: np.ndarray) -> list[list[Reason]]:
    """Give the nearest training records that voted for each label, with their similarity."""
    records, cosines = (part[0] for part in kept.neighbours(query))
    records, cosines = records[cosines > 0], cosines[cosines > 0]
    votes = kept.labels[records][:, labels].toarray().T * cosines
    ids = list(map(kept.id_of, records))
    return [strongest("record", ids.__getitem__, row, _SHOWN) for row in votes]
