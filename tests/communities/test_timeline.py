"""Communities through the slices of a log."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.communities.time.model import Model
from hypergraph_xmc.communities.time.slices import Slices
from hypergraph_xmc.communities.time.spans import Span
from hypergraph_xmc.communities.time.tracking import _cheapest_paths
from hypergraph_xmc.data.edge_list import EdgeList
from tests.samples import planted_log

STILL = np.tile(np.arange(240) // 40, (12, 1))
IS_LATE = (np.arange(12) >= 6)[:, None]
MERGING = np.where(IS_LATE & (STILL == 1), 0, STILL)


def fit(log, every=1, **options):
    model = hx.CommunityEmbedding(every=every, num_walks=2, random_state=0)
    return model.fit(hx.load_graph(log, **options))


def score(groups, model):
    found, nodes = model.timeline_, np.array(model.graph_.names, int)
    masks = (found.slices == at for at in range(len(found.times)))
    pairs = (
        (groups[at, nodes[found.nodes[own]]], found.labels[own]) for at, own in enumerate(masks)
    )
    return min(hx.metrics.ami(*pair) for pair in pairs)


def events(model):
    return [(change.event, change.time) for change in model.timeline_.changes]


@pytest.fixture(scope="module")
def merging():
    return fit(planted_log(MERGING))


def test_slices_too_sparse_alone_show_a_merge_at_its_time(merging):
    alone = planted_log(MERGING).query("time == 0").drop(columns="time")
    single = hx.CommunityEmbedding(6, random_state=0).fit(alone)
    assert hx.metrics.ami(STILL[0, np.array(single.graph_.names, int)], single.labels_) < 0.85
    assert (score(MERGING, merging) > 0.95, events(merging)) == (True, [("merge", "6")])
    found = merging.timeline_
    assert all(len({*found.labels[found.nodes == node]}) == 1 for node in range(80, 90))
    assert found.significant


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (STILL, []),
        (MERGING[::-1], [("split", "6")]),
        (np.where(STILL == IS_LATE, -1, STILL), [("birth", "6"), ("death", "6")]),
        (np.where((STILL == 0) & (np.arange(12) % 4 == 1)[:, None], -1, STILL), []),
    ],
    ids=["still", "split", "replaced", "silent at times"],
)
@pytest.mark.parametrize("directed", [False, True])
def test_events_are_listed_and_none_is_made_up(groups, expected, directed):
    model = fit(planted_log(groups), directed=directed)
    assert (events(model), score(groups, model) > 0.93) == (expected, True)


def test_the_coupling_follows_the_data():
    random = np.random.default_rng(0)
    regrouped = np.where((np.arange(12) >= 5)[:, None], random.permutation(STILL[0]), STILL)
    assert score(regrouped, fit(planted_log(regrouped))) > 0.93
    shuffled = random.permuted(STILL, axis=1)
    model = fit(planted_log(shuffled, inside=0.25, outside=0.004))
    assert (score(shuffled, model) > 0.93, model.timeline_.kept_share < 0.4) == (True, True)


def test_single_nodes_move():
    groups = np.where(IS_LATE & (np.arange(240) % 40 == 0), (STILL + 1) % 6, STILL)
    model = fit(planted_log(groups, inside=0.2))
    found = model.timeline_
    movers = {*found.nodes[1:][(np.diff(found.nodes) == 0) & (np.diff(found.labels) != 0)]}
    assert (movers, events(model)) == ({*range(0, 240, 40)}, [])


def test_groups_get_their_ids_back_after_a_break():
    groups = STILL.copy()
    groups[4:6] = np.random.default_rng(0).permutation(STILL[0])
    found = fit(planted_log(groups, inside=0.3)).timeline_
    assert np.array_equal(found.labels[found.slices == 3], found.labels[found.slices == 6])


@pytest.mark.parametrize("repeated", [False, True])
def test_noise_has_no_timeline(repeated):
    log = planted_log(STILL, inside=0.02, outside=0.02)
    if repeated:
        log = pd.concat(
            [log.query("time == 0").assign(time=at) for at in range(12)], ignore_index=True
        )
    model = fit(log)
    assert (model.timeline_.significant, events(model)) == (False, [])


def test_a_timeline_is_saved_cut_and_kept_by_new_nodes(merging, tmp_path):
    merging.save(tmp_path)
    model = hx.load(tmp_path)
    assert model.timeline_.changes == merging.timeline_.changes
    grown = model.place([("new", 0)])
    assert np.array_equal(grown.timeline_.labels, merging.timeline_.labels)
    assert [change.event for change in grown.cut(6).timeline_.changes] == ["merge"]
    with pytest.raises(hx.InputError, match="timeline cannot be updated"):
        model.update(planted_log(MERGING))


def test_the_command_writes_the_timeline(hxmc):
    log = planted_log(MERGING)
    log["day"] = (pd.Timestamp("2026-03-01 09:30") + pd.to_timedelta(log.pop("time"), "D")).astype(
        str
    )
    log.to_csv("log.csv", index=False)
    run = hxmc("communities", "log.csv", "--time", "day", "--every", "2d", "--out", "o", "--json")
    assert (run.json["slices"], run.json["merges"]) == (6, 1)
    rows, changes = pd.read_csv("o/timeline.csv"), pd.read_csv("o/changes.csv")
    assert list(rows) == ["node", "time", "community"]
    assert rows.groupby("time")["community"].nunique().tolist() == [6, 6, 6, 5, 5, 5]
    assert changes["time"].tolist() == ["2026-03-07"]
    assert hxmc("plot", "o", "--figure", "timeline", "--out", "t.svg").status == 0
    assert "--every SPAN" in hxmc("communities", "log.csv", "--no-plot").err
    assert "have no times" in hxmc("communities", "karate", "--every", "1").err


def test_the_figure_has_a_block_for_each_community_and_slice(merging):
    from matplotlib.figure import Figure

    ax = hx.plot_timeline(merging, ax=Figure().subplots())
    assert [len(bars) for bars in ax.containers] == [6] * 6 + [5] * 6
    heights = [sum(bar.get_height() for bar in bars) for bars in ax.containers]
    assert heights == np.bincount(merging.timeline_.slices).tolist()


@pytest.mark.parametrize(
    ("times", "span", "starts"),
    [
        ([0.3, 0.1, 0.35], "0.1", ["0.3", "0.1", "0.3"]),
        ([1999, 2000, 2011], 10, ["1990", "2000", "2010"]),
        ([3599, 3600], "1h", ["0", "3600"]),
        (["2024-01-31", "2024-02-01", "2024-04-30"], "3mo", ["2024-01-01"] * 2 + ["2024-04-01"]),
        (
            ["2024-05-01T23:30+02:00", "2024-05-01 22:00"],
            "1h",
            ["2024-05-01 21:00", "2024-05-01 22:00"],
        ),
        (["03/02/2024", "25/02/2024"], "1w", ["2024-02-03", "2024-02-24"]),
        (["02/03/2024", "02/25/2024"], "1w", ["2024-02-03", "2024-02-24"]),
        (["8:10", "09:45:30"], "30min", ["08:00", "09:30"]),
    ],
)
def test_times_fall_into_their_slices(times, span, starts):
    slices, names = Span.of(span).slices_of(hx.NodeTable({"time": times})["time"])
    assert [names[at] for at in slices] == starts


@pytest.mark.parametrize(
    ("times", "span", "problem"),
    [
        ([1, 2], "1m", "is no span"),
        ([1, 2], "0", "is no span"),
        ([1, None], "1", "without a time: 1"),
        ([1990, 2020], "1y", "count as seconds"),
        (["2024-01-01", "2024-02-01"], "7", "needs a unit"),
        (["2024-01-01", "soon"], "7d", "'soon' is no number"),
        (["03/02/2024", "04/02/2024"], "1d", "day or the month"),
    ],
)
def test_unclear_times_are_refused(times, span, problem):
    with pytest.raises(hx.InputError, match=problem):
        Span.of(span).slices_of(hx.NodeTable({"time": times})["time"])


@pytest.mark.parametrize("seed", range(3))
def test_paths_are_the_cheapest_by_brute_force(seed):
    random, chosen = np.random.default_rng(seed), np.empty(5, np.int64)
    costs, steps = random.random((5, 3)), random.random((5, 3, 3), np.float32)
    has_past = np.array([False, True, True, False, True])
    _cheapest_paths(costs.copy(), steps, has_past, chosen)

    def cost(path):
        return sum(
            costs[at, own] + steps[at, path[at - 1] * has_past[at], own]
            for at, own in enumerate(path)
        )

    assert tuple(chosen) == min(product(range(3), repeat=5), key=cost)


def test_the_costs_of_all_labels_are_probabilities_that_sum_to_one():
    edges = EdgeList(np.array([[0, 1], [1, 2], [0, 1], [0, 2]]), np.ones(4))
    slices = Slices.of(edges, np.array([0, 0, 1, 2]), directed=False)
    model = Model(slices, 1, 1, choices=2, restlessness=0.3)
    labellings = map(np.array, product(range(2), repeat=len(slices.nodes)))
    assert sum(math.exp(-model.naming_costs(one).sum()) for one in labellings) == pytest.approx(1)


def test_a_schools_log_shows_its_classes_and_its_lunch(data):
    folder = data / "networks/primary-school"
    model = fit(folder / "contacts.tsv.xz", "1h", truth=folder / "truth.csv")
    found, scores = model.timeline_, {}
    for at, time in enumerate(found.times):
        labels = np.full(model.graph_.n_nodes, -1)
        labels[found.nodes[found.slices == at]] = found.labels[found.slices == at]
        scores[int(time) // 3600] = hx.metrics.ami(model.graph_.truth, labels)
    assert {hour % 24 for hour, own in scores.items() if own < 0.75} == {12, 13}
