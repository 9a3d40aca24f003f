"""What each kind of evidence adds to the default model."""

import numpy as np
from common import THREADS, percent, print_table, run_parts, seconds
from corpora import splits_with_names

import hypergraph_xmc as hx
from hypergraph_xmc.features.encoder import remembering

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
}


def _scores(train: hx.Corpus, test: hx.Corpus, settings: dict) -> list[str]:
    model = hx.LabelTreeClassifier(n_jobs=THREADS, random_state=0, **settings)
    time = seconds(lambda: model.fit(train))
    with remembering():
        scores, deeper = (hx.evaluate(model, test, top_k=depth).scores for depth in (5, 20))
    measures = " / ".join(percent(scores[key]) for key in ("p@1", "p@5", "psp@5"))
    unseen = deeper.get("unseen_recall@20")
    return [measures, "" if unseen is None else percent(unseen), f"{time:.0f}"]


def _print(steps_by_corpus: dict[str, dict[str, dict]], splits=splits_with_names) -> None:
    print_table(
        ["Corpus", "Evidence", "P@1 / P@5 / PSP@5", "Unseen labels in the top 20", "Fit, s"],
        (
            [name, title, *_scores(*splits(name), settings)]
            for name, steps in steps_by_corpus.items()
            for title, settings in steps.items()
        ),
    )


def kinds():
    _print(
        dict.fromkeys(("cooking", "tibsid"), WITH_TEXT)
        | dict.fromkeys(("citeulike", "wordnet"), WITHOUT_TEXT)
    )


def encoders():
    """An encoder is slow, so it gets random samples of tibsid's records."""

    def samples(name: str) -> list[hx.Corpus]:
        random = np.random.default_rng(0)
        pairs = zip(splits_with_names(name), (3000, 1500), strict=True)
        return [split.subset(random.permutation(split.n_examples)[:size]) for split, size in pairs]

    steps = {"None": {}, "English": {"encoder": ENGLISH}, "Multilingual": {"encoder": MULTILINGUAL}}
    _print({"tibsid": steps}, samples)


def stems():
    """Take the analyser that Annif gets in `annif_peer.py`."""
    steps = {"English stems": {"analyzer": "english-stems"}}
    _print(dict.fromkeys(("cooking", "tibsid"), steps))


if __name__ == "__main__":
    run_parts(__doc__, kinds, encoders, stems)
