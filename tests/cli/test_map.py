import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx

POLAR = "node,radius,angle\na,1,0\nb,2,0.1\nc,2,3\nd,3,3.1\n"


def polar(run, path):
    rows = run.table(path)
    assert list(rows[0]) == ["node", "radius", "angle"]
    return np.array([[row["radius"], row["angle"]] for row in rows], float)


def test_a_map_is_written_scored_and_scored_again(hxmc, tmp_path):
    run = hxmc("map", "karate", "--out", "map", "--json")
    model = hx.HyperbolicMap(random_state=0).fit("karate")
    np.testing.assert_array_equal(
        polar(run, "map/coordinates.csv").T, [model.radius_, model.angle_]
    )
    assert run.json["beta"] == pytest.approx(model.beta_)
    assert run.json["map"] > 0.8
    assert all((tmp_path / "map" / name).exists() for name in ("disk.png", "disk.html"))
    again = hxmc("score", "map/coordinates.csv", "karate", "--json").json
    for key in ("mean_rank", "map", "greedy_routing"):
        assert again[key] == run.json[key]
    assert hx.load("map").route("16", "26") == model.route("16", "26")


def test_edges_can_be_held_out(hxmc):
    scores = hxmc("map", "karate", "--hold-out", 0.1, "--no-plot", "--out", "map", "--json").json
    assert scores["edges"] == 70
    assert scores["link_mean_rank"] > scores["mean_rank"]


def test_a_graph_without_geometry_is_told(hxmc):
    nx.write_edgelist(nx.gnm_random_graph(200, 1000, seed=0), "noise.txt", data=False)
    assert "no geometry to find" in hxmc("map", "noise.txt", "--no-plot", "--out", "map").out


def test_a_map_places_new_nodes_and_is_updated(hxmc, write):
    nx.write_edgelist(network := nx.karate_club_graph(), "old.txt", data=False)
    first = polar(hxmc("map", "old.txt", "--no-plot", "--out", "map"), "map/coordinates.csv")
    run = hxmc("place", "map", write("new 16\nnew 5\n"), "--no-plot", "--out", "placed")
    np.testing.assert_array_equal(polar(run, "placed/coordinates.csv")[:-1], first)
    network.add_edges_from([(16, "new"), (5, "new")])
    nx.write_edgelist(network, "new.txt", data=False)
    assert hxmc("update", "map", "new.txt", "--no-plot", "--out", "later").status == 0
    earlier, later = hx.load("map").coordinates_, hx.load("later").coordinates_
    assert np.cos(later.of(earlier.names).angle - earlier.angle).mean() > 0.6


def test_the_layout_decides_the_files_of_communities(hxmc, tmp_path):
    usual = hxmc("communities", "karate", "--out", "usual", "--json")
    other = hxmc("communities", "karate", "--layout", "neighbors", "--out", "other", "--json")
    assert len(polar(usual, "usual/coordinates.csv")) == 34
    assert "projection_neighbors_kept" in set(other.json) - set(usual.json)
    assert usual.table("usual/positions.csv") != usual.table("other/positions.csv")


def test_labels_in_two_dimensions_are_a_map_unless_a_setting_asks_for_the_ranking_loss(hxmc):
    assert hxmc("datasets", "--tutorials", ".").status == 0
    command = "labels", "foods-train.csv", "--dim", 2, "--no-plot", "--json"
    mapped = hxmc(*command, "--out", "mapped").json
    ranked = hxmc(*command, "--samples", 50, "--out", "ranked").json
    assert mapped["settings"]["method"] == "map" != ranked["settings"].get("method")
    assert mapped["map"] > ranked["map"]
    assert (
        hxmc("score", "mapped/coordinates.csv", "foods-train.csv", "--json").json["map"]
        == mapped["map"]
    )


@pytest.mark.parametrize(
    "text",
    [
        POLAR,
        "Angle;Radius\n".join(["Node;", "a;0;1\nb;0,1;2\nc;3;2\nd;3,1;3\n"]),
        "# Vertex  Inf.Kappa  Inf.Theta  Inf.Hyp.Rad.\na 9 0 1\nb 9 0.1 2\nc 9 3 2\nd 9 3.1 3\n",
    ],
)
def test_polar_coordinates_are_read_by_their_headings(write, text):
    points = hx.load_embedding(write(text)).points
    expected = np.tanh(np.array([1, 2, 2, 3]) / 2) * np.exp(1j * np.array([0, 0.1, 3, 3.1]))
    np.testing.assert_allclose(points @ [1, 1j], expected)


def test_degrees_are_not_taken_for_radians(write):
    with pytest.raises(hx.InputError, match="radians"):
        hx.load_embedding(write(POLAR.replace("3.1", "178")))
