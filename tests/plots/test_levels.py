"""The figure of the levels, and the other figures when communities are many."""

from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle

import hypergraph_xmc as hx
from hypergraph_xmc.data.hierarchy import Hierarchy
from hypergraph_xmc.plots.figures import save_levels
from hypergraph_xmc.plots.palette import GREY, as_text, group_colours, leading_colours
from hypergraph_xmc.points.expectation_maximisation import Mixture
from tests.fixtures.models import FOLDER
from tests.samples import ball_points

RULE = "A rule with a $sign$ chose it."


def chain(nodes, *borders, default=1, significant=True, isolated=0):
    """A model of a path. Each level cuts it at further borders: before the nodes that are listed."""
    cuts = np.array([node for level in borders for node in level], int)
    ends = np.concatenate([np.setdiff1d(np.arange(1, nodes), cuts), cuts[::-1]])
    splits = tuple(np.cumsum([len(level) for level in borders]).tolist())
    numbers = np.arange(len(borders))
    hierarchy = Hierarchy(
        merges=np.stack([ends - 1, ends], axis=1),
        linked=np.arange(nodes + isolated) < nodes,
        roots=1,
        levels=tuple(count + 1 for count in splits),
        splits=splits,
        default=default,
        modularities=0.41 + numbers / 100,
        savings=-1.5 + 2 * numbers,
        stabilities=0.99 - numbers / 10,
        rule=RULE,
    )
    model = hx.CommunityEmbedding()
    model.hierarchy_, model.labels_ = hierarchy, hierarchy.level(default)
    model.level_, model.family_order_, model.significant_ = None, None, significant
    return model


def nested(**options):
    return chain(100, [40], [5, 65], [70], default=2, **options)


def drawn(model):
    return hx.plots.plot_levels(model, ax=Figure(figsize=(10, 4)).subplots())


def spans(row):
    return [(round(100 * box.x0), round(100 * box.x1)) for box in extents(row)]


def extents(row):
    return [path.get_extents() for path in row.get_paths()]


def colours(row):
    return [to_hex(colour) for colour in row.get_facecolors()]


def words(ax):
    return " ".join(" ".join(text.get_text() for text in ax.texts).split())


def test_children_lie_beneath_their_parents_and_are_as_wide_as_they_are_large():
    ax = drawn(nested(isolated=3))
    assert [spans(row) for row in ax.collections] == [
        [(0, 60), (60, 100)],
        [(0, 35), (35, 60), (60, 95), (95, 100)],
        [(0, 30), (30, 35), (35, 60), (60, 95), (95, 100)],
    ]
    heights = [ax.transData.transform(extents(row)[0].p0)[1] for row in ax.collections]
    assert heights == sorted(heights, reverse=True)
    assert "Isolated, and not shown: 3." in words(ax)


def test_colours_and_numbers_are_those_of_the_disk():
    ax = drawn(nested())
    assert colours(ax.collections[1]) == [
        as_text(leading_colours(nested()._family_order()))[label] for label in (1, 2, 0, 3)
    ]
    assert words(ax).startswith("1 2 0 3 Communities")
    finest = colours(ax.collections[2])
    assert finest[0] == finest[1] != finest[2]
    assert not set(finest) & set(group_colours(4))


def test_another_cut_lends_its_colours():
    model = nested()
    model.labels_ = np.repeat([1, 0], [20, 80])
    ax = drawn(model)
    assert colours(ax.collections[0]) == [group_colours(2)[0], GREY]
    assert "not one of these levels" in words(ax)
    assert "not one of these levels" not in words(drawn(nested()))


def test_each_level_has_its_evidence_and_the_default_is_marked():
    ax = drawn(nested())
    assert "Level 1 2 0.41 −1.50 0.99 Level 2 default 4 0.42 0.50 0.89 Level 3 5" in words(ax)
    assert RULE in words(ax)
    (frame,) = (patch for patch in ax.patches if isinstance(patch, Rectangle))
    assert frame.get_center()[1] == pytest.approx(extents(ax.collections[1])[0].intervaly.mean())


@pytest.mark.parametrize("significant", [True, False, np.False_])
def test_only_a_verdict_against_the_graph_is_announced(significant):
    ax = drawn(chain(10, [], significant=significant))
    assert spans(ax.collections[0]) == [(0, 100)]
    assert ("Not significant" in words(ax)) == (not significant)


def test_tiny_communities_are_drawn_together_but_never_across_parents():
    borders = np.random.default_rng(0).permutation(np.arange(1, 100_000))
    levels = np.split(borders[:49_999], [3, 20, 150, 1000, 7000])
    ax = drawn(chain(100_000, *levels, default=3))
    starts = [{box.x0 for box in extents(row)} for row in ax.collections]
    assert all(above <= below for above, below in pairwise(starts))
    assert len(starts[-1]) < 600
    assert len(ax.get_children()) < 120
    assert any(isinstance(patch, PathPatch) and patch.get_hatch() for patch in ax.patches)
    assert "50,000" in words(ax)


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_the_figure_is_saved_to_the_same_bytes(ending):
    for name in "ab":
        save_levels(chain(1000, [500], [1, 2, 3]), Path(f"{name}.{ending}"))
    assert Path(f"a.{ending}").read_bytes() == Path(f"b.{ending}").read_bytes()


def test_the_levels_of_a_saved_model_are_drawn(hxmc):
    model = hx.CommunityEmbedding(random_state=0).fit("karate")
    model.save("model.hxmc")
    save_levels(model, "expected.png")
    run = hxmc("plot", "model.hxmc", "--figure", "levels", "--out", "figures")
    assert run.status == 0, run.err
    assert Path("figures/levels.png").read_bytes() == Path("expected.png").read_bytes()


def test_a_model_without_levels_is_refused(hxmc):
    run = hxmc("plot", FOLDER / "v1/WalkEmbedding.hxmc", "--figure", "levels")
    assert (run.status, "WalkEmbedding has no levels" in run.err) == (2, True), run.err
    with pytest.raises(hx.InputError, match="no levels"):
        hx.plots.plot_levels(hx.CommunityEmbedding())


@pytest.mark.parametrize("dimension", [2, 3])
def test_the_mixture_of_thousands_of_communities_shows_the_largest(dimension):
    model, means = chain(2000, range(2, 2000, 2)), ball_points(1000, dimension)
    model.graph_ = hx.load_graph(nx.path_graph(2000))
    model.n_communities_, model.labels_ = 1000, np.arange(2000) // 2
    model.weight_power_, model.significant_, model.settings_ = 1.0, True, {}
    model.embedding_ = hx.Embedding(means.repeat(2, axis=0) + ball_points(2000, dimension) / 100)
    mixture = Mixture(np.full(1000, 0.001), means, np.full(1000, 0.1))
    model.mixture_ = hx.HyperbolicGaussianMixture(1000)._holding(mixture)
    ax = hx.plot_disk(model, ax=Figure(figsize=(8, 8)).subplots(), overlay="mixture")
    assert [line.get_color() for line in ax.lines[::2]] == group_colours(40)[:-1]
    assert "Means of the 40 largest communities" in words(ax)
    assert len(ax.get_children()) < 400
