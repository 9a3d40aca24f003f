"""Build the bundled `wordnet-animals` corpus from Debian's `wordnet-base` package.

Each synset below `animal` is an example. Its features are the term counts of its gloss, and its
labels are all its hypernyms up to `animal`.
"""

import argparse
import lzma
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from hypergraph_xmc.io.datasets.corpora import BUNDLED

ANIMAL = "00015388"
TEST_SHARE = 0.2


class Synset(NamedTuple):
    """A noun's first word, the offsets of its hypernyms, and its definition."""

    word: str
    parents: list[str]
    gloss: str


def read_nouns(path: Path) -> tuple[dict[str, Synset], str]:
    """Return the synsets by offset, and the licence notice that heads the file."""
    synsets, notice = {}, []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("  "):
            notice.append(line.strip().partition(" ")[2] + "\n")
            continue
        record, _, gloss = line.partition(" | ")
        fields = record.split()
        parents = [fields[at + 1] for at, field in enumerate(fields) if field in ("@", "@i")]
        synsets[fields[0]] = Synset(fields[4], parents, gloss.strip())
    return synsets, "".join(notice)


def write_split(path: Path, counts: sparse.csr_matrix, labels: list[list[int]], width: int) -> None:
    """Write examples in the Repository's format."""
    with lzma.open(path, "wt", encoding="utf-8") as stream:
        print(*counts.shape, width, file=stream)
        for row, listed in zip(counts.sorted_indices(), labels, strict=True):
            entries = (f"{term}:{count}" for term, count in zip(row.indices, row.data, strict=True))
            print(",".join(map(str, listed)), *entries, file=stream)


def build(nouns: Path, folder: Path) -> None:
    """Write the splits, the label names, the true taxonomy and the licence notice."""
    synsets, notice = read_nouns(nouns)

    @cache
    def ancestors(offset: str) -> frozenset[str]:
        parents = synsets[offset].parents
        return frozenset(parents).union(*map(ancestors, parents))

    examples = [offset for offset in synsets if ANIMAL in ancestors(offset)]
    inside = {ANIMAL, *examples}
    labels = sorted(inside & frozenset().union(*map(ancestors, examples)))
    uses = Counter(synsets[offset].word for offset in labels)
    words = {offset: synsets[offset].word for offset in labels}
    name = {
        offset: word if uses[word] == 1 else f"{word}.{offset}" for offset, word in words.items()
    }

    shuffled = [examples[at] for at in np.random.default_rng(0).permutation(len(examples))]
    cut = int(TEST_SHARE * len(examples))
    splits = {"train": sorted(shuffled[cut:]), "test": sorted(shuffled[:cut])}
    vectoriser = CountVectorizer().fit(synsets[offset].gloss for offset in splits["train"])
    folder.mkdir(parents=True, exist_ok=True)
    for split, members in splits.items():
        counts = vectoriser.transform(synsets[offset].gloss for offset in members)
        rows = [
            [at for at, label in enumerate(labels) if label in ancestors(offset)]
            for offset in members
        ]
        write_split(folder / f"{split}.txt.xz", counts, rows, len(labels))

    links = [
        f"{name[child]}\t{name[parent]}\n"
        for child in labels
        for parent in synsets[child].parents
        if parent in name
    ]
    (folder / "hypernyms.tsv").write_text("".join(["child\tparent\n", *links]), encoding="utf-8")
    (folder / "labels.txt").write_text(
        "".join(f"{text}\n" for text in name.values()), encoding="utf-8"
    )
    (folder / "LICENSE.txt").write_text(notice, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nouns", type=Path, help="WordNet's data.noun")
    build(parser.parse_args().nouns, BUNDLED)
