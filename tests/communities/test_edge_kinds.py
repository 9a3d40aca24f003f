"""Directions, signs, repeats and layers, from reading to the result."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.partitioning.rewiring import rewired

GROUPS = np.arange(120) // 30


def drawn(inside, outside, seed, groups=GROUPS):
    """Return a square mask of planted arcs."""
    chances = np.where(groups[:, None] == groups, inside, outside) * (1 - np.eye(len(groups)))
    return np.random.default_rng(seed).random(chances.shape) < chances


def table(mask, **columns):
    return pd.DataFrame(np.argwhere(mask), columns=["source", "target"]).assign(**columns)


def fit(graph, **settings):
    return hx.CommunityEmbedding(num_walks=2, random_state=0, **settings).fit(graph)


def edges_of(network):
    return sorted((*map(str, ends), sorted(own.items())) for *ends, own in network.edges(data=True))


@pytest.mark.parametrize(
    ("rows", "options", "weights"),
    [
        ("a b\na b\nb a\nb c", {}, [3, 1]),
        ("a b 2\nb a 2\nb c 5\nc b 5", {}, [2, 5]),
        ("a b 2\nb a 3\nb c 5\nc b 5", {}, [5, 10]),
        ("a b 2\nb a 3\nb c 5", {"duplicates": "max"}, [3, 5]),
        ("a b 2\nb a 3\nb c -5", {"weighted": False}, [1, -1]),
        ("a b -2\nb a -2\nb c 1\nc b 1", {}, [-2, 1]),
        ("source,target,weight,sign\na,b,2,-\nb,c,3,+", {}, [-2, 3]),
        ("source,target,sign\na,b,negative\nb,c,Positive", {"weighted": False}, [-1, 1]),
        ("source,target,weight\na,b,−0.5\nb,c,1e-3", {}, [-0.5, 0.001]),
    ],
)
def test_repeats_and_signs_are_read(write, rows, options, weights):
    signed = hx.load_graph(write(rows + "\n"), **options).signed
    assert [signed[0, 1], signed[2, 1]] == weights


def test_a_word_that_is_no_sign_is_refused(write):
    with pytest.raises(hx.InputError, match=r"line 3.*'foe'"):
        hx.load_graph(write("source,target,sign\na,b,+\nb,c,foe\n"))


@pytest.mark.parametrize("seed", range(3))
def test_directed_and_signed_modularity_match_networkx(seed):
    random = np.random.default_rng(seed)
    arcs = drawn(0.1, 0.05, seed) * random.normal(1, 1, (120, 120))
    groups = [np.flatnonzero(one == GROUPS) for one in range(4)]
    parts = arcs.clip(0), (-arcs).clip(0)
    good, bad = (one.sum() * nx.community.modularity(nx.DiGraph(one), groups) for one in parts)
    for matrix, expected in (parts[0], good), (arcs, good - bad):
        found = hx.metrics.modularity(hx.load_graph(matrix, directed=True), GROUPS)
        assert found == pytest.approx(expected / abs(matrix).sum())


def test_the_levels_have_the_directed_modularity():
    model = fit(hx.load_graph(drawn(0.2, 0.02, 0) * np.triu(np.ones(120)), directed=True))
    own = model.hierarchy_.modularities[model.level_ - 1]
    assert own == pytest.approx(hx.metrics.modularity(model.graph_, model.labels_), abs=1e-6)
    assert abs(own - hx.metrics.modularity(model.graph_.undirected(), model.labels_)) > 1e-3


def test_a_random_copy_keeps_the_arcs_in_out_and_both_ways():
    linked = Linked.of(hx.load_graph(drawn(0.3, 0.03, 0), directed=True))
    old, new = (
        one.arcs.toarray() > 0 for one in (linked, rewired(linked, np.random.default_rng(0)))
    )
    for count in (
        (lambda own: own.sum(0)),
        (lambda own: own.sum(1)),
        (lambda own: (own & own.T).sum(0)),
    ):
        assert np.array_equal(count(old), count(new))
    assert (old & new).sum() < 0.3 * old.sum()


def test_walks_prefer_an_arcs_direction_and_turn_back_at_a_dead_end():
    steps = Linked.of(hx.load_graph([(0, 1), (1, 2)], directed=True)).steps(0.25).toarray()
    assert np.allclose(steps, [[0, 1, 0], [0.4, 0, 1.6], [0, 1, 0]])


@pytest.mark.parametrize("seed", range(3))
def test_random_arcs_and_random_signs_are_not_significant(seed):
    arcs, half = drawn(0.03, 0.03, seed), np.triu(drawn(0.3, 0.3, seed))
    mostly_mutual = arcs | (arcs.T & drawn(0.8, 0.8, seed + 10))
    signs = half * np.random.default_rng(seed).choice([-1, 1], half.shape)
    assert not fit(hx.load_graph(mostly_mutual, directed=True)).significant_
    assert not fit(hx.load_graph(signs + signs.T)).significant_


def test_enmity_parts_what_friendship_alone_would_join():
    friends = np.triu(drawn(0.3, 0.02, 0, GROUPS // 2))
    enemies = np.triu(drawn(0, 0.5, 1) & drawn(1, 0, 2, GROUPS // 2)) & ~friends
    assert fit(hx.load_graph(friends)).n_communities_ == 2
    model = fit(hx.load_graph(friends * 1.0 - enemies))
    assert hx.metrics.ami(GROUPS, model.labels_) > 0.95
    is_inside = model.labels_[:, None] == model.labels_
    expected = np.argwhere((friends & ~is_inside) | (enemies & is_inside)).tolist()
    assert sorted([int(tie.source), int(tie.target)] for tie in model.broken_ties()) == expected


def test_correlations_work_as_they_are():
    random = np.random.default_rng(0)
    series = random.normal(size=(2, 300))[GROUPS // 2] * (-1) ** GROUPS[:, None]
    model = fit(np.corrcoef(series + 1.5 * random.normal(size=series.shape)))
    assert (hx.metrics.ami(GROUPS, model.labels_), model.significant_) == (1, True)


def test_a_node_with_only_enemies_has_no_community():
    model = fit([*((*pair, 1) for pair in combinations("abc", 2)), ("x", "a", -1)])
    assert model.labels_.tolist() == [0, 0, 0, -1]
    assert model.broken_ties() == []
    assert "only negative ties" in model.remarks()[-1]
    with pytest.raises(hx.InputError, match="no positive edge"):
        fit([("a", "b", -1)])


@pytest.fixture(scope="module")
def layered():
    faint = table(np.triu(drawn(0.2, 0.01, 0)), kind="work", weight=0.001)
    return pd.concat([faint, table(np.triu(drawn(0.3, 0.3, 1)), kind="noise", weight=50)])


def test_a_layer_of_noise_does_no_harm(layered):
    rows = layered.reset_index(drop=True)
    assert hx.metrics.ami(GROUPS, fit(hx.load_graph(rows)).labels_) < 0.2
    model = fit(hx.load_graph(rows, layer="kind"))
    assert hx.metrics.ami(GROUPS, model.labels_) > 0.9
    work, noise = model.layers()
    assert (work.layer, work.weight, work.edges) == ("work", 1, sum(rows["kind"] == "work"))
    assert noise.weight < 0.05
    assert noise.agreement == pytest.approx(noise.by_chance, abs=0.03)


def test_layers_last_through_saving_cutting_placing_and_updating(layered, tmp_path):
    rows = layered.reset_index(drop=True)
    fit(hx.load_graph(rows, layer="kind")).save(tmp_path)
    model = hx.load(tmp_path)
    assert np.array_equal(model.update(rows).labels_, model.labels_)
    assert hx.metrics.ami(model.cut(4).labels_, GROUPS) > 0.9
    late = {
        "source": "new",
        "target": [0, 40, 41],
        "kind": ["work", "noise", "noise"],
        "weight": [0.001, 50, 50],
    }
    assert model.place(pd.DataFrame(late)).labels_[-1] == model.labels_[0]


def test_layers_of_noise_alone_are_not_significant():
    rows = [table(np.triu(drawn(0.04, 0.04, seed)), kind=f"k{seed}") for seed in (0, 1, 2)]
    twice = pd.concat([*rows, rows[0].assign(kind="copy")], ignore_index=True)
    assert not fit(hx.load_graph(twice, layer="kind")).significant_


def test_signs_and_directions_last_through_placing_and_updating(tmp_path):
    arcs = drawn(0.3, 0.01, 0) * 1.0 - drawn(0, 0.05, 1)
    fit(hx.load_graph(arcs, directed=True)).save(tmp_path)
    model = hx.load(tmp_path)
    assert np.array_equal(model.graph_.signed.toarray(), arcs)
    assert np.array_equal(model.update(arcs).labels_, model.labels_)
    grown = model.place([("new", 0, 1), (1, "new", 1), ("new", 50, -2)])
    assert (grown.labels_[-1], grown.graph_.repulsion[120, 50]) == (model.labels_[0], 2)


@pytest.mark.parametrize("ending", ["graphml", "gexf"])
def test_an_export_keeps_every_edge_as_it_came(tmp_path, ending):
    network = nx.MultiDiGraph()
    for at, (source, target) in enumerate(["ab", "ab", "ba", "bc", "ca", "cd"]):
        network.add_edge(source, target, weight=at - 1.5, year=2000 + at, note=f"<{at}>")
    model = fit(network)
    assert edges_of(hx.to_networkx(model)) == edges_of(network)
    hx.export(model, path := tmp_path / f"out.{ending}")
    back = getattr(nx, f"read_{ending}")(path)
    for *_, own in back.edges(data=True):
        own.pop("id", None), own.pop("networkx_key", None)
    assert (back.is_directed(), edges_of(back)) == (True, edges_of(network))


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_tables_other_columns_stay_with_their_edges(write, quote):
    rows = f"source,target,weight,code,time\na,b,2,007,5\nb,b,1,8,6\nb,c,1,{quote}12{quote},7\n"
    found = edges_of(hx.to_networkx(hx.load_graph(write(rows, "edges.csv"))))
    assert found == [
        ("a", "b", [("code", "007"), ("time", 5), ("weight", 2)]),
        ("b", "c", [("code", "12"), ("time", 7), ("weight", 1)]),
    ]


@pytest.mark.parametrize("option", [{"directed": True}, {"layer": "kind"}, {"time": "year"}])
def test_a_hypergraph_refuses_what_it_cannot_have(option):
    with pytest.raises(hx.InputError, match="A hypergraph has no"):
        hx.load_graph([{"a", "b", "c"}, {"c", "d"}], **option)


def test_links_point_the_way_that_the_arcs_do():
    is_sender = np.arange(120) % 2 == 0
    arcs = drawn(0.7, 0.01, 0) & is_sender[:, None] & ~is_sender
    model = hx.LinkPredictor(num_walks=2, rounds=3, random_state=0).fit(nx.DiGraph(arcs))
    assert all(int(one) % 2 < int(other) % 2 for one, other, _ in model.suggest(30))
    source, target = np.argwhere(arcs)[0]
    forth, back = model.score_pairs([(source, target), (target, source)])
    assert (forth, back < 0.05, model.scores_["direction_auc"] > 0.99) == (1, True, True)


def test_a_missing_answer_is_suggested_and_an_enemy_is_not():
    half = np.triu(drawn(0.5, 0.01, 0))
    arcs = 1.0 * (half | half.T)
    source, target = np.argwhere(half)[0]
    arcs[source, target] = 0
    predictor = hx.LinkPredictor(num_walks=2, rounds=3, random_state=0)
    answer, best = predictor.fit(hx.load_graph(arcs, directed=True)).suggest(2)
    assert answer[:2] == (str(source), str(target))
    arcs[int(best.source), int(best.target)] = -1
    predictor.fit(hx.load_graph(arcs, directed=True))
    assert best[:2] not in [link[:2] for link in predictor.suggest(1000)]
    assert predictor.score_pairs([best[:2]]).tolist() == [0]


def test_the_command_reports_layers_and_broken_ties(hxmc, layered, tmp_path):
    hostile = table(drawn(0.002, 0.02, 3), kind="=feud", weight=-1)
    pd.concat([layered, hostile]).to_csv("edges.csv", index=False)
    run = hxmc("communities", "edges.csv", "--layer", "kind", "--no-plot", "--out", "o")
    assert "Broken ties" in run.out
    assert {*pd.read_csv("o/layers.csv")["layer"]} == {"work", "noise", "'=feud"}
    assert pd.read_csv("o/broken_ties.csv")["weight"].iloc[0] == -1
    assert hxmc("update", "o", "edges.csv", "--no-plot", "--out", "u").status == 0
    assert len(pd.read_csv("u/layers.csv")) == 3
    assert "is undirected" in hxmc("update", "o", "edges.csv", "--directed").err


def test_real_networks(data):
    folder = data / "networks"
    aucs = hx.load_graph(folder / "aucs/layers.csv", layer="layer", truth=folder / "aucs/truth.csv")
    model = hx.CommunityEmbedding(random_state=0).fit(aucs)
    assert hx.metrics.ami(aucs.truth, model.labels_) > 0.85
    # Read (1954) has three blocs, between which two ties are friendly.
    tribes = fit(folder / "tribes/edges.csv")
    assert (tribes.n_communities_, [tie.weight for tie in tribes.broken_ties()]) == (3, [1, 1])
