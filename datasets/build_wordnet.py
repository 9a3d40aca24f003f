"""Build the `wordnet` corpus from Debian's `wordnet-base` package.

Each noun synset is an example. Its features are the TF-IDF of its gloss, and its labels are all its
hypernyms except the most general ones, which nearly every example would share.
"""

from collections import Counter
from pathlib import Path

from preparing import one_hot, parser_for, random_split, write_lines, write_split
from sklearn.feature_extraction.text import TfidfVectorizer
from wordnet_nouns import ancestors_of, hypernym_table, read_nouns

TOO_GENERAL = 24


def build(nouns: Path, folder: Path, too_general: int = TOO_GENERAL) -> None:
    """Write the splits, the label names and the true taxonomy."""
    synsets, _ = read_nouns(nouns)
    ancestors = ancestors_of(synsets)
    uses = Counter(label for offset in synsets for label in sorted(ancestors[offset]))
    labels = sorted(label for label, _ in uses.most_common()[too_general:])
    columns = {label: column for column, label in enumerate(labels)}
    examples = [offset for offset in synsets if columns.keys() & ancestors[offset]]

    rows = ([columns[label] for label in columns.keys() & ancestors[one]] for one in examples)
    truth, splits = one_hot(rows, len(labels)), random_split(len(examples))
    glosses = [synsets[offset].gloss for offset in examples]
    tfidf = TfidfVectorizer(sublinear_tf=True).fit(glosses[row] for row in splits["train"])
    features = tfidf.transform(glosses)
    for split, members in splits.items():
        write_split(folder / f"{split}.txt.gz", features[members], truth[members])
    names = {offset: f"{synsets[offset].word}.{offset}" for offset in labels}
    write_lines(folder / "labels.txt", names.values())
    write_lines(folder / "hypernyms.tsv", hypernym_table(synsets, names))


if __name__ == "__main__":
    parser = parser_for("wordnet", __doc__)
    parser.add_argument("nouns", type=Path, help="WordNet's data.noun")
    arguments = parser.parse_args()
    build(arguments.nouns, arguments.out)
