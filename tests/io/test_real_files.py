import pytest

import hypergraph_xmc as hx

GRAPHS = {
    "CA-GrQc.txt": (5242, 14_484),
    "p2p-Gnutella08.edgelist": (6301, 20_777),
    "out.dolphins": (62, 159),
    "asoiaf-book1-edges.csv": (187, 684),
    "karate.adjlist": (34, 78),
    "karate.mtx": (34, 78),
    "karate.gml": (34, 78),
    "Java.gexf": (1538, 7817),
    "LesMiserables.gexf": (77, 254),
    "lesmiserables.gml": (77, 254),
    "miserables.graphml": (77, 254),
    "painters.graphml": (14, 34),
    "USAir97.net": (332, 2126),
}
GRAPHS_WITH_TRUTH = [
    ("formats/graph/Football.txt", "R_Football.txt", (115, 613, 12)),
    ("graphs/dblp/Dblp.mat", "Dblp.labels", (13_184, 47_937, 5)),
    ("graphs/dblp_prone/dblp.ungraph", "dblp.cmty", (51_264, 127_968, 60)),
    (
        "graphs/snap_amazon_subset/amazon-1.90.ungraph.txt",
        "amazon-1.90.cmty.txt",
        (6926, 17_893, 1000),
    ),
    (
        "graphs/email-eu-core/email-Eu-core.txt",
        "email-Eu-core-department-labels.txt",
        (1005, 16_064, 42),
    ),
    ("graphs/polblogs/polblogs.gml", "value", (1490, 16_715, 2)),
]
CORPORA = {
    "xmc/citeulike/train.txt.gz": (20_756, 21_427),
    "xmc/citeulike/test.txt.gz": (5188, 21_427),
    "xmc/wordnet/train.txt.gz": (65_011, 17_133),
    "xmc/wordnet/test.txt.gz": (16_252, 17_133),
    "xmc/clinc150/train.txt": (15_000, 150),
    "xmc/clinc150/test.txt": (4500, 150),
    "xmc/eurlex4k-labels/trn_X_Y.txt": (15_539, 3993),
    "xmc/eurlex4k-labels/tst_X_Y.txt": (3809, 3993),
    "formats/xmc/libsvm-noheader/yeast_test.txt.xz": (917, 14),
    "formats/xmc/meka/Enron.arff.bz2": (1702, 53),
    "formats/xmc/meka/Music-test.arff": (101, 6),
    "formats/xmc/mulan-dense/emotions-test.arff": (202, 6),
    "formats/xmc/mulan-dense/flags.arff": (194, 7),
    "formats/xmc/mulan-sparse/medical-train.arff": (333, 45),
    "formats/xmc/mulan-sparse/medical-test.arff": (645, 45),
    "formats/xmc/pecos-npz/X.npz": (2, 20),
    "formats/xmc/sparse-matrix-pair/bibtex-testX.txt.xz": (2515, 159),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_graph_counts(data, name):
    graph = hx.load_graph(data / "formats/graph" / name)
    assert (graph.n_nodes, graph.n_edges) == GRAPHS[name]


@pytest.mark.parametrize(("file", "truth", "counts"), GRAPHS_WITH_TRUTH)
def test_graph_and_class_counts(data, file, truth, counts):
    graph = hx.load_graph(
        data / file, truth=truth if truth == "value" else (data / file).with_name(truth)
    )
    assert (graph.n_nodes, graph.n_edges, len(graph.truth.names)) == counts


@pytest.mark.parametrize("file", CORPORA)
def test_corpus_counts(data, file):
    corpus = hx.load_corpus(data / file)
    assert (corpus.n_examples, corpus.n_labels) == CORPORA[file]


def test_fasttext_counts(data):
    train, test = (hx.load_corpus(data / f"xmc/cooking/{split}.txt") for split in ("train", "test"))
    assert (train.n_examples, test.n_examples, len({*train.label_ids, *test.label_ids})) == (
        12_404,
        3000,
        736,
    )


@pytest.mark.parametrize(("split", "examples"), [("train", 41_333), ("test", 9537)])
def test_annif_counts(data, split, examples):
    corpus = hx.load_corpus(
        data / f"xmc/tibsid/{split}.tsv.xz", label_names=data / "xmc/tibsid/subjects.tsv"
    )
    assert (corpus.n_examples, corpus.n_labels) == (examples, 26_983)


def test_labels_alone(data):
    corpus = hx.load_corpus(data / "xmc/wiki10-labels/Wiki10_test_labels.txt")
    assert (corpus.n_examples, len(set(corpus.labels.indices))) == (6616, 22_051)


def test_two_formats_of_one_corpus_agree(data):
    folder = data / "formats/xmc"
    texts = hx.load_corpus(folder / "attentionxml-text/train_raw_texts.txt")
    features = hx.load_corpus(folder / "libsvm-noheader/amazon670k-first200-train_v1.txt")
    assert len(texts.texts) == 200
    assert (texts.labels != features.labels).nnz == 0


def test_annif_subjects_get_their_names(data):
    folder = data / "formats/xmc/annif"
    assert (
        "fosfaattianalyysi"
        in hx.load_corpus(folder / "documents.tsv", label_names=folder / "subjects.tsv").label_names
    )
