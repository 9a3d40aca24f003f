"""Where points are put: the forces, the map of neighbours, and the tree without crossings."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path as Line
from scipy.stats import spearmanr
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

import hypergraph_xmc as hx
from hypergraph_xmc.geometry.protocol import GEOMETRIES
from hypergraph_xmc.io.datasets.planted import planted_graph
from hypergraph_xmc.maps import neighbour_map
from hypergraph_xmc.maps.tree_map import tree_map, uncrossed
from hypergraph_xmc.maps.tsne import Repulsion
from hypergraph_xmc.parallel.pool import Pool
from tests.samples import ball_points


@cache
def social():
    return hx.CommunityEmbedding(random_state=0).fit(planted_graph(900, 4500, 6, exponent=2.1))


@cache
def animals(dimension=10):
    embedder = hx.RankingEmbedding(dimension, samples=200, random_state=0)
    return hx.LabelEmbedding(embedder).fit("wordnet-animals")


def crossings(ends, geometry):
    """Count by matplotlib's test on the drawn lines, whose ends are trimmed."""
    steps = np.linspace(0.02, 0.98, 40)[:, None, None]
    ways = geometry.log_map(ends[:, 0], ends[:, 1])
    lines = [Line(line) for line in geometry.exp_map(ends[:, 0], steps * ways).swapaxes(0, 1)]
    return sum(
        one.intersects_path(other, filled=False)
        for at, one in enumerate(lines)
        for before, other in enumerate(lines[:at])
        # Lines from one point run so close together that their chords may touch.
        if not np.isin(ends[at], ends[before]).any()
    )


@pytest.mark.parametrize("count", [5, 16, 17, 64, 65, 3000])
@pytest.mark.parametrize("size", [0.3, 5, 60])
def test_the_repulsion_is_close_to_the_sum_over_all_pairs(count, size):
    points = np.random.default_rng(0).normal(0, size, (count, 2)).astype(np.float32)
    differences = points[:, None] - points
    likeness = 1 / (1 + np.sum(differences**2, axis=2))
    exact, forces = np.sum(likeness[:, :, None] ** 2 * differences, axis=1), np.empty_like(points)
    repulsion = Repulsion(count, Pool())
    repulsion.sort(points)
    assert repulsion.forces(points, forces) == pytest.approx(likeness.sum() - count, rel=0.05)
    assert np.linalg.norm(forces - exact) < 0.1 * np.linalg.norm(exact)


def test_the_map_keeps_about_as_many_neighbours_as_plain_tsne():
    model = social()
    points = model.embedding_.points[model.graph_.linked]
    distances = hx.geometry.pairwise_distance(points, points)
    plain = TSNE(metric="precomputed", init="random", random_state=0).fit_transform(distances)
    near = np.argsort(distances)[:, 1:11]
    mapped = NearestNeighbors(n_neighbors=10).fit(plain).kneighbors()[1]
    kept = np.mean((near[:, :, None] == mapped[:, None]).any(axis=2))
    assert hx.plots.scene_of(model, layout="neighbors").neighbors_kept > kept - 0.05


@pytest.mark.parametrize("layout", ["hyperbolic", "neighbors"])
def test_hubs_lie_in_the_middle_on_any_number_of_threads(layout):
    one, two = (hx.plots.scene_of(social(), layout=layout, n_jobs=threads) for threads in (1, 2))
    np.testing.assert_array_equal(one.embedding.points, two.embedding.points)
    assert spearmanr(one.importances, np.hypot(*one.embedding.points.T))[0] < -0.4


def test_points_beyond_the_sample_join_their_own_community(monkeypatch):
    monkeypatch.setattr(neighbour_map, "MOST_LAID_OUT", 750)
    scene = hx.plots.scene_of(social(), layout="neighbors")
    points, labels = scene.embedding.points, social().labels_[scene.rows]
    assert len(np.unique(points, axis=0)) == social().graph_.linked.sum()
    assert KNeighborsClassifier(15).fit(points, labels).score(points, labels) > 0.93


@pytest.mark.parametrize("geometry", GEOMETRIES.values())
@pytest.mark.parametrize(
    ("seed", "roots", "reach"), [(0, 1, 120), (1, 9, 120), (2, 1, 4), (3, 2, 2)]
)
def test_no_lines_of_a_random_forest_cross(geometry, seed, roots, reach):
    random, nodes = np.random.default_rng(seed), np.arange(120)
    parents = np.where(nodes < roots, -1, random.integers((nodes - reach).clip(0), nodes.clip(1)))
    places = tree_map(parents, random.uniform(0, 0.85, 120), random.permutation(120), geometry)
    assert len(np.unique(places, axis=0)) == 120
    assert np.hypot(*places.T).max() < 0.95
    assert crossings(np.stack([places[roots:], places[parents[roots:]]], axis=1), geometry) == 0


@pytest.mark.parametrize("geometry", GEOMETRIES.values())
def test_only_lines_that_would_cross_are_left_out(geometry):
    ends = ball_points(80, 2).reshape(40, 2, 2)
    kept = uncrossed(ends, geometry)
    assert crossings(ends[kept], geometry) == 0 < crossings(ends, geometry)
    for line in np.flatnonzero(~kept)[:5]:
        assert crossings(np.concatenate([ends[kept], ends[[line]]]), geometry) > 0


def test_labels_are_drawn_as_their_tree_in_the_colours_of_their_communities():
    scene = hx.plots.scene_of(animals(), layout="taxonomy")
    points = scene.embedding.points
    assert uncrossed(points[scene.edges], hx.geometry.ball).all()
    assert spearmanr(scene.importances, np.hypot(*points.T))[0] < -0.8
    group = dict(zip(scene.embedding.names, scene.groups, strict=True))
    assert group["terrier"] == group["hound"] != group["beetle"]
    ax = hx.plot_disk(scene, ax=Figure(figsize=(8, 8)).subplots())
    assert ax.get_legend().get_title().get_text() == "Community"
    assert len(ax.texts) > 60


def test_labels_in_two_dimensions_stay_where_they_are_unless_a_tree_is_asked_for():
    model = animals(2)
    scene = hx.plots.scene_of(model)
    np.testing.assert_array_equal(scene.embedding.points, model.embedding_[scene.rows])
    captions = [
        hx.plot_disk(model, ax=Figure().subplots(), names=0, layout=layout).texts[-1].get_text()
        for layout in (None, "taxonomy")
    ]
    assert ["left out" in " ".join(caption.split()) for caption in captions] == [True, False]


def test_the_positions_are_those_of_the_picture(hxmc):
    animals().save("model.hxmc")
    assert hxmc("plot", "model.hxmc", "--layout", "neighbors", "--out", "map").status == 0
    rows = list(csv.reader(Path("map/positions.csv").read_text().splitlines()))[1:]
    drawn = hx.plots.scene_of(animals(), layout="neighbors").embedding
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), drawn[[row[0] for row in rows]])
