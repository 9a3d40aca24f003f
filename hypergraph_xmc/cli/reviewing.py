"""The files of `hxmc predict` that a person checks: what is accepted, left to review, or odd."""

from typing import Any, cast

import numpy as np

from hypergraph_xmc.cli.job import Job, show_notes
from hypergraph_xmc.cli.tagging import Answer, Tagger
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.features.passages import opening
from hypergraph_xmc.io.results.reports import rounded
from hypergraph_xmc.tagging.track_record import TrackRecord
from hypergraph_xmc.tagging.triage import Drift, Promise, examples_needed, warn_of_drift

FILES, MISFITS = ("accepted.csv", "review.csv"), "misfits.csv"
# Excel's cells hold 32,767 characters, and the rest of a longer text would spill into other rows.
_CHARACTERS_PER_CELL = 32_000


def write_triage(
    job: Job, tagger: Tagger, corpus: Corpus, answers: list[Answer], ranking: Ranking, ids: bool
) -> dict[str, Any]:
    """Write `accepted.csv` and `review.csv`, and return their counts."""
    promise, is_accepted = cast(Promise, tagger.promise), [one.marks["accepted"] for one in answers]
    accepted = [
        (example, tag.name, rounded(tag.score), *[tag.id] * ids)
        for example, tags, marks in answers
        for tag in (tags if marks["accepted"] else ())
    ]
    job.write_table("accepted.csv", ("example", "label", "score", *["id"] * ids), accepted)

    rows = promise.in_review_order(corpus, ranking, np.flatnonzero(~np.array(is_accepted))).tolist()
    texts = [corpus.texts[row] if corpus.texts else "" for row in rows]
    review = {
        "example": [answers[row].example for row in rows],
        "text": [text[:_CHARACTERS_PER_CELL] for text in texts],
        "suggestions": [" | ".join(tag.name for tag in answers[row].tags) for row in rows],
        # It starts empty, so that `update` learns only from the rows that a person has seen.
        "labels": [""] * len(rows),
    }
    job.write_named_columns("review.csv", review)
    notes = ["Fill in the column labels of review.csv, from the top, and give it to hxmc update."]
    if cut := sum(len(text) > _CHARACTERS_PER_CELL for text in texts):
        notes.append(f"Texts that were cut there, to fit a spreadsheet's cell: {cut:,}.")
    show_notes(notes * bool(rows), job.output)

    scores = {
        "accepted_examples": sum(is_accepted),
        "accepted_labels": len(accepted),
        "to_review": len(rows),
        "threshold": promise.threshold,
    }
    if promise.threshold is None:
        scores["examples_needed"] = examples_needed(tagger.model, cast(float, tagger.precision))
    return scores


def write_misfits(
    job: Job, record: TrackRecord, corpus: Corpus, answers: list[Answer], ranking: Ranking
) -> dict[str, Any]:
    """Write `misfits.csv`, warn if the batch has drifted, and return what was found."""
    drift = Drift.of(record, ranking)
    rows = (
        (
            answers[row].example,
            opening(corpus.texts[row]) if corpus.texts else "",
            ranking.label_names[ranking.labels[row, 0]],
            rounded(ranking.scores[row, 0]),
        )
        for row in drift.misfits.tolist()
    )
    job.write_table(MISFITS, ("example", "text", "label", "score"), rows)
    warn_of_drift(drift.p_value)
    return {"misfits": len(drift.misfits), "drifted": drift.found, "p_value": drift.p_value}
