"""The names, related labels and training records that spoke for an example's labels."""

import numpy as np

from hypergraph_xmc.classifiers.reasons import Reason, strongest
from hypergraph_xmc.classifiers.reranking.evidence import Evidence
from hypergraph_xmc.classifiers.reranking.mentions import Mentions
from hypergraph_xmc.classifiers.reranking.relations import LEADING, Relations
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.search.inner_products import Best

_SHOWN = 3
# Below these, a text has only scraps of a name, and another label adds next to nothing.
_LEAST_SHARE_OF_NAME, _LEAST_SUPPORT = 0.7, 0.02


def name_reasons(mentions: Mentions, text: str, labels: np.ndarray) -> list[list[Reason]]:
    """Give each label's best name with the share of it that the text holds."""
    found = mentions.matches(mentions.index.read((text,)), labels[None])
    return [
        [Reason("name", mentions.texts[name], share)] if share >= _LEAST_SHARE_OF_NAME else []
        for name, share in zip(found.names[0].tolist(), found.pieces[0].tolist(), strict=True)
    ]


def related_reasons(
    relations: Relations, leading: Best, labels: np.ndarray, names: Names
) -> list[list[Reason]]:
    """Give the likely labels m that most often bring each label l along: score(m) · P(l | m)."""
    likely, scores = (part[0, :LEADING] for part in leading)
    supports = relations.links[0][likely][:, labels].toarray().T * scores
    supports[supports < _LEAST_SUPPORT] = 0
    return [strongest("related", lambda at: names[likely[at]], row, _SHOWN) for row in supports]


def record_reasons(evidence: Evidence, query: Rows, labels: np.ndarray) -> list[list[Reason]]:
    """Give the nearest training records that voted for each label, with their similarity."""
    records, cosines = (part[0] for part in evidence.neighbours(query))
    records, cosines = records[cosines > 0], cosines[cosines > 0]
    votes = evidence.labels[records][:, labels].toarray().T * cosines
    return [
        strongest("record", lambda at: evidence.id_of(records[at]), row, _SHOWN) for row in votes
    ]
