import io
import json

import pytest

TRAIN = "".join(
    f"__label__{first} __label__{second} {text}\n"
    for first, second, text in [
        ("=wine", "[red]drink", "red grape wine"),
        ("it's", "[red]drink", "cold hop beer"),
        ("bread", "food", "rye loaf bread"),
    ]
    * 8
)


@pytest.fixture
def model(hxmc, write):
    run = hxmc(
        "train",
        write(TRAIN, "train.txt"),
        "--out",
        "model",
        "--set",
        "leaf_size=2",
        "--set",
        "arity=2",
        "--tune-thresholds",
        "--json",
    )
    assert [run.json[key] for key in ("examples", "features", "labels")] == [24, 35, 5]
    return "model"


def test_a_catalogued_corpus_is_trained_and_tested_on_its_splits(hxmc):
    assert (
        hxmc("train", "wordnet-animals", "--model", "plt", "--out", "m", "--json").json["examples"]
        == 3213
    )
    run = hxmc("evaluate", "m", "wordnet-animals", "--out", "e", "--json")
    assert run.json["examples"] == 803
    assert run.json["p@5"] > 0.8
    assert len(run.table("e/per_label.csv")) == 1059
    assert "PSnDCG@k" in hxmc("evaluate", "m/model.hxmc", "wordnet-animals").out


@pytest.mark.parametrize(
    "content",
    [
        "some wine\n\na loaf\n",
        "\ufeffsome wine\r\n\r\na loaf",
        "__label__x some wine\n__label__y\n__label__y a loaf\n",
    ],
)
def test_new_text_comes_from_a_file_or_standard_input(hxmc, write, model, monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    for source in (write(content, "new.txt"), "-"):
        run = hxmc("predict", model, source, "--top-k", 2, "--out", "p")
        rows = run.table("p/predictions.csv")
        assert [(row["example"], row["rank"]) for row in rows] == [
            (a, b) for a in "012" for b in "12"
        ]
        assert {row["label"] for row in rows[:2] + rows[4:]} == {
            "'=wine",
            "[red]drink",
            "bread",
            "food",
        }
        assert "[red]drink" in run.out


@pytest.mark.parametrize("option", [["--threshold", 0.6], ["--tuned"]])
def test_thresholds_keep_the_labels_that_apply_under_the_inputs_ids(hxmc, write, model, option):
    run = hxmc(
        "predict", model, write("id,text\nd7,rye loaf bread\n", "new.csv"), *option, "--out", "p"
    )
    assert {(row["example"], row["label"]) for row in run.table("p/predictions.csv")} == {
        ("d7", "bread"),
        ("d7", "food"),
    }


def test_a_tree_is_printed_and_exported(hxmc, model):
    assert hxmc("tree", model, "--depth", 0).out.startswith("5 labels: [red]drink, ")
    nodes = json.loads(hxmc("tree", model, "--format", "json").out)
    assert sorted(node["label"] for node in nodes if "label" in node) == [
        "=wine",
        "[red]drink",
        "bread",
        "food",
        "it's",
    ]
    newick = hxmc("tree", model, "--format", "newick").out
    assert ("'it''s'" in newick, newick.count("("), newick[-3:]) == (True, len(nodes) - 5, ");\n")
    header, root, *lines = hxmc("tree", model, "--format", "napkinxc").out.splitlines()
    assert (header, root) == (f"5 {len(nodes)}", "-1 0")
    assert sorted(line.split()[2] for line in lines if line.count(" ") == 2) == list("01234")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train train.txt --model lable-tree", "label-tree"),
        ("train train.txt --set trees=2", "n_trees"),
        ("train train.txt --set n_trees", "NAME=VALUE"),
        ("train train.txt --set C=-1", "C must"),
        ("train train.txt --model popular --dim 3", "has no setting"),
        ("predict model other.csv", "which column"),
        ("predict model wordnet-animals", "trained on text"),
        ("predict model train.txt --threshold 50", "from 0 to 1"),
        ("predict train.txt train.txt", "not a whole"),
        ("evaluate model train.txt --format text", "No example has a label"),
        ("tree model --member 9", "below 3"),
    ],
)
def test_mistakes_are_named(hxmc, write, model, arguments, message):
    write("review,reply\nfine wine here,thank you kindly\n", "other.csv")
    run = hxmc(*arguments.split())
    assert (run.status, message in run.err) == (2, True), run.err


def test_a_label_embeddings_taxonomy_prints_as_a_tree(hxmc, write):
    assert hxmc("labels", write(TRAIN), "--no-plot", "--out", "labels").status == 0
    assert "3 labels: [red]drink, " in hxmc("tree", "labels").out
