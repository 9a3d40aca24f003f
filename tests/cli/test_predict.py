import gzip
import io
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Queue
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import Parabel, PopularLabels
from hypergraph_xmc.cli.main import main

TRAIN = "__label__w red grape wine\n__label__b rye loaf\n__label__c goat milk\n" * 8
TRAIN += "__label__w __label__c wine milk\n"
NAMES = "uri,label_en,label_de\nw,=wine,Wein\nb,bread,Brot\nc,cheese,Käse\n"


@pytest.fixture
def model(write):
    corpus = hx.load_corpus(write(TRAIN), label_names=write(NAMES, "names.csv"), language="en")
    (model := Parabel(n_trees=1).fit(corpus)).save("m.hxmc")
    write("id,text\nd1,rye loaf\nd2,grape wine\n", "new.csv")
    return model


def lines(run):
    assert run.status == 0, run.err
    return [json.loads(line) for line in run.out.splitlines()]


def firsts(records, key="name"):
    return [record["labels"][0][key] for record in records]


def pipe_in(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))


def test_ids_come_last_and_only_when_asked(hxmc, model):
    for option, more in ([], {}), (["--ids"], {"id": "b"}):
        row = hxmc("predict", "m.hxmc", "new.csv", "--out", "p", *option).table(
            "p/predictions.csv"
        )[0]
        expected = {"example": "d1", "rank": "1", "label": "bread", "score": row["score"]} | more
        assert list(row.items()) == list(expected.items())


@pytest.mark.parametrize(
    "content", ["rye\n\nwine\n" * 900, "id,text,labels\nd1,rye,b\n", "rye\t<b>\n"], ids=len
)
def test_streamed_lines_equal_the_results_of_a_whole_read(hxmc, write, model, monkeypatch, content):
    whole = hxmc("predict", "m.hxmc", write(content), "--json").json["results"]
    assert whole[0]["labels"][0] == {
        "id": "b",
        "name": "bread",
        "score": pytest.approx(0.9, abs=0.1),
    }
    pipe_in(monkeypatch, content)
    for source in write(content), write(gzip.compress(content.encode()), "new.gz"), "-":
        assert lines(hxmc("predict", "m.hxmc", source, "--out", "-")) == whole
    assert not Path("-").exists()


def test_features_are_streamed_and_other_formats_are_read_whole(hxmc, write, monkeypatch):
    Parabel(n_trees=1).fit(np.eye(2), ["a", "b"]).save("m.hxmc")
    sparse.save_npz("new.npz", sparse.eye_array(2, format="csr"))
    pipe_in(
        monkeypatch,
        "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute x real\n@attribute y real\n@data\n0,1,0\n1,0,1\n",
    )
    for source in write("2 2 2\n0 0:1\n1 1:1\n"), "new.npz", "-":
        assert firsts(lines(hxmc("predict", "m.hxmc", source, "--out", "-"))) == ["a", "b"]


def test_a_line_alone_on_a_pipe_is_answered_at_once(model, monkeypatch):
    ends, written, flushed = os.pipe(), [], Queue()
    output = SimpleNamespace(write=written.append, flush=lambda: flushed.put(written[-1]))
    with open(ends[0]) as reader, ThreadPoolExecutor(1) as pool, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", reader)
        patch.setattr(sys, "stdout", output)
        with open(ends[1], "wb", buffering=0) as writer:
            status = pool.submit(main, ["predict", "m.hxmc", "-", "--out", "-"])
            for row, (text, label) in enumerate([(b"rye\n", "b"), (b"wine\n", "w")]):
                writer.write(text)
                record = json.loads(flushed.get(timeout=120))
                assert (record["example"], firsts([record], "id")) == (row, [label])
        assert status.result() == 0


def test_names_and_languages_take_effect(hxmc, write, model):
    def shown(*options):
        return firsts(lines(hxmc("predict", "m.hxmc", "new.csv", "--out", "-", *options)))

    assert shown() == ["bread", "=wine"]
    assert shown("--language", "de") == ["Brot", "Wein"]
    other = write("uri,label_fr,label_it\nb,pain,pane\nw,vin,vino\nx,eau,acqua\n", "other.csv")
    assert shown("--label-names", other, "--language", "it") == ["pane", "vino"]


def test_reasons_reach_the_file_the_terminal_and_the_json(hxmc, model):
    run = hxmc("predict", "m.hxmc", "new.csv", "-k", 1, "--explain", "--out", "p")
    rows = run.table("p/explanations.csv")
    assert list(rows[0]) == ["example", "label", "kind", "evidence", "weight"]
    found = {tuple(row.values())[:4] for row in rows}
    assert {("d1", "bread", "term", "rye"), ("d2", "'=wine", "term", "grape")} <= found
    assert "grape" in run.out
    reasons = firsts(
        lines(hxmc("predict", "m.hxmc", "new.csv", "--explain", "--out", "-")), "reasons"
    )
    assert {reason["evidence"] for reason in reasons[0]} == {"rye", "loaf"}


def test_a_label_beneath_one_that_missed_its_threshold_is_explained_too(hxmc, write, model):
    model.thresholds_ = np.array([1e-4 if label == "w" else 2.0 for label in model.label_ids_])
    model.save("m.hxmc")
    run = hxmc("predict", "m.hxmc", write("rye loaf wine\n"), "--tuned", "--explain", "--out", "-")
    assert firsts(lines(run), "reasons")[0][0]["evidence"] == "wine"


def test_tuned_falls_back_on_the_single_threshold(hxmc, model):
    model.threshold_ = 0.001
    model.save("m.hxmc")
    run = hxmc("predict", "m.hxmc", "new.csv", "--tuned", "--out", "-")
    assert ([len(record["labels"]) for record in lines(run)], "0.001" in run.err) == ([3, 3], True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict m.hxmc new.csv --tuned", "--tune-thresholds"),
        ("predict m.hxmc new.csv --tuned --threshold 0.1", "no --threshold"),
        ("predict popular.hxmc absent.txt --explain", "cannot explain"),
        ("predict m.hxmc - --out -", "standard input, line 2"),
        ("train new.csv --out -", "Only predict"),
        ("predict m.hxmc new.csv --out --json", "--out"),
    ],
)
def test_mistakes_are_named(hxmc, model, monkeypatch, arguments, message):
    PopularLabels().fit(["a"], ["b"]).save("popular.hxmc")
    pipe_in(monkeypatch, "rye\t<b>\nwine\tw\n")
    run = hxmc(*arguments.split())
    assert (run.status, run.out, message in run.err) == (2, "", True), run.err
    assert not Path("-").exists()
