import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import hypergraph_xmc as hx

FEATURES, LABELS = [[0, 1, 0, 2.5], [0, 0, 3, 0], [0, 0, 0, 0]], [[1, 1, 0], [0, 0, 0], [0, 0, 1]]
ARFF_FEATURES = "".join(f"@attribute f{at} numeric\n" for at in range(4))
ARFF_LABELS = "".join(f"@attribute {at} {{0,1}}\n" for at in range(3))
MULAN = (
    '<labels xmlns="urn:mulan"><label name="0"><label name="1"/></label><label name="2"/></labels>'
)

FILES = {
    "header": {"a.txt": "3 4 3\n0,1 1:1 3:2.5\n 2:3\n2\n"},
    "no header, unsorted, spaced": {"a.txt": "0, 1 3:2.5 1:1\r\n2:3e0\r\n2 \r\n\r\n"},
    "features from 1": {"a.txt": "3 3 3\n0,1 1:1 3:2.5\n2:3\n2\n"},
    "matrix pair": {
        "trn_X_Xf.txt": "3 4\n1:1 3:2.5\n2:3\n\n",
        "trn_X_Y.txt": "3 3\n0:1 1:1\n\n2:1\n",
    },
    "MEKA, labels first": {
        "a.arff": f"@relation 'a: -C 3'\n{ARFF_LABELS}{ARFF_FEATURES}@data\n1,1,0,0,1,0,2.5\n0,0,0,?,0,3,0\n0,0,1,0,0,0,0\n"
    },
    "MEKA, labels last, sparse": {
        "a.arff": f"@relation 'a: -C -3'\n{ARFF_FEATURES}{ARFF_LABELS}@data\n{{1 1,3 2.5,4 1,5 1}}\n{{2 3}}\n{{6 1}}\n"
    },
    "Mulan over a stale -C": {
        "a-train.arff": f"@relation 'a: -C 3'\n{ARFF_FEATURES}{ARFF_LABELS}@data\n0,1,0,2.5,1,1,0\n0,0,3,0,0,0,0\n0,0,0,0,0,0,1\n",
        "a.xml": MULAN,
    },
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_matrices(write, form):
    first, *_ = [write(content, name) for name, content in FILES[form].items()]
    corpus = hx.load_corpus(first)
    assert (corpus.features.toarray().tolist(), corpus.labels.toarray().tolist()) == (
        FEATURES,
        LABELS,
    )


def test_npz_pair():
    sparse.save_npz("X.trn.npz", sparse.csr_array(FEATURES))
    sparse.save_npz("Y.trn.npz", sparse.csc_array(LABELS))
    assert hx.load_corpus("X.trn.npz").labels.toarray().tolist() == LABELS
    assert hx.load_corpus("Y.trn.npz").features is None


def test_nominal_features_get_a_column_per_value(write):
    path = write(
        "@relation 'a: -C 1'\n@attribute y {true,false}\n@attribute x {p,q,r}\n@data\ntrue,r\nfalse,p\n",
        "a.arff",
    )
    corpus = hx.load_corpus(path)
    assert (corpus.features.toarray().tolist(), corpus.labels.toarray().tolist()) == (
        [[0, 0, 1], [1, 0, 0]],
        [[1], [0]],
    )


@pytest.mark.parametrize("seed", range(10))
def test_what_scikit_learn_writes_reads_back(seed):
    random = np.random.default_rng(seed)
    features = (
        (random.random((30, 9)) < 0.3)
        * random.normal(size=(30, 9))
        * 10.0 ** random.integers(-9, 9)
    )
    labels = random.random((30, 5)) < 0.3
    features[-1, -1] = labels[-1, -1] = 1
    dump_svmlight_file(features, labels.astype(int), "a.txt", multilabel=True, comment="made here")
    corpus = hx.load_corpus("a.txt")
    assert_allclose(corpus.features.toarray(), features, rtol=1e-6)
    assert np.array_equal(corpus.labels.toarray(), labels)


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_reads_or_is_refused_clearly(write, seed):
    random = np.random.default_rng(seed)
    name, content = next(iter(list(FILES.values())[seed % len(FILES)].items()))
    damaged = list(content)
    damaged[random.integers(len(damaged))] = random.choice(list(":,-e. \n{x"))
    try:
        outcome = hx.load_corpus(write("".join(damaged), name)).n_examples in range(1, 6)
    except hx.InputError as error:
        outcome = name in str(error)
    assert outcome


TEXTS = {
    "fasttext.txt": "__label__b __label__a Hot, dry\nNo tags\n__label__c NA\n",
    "annif.tsv": 'Hot, dry\t<b> <a>\nNo tags\t\n"NA"\t<c>\n',
    "commas.csv": 'text,labels\n"Hot, dry","b, a"\nNo tags,\nNA,c\n',
    "excel.csv": "\ufeffExport\r\nTags;Year;Text\r\nb|a;1;Hot, dry\r\n;2;No tags\r\nc;3;NA\r\n;;\r\n",
    "pandas.csv": ",text,labels\n0,\"Hot, dry\",\"['b', 'a']\"\n1,No tags,[]\n2,NA,['c']\n",
    "spaces.tsv": "title\tbody\ttags\nHot,\tdry\tb a\nNo tags\n\tNA\tc\n",
}


@pytest.mark.parametrize("name", TEXTS)
def test_every_form_gives_the_same_texts(write, name):
    # One short list cannot show what separates its labels.
    separator = {"commas.csv": ",", "spaces.tsv": "space"}.get(name)
    corpus = hx.load_corpus(write(TEXTS[name], name), label_separator=separator)
    assert (corpus.texts, corpus.label_names) == (("Hot, dry", "No tags", "NA"), ("a", "b", "c"))
    assert corpus.labels.toarray().tolist() == LABELS


@pytest.mark.parametrize("seed", range(10))
def test_what_the_csv_module_writes_reads_back(write, seed):
    random = np.random.default_rng(seed)
    texts = ["#" + "".join(random.choice(list("aé,;\"' \n\t|"), 12)) + "." for _ in range(8)]
    stream = io.StringIO()
    rows = [(f"00{at}", text, "x y;z") for at, text in enumerate(texts)]
    csv.writer(stream, delimiter=",;\t"[seed % 3]).writerows([("id", "text", "labels"), *rows])
    corpus = hx.load_corpus(write(stream.getvalue(), "a.csv"))
    assert (corpus.texts, corpus.label_names, corpus.example_ids[1]) == (
        tuple(texts),
        ("x y", "z"),
        "001",
    )


def test_paired_texts_and_labels_stay_aligned(write):
    write("1 0\n\n2\n\n", "train_labels.txt")
    corpus = hx.load_corpus(write('one "\ntwo\nthree\nfour\n', "train_raw_texts.txt"))
    assert corpus.labels.toarray().tolist() == [*LABELS, [0, 0, 0]]
    with pytest.raises(hx.InputError, match="4 rows of texts but 1 rows of labels"):
        hx.load_corpus("train_raw_texts.txt", labels=write("1\n", "short.txt"))


def test_label_names_keep_the_ids(write):
    corpus = hx.load_corpus(
        write(TEXTS["annif.tsv"], "a.tsv"), label_names=write("<a>\tsun\n<b>\tsun\n")
    )
    assert (corpus.label_names, corpus.label_ids) == (("sun (a)", "sun (b)", "c"), ("a", "b", "c"))
    numbered = write("0,2\n1\n", "y.txt")
    assert hx.load_corpus(numbered, label_names=write("x\ny\nz\n")).label_names == ("x", "y", "z")
    with pytest.raises(hx.InputError, match="does not cover"):
        hx.load_corpus(numbered, label_names=write("x\ny\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1000000000000 2\n0 1:1\n", "line 1: .* limit of 500,000,000"),
        ("0 1:1\n0 1000000000000:1\n", "line 2: .* limit of 500,000,000"),
        ("0 1:1\n1000000000000 1:1\n", "line 2: .* limit of 50,000,000"),
        ("0 1\n1000000000000\n", "line 2: .* limit"),
        ("0 1:1\n0 1:nan\n", "line 2: '1:nan'"),
        ("0 1:1\n0 1:1e99\n", "line 2: .* too large"),
        ("0 1:1\n1 -1:1\n", "line 2: '-1:1'"),
        ("3 2 2\n0 1:1\n", "line 1: the header promises 3"),
        ("text,labels\na, b,c\n", "line 2: .* quotes"),
        ("@relation a\n@attribute x numeric\n@data\n1\n", "which attributes are labels"),
        ("Just some words\n", "--format .* fasttext, annif, csv, text"),
        ("\n", "line 1: is empty"),
    ],
)
def test_errors_name_the_file_and_line(write, content, message):
    with pytest.raises(hx.InputError, match=rf"input\.txt.*{message}"):
        hx.load_corpus(write(content))
