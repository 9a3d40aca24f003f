import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.communities.time import following
from hypergraph_xmc.communities.time.changes import Change
from hypergraph_xmc.communities.time.following import ids_and_changes
from hypergraph_xmc.plots.scene import scene_of
from tests.fixtures.models import FOLDER

BLOCKS = np.arange(300) // 50


def blocks(groups, seed=0):
    """Return the planted partition of these groups, without the nodes of group −1."""
    chances = np.where(groups[:, None] == groups, 14 / np.bincount(groups + 1)[groups + 1], 0.006)
    edges = np.triu(np.random.default_rng(seed).random(chances.shape) < chances, 1)
    return hx.load_graph(sparse.csr_array(edges), truth=groups).subgraph(groups >= 0)


def by_name(model):
    return dict(zip(model.graph_.names, model.labels_.tolist(), strict=True))


def kept_share(old, new):
    before, after = by_name(old), by_name(new)
    return np.mean([before[name] == after[name] for name in before if name in after])


def events(model):
    return [(change.event, change.community, change.other) for change in model.changes_]


@pytest.fixture(scope="module")
def five():
    return hx.CommunityEmbedding(random_state=0).fit(blocks(BLOCKS).subgraph(BLOCKS < 5))


@pytest.mark.parametrize(
    "source", ["karate", nx.les_miserables_graph(), nx.gnm_random_graph(60, 70, 1)]
)
@pytest.mark.parametrize("count", [None, 3])
def test_an_unchanged_graph_keeps_every_label(source, count):
    model = hx.CommunityEmbedding(count, random_state=0).fit(source)
    updated = model.update(source)
    assert (updated.labels_.tolist(), updated.changes_) == (model.labels_.tolist(), [])


def test_growth_keeps_the_ids_the_points_and_the_map():
    graph, random = blocks(BLOCKS), np.random.default_rng(1)
    old = hx.CommunityEmbedding(random_state=0).fit(graph.subgraph(random.random(300) < 0.9))
    before = old.labels_.copy()
    new = old.update(graph.subgraph(random.permutation(300)))
    assert (kept_share(old, new), new.changes_) == (1, [])
    assert hx.metrics.nmi(new.graph_.truth, new.labels_) > 0.99
    assert np.array_equal(old.labels_, before)
    names = list(old.graph_.names)
    for first, second in (
        (old.embedding_, new.embedding_),
        (scene_of(old).embedding, scene_of(new).embedding),
    ):
        shifts = np.linalg.norm(first[names] - second[names], axis=1)
        assert np.median(shifts) < 0.4 * np.median(np.linalg.norm(first.points, axis=1))


def test_a_withheld_community_is_born_and_gets_a_place_of_its_own(five):
    new = five.update(blocks(BLOCKS))
    assert events(new) == [("birth", 5, None)]
    assert (new.labels_ == 5).tolist() == (BLOCKS == 5).tolist()
    assert kept_share(five, new) == 1
    clusters = hx.HyperbolicKMeans(6, random_state=0).fit_predict(new.embedding_)
    assert hx.metrics.nmi(BLOCKS, clusters) > 0.95


def test_a_birth_adds_to_a_given_count_and_stray_pairs_do_not():
    graph = hx.to_networkx(blocks(BLOCKS))
    old = hx.CommunityEmbedding(5, random_state=0).fit(graph.subgraph(map(str, range(250))))
    graph.add_edges_from([("a", "b"), ("c", "d")])
    assert events(old.update(graph)) == [("birth", 5, None)]


def test_a_merge_and_a_split_are_told_from_edges_drawn_anew(five):
    ids = five.labels_[::50]
    merged = five.update(blocks(np.array([0, 0, 2, 3, 4, -1])[BLOCKS], seed=1))
    assert events(merged) in ([("merge", ids[0], ids[1])], [("merge", ids[1], ids[0])])
    parted = merged.update(five.graph_)
    assert events(parted) == [("split", 5, merged.changes_[0].other)]
    assert hx.metrics.nmi(five.labels_, parted.labels_) == 1
    assert five.update(blocks(np.where(BLOCKS < 5, BLOCKS, -1), seed=2)).changes_ == []


