"""The default tagger from no examples to all, and on whole documents.

The parts are: intents, beside baselines at each size; sizes, micro-F1 and calibration; updates;
unlabelled; documents; and front_matter. Scores are percentages, and means over random samples.
"""

import warnings
from functools import cache
from itertools import product

import numpy as np
from common import percent, print_table, run_parts, seconds
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import hypergraph_xmc as hx
from hypergraph_xmc.features.encoder import SentenceEncoder, encoded, remembering
from hypergraph_xmc.io.datasets.downloads import data_folder
from hypergraph_xmc.parallel.pool import open_pool

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SEEDS = range(5)
FILES = {
    "banking77": ("csv", None),
    "cooking": ("txt", None),
    "nlupp": ("csv", None),
    "codiesp": ("csv.xz", "icd10cm.csv.xz"),
    "fao": ("csv.xz", "vocabulary.csv"),
}


@cache
def splits(name: str) -> tuple[hx.Corpus, hx.Corpus, hx.Vocabulary]:
    """Return the training and test examples, and the names of all labels."""
    folder, (ending, names) = data_folder() / "xmc" / name, FILES[name]
    train, test = (hx.load_corpus(folder / f"{split}.{ending}") for split in ("train", "test"))
    own = hx.Vocabulary(train.label_ids, {"": train.label_names})
    return train, test, hx.load_vocabulary(folder / names) if names else own


def sample(name: str, size: int, seed: int, *, named: bool = True) -> hx.Corpus | hx.Vocabulary:
    train, _, vocabulary = splits(name)
    some = train.subset(np.random.default_rng(seed).permutation(train.n_examples)[:size])
    some = some.with_labels(np.flatnonzero(some.labels.sum(axis=0)))
    if not size:
        return vocabulary
    return hx.load_corpus(some, label_names=vocabulary) if named else some


def seeds_for(name: str, size: int) -> range:
    """Samples differ only if they leave examples out."""
    return SEEDS if 0 < size < splits(name)[0].n_examples else range(1)


def fitted(examples, seed: int = 0, **settings) -> hx.LabelTreeClassifier:
    return hx.LabelTreeClassifier(random_state=seed, **settings).fit(examples)


def classes(corpus: hx.Corpus) -> np.ndarray:
    return np.array(corpus.label_ids)[corpus.labels.indices]


