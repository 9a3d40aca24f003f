"""Which way a missing edge points, and which arcs lack their answer."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from hypergraph_xmc.data.matrices import entries_where, entry_rows, with_values
from hypergraph_xmc.nodes.links.pairs import hashes_of, keys_of
from hypergraph_xmc.nodes.links.settings import PARTS
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.solvers.boosting import BoostedTrees, Boosting, boost

_PLAN = Boosting(n_trees=80, depth=4, learning_rate=0.15, penalty=10, feature_share=0.5)
_MOST_EXAMPLES, _FEWEST_ARCS = 200_000, 50


def entries_at(matrix: csr_array, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return some entries of a matrix."""
    return matrix[sources, targets] if len(sources) else np.empty(0)


def unanswered(arcs: csr_array) -> np.ndarray:
    """Return, as two rows, the ends of each missing arc whose opposite exists."""
    present = arcs.astype(bool)
    return np.array((present < present.T).nonzero())


def _rows(arcs: csr_array, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Describe missing arcs by how much their ends send, receive and answer.

    A saved ranker refers to these features by position.
    """
    present = with_values(arcs, np.ones(arcs.nnz))
    sent, received, mutual = present.sum(axis=1), present.sum(axis=0), (present * present.T).sum(1)
    balance = np.log((sent + 0.5) / (received + 0.5))
    traits = sent, received, balance, (mutual + 0.5) / (sent + 1), (mutual + 0.5) / (received + 1)
    opposite = entries_at(arcs, targets, sources) / arcs.data.mean()
    columns = [trait[ends] for trait in traits for ends in (sources, targets)]
    return np.stack([*columns, balance[sources] - balance[targets], opposite], 1, dtype=np.float32)


def fit_directions(
    arcs: csr_array, random: Generator, pool: Pool
) -> tuple[BoostedTrees | None, dict[str, float]]:
    """Learn the chance of an arc between two nodes that are known to be linked, by hiding arcs.

    Also returns the AUC with which held-out arcs are told from their opposites, where just one of
    the two exists. A graph with few arcs gives no trees.
    """
    if arcs.nnz < _FEWEST_ARCS:
        return None, {}
    parts, found = random.permutation(arcs.nnz) % PARTS, []
    for part in range(int(np.clip(_MOST_EXAMPLES // arcs.nnz, 2, PARTS))):
        rest, hidden = entries_where(arcs, parts != part), entries_where(arcs, parts == part)
        lost = csr_array((hidden + hidden.T).astype(bool) > (rest + rest.T).astype(bool))
        ends = np.hstack([[entry_rows(lost), lost.indices], unanswered(rest)])
        ends = random.permutation(ends, axis=1)[:, : _MOST_EXAMPLES // 2]
        is_arc, is_answered = (entries_at(arcs, *own) > 0 for own in (ends, ends[::-1]))
        pairs = hashes_of(keys_of(*ends))
        found.append((_rows(rest, *ends), is_arc, is_arc != is_answered, pairs % 4 == 0))
    rows, is_arc, is_one_way, is_held = map(np.concatenate, zip(*found, strict=True))
    tested, scores = is_held & is_one_way & (rows[:, -1] == 0), {}
    if len({*is_arc[tested]}) > 1 and not is_held.all():
        trees = boost(rows[~is_held], is_arc[~is_held], random, pool, plan=_PLAN)
        scores["direction_auc"] = float(roc_auc_score(is_arc[tested], trees.log_odds(rows[tested])))
    return boost(rows, is_arc, random, pool, plan=_PLAN), scores


def chances_of_arcs(
    trees: BoostedTrees | None, arcs: csr_array, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Return the chance of each missing arc, given that its ends are linked one way or another."""
    rows = _rows(arcs, sources, targets)
    if trees is None:
        # The source answers as often as it has before, or sends as readily as the target receives.
        return np.where(rows[:, -1] > 0, rows[:, 8] / PARTS, expit(rows[:, -2] / 2))
    return expit(trees.log_odds(rows).astype(float))
