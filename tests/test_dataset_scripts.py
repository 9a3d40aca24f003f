"""The scripts in `datasets/` turn tiny made-up sources into files that the package can read."""

import json
import lzma
import tarfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

import hypergraph_xmc as hx
from hypergraph_xmc.runtime.errors import InputError


@pytest.fixture
def script(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "datasets")
    monkeypatch.chdir(tmp_path)
    return import_module


def written(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def lines_of(name):
    return Path(name).read_text(encoding="utf-8").splitlines()


def test_wordnet_drops_the_most_general_labels_and_the_rows_left_without_one(script):
    nouns = [
        ("entity", None),
        ("animal", 0),
        ("dog", 1),
        ("cat", 1),
        ("pug", 2),
        ("collie", 2),
        ("manx", 3),
    ]
    rows = (
        f"{at:08} 03 n 01 {word} 0 "
        + ("000" if up is None else f"001 @ {up:08} n 0000")
        + f" | some {word}  \n"
        for at, (word, up) in enumerate(nouns)
    )
    script("build_wordnet").build(
        written("data.noun", "  1 A notice.\n" + "".join(rows)), Path("out"), too_general=1
    )
    assert lines_of("out/labels.txt") == ["animal.00000001", "dog.00000002", "cat.00000003"]
    assert lines_of("out/hypernyms.tsv")[1:] == [
        "dog.00000002\tanimal.00000001",
        "cat.00000003\tanimal.00000001",
    ]
    train, test = (hx.load_corpus(f"out/{split}.txt.gz") for split in ("train", "test"))
    assert (train.n_examples, test.n_examples) == (4, 1)
    assert (train.labels.sum(axis=0) + test.labels.sum(axis=0)).tolist() == [5, 2, 1]
    # The test row's own word is unknown, since the vocabulary comes from the training rows.
    assert test.features.nnz == 1


def test_bibtex_takes_the_rows_in_the_first_column_of_each_split_file(script):
    rows = sparse.csc_array(np.eye(4))
    savemat("bibtex.mat", {"data": {"X": rows[:3], "Xt": rows[3:], "Y": rows[:3], "Yt": rows[3:]}})
    splits = written("train", "4 1\n1 2\n2 3\n"), written("test", "3 4\n")
    script("build_bibtex").build(Path("bibtex.mat"), *splits, Path("out"))
    train, test = (hx.load_corpus(f"out/{split}.txt.gz") for split in ("train", "test"))
    assert train.features.indices.tolist() == train.labels.indices.tolist() == [0, 1, 3]
    assert test.features.indices.tolist() == test.labels.indices.tolist() == [2]


def test_citeulike_drops_rare_tags_and_articles_without_a_tag_or_a_word(script):
    bags = written("mult.dat", "2 7:3 2:1\n" * 5 + "0\n1 9:1\n")
    tags = written("tag-item.dat", "4 0 1 2 5\n1 6\n2 3 4\n"), written("tags.dat", "a\nonce\nb\n")
    script("build_citeulike").build(bags, *tags, Path("out"))
    assert lines_of("out/labels.txt") == ["a", "b"]
    train, test = (hx.load_corpus(f"out/{split}.txt.gz") for split in ("train", "test"))
    assert (train.n_examples, test.n_examples) == (4, 1)
    assert (train.labels.sum(axis=0) + test.labels.sum(axis=0)).tolist() == [3, 2]
    weights = np.array([1, 1 + np.log(3)])
    assert test.features.data == pytest.approx(weights / np.linalg.norm(weights), abs=1e-3)


def test_citeulike_refuses_lines_that_do_not_begin_with_their_length(script):
    with pytest.raises(ValueError, match="Line 2"):
        script("build_citeulike").read_lists(written("tag-item.dat", "1 4\n5 6\n"))


@pytest.mark.parametrize("test_folder", ["test", "test/gold-standard-testset"])
def test_tibsid_keeps_english_records_and_the_subjects_of_all_three_splits(script, test_folder):
    def record(place, number, name):
        subject = {"@id": f"gnd:{number}"}
        own = {"title": ["Rye", "bread"], "abstract": "How\tto\nbake.", "dcterms:subject": subject}
        written(f"data/{place}/1.jsonld", json.dumps({"@graph": [subject | {"sameAs": name}, own]}))

    record("train/Book/en", "3-1", "Brot")
    record("train/Book/de", "4-1", "Mehl")
    record("dev/Thesis/en", "2-1", "Öl")
    record(f"{test_folder}/Article/en", "1-1", "Roggen")
    script("build_tibsid").build(Path("data"), Path("out"))
    assert (
        lzma.decompress(Path("out/train.tsv.xz").read_bytes())
        == b"Rye bread How to bake.\t<https://d-nb.info/gnd/3-1>\n"
    )
    test = hx.load_corpus("out/test.tsv.xz", label_names="out/subjects.tsv")
    assert test.label_names == ("Roggen", "Öl", "Brot")
    assert test.labels.toarray().tolist() == [[1, 0, 0]]
    with pytest.raises(FileNotFoundError, match="holds no records"):
        script("build_tibsid").build(Path("elsewhere"), Path("out"))


def test_cooking_keeps_its_last_lines_for_the_test(script):
    lines = [
        "__label__bread Why knead?",
        "__label__oil __label__wok Which oil?",
        "__label__egg Soufflé?",
    ]
    with tarfile.open("cooking.tar.gz", "w:gz") as archive:
        archive.add(written("cooking.stackexchange.txt", "\n".join(lines) + "\n"))
    script("build_cooking").build(Path("cooking.tar.gz"), Path("out"), test_lines=1)
    assert (lines_of("out/train.txt"), lines_of("out/test.txt")) == (lines[:2], lines[2:])


def test_clinc150_leaves_out_the_validation_and_out_of_scope_queries(script):
    splits = {
        "train": [["wake me", "alarm"]],
        "val": [["ring", "alarm"]],
        "test": [["hi", "greeting"]],
        "oos_test": [["why", "oos"]],
    }
    script("build_clinc150").build(written("data_full.json", json.dumps(splits)), Path("out"))
    assert lines_of("out/train.txt") == ["__label__alarm wake me"]
    assert lines_of("out/test.txt") == ["__label__greeting hi"]


def test_fetching_goes_on_after_a_failure_and_skips_files_without_a_checksum(script, monkeypatch):
    asked, fetching = [], script("fetch_unchanged")

    def fetch(file):
        asked.append(file)
        if len(asked) == 1:
            raise InputError("It is gone.")

    monkeypatch.setattr(fetching, "fetch", fetch)
    assert fetching.fetch_all() == ["It is gone."]
    assert "graphs/dblp_prone/dblp.cmty" in asked
    assert "xmc/eurlex-4k.tar.gz" not in asked
