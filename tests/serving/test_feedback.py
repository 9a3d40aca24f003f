"""Corrections reach a corpus whole, or not at all."""

import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
import requests
from annif_client import AnnifClient

import hypergraph_xmc as hx
from hypergraph_xmc.serving.feedback import Feedback

LEARN = "v1/projects/recipes/learn"
DOCUMENT = {"text": "Fry an egg", "subjects": [{"uri": "eggs"}]}
EXAMPLES = [('=1+1, "quoted"\tand; more', ["Bach, Johann", "a|b"]), ("crème 绿茶", ["two words"])]
every_form = pytest.mark.parametrize("name", ["f.csv", "f.tsv", "f.jsonl", "feedback"])


def examples_in(path):
    corpus = hx.load_corpus(path)
    labels = ([corpus.label_ids[at] for at in row] for row in corpus.labels.tolil().rows)
    return [(" ".join(text.split()), own) for text, own in zip(corpus.texts, labels, strict=True)]


@every_form
def test_a_crash_at_any_byte_loses_no_earlier_correction(name, tmp_path):
    Feedback(file := tmp_path / name).append(EXAMPLES[:1])
    size = file.stat().st_size
    Feedback(file).append([("being written", ["x"])])
    whole, expected = file.read_bytes(), [(" ".join(text.split()), own) for text, own in EXAMPLES]
    for end in range(size, len(whole) + 1, 3):
        file.write_bytes(whole[:end])
        Feedback(file).append(EXAMPLES[1:])
        assert [one for one in examples_in(file) if one != ("being written", ["x"])] == expected
    assert b"being written" in (tmp_path / f"{name}.cut").read_bytes()


def test_a_full_disk_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    (feedback := Feedback(tmp_path / "f.csv")).append(EXAMPLES)
    before = feedback.file.read_bytes()

    def fail(_):
        raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        feedback.append(EXAMPLES)
    assert feedback.file.read_bytes() == before


@every_form
def test_another_file_is_never_touched(name, write):
    file = write("text,labels\nred wine,a;b", name)
    with pytest.raises(hx.InputError, match="something other than"):
        Feedback(file)
    assert file.read_text() == "text,labels\nred wine,a;b"


def test_what_was_acknowledged_survives_a_kill_and_teaches_the_model(
    start_server, models, tmp_path, hxmc
):
    saved, numbers = [], count()
    with start_server(models / "recipes", "--feedback=f.jsonl") as server:

        def teach(_):
            for number in numbers:
                document = {"text": f"broth {number}", "subjects": [{"uri": "soup", "label": "x"}]}
                try:
                    AnnifClient(server.url + "v1/").learn("recipes", [document])
                except requests.RequestException:
                    return
                saved.append(document["text"])
                if len(saved) >= 100:
                    server.process.kill()

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(teach, range(8)))
    assert len(saved) >= 100
    assert set(saved) <= set(hx.load_corpus("f.jsonl").texts)
    assert hxmc("update", models / "recipes", "f.jsonl", "--out=new").status == 0
    assert hx.load("new").rank("broth", 1).named()[0][0][0] == "soup"


def test_each_project_has_its_corpus_and_only_named_sites_may_write(start_server, models, tmp_path):
    options = "--feedback=f.csv", "--allow-origin=*", "--allow-origin=https://own.example"
    with start_server(models / "recipes", models / "margins", *options) as server:
        for origin, status in ("https://other.example", 403), ("https://own.example", 204):
            assert (
                server.post(LEARN, json=[DOCUMENT], headers={"Origin": origin}).status_code
                == status
            )
        for wrong in DOCUMENT, [DOCUMENT, {"text": "a", "subjects": [{"uri": " "}]}], [1]:
            assert server.post(LEARN, json=wrong).status_code == 400
        assert server.post(LEARN, data={"text": json.dumps([DOCUMENT])}).status_code == 415
        assert examples_in("f-recipes.csv") == [("Fry an egg", ["eggs"])]
        os.rename("f-recipes.csv", "taken.csv")
        titled = DOCUMENT | {"metadata": {"title": "Lunch"}}
        assert server.post(LEARN, json=[titled, {"text": "no subjects"}]).status_code == 204
        assert examples_in("f-recipes.csv") == [("Lunch Fry an egg", ["eggs"])]
    assert (tmp_path / "f-margins.csv").read_text() == "text,labels,time\n"


def test_without_the_option_nothing_is_written(start_server, models, tmp_path):
    before = sorted([*tmp_path.iterdir(), *models.rglob("*")])
    with start_server(models / "recipes") as server:
        assert "--feedback" in server.post(LEARN, json=[DOCUMENT]).json()["detail"]
    assert sorted([*(set(tmp_path.iterdir()) - {tmp_path / "cache"}), *models.rglob("*")]) == before
