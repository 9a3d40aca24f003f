from dataclasses import replace
from functools import cache
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score

import hypergraph_xmc as hx
from hypergraph_xmc.nodes.links import holdouts
from hypergraph_xmc.nodes.links.features import PairFeatures

GEOMETRIC = nx.random_geometric_graph(400, 0.08, seed=0)


@pytest.fixture(autouse=True)
def _fewer_trees(monkeypatch):
    monkeypatch.setattr(holdouts, "_PLAN", replace(holdouts._PLAN, n_trees=30, learning_rate=0.3))


def fit(graph, **settings):
    quick = {"num_walks": 4, "window": 5, "rounds": 2, "random_state": 0, "n_jobs": 1}
    return hx.LinkPredictor(**quick | settings).fit(graph)


def without_a_tenth(network):
    hidden, rest = list(network.edges)[::10], network.copy()
    rest.remove_edges_from(hidden)
    return rest, hidden


def auc(score, network, hidden):
    drawn = np.random.default_rng(0).integers(len(network), size=(3000, 2)).tolist()
    others = [(u, v) for u, v in drawn if u != v and not network.has_edge(u, v)]
    return roc_auc_score([1] * len(hidden) + [0] * len(others), score([*hidden, *others]))


def numbered(links):
    return [tuple(sorted((int(source), int(target)))) for source, target, _ in links]


@cache
def geometric():
    rest, hidden = without_a_tenth(GEOMETRIC)
    return fit(rest, rounds=4), rest, hidden


def test_the_reported_measures_are_about_those_of_an_outside_test():
    model, rest, hidden = geometric()
    reported = fit(GEOMETRIC, rounds=4).scores_
    assert reported["hidden_edges"] == reported["top_pairs"] == pytest.approx(len(hidden), abs=1)

    def by_adamic_adar(pairs):
        return [score for *_, score in nx.adamic_adar_index(rest, pairs)]

    ranked = sorted(nx.adamic_adar_index(rest), key=lambda row: -row[2])
    for name, score, best in [
        ("", model.score_pairs, model.suggest(len(hidden))),
        ("adamic_adar_", by_adamic_adar, ranked[: len(hidden)]),
    ]:
        assert reported[f"{name}auc"] == pytest.approx(auc(score, GEOMETRIC, hidden), abs=0.015)
        hits = len(set(numbered(best)) & set(hidden))
        assert reported[f"{name}top_hits"] == pytest.approx(hits, rel=0.2)
    assert reported["auc"] > max(0.98, reported["adamic_adar_auc"])
    assert reported["top_hits"] > reported["adamic_adar_top_hits"]


def test_scores_add_up_to_about_the_number_of_missing_edges():
    model, rest, hidden = geometric()
    assert model.score_pairs(nx.non_edges(rest)).sum() == pytest.approx(len(hidden), rel=0.4)


def test_suggestions_are_the_best_of_all_pairs():
    model, rest, _ = geometric()
    links = model.suggest(100)
    assert [link.score for link in links] == sorted(model.score_pairs(nx.non_edges(rest)))[::-1][
        :100
    ]
    reversed_pairs = [(link.target, link.source) for link in links]
    assert model.score_pairs(reversed_pairs).tolist() == [link.score for link in links]


def test_noise_is_reported_as_noise(monkeypatch):
    # These trees learn their examples by heart, which only an honest measure does not reward.
    monkeypatch.setattr(holdouts, "_PLAN", replace(holdouts._PLAN, depth=8, penalty=0.1))
    scores = fit(nx.gnm_random_graph(300, 3000, seed=0), rounds=1).scores_
    assert scores["auc"] == pytest.approx(0.5, abs=0.06)
    assert scores["top_hits"] < 12


def test_no_hyperedge_gives_its_hidden_pairs_away():
    random = np.random.default_rng(0)
    scores = fit([set(random.choice(400, 5, replace=False).tolist()) for _ in range(500)]).scores_
    assert scores["auc"] < 0.65
    assert scores["adamic_adar_auc"] == pytest.approx(0.5, abs=0.08)


