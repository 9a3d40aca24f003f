"""What each kind of evidence adds to the default model."""

from common import THREADS, percent, print_table, run_parts
from corpora import splits_with_names

import hypergraph_xmc as hx

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_NAMES = {"match_names": False}

WITHOUT_TEXT = {
    "The trees alone": {"rerank": False},
    "With the training examples": NO_NAMES | {"relate_labels": False},
    "And the label graph": NO_NAMES,
}
WITH_TEXT = {
    "The trees alone, on `classic` words": {"rerank": False, "analyzer": "classic"},
    **WITHOUT_TEXT,
    "And names (the default)": {},
    "And the English encoder": {"encoder": ENGLISH},
}


def _print(steps_by_corpus: dict[str, dict[str, dict]]) -> None:
    def rows():
        for name, steps in steps_by_corpus.items():
            train, test = splits_with_names(name)
            for title, settings in steps.items():
                model = hx.LabelTreeClassifier(n_jobs=THREADS, random_state=0, **settings)
                scores = hx.evaluate(model.fit(train), test).scores
                measures = " / ".join(percent(scores[key]) for key in ("p@1", "p@5", "psp@5"))
                unseen = hx.evaluate(model, test, top_k=20).scores.get("unseen_recall@20")
                yield name, title, measures, "" if unseen is None else percent(unseen)

    print_table(["Corpus", "Evidence", "P@1 / P@5 / PSP@5", "Unseen labels in the top 20"], rows())


def kinds():
    _print(
        dict.fromkeys(("cooking", "tibsid"), WITH_TEXT)
        | dict.fromkeys(("citeulike", "wordnet"), WITHOUT_TEXT)
    )


def multilingual():
    _print({"tibsid": {"The multilingual encoder": {"encoder": MULTILINGUAL}}})


def stems():
    """Take the analyser that Annif gets in `annif_peer.py`."""
    steps = {"English stems": {"analyzer": "english-stems"}}
    _print(dict.fromkeys(("cooking", "tibsid"), steps))


if __name__ == "__main__":
    run_parts(__doc__, kinds, multilingual, stems)
