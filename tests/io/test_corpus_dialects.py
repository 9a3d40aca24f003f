"""Corpora as other tools write them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hypergraph_xmc as hx

TEXTS = "a quiet walk by the river", "the late train to town", "rain over the hills today"
LABELS = [["calm", "out"], ["travel"], ["out"]]


def listed(corpus):
    return [sorted(corpus.label_names[at] for at in row) for row in corpus.labels.tolil().rows]


def lines(template, join=" ".join):
    rows = zip(TEXTS, LABELS, strict=True)
    return "".join(
        template.format(id=f"d{at}", text=text, labels=join(own)) + "\n"
        for at, (text, own) in enumerate(rows)
    )


RECORDS = [{"text": text, "labels": own} for text, own in zip(TEXTS, LABELS, strict=True)]
FLAGS = pd.DataFrame(
    {"comment_text": TEXTS, "calm": [1, 0, 0], "out": [1, 0, 1], "travel": [0, 1, 0]}
)
DIALECTS = {
    "id, labels and text": lines("{id}\t{labels}\t{text}"),
    "labels and text": lines("{labels}\t{text}"),
    "as a spreadsheet saves them": lines('"{id}"\t"{labels}"\t"{text}"\t'),
    "flags with a gap": FLAGS.replace(0, np.nan).to_csv(na_rep="NA", float_format="%.2f"),
    "text, labels and id": lines("{text}\t{labels}\t{id}", ",".join),
    "fastText with commas": lines(
        "{labels}, {text}", lambda own: ",".join(f"__label__{one}" for one in own)
    ),
    "JSON lines": "".join(json.dumps(record) + "\n\n" for record in RECORDS),
    "a JSON list": json.dumps(RECORDS, indent=1),
    "JSON with strings": lines('{{"title": "{text}", "tags": "{labels}"}}', ";".join),
    "Annif's JSON": "\n".join(
        json.dumps(
            {"text": one["text"], "subjects": [{"uri": uri, "label": "x"} for uri in one["labels"]]}
        )
        for one in RECORDS
    ),
    "JSON flags": FLAGS.to_json(orient="records", lines=True),
    "a column per label": FLAGS.to_csv(),
    "true and false": FLAGS.astype({"calm": bool, "out": float}).to_csv(index=False, sep=";"),
    "numbered columns": f"text,tag1,tag2\n{TEXTS[0]},calm,out\n{TEXTS[1]},travel,\n{TEXTS[2]},,out\n",
    **{
        f"cells of {form.__name__}": "text,labels\n"
        + lines('{text},"{labels}"', lambda own, form=form: str(form(own)))
        for form in (set, tuple, np.array)
    },
    "numpy's strings": "text,labels\n"
    + lines('{text},"{labels}"', lambda own: str(list(np.array(own)))),
    "a database's arrays": "text,labels\n" + lines('{text},"{{{labels}}}"', ",".join),
}


@pytest.mark.parametrize("name", ["data.txt", "labels.txt"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_content_tells_the_format_under_any_name(write, hxmc, dialect, name):
    corpus = hx.load_corpus(path := write(DIALECTS[dialect], name))
    assert (corpus.texts, listed(corpus)) == (TEXTS, LABELS)
    assert hxmc("info", path, "--json").json["examples"] == 3


def test_sentences_are_no_labels_whatever_the_file_is_called(write):
    with pytest.raises(hx.InputError, match="cannot be told"):
        hx.load_corpus(write("We walked by the river.\nThe train was late.\n", "labels.txt"))


def test_edges_between_long_names_are_no_corpus(write, hxmc):
    path = write("Journal of Old Maps\tAnnals of the North Sea\nAnnals of the North Sea\tNature\n")
    assert hxmc("info", path, "--json").json["edges"] == 2


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        (
            "category",
            ["Arts, Crafts", "Arts, Crafts", "Sport"],
            [["Arts, Crafts"], ["Arts, Crafts"], ["Sport"]],
        ),
        ("category", ["Arts, Sport", "Sport"], [["Arts", "Sport"], ["Sport"]]),
        ("labels", ["a,b", "b,e", "c;d"], [["a", "b"], ["b", "e"], ["c;d"]]),
        (
            "labels",
            ["Oslo, city;map", "Oslo, city", "Bergen, city"],
            [["Oslo, city", "map"], ["Oslo, city"], ["Bergen, city"]],
        ),
        ("labels", ["[0, 1, 1]", "[1, 0, 0]"], [["1", "2"], ["0"]]),
        ("labels", ["[0. 1.]", "[1. 0.]"], [["1"], ["0"]]),
    ],
)
def test_a_column_shows_its_separator(write, heading, cells, expected):
    corpus = hx.load_corpus(write(pd.DataFrame({"text": "x", heading: cells}).to_csv(index=False)))
    assert listed(corpus) == expected


@pytest.mark.parametrize(
    ("sign", "expected"), [(";", ["a,b c", "d"]), ("space", ["a,b", "c;d"]), ("none", ["a,b c;d"])]
)
def test_the_separator_can_be_given(write, hxmc, sign, expected):
    path = write('text,labels\nx,"a,b c;d"\n')
    assert listed(corpus := hx.load_corpus(path, label_separator=sign)) == [expected]
    assert not corpus.notes
    assert hxmc("info", path, "--label-separator", sign, "--json").json["labels"] == len(expected)


@pytest.mark.parametrize("sign", "\t,")
@pytest.mark.parametrize("last", ['a 9" nail', 'a nail of 9"', "a nail"])
def test_a_stray_quote_swallows_no_row(write, sign, last):
    texts = '"Stop he said', "plain", last
    corpus = hx.load_corpus(
        write(
            f"text{sign}label\n" + "".join(f"{text}{sign}l{at}\n" for at, text in enumerate(texts))
        )
    )
    assert (corpus.texts, corpus.n_labels) == (texts, 3)
    assert "line 2" in corpus.notes[0]


def test_a_quote_that_ends_within_a_later_cell_is_refused(write):
    with pytest.raises(hx.InputError, match=r"line 2: .* line 3"):
        hx.load_corpus(write('text,label\n"Stop\na 9" nail,x\n'))


def test_annifs_bare_uris_and_its_column_of_subjects(write, roles):
    assert listed(
        hx.load_corpus(write("plain text\thttp://x/1 <http://x/2>\nmore\turn:x:3\n"))
    ) == [["http://x/1", "http://x/2"], ["urn:x:3"]]
    corpus = hx.load_corpus(write("labels,text,subject_uris\nold,x,http://x/1 http://x/2\n"))
    assert (listed(corpus), "not used = 'labels'" in roles()) == (
        [["http://x/1", "http://x/2"]],
        True,
    )


def test_annifs_folder(write, hxmc):
    files = {
        "b.txt": "two\nlines",
        "b.tsv": "<u:1>\tone\n<u:2>\ttwo\n",
        "a.txt": "first",
        "a.key": "a name\n",
        "c.txt": "bare",
        "._a.txt": "\0",
    }
    files["d.json"] = json.dumps(
        {"document_id": "own", "text": "last", "subjects": [{"uri": "u:1"}]}, indent=1
    )
    for name, content in files.items():
        write(content, f"docs/{name}")
    corpus = hx.load_corpus("docs")
    assert (corpus.example_ids, corpus.texts) == (
        ("a", "b", "c", "own"),
        ("first", "two\nlines", "bare", "last"),
    )
    assert listed(corpus) == [["a name"], ["u:1", "u:2"], [], ["u:1"]]
    assert "such as c" in corpus.notes[0]
    assert hxmc("train", "docs", "--out", "fit").status == 0
    assert hxmc("predict", "fit", "docs", "--json").json["results"][3]["example"] == "own"
    Path("none").mkdir()
    assert "is a folder" in hxmc("info", "none").err


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("+1 1:2\n# note\n-1 0:3\n1\n", [["+1"], ["-1"], ["+1"]]),
        ("2.0 1:2\n1.0 0:3\n2.0\n", [["2.0"], ["1.0"], ["2.0"]]),
        ("cat,dog 1:2\ndog 0:3 # why\ncat\n", [["cat", "dog"], ["dog"], ["cat"]]),
        ("2 qid:1 1:2\n0 qid:1 0:3\n2 qid:2\n", [["2"], ["0"], ["2"]]),
    ],
)
def test_libsvm(write, content, labels):
    corpus = hx.load_corpus(write(content, "labels.svm"))
    assert (corpus.features.toarray().tolist(), listed(corpus)) == (
        [[0, 2], [3, 0], [0, 0]],
        labels,
    )


def test_libsvm_sorted_by_label_and_its_faults(write):
    assert hx.load_corpus(write("1 0:1\n" * 300 + "-1 1:1\n")).label_names == ("-1", "1")
    for content, message in (
        ("+1 0:1\n0.37 0:1\n", "line 2: .*regression"),
        ("+1 0:1\n\n-1 0:1\n-1 0:x\n", "line 4: '0:x'"),
    ):
        with pytest.raises(hx.InputError, match=message):
            hx.load_corpus(write(content))


ARFF = """% made up
@RELATION 'walks: -C -2'
@attribute "sky, today" { clear , 'it\\'s grey' }
@attribute km\tREAL [0, 99] % how far
@attribute day DATE "yyyy-MM-dd HH:mm"
@attribute 'don\\'t' {0,1}
@attribute out {no,yes}
@data
"""


@pytest.mark.parametrize(
    "rows",
    [
        "'it\\'s grey',2.5,\"2020-01-01 10:00\",1,no\nclear,0,?,0,yes\n",
        '"it\'s grey"\t2.5 ?\t1 no, {2}\n% skipped\nclear, 0, ?, 0, yes,\n',
        "'it\\'s grey',2.5,,1,no\nclear, ,,0,yes\n",
        "{0 'it\\'s grey',1 2.5, 3 1}, {0.5}\n{4 yes}\n",
        "{0 'it\\'s grey',1 2.5,3 1}\nclear,0,?,0,yes % mixed\n",
    ],
)
def test_arff(write, rows):
    corpus = hx.load_corpus(write(ARFF + rows))
    assert corpus.features.toarray().tolist() == [[0, 1, 2.5], [1, 0, 0]]
    assert listed(corpus) == [["don't"], ["out"]]
    assert ("weights ignored: 1" in " ".join(corpus.notes)) == ("{2}" in rows or "{0.5}" in rows)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("clear,1,?,0\n", "4 values for 5"),
        ("fog,1,?,0,no\n", "'fog' is no value"),
        ("{9 1}\n", "sparse row"),
        ("'clear,1\n", "quote"),
    ],
)
def test_arff_errors_name_the_line(write, rows, message):
    with pytest.raises(hx.InputError, match=f"line 9: .*{message}"):
        hx.load_corpus(write(ARFF + rows))


FEATURES, MATRIX = np.array([[1.5, 0], [0, 2], [3, 1]]), np.array([[1, 0, 1], [0, 1, 0], [0, 0, 1]])


def test_arrays_are_told_by_their_values_before_their_names(write):
    np.save("label-features.npy", FEATURES)
    np.save("y.npy", MATRIX)
    np.save("classes.npy", np.array(["b", "a", "b"]))
    np.savez("both.npz", X=FEATURES, y=MATRIX)
    np.savetxt("flags.csv", MATRIX, "%d", ",", header="p,q,r", comments="")
    for corpus in (
        hx.load_corpus("label-features.npy", labels="y.npy"),
        hx.load_corpus("both.npz"),
        hx.load_corpus("label-features.npy", labels="flags.csv"),
    ):
        assert (corpus.features.toarray().tolist(), corpus.labels.toarray().tolist()) == (
            FEATURES.tolist(),
            MATRIX.tolist(),
        )
    for labels in "classes.npy", write("label\nb\na\nb\n"):
        assert listed(hx.load_corpus("label-features.npy", labels=labels)) == [["b"], ["a"], ["b"]]


@pytest.mark.parametrize(
    "labels",
    [
        MATRIX.astype(str),
        MATRIX.astype(str).tolist(),
        2 * MATRIX - 1,
        (2 * MATRIX - 1).tolist(),
        pd.DataFrame(MATRIX).astype(str),
    ],
)
def test_a_label_matrix_of_strings_or_signs(labels):
    assert hx.classifiers.PopularLabels().fit(FEATURES, labels).label_counts_.tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    "labels", [np.array([[7], [2], [7]]), pd.DataFrame({"y": [7, 2, 7]}), [[7], [2], [7]]]
)
def test_labels_as_one_column(labels):
    assert hx.classifiers.PopularLabels().fit(FEATURES, labels).label_names_ == ("2", "7")


def test_several_files_are_one_corpus(write, hxmc):
    first, second = write("__label__z one\n", "1.txt"), write("text,labels\ntwo,a;z\n", "2.csv")
    corpus = hx.load_corpus([first, second])
    assert (corpus.texts, listed(corpus)) == (("one", "two"), [["z"], ["a", "z"]])
    assert hxmc("train", first, second, "--json").json["examples"] == 2
    assert hx.classifiers.PopularLabels().fit([first, second]).n_examples_ == 2
    narrow, wide = write("0 0:1\n", "3.txt"), write("11 2:5\n", "4.txt")
    corpus = hx.load_corpus([narrow, wide])
    assert (corpus.features.toarray().tolist(), corpus.labels.indices.tolist()) == (
        [[1, 0, 0], [0, 0, 5]],
        [0, 11],
    )
    with pytest.raises(hx.InputError, match="all hold text"):
        hx.load_corpus([first, narrow])


def test_features_on_unlike_scales_get_a_warning(recwarn):
    random = np.random.default_rng(0)
    people = random.normal([40, 50_000, 2], [10, 9000, 1], (60, 3))
    hx.classifiers.PopularLabels().fit(
        (people - people.mean(axis=0)) / people.std(axis=0), people[:, 0] > 40
    )
    hx.classifiers.PopularLabels().fit(
        sparse.csr_array(random.poisson(0.3, (60, 30))), people[:, 0] > 40
    )
    assert not recwarn
    with pytest.warns(hx.InputWarning, match="unlike scales: column 1"):
        hx.classifiers.PopularLabels().fit(people, people[:, 0] > 40)


def test_texts_with_no_known_word_are_counted(write, hxmc):
    run = hxmc(
        "train", write("text,labels\nred wine,drink\n,drink\nrye bread,food\n"), "--out", "fit"
    )
    assert "no text: 1" in run.err
    assert "2 of 3" in hxmc("predict", "fit", write("wine\n\nzebra\n")).err


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["['a', 'b']", "c d", "nan"], [["a", "b"], ["c d"], []]),
        (["['a', None]", "[nan]", "[NA]"], [["a"], [], ["NA"]]),
        (["[big cats, dogs]", "[big cats]"], [["big cats", "dogs"], ["big cats"]]),
        (["{'a': 1, 'b': 0}", "[{'name': 'c', 'rank': 2}]"], [["a"], ["c"]]),
        (["frozenset({'a'})", "array(['b', 'c'], dtype=object)"], [["a"], ["b", "c"]]),
        (["<http://x/1> http://x/2,3"], [["http://x/1", "http://x/2,3"]]),
        (["http://x/1,http://x/2"], [["http://x/1", "http://x/2"]]),
    ],
)
def test_odd_label_cells(write, cells, expected):
    table = pd.DataFrame({"text": "some", "labels": cells})
    assert listed(hx.load_corpus(write(table.to_csv(index=False)))) == expected


@pytest.mark.parametrize(
    "content",
    [
        "text,question,tip\none,1,0\ntwo,0,1\n",
        "Unnamed: 0,text,question,tip\n0,one,Y,N\n1,two,N,Y\n",
        "own_text,label,label_text\none,question,ask\ntwo,tip,tell\n",
        '{"text": {"0": "one", "1": "two"}, "labels": {"0": ["question"], "1": ["tip"]}}',
        '{"text": ["one", "two"], "labels": [["question"], ["tip"]]}',
        '{"data": [{"text": "one", "label": "question"}, {"text": "two", "label": "tip"}]}',
        '{"text": {"en": "one"}, "labels": {"question": 0.9, "tip": 0.1}}\n'
        '{"text": ["two"], "labels": [[0, 3, "tip"]]}\n',
    ],
)
def test_texts_and_labels_are_kept_apart(write, content):
    corpus = hx.load_corpus(write(content))
    assert (corpus.texts, listed(corpus)) == (("one", "two"), [["question"], ["tip"]])


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("text,labels\n```a``` fails,x\n", ("```a``` fails",)),
        ("text,labels\n__label__a fails,x\n", ("__label__a fails",)),
        ('text\tlabels\n"a\tx\n\nb"\ty\n', ('"a', 'b"')),
        ("1\ta b c\tred wine now\n2\ttitle\tsome rye bread\n", ("red wine now", "some rye bread")),
    ],
)
def test_a_row_that_looks_like_something_else_is_kept(write, content, texts):
    assert hx.load_corpus(write(content)).texts == texts


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ('text,labels\n"a,x\nb",y\n', "quotes join lines such as 2 to 3"),
        ("text,labels\na,x\nb,NA\n", "'NA' were read as having no label"),
        ('__label__x a\n"__label__y b"\n', "starts no label"),
        ("__label__x,red wine\n", "'x,red' was read as one label"),
    ],
)
def test_a_doubtful_reading_gets_a_note(write, content, note):
    assert note in hx.load_corpus(write(content)).notes[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,labels\n1,a\n2,b\n", [["a"], ["b"]]),
        (",a,b\n0,1,0\n1,0,1\n", [["a"], ["b"]]),
        ('{"id": 1, "labels": ["a"]}\n{"id": 2, "labels": ["b"]}\n', [["a"], ["b"]]),
        ("label,music\nrock\n", [["label", "music"], ["rock"]]),
    ],
)
def test_labels_in_a_table_of_their_own(write, content, expected):
    texts = write("id,text\n1,one\n2,two\n", "a.csv")
    assert listed(hx.load_corpus(texts, labels=write(content, "b.txt"))) == expected
    with pytest.raises(hx.InputError, match="ids are not those"):
        hx.load_corpus(texts, labels=write("id,labels\n2,b\n1,a\n", "c.txt"))


def test_odd_arrays_of_labels(write):
    np.savez("named.npz", features=FEATURES, labels=np.array([["a", ""]] * 3, "S"), more=MATRIX)
    corpus = hx.load_corpus("named.npz")
    assert (corpus.label_names, "and not more" in corpus.notes[0]) == (("a",), True)
    np.savez("soft.npz", X=FEATURES, Y=MATRIX / 2)
    assert "other than 0 and 1" in hx.load_corpus("soft.npz").notes[0]


def test_signed_labels_are_matched_across_files(write, hxmc):
    first, second = write("+1 0:1\n-1 1:1\n", "1.svm"), write("1.0 0:1\n-1.0 1:1\n", "2.svm")
    assert listed(hx.load_corpus([first, second])) == [["+1"], ["-1"]] * 2
    hxmc("train", first, "--out", "fit")
    assert hxmc("evaluate", "fit", second).status == 0


def test_a_text_model_tells_plain_lines_from_lookalikes(write, hxmc):
    hxmc("train", write("text,labels\nred wine,drink\nrye bread,food\n"), "--out", "fit")
    for content in "wine 10:30\nbread 12:00\n", '{"a": 1} wine\nrye\n', "text,x\nwine,a\nrye,b\n":
        assert len(hxmc("predict", "fit", write(content, "new"), "--json").json["results"]) == 2