def test_a_round_leaves_the_pairs_of_the_other_hyperedges():
    groups = [{at, at + 1, at + 2} for at in range(10)]
    graph = hx.load_graph(groups)
    splits = holdouts.hide_hyperedges_in_turn(
        graph.adjacency, graph.hyperedges, 10, np.random.default_rng(0)
    )
    expected = np.zeros((10, 12, 12))
    for hidden, group in permutations(range(10), 2):
        for one, other in permutations(groups[group], 2):
            expected[hidden, one, other] += 1 / 2
    found = []
    for rest, keys in splits:
        assert 2 * len(keys) + rest.nnz == graph.adjacency.nnz
        found.append(rest.toarray().tolist())
    assert sorted(found) == sorted(expected.tolist())


def test_hyperedges_that_all_repeat_leave_nothing_to_measure():
    with pytest.warns(hx.InputWarning, match="nothing was measured"):
        model = fit([set(range(start, start + 10)) for start in (0, 9)] * 30)
    assert (model.scores_, len(model.suggest(3))) == ({}, 3)


def test_the_embedding_sees_beyond_short_paths():
    network = nx.planted_partition_graph(2, 1000, 0.006, 0.00005, seed=0)
    scores = fit(network, rounds=1).scores_
    assert scores["adamic_adar_auc"] < 0.55
    assert scores["auc"] > 0.66


@pytest.mark.parametrize("count", [1, 300, 483, 10**12])
def test_as_many_pairs_are_suggested_as_were_asked_for_or_exist(count):
    links = fit("karate").suggest(count)
    assert len(set(numbered(links))) == len(links) == min(count, 483)
    assert set(numbered(links)) <= set(
        map(tuple, map(sorted, nx.non_edges(nx.karate_club_graph())))
    )


def test_isolated_nodes_fill_a_long_list():
    network = nx.disjoint_union(nx.complete_graph(12), nx.empty_graph(20))
    assert len(set(numbered(fit(network).suggest(200)))) == 200


def test_edges_self_pairs_and_unknown_nodes_keep_their_places():
    model, rest, hidden = geometric()
    pairs = [hidden[0], next(iter(rest.edges)), (5, 5), (5, "nobody"), hidden[0]]
    with pytest.warns(hx.InputWarning, match="no score: 1. .* 'nobody', in pair 3"):
        scores = model.score_pairs(pairs)
    assert_array_equal(scores[1:], [1, 0, np.nan, scores[0]])
    assert 0 < scores[0] < 1
    assert model.score_pairs([]).shape == (0,)


def test_pairs_may_be_an_array_a_frame_or_a_file(write):
    model, _, hidden = geometric()
    frame = pd.DataFrame(hidden, columns=["source", "target"]).assign(rank=1.5).iloc[:, ::-1]
    for pairs in np.array(hidden), frame, frame.astype(float), write(frame.to_csv()):
        assert_array_equal(model.score_pairs(pairs), model.score_pairs(hidden))


def test_mistakes_are_explained():
    model = geometric()[0]
    for pairs in ("ab", "cd"), [(1, 2, 3)], [1, 2]:
        with pytest.raises(hx.InputError, match="Pair 0 must be two names"):
            model.score_pairs(pairs)
    with pytest.raises(hx.InputError, match="count"):
        model.suggest(0)
    with pytest.raises(hx.InputError, match="rounds must be"):
        fit("karate", rounds=11)
    with pytest.raises(hx.InputError, match="no edge"):
        fit(nx.empty_graph(3))
    with pytest.raises(NotFittedError):
        hx.LinkPredictor().suggest()