def test_a_dead_id_leaves_a_gap_that_everything_respects(five, tmp_path):
    is_kept = np.append(five.labels_ != 1, np.zeros(50, bool))
    five.update(blocks(BLOCKS).subgraph(is_kept)).save(tmp_path)
    model = hx.load(tmp_path)
    assert model.changes_ == [Change("death", 1, None, 50)]
    assert [summary.community for summary in model.summary()] == [0, 2, 3, 4]
    assert model.n_communities_ == 4
    assert np.array_equal(model.membership_.argmax(axis=1), model.labels_)
    assert np.array_equal(
        np.array([0, 2, 3, 4])[model.mixture_.predict(model.embedding_)], model.labels_
    )
    assert any(np.array_equal(level, model.labels_) for level in model.labels_by_level())
    member = model.graph_.names[np.argmax(model.labels_ == 4)]
    assert model.place([("new", member)]).labels_[-1] == 4
    assert model.cut(2).n_communities_ == 2
    legend = hx.plot_disk(model, tmp_path / "disk.png", overlay="mixture").get_legend()
    assert [text.get_text() for text in legend.get_texts()] == list("0234")
    assert events(model.update(five.graph_)) == [("birth", 5, None)]


def test_a_few_old_nodes_do_not_lend_their_id_to_a_new_community():
    before, rows = np.repeat([0, 1], [50, 2]), np.append(np.arange(52), np.full(48, -1))
    ids, changes = ids_and_changes(before, rows, np.repeat([0, 1], 50), 2)
    assert ids.tolist() == [0, 2]
    assert changes == [Change("birth", 2, None, 50), Change("merge", 1, 2, 2)]


def test_an_update_is_the_same_on_any_number_of_threads(five):
    one, two = (five.set_params(n_jobs=threads).update(blocks(BLOCKS)) for threads in (1, 2))
    assert np.array_equal(one.embedding_.points, two.embedding_.points)
    assert np.array_equal(one.membership_, two.membership_)


def test_a_model_of_the_first_format_can_be_updated():
    old = hx.load(FOLDER / "v1" / "CommunityEmbedding.hxmc")
    graph = hx.to_networkx(old.graph_)
    graph.add_edges_from([("new", "a"), ("new", "b")])
    new = old.update(graph)
    assert kept_share(old, new) == 1
    assert by_name(new)["new"] == by_name(old)["a"]


def test_another_graph_is_refused(five):
    with pytest.raises(hx.InputError, match="shares no linked node"):
        five.update([("x", "y")])


def test_ordinary_newcomers_are_placed_without_a_search_of_the_whole_graph(five, monkeypatch):
    monkeypatch.delattr(following, "tracked")
    # Their edge first joins the two, and in a's community b would look like a scattered node.
    ends = {"a": range(14), "b": [60, 61, 62, 63, 110, 160, 210]}
    edges = [(new, str(old)) for new in ends for old in ends[new]]
    labels = by_name(five.place([*edges, ("a", "b")]))
    assert labels["a"] == labels["1"] != labels["60"] == labels["b"]


def test_placing_flags_a_new_community_and_a_scattered_node_but_no_ordinary_one(five):
    graph = hx.to_networkx(blocks(BLOCKS))
    graph.add_edges_from(("scattered", str(node)) for node in range(0, 250, 10))
    graph.add_edges_from([*(("ordinary", str(node)) for node in (1, 2, 3, 4, 60)), ("leaf", "299")])
    with pytest.warns(hx.InputWarning, match="fit none of the communities.*: 52"):
        grown = five.place(graph)
    labels = by_name(grown)
    assert {labels[name] for name in ("scattered", "leaf", *map(str, range(250, 300)))} == {-1}
    assert labels["ordinary"] == labels["1"]
    assert not grown.membership_[grown.labels_ < 0].any()
    assert events(grown.update(graph))[0] == ("birth", 5, None)
    with pytest.warns(hx.InputWarning, match="fit none"):
        assert grown.place([("later", "299")]).labels_[-1] == -1


def test_a_chain_of_newcomers_is_no_new_community():
    model = hx.CommunityEmbedding(2, random_state=0).fit("karate")
    network = nx.karate_club_graph()
    nx.add_path(network, [32, 34, 35, 36])
    assert set(model.update(network).labels_[34:]) == {model.labels_[32]}
