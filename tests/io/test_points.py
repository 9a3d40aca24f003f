"""Points and AnnData objects as graphs."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import hypergraph_xmc as hx

TYPES = np.arange(150) // 50
POINTS = np.random.default_rng(0).normal(size=(150, 5)) + 8 * np.eye(5)[TYPES]


def linked(source, **options):
    return hx.load_graph(source, format="points", **options)


def test_the_nearest_by_scaled_distance_match_brute_force():
    points, distances = POINTS[:21], cdist(POINTS[:21], POINTS[:21]) + np.diag([np.inf] * 21)
    scales = np.sort(distances)[:, :5].mean(axis=1)
    arcs = np.argsort(np.argsort(distances**2 / np.outer(scales, scales))) < 5
    for factor, shift in (1, 0), (1e200, 0), (1e-200, 0), (1, 1e6):
        found = linked(factor * points + shift, neighbors=5).adjacency.toarray()
        assert np.array_equal(found, arcs + 1 * arcs.T)


@pytest.mark.parametrize("form", ["npy", "bare", "named", "index", "frame", "sparse"])
def test_every_form_gives_the_same_graph(form, tmp_path):
    frame, source = pd.DataFrame(POINTS).add_prefix("x"), tmp_path / "points.csv"
    names = [f"p{row}" for row in range(150)]
    if form == "npy":
        np.save(source := tmp_path / "points.npy", POINTS)
    elif form in ("frame", "sparse"):
        source = frame if form == "frame" else sparse.csr_array(POINTS)
    else:
        frame = frame.assign(name=names) if form == "named" else frame
        frame.to_csv(source, header=form != "bare", index=form == "index")
    graph = linked(source)
    assert (graph.adjacency != linked(POINTS).adjacency).nnz == 0
    assert graph.names[1] == ("p1" if form == "named" else "1")


@pytest.mark.parametrize(("heading", "truth"), [("cluster", None), ("kind", "kind")])
def test_a_column_of_classes_is_no_coordinate(heading, truth):
    frame = pd.DataFrame(POINTS).add_prefix("x").assign(**{heading: np.arange(150) % 2 * 1000})
    graph = linked(frame.assign(town="Oslo"), truth=truth)
    assert (graph.adjacency != linked(POINTS).adjacency).nnz == 0
    assert list(graph.attributes) == [heading, "town"]


def test_wide_points_are_reduced_and_a_dominant_column_is_named():
    wide = linked(np.hstack([POINTS, np.random.default_rng(1).normal(size=(150, 200))]))
    assert "50 principal components" in wide.notes[0]
    assert hx.metrics.modularity(wide, TYPES) > 0.65
    frame = pd.DataFrame(POINTS).add_prefix("x").assign(grams=np.arange(150) * 100.0)
    assert "column grams varies far more" in linked(frame).notes[0]


@pytest.mark.parametrize(
    ("points", "problem"),
    [
        ([[1, 2]], "two rows"),
        ([[1, 2], [3, np.nan]], "Point 1"),
        ([1, 2, 3], "shape"),
        ([["a"]], "numbers"),
    ],
)
def test_bad_points_are_refused(points, problem):
    with pytest.raises(hx.InputError, match=problem):
        linked(points)


def test_equal_points_and_neighbours_without_points():
    assert linked(np.zeros((4, 2))).n_edges == 6
    with pytest.raises(hx.InputError, match="--format points"):
        hx.load_graph("karate", neighbors=5)


@pytest.fixture
def cells():
    anndata = pytest.importorskip("anndata")
    # Older versions of anndata cannot write the strings of pandas 3.
    with pd.option_context("future.infer_string", False):
        table = pd.DataFrame(
            {"type": np.array(list("abc"))[TYPES]}, [f"c{at}" for at in range(150)]
        )
        yield anndata.AnnData(POINTS.copy(), obs=table)


def test_cells_use_their_own_graph_and_else_their_components_or_genes(cells):
    assert (hx.load_graph(cells).adjacency != linked(POINTS).adjacency).nnz == 0
    cells.obsm["X_pca"] = POINTS[::-1]
    assert (hx.load_graph(cells).adjacency != linked(POINTS[::-1]).adjacency).nnz == 0
    cells.obsp["connectivities"] = sparse.csr_matrix(np.eye(150, k=1) + np.eye(150, k=-1))
    assert hx.load_graph(cells).n_edges == 149
    assert hx.load_graph(cells, neighbors=4).n_edges > 300


def test_raw_counts_are_refused(cells):
    cells.X = sparse.csr_matrix(abs(POINTS).round())
    with pytest.raises(hx.InputError, match="raw counts"):
        hx.load_graph(cells)


def test_results_are_written_back_by_name_and_can_be_saved(cells, hxmc):
    model = hx.CommunityEmbedding(random_state=0).fit(cells[::-1].copy())
    cells.obs["hxmc_mine"] = 1
    assert hx.annotate(cells, model) is model
    assert cells.obs["hxmc"].astype(int).tolist() == model.labels_[::-1].tolist()
    assert hx.metrics.ari(TYPES, cells.obs["hxmc"].cat.codes.to_numpy()) == 1
    assert len({*cells.uns["hxmc_colors"]}) == 3
    middles = np.array([cells.obsm["X_hxmc"][one == TYPES].mean(axis=0) for one in range(3)])
    assert np.mean(cdist(cells.obsm["X_hxmc"], middles).argmin(axis=1) == TYPES) > 0.9
    hx.annotate(cells, model.cut(5))
    assert (cells.obs["hxmc"].nunique(), "hxmc_mine" in cells.obs) == (5, True)
    cells.write_h5ad("cells.h5ad")
    run = hxmc("communities", "cells.h5ad", "--truth", "type", "--no-plot", "--json")
    assert run.json["ari"] == 1
    assert hxmc("info", "cells.h5ad", "--json").json["nodes"] == 150


def test_a_damaged_file_is_refused(cells, hxmc, write):
    run = hxmc("communities", write(b"\x89HDF\r\n\x1a\n\0\0", "cells.h5ad"))
    assert (run.status, "is not valid h5ad data" in run.err) == (2, True)


def test_blood_cells_from_their_points(data):
    graph = linked(data / "networks/pbmc/pca.npy", truth=data / "networks/pbmc/truth.csv")
    model = hx.CommunityEmbedding(random_state=0).fit(graph)
    assert hx.metrics.ari(graph.truth, model.labels_) > 0.42