def test_one_seed_gives_one_file_and_one_list_on_any_number_of_threads(tmp_path):
    network = nx.powerlaw_cluster_graph(1500, 4, 0.5, seed=0)
    models = [fit(network, rounds=1, num_walks=1, n_jobs=threads) for threads in (1, 3)]
    assert models[0].suggest(500) == models[1].suggest(500)
    for name, model in zip("ab", models, strict=True):
        model.save(name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert hx.load("a", mmap=True).suggest(500) == models[0].suggest(500)


def test_a_second_fit_forgets_the_first_graph():
    model = fit(nx.cycle_graph(60))
    model.suggest()
    assert model.fit("karate").suggest() == fit("karate").suggest()


def test_the_unit_of_the_weights_does_not_matter_but_the_weights_do():
    adjacency = hx.load_graph("karate").adjacency
    expected = fit(adjacency).suggest()
    assert fit(adjacency * 2.0**600).suggest() == expected
    assert fit(adjacency > 0).suggest() != expected


def test_a_tiny_graph_is_scored_by_a_fixed_rule():
    with pytest.warns(hx.InputWarning, match="fixed rule"):
        model = fit([("a", "b"), ("a", "c"), ("b", "c"), ("b", "d"), ("c", "d"), ("d", "e")])
    links = model.suggest()
    assert (links[0][:2], links[-1][:2], len(links), model.scores_) == (
        ("a", "d"),
        ("a", "e"),
        4,
        {},
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("nodes", [2, 20])
def test_a_complete_graph_lacks_nothing(nodes):
    model = fit(nx.complete_graph(nodes))
    assert (model.suggest(), model.score_pairs([(0, 1)]).tolist()) == ([], [1])


def test_a_hub_of_50000_edges_does_not_bring_up_their_pairs(monkeypatch):
    described, rows = [], PairFeatures.rows
    monkeypatch.setattr(
        PairFeatures, "rows", lambda *given: described.append(len(given[1])) or rows(*given)
    )
    model = fit(nx.star_graph(50_000), rounds=1, num_walks=1, walk_length=4, n_components=4)
    assert len(set(numbered(model.suggest(10)))) == 10
    assert sum(described) < 60 * 50_000


def test_a_two_mode_network_gets_links_across_its_sides_only():
    random = np.random.default_rng(0)
    tastes = np.equal.outer(np.arange(80) % 4, np.arange(40) % 4)
    model = fit(hx.load_graph(tastes * (random.random(tastes.shape) < 0.6), two_mode=True))
    links = model.suggest(10**6)
    assert len(links) == 80 * 40 - model.graph_.n_edges
    assert all(link.source.startswith("row") and link.target.startswith("column") for link in links)
    assert all(tastes[int(link.source[4:]), int(link.target[7:])] for link in links[:100])
    assert model.score_pairs([("row:0", "row:4")]) == 0
    assert model.scores_["auc"] > 0.88
    assert model.scores_["adamic_adar_auc"] == 0.5


@pytest.mark.filterwarnings("ignore:New nodes with no path")
def test_features_link_nodes_without_edges_and_useless_ones_do_little_harm():
    network = nx.planted_partition_graph(20, 40, 0.08, 0, seed=0)
    network.remove_edges_from(list(network.edges(range(0, 800, 40))))
    features = np.eye(20)[np.arange(800) // 40]
    shuffled = np.random.default_rng(0).permutation(features)
    told, misled, untold = (
        fit(hx.load_graph(network, features=x)) for x in (features, shuffled, None)
    )
    own = told.score_pairs([(node, node + 1) for node in range(0, 800, 40)])
    other = told.score_pairs([(node, (node + 41) % 800) for node in range(0, 800, 40)])
    assert np.median(own / other) > 10
    newcomer = told.place(features={"new": features[0]})
    own, other = newcomer.score_pairs([("new", 1), ("new", 41)])
    assert own > 10 * other
    assert 1 - told.scores_["auc"] < 0.8 * (1 - untold.scores_["auc"])
    assert misled.scores_["auc"] > untold.scores_["auc"] - 0.02


def test_placed_nodes_get_links_and_the_model_can_be_drawn():
    model, rest, _ = geometric()
    before = model.suggest(5)
    twin = max(rest, key=rest.degree)
    missed, *kept = rest[twin]
    grown = model.place([("new", node) for node in kept])
    near, far = grown.score_pairs([("new", twin), ("new", min(set(rest) - {twin, missed, *kept}))])
    assert near > 10 * far
    assert model.suggest(5) == before
    assert hx.plot_disk(fit("karate", n_components=2)) is not None


def test_email_beats_adamic_adar(data):
    scores = hx.LinkPredictor(rounds=1, random_state=0).fit("email-eu-core").scores_
    assert scores["auc"] > max(0.955, scores["adamic_adar_auc"])
    assert scores["top_hits"] > 1.1 * scores["adamic_adar_top_hits"]
