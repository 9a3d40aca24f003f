"""One turn of the loop through the commands: accept, review, update, compare and audit."""

import csv
import json
from pathlib import Path

import pytest
from matplotlib.image import imread

import hypergraph_xmc as hx
from tests.samples import topical, worded

NAMES = "dry wine", "Bach, Johann", "=sum", "ale", "rye bread", "a=b", "billing", "tea"
X, Y = topical(1500, len(NAMES), words_per_label=3)
TEXTS, LABELS = worded(X), [[NAMES[at] for at in row] for row in Y.tolil().rows]


def save(name, header, rows, **dialect):
    with open(name, "w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, **dialect).writerows([header, *rows])
    return name


def corpus_file(name, rows):
    cells = ((f"d{row}", TEXTS[row], json.dumps(LABELS[row])) for row in rows)
    return save(name, ("id", "text", "labels"), cells)


@pytest.fixture
def old(hxmc):
    assert hxmc("train", corpus_file("train.csv", range(300)), "--out", "old").status == 0
    return "old"


def test_corrections_go_from_a_spreadsheet_into_a_better_model(hxmc, old):
    new = corpus_file("new.csv", range(300, 900))
    run = hxmc("predict", old, new, "--precision=0.97", "--out=sorted", "--json", "--ids")
    accepted, review = (run.table(f"sorted/{name}.csv") for name in ("accepted", "review"))
    assert list(accepted[0]) == ["example", "label", "score", "id"]
    assert list(review[0]) == ["example", "text", "suggestions", "labels"]
    examples = [*{row["example"] for row in accepted}, *(row["example"] for row in review)]
    assert sorted(examples) == sorted(f"d{row}" for row in range(300, 900))
    assert (run.json["accepted_labels"], run.json["to_review"]) == (len(accepted), len(review))
    python = hx.triage(hx.load(old), TEXTS[300:900], 0.97)
    assert [row["example"] for row in review] == [f"d{300 + row}" for row in python.review]

    assert "No example has a label" in hxmc("update", old, "sorted/review.csv").err
    for row in review[:50]:
        row["labels"] = "|".join(LABELS[int(row["example"][1:])])
    save("done.csv", review[0], (row.values() for row in review), delimiter=";")
    run = hxmc("update", old, "done.csv", "--out=new", "--json")
    assert (run.json["new_examples"], run.json["new_labels"]) == (50, 0)
    assert f"without a label were left out: {len(review) - 50}." in run.err

    run = hxmc(
        "evaluate", "new", corpus_file("test.csv", range(900, 1500)), "--against", old, "--out=e"
    )
    first = run.table("e/differences.csv")[0]
    assert list(first) == "measure label old new difference low high verdict".split()
    assert json.loads(Path("e/metrics.json").read_text())["verdict"] == first["verdict"]
    assert "95% interval" in run.out


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["dry wine", "Bach, Johann", "ale"], {"dry wine", "Bach, Johann", "ale"}),
        (["ale, tea", "dry wine"], {"ale", "tea", "dry wine"}),
        (["ale tea", "billing"], {"ale", "tea", "billing"}),
        (["ale", "tea", "green salad"], {"ale", "tea", "green salad"}),
    ],
)
def test_the_models_labels_show_what_separates_those_that_a_person_types(cells, labels):
    path = save("typed.csv", ("text", "labels"), (("some words", cell) for cell in cells))
    assert set(hx.load_corpus(path, known_labels=NAMES).label_names) == labels
    with pytest.raises(hx.InputError, match="one label or several"):
        hx.load_corpus(path)


def test_a_stream_marks_what_is_accepted_and_what_fits_no_label(hxmc, old, write):
    texts = write("\n".join(["w0 w1 w2"] * 20 + ["nothing known here"] * 20))
    run = hxmc("predict", old, texts, "--precision=0.9", "--out", "-")
    first, *_, last = map(json.loads, run.out.splitlines())
    assert (first["accepted"], [one["name"] for one in first["labels"]]) == (True, ["dry wine"])
    assert (last["accepted"], last["misfit"], "misfit" in first) == (False, True, False)
    assert "has drifted" in run.err
    run = hxmc("predict", old, texts, "--out=plain", "--json")
    assert run.json["drifted"]
    assert {row["text"] for row in run.table("plain/misfits.csv")} == {"nothing known here"}


def test_without_a_promise_everything_is_reviewed(hxmc, old):
    run = hxmc("predict", old, "train.csv", "--precision=0.9999", "--out=o", "--json")
    assert (run.table("o/accepted.csv"), len(run.table("o/review.csv"))) == ([], 300)
    assert f"about {run.json['examples_needed']:,} more" in run.err
    assert "no other" in hxmc("predict", old, "train.csv", "--precision=0.9", "--tuned").err


def test_labels_are_retired_and_merged_with_no_data_and_slips_are_noticed(hxmc, old):
    changes = "--retire=tea", "--merge", "a=b=ale", "--merge", "dry wine = wine"
    assert hxmc("update", old, *changes, "--out=new", "--json").json["labels"] == 6
    names = {name for name, _ in hx.load("new").rank(TEXTS[0], 20).named()[0]}
    assert names == {*NAMES, "wine"} - {"tea", "a=b", "dry wine"}
    batch = save("batch.csv", ("text", "label"), [("w18 w19", "biling"), ("w9", "ale")])
    assert "'biling' like 'billing'" in hxmc("update", old, batch).err
    assert "OLD=NEW" in hxmc("update", old, "--merge=ale").err
    assert "--retire or --merge" in hxmc("update", old).err


def test_an_audit_lists_suspects_and_draws_confusions(hxmc):
    rows = [(f"d{row}", TEXTS[row], "|".join(LABELS[row])) for row in range(600)]
    rows[::2] = ((*row[:2], row[2].replace("ale", "beer")) for row in rows[::2])
    rows.append(("wrong", "w0 w1 w2", "tea"))
    run = hxmc("audit", save("all.csv", ("id", "text", "labels"), rows), "--out=a")
    first = [list(row.values())[:3] for row in run.table("a/suspects.csv")[:5]]
    assert ["wrong", "tea", "dry wine"] in first
    assert {*list(run.table("a/similar_labels.csv")[0].values())[:2]} == {"ale", "beer"}
    red, green, blue = imread("a/confusions.png")[..., :3].reshape(-1, 3).T
    assert sum((red > 0.75) & (green < 0.3) & (abs(green - blue) < 0.01)) > 200
