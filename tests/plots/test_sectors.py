import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.sectors import directions, nested_arcs
from tests.samples import nested_cliques, planted


def is_within(turns, starts, ends):
    return (turns - starts) % 1 <= ends - starts


@pytest.mark.parametrize("turn", [0, 0.03, 0.5, 0.97])
def test_arcs_fill_the_circle_nest_and_ignore_strays(turn):
    turns = (np.arange(600) + 0.5) / 600 + turn
    fine = np.repeat([3, 0, 4, 1, 2], [60, 240, 30, 150, 120])
    parents = np.array([0, 1, 1, 0, 1])
    groups = fine.copy()
    groups[::50] = 2
    coarse, arcs = nested_arcs(
        directions(turns), [parents[groups], groups], [np.zeros(2, int), parents]
    )
    assert np.sum(arcs.ends - arcs.starts) == pytest.approx(1)
    assert np.all(arcs.starts >= coarse.starts[parents])
    assert np.all(arcs.ends <= coarse.ends[parents])
    assert is_within(turns, arcs.starts[fine], arcs.ends[fine]).mean() > 0.95


@pytest.mark.parametrize("graph", [nested_cliques(), planted(8, 50)])
def test_each_community_lies_in_its_sector_at_every_level(graph):
    scene = hx.plots.scene_of(hx.CommunityEmbedding(random_state=0).fit(graph))
    turns = np.arctan2(*scene.embedding.points.T[::-1]) / (2 * np.pi)
    assert scene.layout == "hyperbolic"
    levels = atlas_of(scene).levels
    assert levels
    for level in levels:
        groups = level.colouring.groups
        assert is_within(turns, level.arcs.starts[groups], level.arcs.ends[groups]).mean() > 0.85
