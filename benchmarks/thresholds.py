"""What thresholds earn on test files: 0.5, the model's own, the best in hindsight, and tuned."""

import numpy as np
from common import THREADS, percent, print_table
from corpora import splits_with_names

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers.base import without_labels
from hypergraph_xmc.classifiers.tuning import fit_with_thresholds

CORPORA = "tibsid", "cooking", "bibtex", "wordnet"
HINDSIGHT = np.arange(10, 121) / 200


def rows(name: str):
    train, test = splits_with_names(name)
    model = hx.LabelTreeClassifier(n_jobs=THREADS).fit(train)
    truth, examples = model.truth(test), without_labels(test)
    scores = model.select(examples, HINDSIGHT[0])

    def best(measure) -> float:
        return max(HINDSIGHT, key=lambda threshold: measure(truth, scores >= threshold))

    def row(rule: str, threshold: str, chosen) -> tuple:
        micro, macro = hx.metrics.micro_f1(truth, chosen), hx.metrics.macro_f1(truth, chosen)
        empty = percent(chosen.sum(axis=1) == 0)
        return name, rule, threshold, percent(micro), f"{100 * macro:.2f}", empty

    single = {
        "Fixed": 0.5,
        "Default": model.threshold_,
        "Hindsight, micro-F1": best(hx.metrics.micro_f1),
        "Hindsight, macro-F1": best(hx.metrics.macro_f1),
    }
    for rule, threshold in single.items():
        yield row(rule, f"{threshold:.3f}", scores >= threshold)
    yield row("Tuned", "Per label", fit_with_thresholds(model, train).predict(examples))


if __name__ == "__main__":
    header = "Corpus", "Rule", "Threshold", "Micro-F1", "Macro-F1", "Left empty, %"
    print_table(header, (row for name in CORPORA for row in rows(name)))
