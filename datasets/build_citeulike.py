"""Build the `citeulike` corpus from citeulike-t (Wang, Chen and Li, 2013).

Each article is an example. Its features are the TF-IDF of its bag of words, and its labels are
those of its tags that were given to at least two articles.
"""

from pathlib import Path

import numpy as np
from preparing import download, one_hot, parser_for, random_split, write_lines, write_split
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

ADDRESS = (
    "https://raw.githubusercontent.com/js05212/citeulike-t/5bef3fb6c4b1602bdba4273981eec7d60de05d57"
)
SOURCES = "mult.dat", "tag-item.dat", "tags.dat"
WORDS, FEWEST_USES = 20_000, 2


def read_lists(path: Path) -> list[list[str]]:
    """Return the items of each line of a file in which every line begins with their number."""
    lines = [line.split() for line in path.read_text(encoding="utf-8").splitlines()]
    for number, fields in enumerate(lines, 1):
        if fields[:1] != [str(len(fields) - 1)]:
            raise ValueError(f"Line {number} of {path} does not begin with its number of items.")
    return [fields[1:] for fields in lines]


def read_counts(path: Path) -> sparse.csr_array:
    """Return the articles × words matrix of a file of `word:count` lists."""
    bags = read_lists(path)
    words, counts = np.array([entry.split(":") for bag in bags for entry in bag], int).T
    return sparse.csr_array((counts, words, np.cumsum([0, *map(len, bags)])), (len(bags), WORDS))


def build(bags: Path, articles_by_tag: Path, tag_names: Path, folder: Path) -> None:
    """Write the splits and the label names."""
    counts = read_counts(bags)
    by_tag = one_hot((map(int, row) for row in read_lists(articles_by_tag)), counts.shape[0])
    tags = np.flatnonzero(by_tag.sum(axis=1) >= FEWEST_USES)
    labels = by_tag[tags].T.tocsr()
    usable = np.flatnonzero((labels.sum(axis=1) > 0) & (counts.sum(axis=1) > 0))

    splits = {split: usable[rows] for split, rows in random_split(len(usable)).items()}
    tfidf = TfidfTransformer(sublinear_tf=True).fit(counts[splits["train"]])
    for split, rows in splits.items():
        write_split(folder / f"{split}.txt.gz", tfidf.transform(counts[rows]), labels[rows])
    names = tag_names.read_text(encoding="utf-8").split("\n")
    write_lines(folder / "labels.txt", (names[tag].strip() for tag in tags))


if __name__ == "__main__":
    out = parser_for("citeulike", __doc__).parse_args().out
    build(*(download(f"{ADDRESS}/{name}") for name in SOURCES), out)
