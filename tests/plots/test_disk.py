from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import spearmanr
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import hypergraph_xmc as hx
from hypergraph_xmc.geometry.ball import geodesics
from hypergraph_xmc.plots import scene
from tests.fixtures.models import FOLDER
from tests.samples import ball_points, planted

NAMES = "</script><b>", "$x_1$", "[red]", "_hidden", r"$\nonsense{$"


@cache
def communities(dimension=10, geometry="poincare"):
    return hx.CommunityEmbedding(4, dimension, geometry=geometry, random_state=0).fit(
        planted(4, 60)
    )


def new_axes():
    return Figure(figsize=(8, 8)).subplots()


def test_edges_are_geodesics():
    ends = ball_points(200, 2, radius=0.999).reshape(100, 2, 2)
    paths = geodesics(np.concatenate([ends, [[[0.5, 0], [-0.3, 0]]]]), 16)
    np.testing.assert_allclose(paths[:100, [0, -1]], ends, atol=1e-12)
    lengths = hx.geometry.distance(paths[:, :-1], paths[:, 1:]).sum(axis=1)
    np.testing.assert_allclose(lengths, hx.geometry.distance(paths[:, 0], paths[:, -1]))


def test_recentring_is_an_isometry():
    embedding = hx.Embedding(ball_points(30, 2))
    drawn = np.asarray(
        hx.plot_disk(embedding, ax=new_axes(), center=7).collections[-1].get_offsets()
    )
    assert np.linalg.norm(drawn, axis=1).min() < 1e-12
    distances = (
        np.sort(hx.geometry.pairwise_distance(p, p), axis=None) for p in (drawn, embedding.points)
    )
    np.testing.assert_allclose(*distances, atol=1e-9)


def test_names_are_as_typed_and_do_not_overlap():
    embedding = hx.Embedding(ball_points(5, 2), NAMES)
    ax = hx.plot_disk(embedding, "disk.svg", color=NAMES)
    for texts in (ax.texts[:-1], ax.get_legend().get_texts()):
        assert {text.get_text() for text in texts} == set(NAMES)
        assert not any(text.get_parse_math() for text in texts)
    crowded = hx.plot_disk(hx.Embedding(ball_points(300, 2, radius=0.3)), ax=new_axes(), names=100)
    boxes = [text.get_window_extent() for text in crowded.texts[:-1]]
    assert len(boxes) > 20
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
def test_a_map_keeps_communities_apart_and_says_what_it_keeps(geometry):
    model = communities(10, geometry)
    shown = hx.plots.scene_of(model, layout="neighbors")
    points, space = shown.embedding.points, model.embedding_.space
    assert cross_val_score(KNeighborsClassifier(), points, model.labels_[shown.rows]).mean() > 0.95
    near = [
        np.argsort(space.pairwise_distance(p, p))[:, 1:11]
        for p in (points, model.embedding_[shown.rows])
    ]
    kept = (
        np.mean([len(set(first) & set(second)) for first, second in zip(*near, strict=True)]) / 10
    )
    assert shown.neighbors_kept == pytest.approx(kept, abs=0.005)
    assert (
        "Projection from 10 dimensions" in hx.plot_disk(shown, ax=new_axes()).texts[-1].get_text()
    )


def test_dblp_shows_five_regions_keeps_its_neighbours_and_has_its_hubs_in_the_middle(data):
    model = hx.CommunityEmbedding(5, random_state=0).fit("dblp")
    shown = hx.plots.scene_of(model, layout="neighbors")
    assert (
        cross_val_score(
            KNeighborsClassifier(50), shown.embedding.points, model.labels_[shown.rows]
        ).mean()
        > 0.9
    )
    assert shown.neighbors_kept > 0.55
    assert spearmanr(shown.importances, np.hypot(*shown.embedding.points.T))[0] < -0.4
    lower, upper = np.quantile(np.hypot(*shown.embedding.points.T), [0.1, 0.9])
    assert 0.15 < lower < 0.5 < 0.75 < upper < 0.95


@pytest.mark.parametrize(
    "points", [np.zeros((9, 3)), [[0.1, 0.2, 0.3]], [[0.5], [-0.2]], np.eye(6) * 0.99999]
)
def test_degenerate_points_stay_finite(points):
    assert np.all(np.hypot(*hx.plots.scene_of(hx.Embedding(points)).embedding.points.T) < 1)


def test_a_large_graph_is_sampled_with_its_hubs_and_its_centre(monkeypatch):
    monkeypatch.setattr(scene, "MOST_NODES", 50)
    degrees = np.diff(communities().graph_.adjacency.indptr)
    shown = hx.plots.scene_of(communities(), center=communities().graph_.names[degrees.argmin()])
    assert len(shown.rows) == 50
    assert {degrees.argmin(), degrees.argmax()} <= set(shown.rows)
    assert "A sample of 50 of 240 points." in shown.notes


@pytest.mark.parametrize(
    ("kind", "figure", "ending"),
    [
        ("CommunityEmbedding", "mixture", "svg"),
        ("CommunityEmbedding", "losses", "png"),
        ("NodeClassifier", "regions", "png"),
        ("LabelEmbedding", "disk", "pdf"),
        ("LabelEmbedding", "mean-rank", "svg"),
        ("LabelTreeClassifier", "tree", "png"),
    ],
)
def test_each_figure_is_redrawn_to_the_same_bytes(hxmc, kind, figure, ending):
    for folder in "ab":
        run = hxmc(
            "plot",
            FOLDER / f"v1/{kind}.hxmc",
            "--figure",
            figure,
            "--format",
            ending,
            "--out",
            folder,
        )
        assert run.status == 0, run.err
    first, second = (Path(folder, f"{figure}.{ending}").read_bytes() for folder in "ab")
    assert first == second
    assert {"png": b"\x89PNG", "svg": b"<?xm", "pdf": b"%PDF"}[ending] == first[:4]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("Parabel", "", "no embedding"),
        ("WalkEmbedding", "--color community", "no community"),
        ("WalkEmbedding", "--figure mixture", "no mixture"),
        ("WalkEmbedding", "--layout taxonomy", "no taxonomy"),
        ("WalkEmbedding", "--color-by hue", "color must be"),
        ("WalkEmbedding", "--center nobody", "Nothing is named"),
    ],
)
def test_what_cannot_be_drawn_is_named(hxmc, kind, options, message):
    run = hxmc("plot", FOLDER / f"v1/{kind}.hxmc", *options.split())
    assert (run.status, message in run.err) == (2, True), run.err


def test_the_losses_fall():
    ranking = hx.RankingEmbedding(samples=500, random_state=0).fit(planted(4, 60))
    assert communities().losses_.keys() == {"O1", "O2", "O3"}
    for course in (communities().losses_["O2"], ranking.losses_["ranking"]):
        assert course[-1, 0] == 1
        assert course[-1, 1] < course[0, 1]


def test_one_file_can_be_named(hxmc):
    assert hxmc("plot", FOLDER / "v1/WalkEmbedding.hxmc", "--out", "figures/mine.PDF").status == 0
    assert [path.name for path in Path("figures").glob("[!.]*")] == ["mine.PDF"]
