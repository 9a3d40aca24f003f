"""Annif's Omikuji, its MLLM and their ensemble, scored by our measures.

Annif runs from an environment of its own, with `annif[omikuji]` and NLTK's `punkt_tab`:

    python benchmarks/annif_peer.py PATH/TO/annif [CORPUS ...] [--folder KEEP]
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import percent, print_table
from corpora import splits_with_names
from scipy.sparse import csr_array

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers.inputs import aligned_labels
from hypergraph_xmc.data.matrices import with_width

MEASURES = "p@1", "p@5", "psp@5"

# The settings of Annif's wiki, which advises hundreds or thousands of documents for MLLM.
BONSAI = {"backend": "omikuji", "cluster_balanced": False, "cluster_k": 100, "max_depth": 3}
OMIKUJI = {"bonsai": BONSAI, "bonsai-pairs": BONSAI | {"ngram": 2, "min_df": 2}}
MLLM_EXAMPLES, VALIDATION_EXAMPLES, SUGGESTIONS = 4000, 1500, 100
# Word pairs are too costly to try on long texts.
TRIED = {"cooking": ("bonsai", "bonsai-pairs"), "tibsid": ("bonsai",)}


@dataclass(frozen=True)
class Annif:
    """Runs Annif in a folder, where it keeps its suggestions for any later run."""

    executable: str
    folder: Path
    names: tuple[str, ...]
    threads: int

    def suggestions(self, project: str, settings: dict, train: hx.Corpus, texts) -> csr_array:
        """Train a project, and return its scores as texts × labels."""
        answers = self.folder / f"{project}.jsonl"
        if not answers.exists():
            self._configure(project, settings)
            subjects = (" ".join(map(_uri, row)) for row in train.labels.tolil().rows)
            self._write("train.tsv", zip(train.texts, subjects, strict=True))
            self._write("new.tsv", ((text, _uri(0)) for text in texts))
            self._run("train", project, "train.tsv", "--jobs", self.threads)
            self._run("index", project, "new.tsv", "-f", "-I", "-l", SUGGESTIONS, "-O", "new.jsonl")
            (self.folder / "new.jsonl").replace(answers)
        rows = [json.loads(line)["results"] for line in answers.read_text("utf-8").splitlines()]
        labels = [int(hit["uri"].rpartition("/")[2]) for row in rows for hit in row]
        scores = [hit["score"] for row in rows for hit in row]
        bounds = np.cumsum([0, *map(len, rows)])
        return csr_array((scores, labels, bounds), (len(texts), len(self.names)))

    def _configure(self, project: str, settings: dict) -> None:
        shared = {"language": "en", "analyzer": "snowball(english)", "vocab": "subjects"}
        lines = (f"{key}={value}\n" for key, value in (shared | settings).items())
        (self.folder / "projects.cfg").write_text(f"[{project}]\n{''.join(lines)}")
        if not (self.folder / "data/vocabs/subjects").exists():
            self._write("subjects.tsv", ((_uri(at), name) for at, name in enumerate(self.names)))
            self._run("load-vocab", "subjects", "subjects.tsv", "--language", "en")

    def _write(self, name: str, rows) -> None:
        lines = ("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows)
        (self.folder / name).write_text("".join(lines), "utf-8")

    def _run(self, *arguments) -> None:
        with (self.folder / "log.txt").open("a") as log:
            command = [self.executable, *map(str, arguments)]
            subprocess.run(command, cwd=self.folder, check=True, stdout=log, stderr=log)


def _uri(label: int) -> str:
    return f"<http://example.org/{label}>"


def _corpora(name: str) -> tuple[hx.Corpus, hx.Corpus, tuple[str, ...]]:
    """Return the two splits, and the names that Annif may match."""
    train, test = splits_with_names(name)
    own = tuple(label.replace("-", " ") for label in train.label_names)
    names = train.vocabulary.shown_names() if train.vocabulary else own
    names = tuple(name or other for name, other in zip(names, own, strict=True))
    return train, test, names


def _measured(scores: csr_array, train: hx.Corpus, truth: csr_array) -> dict[str, float]:
    """Score the top five. A shorter list is filled with labels that are never true."""
    width = truth.shape[1]
    labels = np.tile(width + np.arange(5), (scores.shape[0], 1))
    for row, (start, stop) in enumerate(zip(scores.indptr, scores.indptr[1:], strict=False)):
        best = scores.indices[start:stop][np.argsort(-scores.data[start:stop], kind="stable")[:5]]
        labels[row, : len(best)] = best
    ranking = hx.Ranking(labels, np.broadcast_to(-np.arange(5), labels.shape))
    counts = with_width(train.labels, width).sum(axis=0)
    weights = hx.metrics.inverse_propensities(counts, train.n_examples)
    precisions = (hx.metrics.precision_at_k(truth, ranking, k) for k in (1, 5))
    tail = hx.metrics.psp_at_k(truth, ranking, 5, weights)
    return dict(zip(MEASURES, (*precisions, tail), strict=True))


def annif_scores(
    executable: str | Path, name: str, folder: Path | None = None, threads: int = 1
) -> dict[str, dict[str, float]]:
    """Return the measures of "omikuji", "mllm" and "ensemble" on a corpus's test file.

    Omikuji's settings and the ensemble's weight are chosen on validation rows, by the sum of the
    measures. Omikuji then learns from all training rows. The ensemble's row has "mllm_weight" too.
    """
    if folder is None:
        with tempfile.TemporaryDirectory() as temporary:
            return annif_scores(executable, name, Path(temporary), threads)
    (folder / name).mkdir(parents=True, exist_ok=True)
    train, test, names = _corpora(name)
    annif = Annif(str(Path(executable).absolute()), folder / name, names, threads)
    order = np.random.default_rng(0).permutation(train.n_examples)
    held, rest = map(train.subset, np.split(order, [VALIDATION_EXAMPLES]))

    def merit(scores: csr_array) -> float:
        return sum(_measured(scores, rest, held.labels).values())

    few = rest.subset(slice(MLLM_EXAMPLES))
    lexical = annif.suggestions("mllm", {"backend": "mllm"}, few, held.texts + test.texts)
    held_mllm, mllm = lexical[: held.n_examples], lexical[held.n_examples :]
    trials = {
        key: annif.suggestions(f"{key}-trial", OMIKUJI[key], rest, held.texts)
        for key in TRIED[name]
    }
    best = max(trials, key=lambda key: merit(trials[key]))
    # Annif's ensemble is this weighted mean, so its sources need not run again.
    weights = np.linspace(0, 1, 51)
    weight = max(weights, key=lambda share: merit((1 - share) * trials[best] + share * held_mllm))
    omikuji = annif.suggestions(best, OMIKUJI[best], train, test.texts)
    truth = aligned_labels(test, train.label_ids, train.label_names)[0]
    ensemble = _measured((1 - weight) * omikuji + weight * mllm, train, truth)
    return {
        "omikuji": _measured(omikuji, train, truth),
        "mllm": _measured(mllm, train, truth),
        "ensemble": ensemble | {"mllm_weight": float(weight)},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("annif", help="the path of the annif executable")
    parser.add_argument("corpora", nargs="*", default=list(TRIED), help=", ".join(TRIED))
    parser.add_argument("--folder", type=Path, help="where to keep suggestions for later runs")
    given = parser.parse_args()
    rows = (
        [name, method, *(percent(scores[key]) for key in MEASURES), scores.get("mllm_weight", "")]
        for name in given.corpora
        for method, scores in annif_scores(given.annif, name, given.folder).items()
    )
    print_table(["Corpus", "Annif", "P@1", "P@5", "PSP@5", "Weight of MLLM"], rows)
