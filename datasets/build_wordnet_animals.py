"""Build the bundled `wordnet-animals` corpus from Debian's `wordnet-base` package.

Each synset below `animal` is an example. Its features are the term counts of its gloss, and its
labels are all its hypernyms up to `animal`.
"""

import argparse
from collections import Counter
from pathlib import Path

from preparing import one_hot, random_split, write_lines, write_split
from sklearn.feature_extraction.text import CountVectorizer
from wordnet_nouns import ancestors_of, hypernym_table, read_nouns

from hypergraph_xmc.io.datasets.corpora import BUNDLED

ANIMAL = "00015388"


def build(nouns: Path, folder: Path) -> None:
    """Write the splits, the label names, the true taxonomy and the licence notice."""
    synsets, notice = read_nouns(nouns)
    ancestors = ancestors_of(synsets)
    examples = [offset for offset in synsets if ANIMAL in ancestors[offset]]
    labels = sorted({ANIMAL, *examples} & set().union(*map(ancestors.get, examples)))
    words = {offset: synsets[offset].word for offset in labels}
    uses = Counter(words.values())
    names = {
        offset: word if uses[word] == 1 else f"{word}.{offset}" for offset, word in words.items()
    }

    rows = ([at for at, label in enumerate(labels) if label in ancestors[one]] for one in examples)
    truth, splits = one_hot(rows, len(labels)), random_split(len(examples))
    glosses = [synsets[offset].gloss for offset in examples]
    counts = CountVectorizer().fit(glosses[row] for row in splits["train"]).transform(glosses)
    for split, members in splits.items():
        write_split(folder / f"{split}.txt.xz", counts[members], truth[members])
    write_lines(folder / "hypernyms.tsv", hypernym_table(synsets, names))
    write_lines(folder / "labels.txt", names.values())
    write_lines(folder / "LICENSE.txt", notice.splitlines())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nouns", type=Path, help="WordNet's data.noun")
    build(parser.parse_args().nouns, BUNDLED)
