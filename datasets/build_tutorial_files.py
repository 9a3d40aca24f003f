"""Build the files of the tutorials, from Debian's `wordnet-base` package and from networkx.

Each noun below `food` is a text, made of its name and its definition. Its labels are all its
hypernyms below `food`.
"""

import argparse
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import networkx as nx
import numpy as np
from wordnet_nouns import ancestors_of, read_nouns

from hypergraph_xmc.io.datasets.corpora import FOLDER

# WordNet has two senses of food: nutrient, and solid food.
ROOTS = {"00021265", "07555863"}
TEST_SHARE = 0.2


def write_table(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write one of the files."""
    with (FOLDER / name).open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])


def build_foods(nouns: Path) -> None:
    """Write the two splits, the vocabulary and WordNet's licence notice."""
    synsets, notice = read_nouns(nouns)
    ancestors = ancestors_of(synsets)

    def name(offset: str) -> str:
        return synsets[offset].word.replace("_", " ")

    def ids(offsets: Iterable[str]) -> str:
        return ";".join(f"n{offset}" for offset in sorted(foods.intersection(offsets)))

    foods = {offset for offset in synsets if ROOTS & ancestors[offset]} - ROOTS
    examples = sorted(offset for offset in foods if ids(ancestors[offset]))
    is_test = np.random.default_rng(0).random(len(examples)) < TEST_SHARE
    for split, chosen in ("train", ~is_test), ("test", is_test):
        rows = (
            (f"{name(offset)}: {synsets[offset].gloss}", ids(ancestors[offset]))
            for offset in np.array(examples)[chosen]
        )
        write_table(f"foods-{split}.csv", ("text", "labels"), rows)
    labels = sorted(foods & set().union(*map(ancestors.get, examples)))
    rows = ((f"n{offset}", name(offset), ids(synsets[offset].parents)) for offset in labels)
    write_table("foods-vocabulary.csv", ("id", "name", "parents"), rows)
    (FOLDER / "foods-LICENSE.txt").write_text(notice, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nouns", type=Path, help="WordNet's data.noun")
    FOLDER.mkdir(exist_ok=True)
    build_foods(parser.parse_args().nouns)
    edges = nx.les_miserables_graph().edges(data="weight")
    write_table("miserables.csv", ("source", "target", "weight"), edges)