def intents() -> None:
    """The baselines weigh all labels equally, and the regression gets the names as examples."""
    train, test, vocabulary = splits("banking77")
    encoder, names = SentenceEncoder.named(ENCODER), [x.replace("_", " ") for x in vocabulary.ids]

    def scores(size: int, seed: int, *, even: bool) -> list[float]:
        given, plain = sample("banking77", size, seed), sample("banking77", size, seed, named=False)
        if even:
            order = np.random.default_rng(seed).permutation(train.n_examples)
            rows = [order[classes(train)[order] == one][: size // 77] for one in vocabulary.ids]
            given = plain = train.subset(np.concatenate(rows))
        found = [fitted(given, seed, encoder=one).score(test) for one in (ENCODER, None)]
        texts, labels = (plain.texts, classes(plain)) if size else ((), [])
        with open_pool(None) as pool:
            known, new = (encoded(encoder, one, pool) for one in ([*texts, *names], test.texts))
        regression = LogisticRegression(C=30, class_weight="balanced", max_iter=300)
        regression.fit(known, [*labels, *vocabulary.ids])
        found.insert(1, regression.score(new, classes(test)))
        if not size:
            return [*found, np.nan, np.nan]
        grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        machine = make_pipeline(make_union(words, grams), LinearSVC(class_weight="balanced"))
        machine.fit(texts, labels)
        return [*found, fitted(plain, seed).score(test), machine.score(test.texts, classes(test))]

    def row(size: int, even: bool) -> list[str]:
        found = [scores(size, seed, even=even) for seed in seeds_for("banking77", size)]
        return [f"{size:,}{', evenly' * even}", *map(percent, np.mean(found, axis=0))]

    header = "With the encoder", "Regression on its vectors", "Without", "Also without the names"
    cases = (0, False), *product((77, 231, 462), (False, True)), (10_003, False)
    with remembering():
        print_table(["Examples", *header, "LinearSVC"], (row(*case) for case in cases))


def calibration_error(model: hx.LabelTreeClassifier, test: hx.Corpus) -> float:
    """Return the mean gap between score and precision, in ten bins of the top five labels."""
    ranking = model.rank(test, 5)
    right = model.truth(test)[np.arange(test.n_examples)[:, None], ranking.labels].toarray()
    bins = (ranking.scores.ravel() * 10).astype(int).clip(0, 9)
    return np.abs(np.bincount(bins, (ranking.scores - right).ravel())).sum() / right.size


def sizes() -> None:
    def cell(name: str, size: int) -> str:
        test = splits(name)[1]
        models = (
            fitted(sample(name, size, one, named=False), one) for one in seeds_for(name, size)
        )
        found = [
            (hx.evaluate(model, test).scores["micro_f1"], calibration_error(model, test))
            for model in models
        ]
        return " / ".join(map(percent, np.mean(found, axis=0)))

    names = "banking77", "cooking", "nlupp", "codiesp"
    rows = ([size, *(cell(name, size) for name in names)] for size in (20, 50, 200, 499, 500))
    print_table(["Examples: micro-F1 / calibration error", *names], rows)


def updates() -> None:
    """A model starts from the vocabulary, and each batch brings it to the next size."""

    def rows(name: str):
        (train, test, vocabulary), done = splits(name), 0
        model, order = fitted(vocabulary), np.random.default_rng(0).permutation(train.n_examples)
        for size in (20, 100, 500, 2500, train.n_examples):
            model.partial_fit(train.subset(order[done:size]))
            found = (
                hx.evaluate(one, test).scores for one in (model, fitted(sample(name, size, 0)))
            )
            cells = (f"{percent(one['p@1'])} / {percent(one['micro_f1'])}" for one in found)
            yield name, f"{(done := size):,}", *cells

    header = "Corpus", "Examples", "Updated: P@1 / micro-F1", "Fitted at once"
    print_table(header, (row for name in ("banking77", "cooking") for row in rows(name)))


def unlabelled() -> None:
    train, test, _ = splits("cooking")
    labels = [[train.label_ids[at] for at in row] for row in train.labels[:600].tolil().rows]
    for empty in 0, 2400:
        model = hx.LabelTreeClassifier().fit(train.texts[: 600 + empty], labels + [[]] * empty)
        score = percent(hx.evaluate(model, test).scores["micro_f1"])
        print(f"600 labelled rows of cooking and {empty:,} without a label: micro-F1 {score}")


def documents() -> None:
    def row(name: str, size: int, named: bool) -> list[object]:
        models = (
            fitted(sample(name, size, 0, named=named), seed) for seed in SEEDS[: 3 if size else 1]
        )
        found = [hx.evaluate(model, splits(name)[1]).scores for model in models]
        means = (
            percent(np.mean([one[key] for one in found])) for key in ("p@1", "p@5", "micro_f1")
        )
        return [name, size, "yes" if named else "no", *means]

    cases = ("fao", 0, True), ("fao", 38, True), ("codiesp", 500, False), ("codiesp", 500, True)
    header = "Corpus", "Examples", "Vocabulary", "P@1", "P@5", "Micro-F1"
    print_table(header, (row(*case) for case in cases))


def front_matter() -> None:
    """Each of 200 test texts of cooking follows 30,000 characters of other text."""
    train, test, _ = splits("cooking")
    model, test = fitted(train), test.subset(slice(200))
    labels = [[test.label_ids[at] for at in row] for row in test.labels.tolil().rows]
    openings = {
        "Nothing": "",
        "Banking questions": "\n".join(splits("banking77")[0].texts[::10]),
        "Clinical cases": " ".join(splits("codiesp")[0].texts),
        "A report on farming": splits("fao")[0].texts[0],
    }
    rows = (
        [name, percent(model.score([f"{start[:30_000]}\n{one}" for one in test.texts], labels))]
        for name, start in openings.items()
    )
    print_table(["Front matter", "P@1"], rows)
    book = " ".join(" ".join(splits("fao")[0].texts).split()[:100_000])
    for name, one in ("cooking", model), ("fao", fitted(sample("fao", 38, 0))):
        one.rank(book[:10_000])
        print(f"100,000 words, by the model of {name}: {seconds(lambda m=one: m.rank(book)):.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", hx.InputWarning)
    run_parts(__doc__, intents, sizes, updates, unlabelled, documents, front_matter)
