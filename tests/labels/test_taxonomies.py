import csv

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.geometry import polar
from hypergraph_xmc.geometry.batch import Space
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.io.datasets.corpora import BUNDLED
from tests.samples import ball_points


def tagged(count, examples, kept, seed=0):
    """Give each example one path of a random tree, and keep a share of its labels."""
    random = np.random.default_rng(seed)
    parents, paths = np.full(count, -1), np.eye(count, dtype=bool)
    for label in range(4, count):
        parents[label] = random.integers(label // 2)
        paths[label] |= paths[parents[label]]
    rows = paths[random.integers(count, size=examples)]
    return sparse.csr_array(rows & (random.random(rows.shape) < kept)), parents


def by_counts(corpus):
    count = (corpus.labels if isinstance(corpus, hx.Corpus) else corpus).shape[1]
    names = corpus.label_names if isinstance(corpus, hx.Corpus) else ()
    return hx.build_taxonomy(hx.Embedding(np.zeros((count, 2)), names), corpus, method="counts")


@pytest.mark.parametrize("kept", [0.5, 0.8])
def test_confidences_are_the_shares_of_right_parents(kept):
    labels, parents = tagged(1500, 4500, kept)
    taxonomy = by_counts(labels)
    for low, high in (0.2, 0.7), (0.7, 0.9), (0.9, 1):
        chosen = (low < taxonomy.confidences) & (taxonomy.confidences <= high)
        assert chosen.sum() > 50
        right = np.mean(taxonomy.parents[chosen] == parents[chosen])
        assert -0.05 < right - taxonomy.confidences[chosen].mean() < 0.15
    assert right > 0.9


def test_labels_that_meet_by_chance_stay_at_the_top_with_a_warning():
    labels = np.random.default_rng(0).random((3000, 100)) < np.geomspace(0.07, 0.004, 100)
    with pytest.warns(hx.InputWarning, match="too few to show a hierarchy"):
        model = hx.LabelEmbedding(hx.RankingEmbedding(samples=20)).fit(labels)
    assert model.scores_["labels_with_parent"] < 3
    assert model.scores_["confident_parents"] == 0


def test_a_method_without_confidences_also_warns_of_too_few_labels():
    model = hx.LabelEmbedding(hx.RankingEmbedding(samples=20), taxonomy="cones")
    with pytest.warns(hx.InputWarning, match="too few to show a hierarchy"):
        model.fit([["a", "b"], ["b", "c"], ["b"]])


@pytest.mark.parametrize("names", [("oil", "olive oil"), ("Öl", "natives_öl")])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_names_settle_what_counts_leave_open(names, order):
    labels = sparse.block_diag([np.ones((6, 2)), tagged(30, 200, 1)[0]])
    names = [names[at] for at in order] + [str(number) for number in range(30)]
    taxonomy = by_counts(hx.Corpus(None, labels, names))
    assert taxonomy.parents[order[1]] == order[0]
    assert taxonomy.confidences[order[1]] > 0.9
    assert by_counts(labels).confidences[:2].max() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
def test_the_points_of_cones_alone_give_most_parents(geometry):
    labels, parents = tagged(200, 3000, 1)
    embedding = hx.Embedding(np.zeros((200, 10)), geometry=geometry)
    taxonomy = hx.build_taxonomy(embedding, labels, method="cones")
    assert np.mean(taxonomy.parents == parents) > 0.75


def test_too_many_labels_for_cones_are_refused_before_training(monkeypatch):
    monkeypatch.setattr("hypergraph_xmc.runtime.limits.CONE_LABELS", 2)
    monkeypatch.setattr(hx.RankingEmbedding, "fit", None)
    labels = np.array([[1, 1, 1, 0], [0, 0, 0, 1]])
    with pytest.raises(hx.InputError, match="3 linked labels is above the limit of 2"):
        hx.LabelEmbedding(taxonomy="cones").fit(labels)
    with pytest.raises(hx.InputError, match="above the limit"):
        hx.build_taxonomy(hx.Embedding(np.zeros((4, 2))), labels, method="cones")


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
def test_the_law_of_cosines_gives_the_distance_and_its_slope(geometry):
    space, kind = geometry_named(geometry), Space(2, geometry == "poincare", 1.0)

    def distance(cosine):
        ends = np.array([[0.7, 0], [2 * cosine, 2 * np.sqrt(1 - cosine**2)]])
        return float(space.distance(*space.from_tangent(ends)))

    girth = polar.girth.py_func
    parts = girth(0.65, kind), girth(0.7, kind) * girth(2, kind)
    expected = distance(0.6), (distance(0.6 - 1e-6) - distance(0.6)) / 1e-6
    assert polar.distance_and_slope.py_func(*parts, 0.6, kind) == pytest.approx(expected, 1e-4)


def test_the_command_lists_confidences_and_scores_against_a_vocabulary(hxmc, write):
    paths = ["pet"], ["pet", "dog"], ["pet", "cat"], ["pet", "dog", "pug"]
    lines = (" ".join(f"__label__{label}" for label in path) + " text\n" for path in paths * 9)
    table = write("id,name,parent\npet,Pet,\ndog,Dog,pet\ncat,Cat,dog\npug,Pug,dog\n", "v.csv")
    options = "--label-names", table, "--samples", 50, "--out", "out", "--json", "--no-plot"
    run = hxmc("labels", write("".join(lines)), *options)
    assert run.json["parent_accuracy"] == pytest.approx(2 / 3, abs=1e-3)
    links = run.table("out/parents.csv")
    assert {row["label"] + row["parent"] for row in links} == {"DogPet", "CatPet", "PugDog"}
    assert min(float(row["confidence"]) for row in links) > 0.9


@pytest.mark.parametrize("method", ["blend", "counts", "cones", "deeper", "rarer"])
@pytest.mark.parametrize("root", ["origin", "barycenter"])
@pytest.mark.parametrize("seed", range(3))
def test_every_taxonomy_is_a_forest(method, root, seed):
    labels = tagged(40, 60, 0.7, seed)[0].toarray()
    embedding = hx.Embedding(ball_points(40, 2, seed).round(1))
    taxonomy = hx.build_taxonomy(embedding, labels, method=method, arity=3, root=root)
    forest = nx.DiGraph(pair for pair in taxonomy.pairs() if pair[1])
    assert nx.is_forest(forest)
    assert taxonomy.depths.max() == nx.dag_longest_path_length(forest)
    children = np.flatnonzero(taxonomy.parents >= 0)
    parents = taxonomy.parents[children]
    if method == "rarer":
        assert np.all(labels.sum(axis=0)[parents] > labels.sum(axis=0)[children])
    if method in ("rarer", "deeper"):
        assert np.bincount(parents).max() <= 3


def test_each_parent_takes_its_nearest_deeper_labels():
    embedding = hx.Embedding([[0.2, 0], [-0.3, 0], [0.6, 0.1], [-0.7, 0], [0.6, -0.2], [0.9, 0.2]])
    taxonomy = hx.build_taxonomy(embedding, np.ones((1, 6)), method="deeper", arity=2)
    assert taxonomy.parents.tolist() == [-1, -1, 0, 1, 0, 1]


@pytest.mark.parametrize(("root", "parents"), [("origin", [-1, 0, 1]), ("barycenter", [1, -1, 0])])
def test_the_label_nearest_to_the_root_comes_first(root, parents):
    embedding = hx.Embedding([[0.3, 0], [0.5, 0], [0.8, 0]])
    taxonomy = hx.build_taxonomy(embedding, np.ones((1, 3)), method="deeper", arity=1, root=root)
    assert taxonomy.parents.tolist() == parents


@pytest.mark.parametrize("nearer", [0, 1])
def test_where_counts_tie_the_blend_picks_the_nearer_parent(nearer):
    labels = np.repeat([[1, 0, 1], [0, 1, 1], [1, 0, 0], [0, 1, 0]], [5, 5, 20, 20], axis=0)
    embedding = hx.Embedding([[0.4, 0], [-0.4, 0], [(0.8, -0.8)[nearer], 0]])
    assert hx.build_taxonomy(embedding, labels).parents[2] == nearer


@pytest.mark.parametrize("parents", [[0], [1, 0, -1], [1, 2, 3, 4, 0], [5, -1]])
def test_cycles_and_unknown_parents_are_refused(parents):
    with pytest.raises(hx.InputError):
        hx.Taxonomy(parents)


def test_the_animals_hypernyms_are_recovered(hxmc):
    run = hxmc("labels", "wordnet-animals", "--out", "out", "--json", "--word2vec", "--no-plot")
    assert run.json["mean_rank"] < 3 < 100 < run.json["degree_mean_rank"]
    model = hx.load("out")
    written = [(row["label"], row["parent"] or None) for row in run.table("out/taxonomy.csv")]
    assert written == model.taxonomy_.pairs()
    common = set(np.array(model.taxonomy_.names)[model.frequencies_ >= 5])
    with (BUNDLED / "hypernyms.tsv").open() as stream:
        truth = [pair for pair in csv.reader(stream, delimiter="\t") if pair[0] in common]
    assert hx.metrics.parent_accuracy(truth, model.taxonomy_) > 0.98
    for file in ("embedding.csv", "embedding.txt"):
        scored = hxmc("score", f"out/{file}", "wordnet-animals", "--json").json
        assert scored["mean_rank"] == run.json["mean_rank"]
    assert "dog" in hxmc("nearest", "out", "terrier", "-k", 40).out
    assert hxmc("place", "out", "karate").status == 2


def test_held_out_pairs_are_scored_apart_and_pruning_does_not_touch_the_scores(hxmc):
    quick = "labels", "wordnet-animals", "--samples", 500, "--json", "--no-plot"
    scores = hxmc(*quick, "--hold-out", 0.1).json
    assert scores["mean_rank"] < scores["link_mean_rank"] < scores["degree_link_mean_rank"]
    pruned, plain = hxmc(*quick, "--min-count", 3).json, hxmc(*quick).json
    assert pruned["degree_mean_rank"] == plain["degree_mean_rank"]
    assert pruned["mean_rank"] > plain["mean_rank"]


def test_labels_that_never_meet_get_advice(hxmc, write):
    path = write("__label__a red wine\n__label__b white wine\n")
    assert "--feature-neighbors" in hxmc("labels", path).err
    assert hxmc("labels", path, "--feature-neighbors", 1, "--json").json["edges"] == 0
