"""The names, related labels and training records that support an example's predicted labels."""

import numpy as np

from hypergraph_xmc.classifiers.reasons import Reason, strongest
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.tagging.evidence.names import Mentions
from hypergraph_xmc.tagging.evidence.relations import LEADING, Relations
from hypergraph_xmc.tagging.evidence.votes import RecordVotes

_SHOWN = 3
# Below these limits, a name is barely present in the text, or a related label adds almost nothing.
_LEAST_SHARE_OF_NAME, _LEAST_SUPPORT = 0.7, 0.02


def name_reasons(mentions: Mentions, text: str, labels: np.ndarray) -> list[list[Reason]]:
    """Return each label's best-matching name, weighted by the share of it found in the text."""
    found = mentions.matches(mentions.index.read((text,)), labels[None])
    return [
        [Reason("name", mentions.index.names[name], share)] if share >= _LEAST_SHARE_OF_NAME else []
        for name, share in zip(found.names[0].tolist(), found.pieces[0].tolist(), strict=True)
    ]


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
