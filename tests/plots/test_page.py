"""The explorer's file. `tests/explorer` uses it in browsers."""

import copy
import json
import re
from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.plots.colouring import Attribute
from hypergraph_xmc.plots.figures import save_figure
from tests.explorer.driving import league, star


def block(page, name):
    return json.loads(re.search(f'id="block-{name}"[^>]*>([^<]*)</script>', page.html)[1])


@pytest.mark.parametrize(
    ("model", "title", "expected"),
    [
        (league, None, "25 nodes in 2 communities"),
        (star, None, "451 nodes"),
        (lambda: hx.Embedding([[0.1, 0.2]]), None, "1 point"),
        (star, "</title> & $style", "&lt;/title&gt; &amp; $style"),
        (star, "half \udcff\n", "half ?\\n"),
    ],
)
def test_the_title_names_the_data(model, title, expected, tmp_path):
    hx.explore(model(), title=title).save(tmp_path / "disk.html")
    assert f"<title>{expected}</title>" in (tmp_path / "disk.html").read_text("utf-8")


def test_a_model_gives_the_same_bytes_after_it_is_saved(tmp_path):
    league().save(tmp_path / "league.hxmc")
    assert hx.explore(hx.load(tmp_path / "league.hxmc")).html == hx.explore(league()).html


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (league, ["hyperbolic", "neighbors"]),
        (lambda: hx.Embedding([[0.1, 0.2]]), ["neighbors"]),
        (
            lambda: hx.LabelEmbedding(random_state=0).fit([["pet", "dog"], ["pet", "cat"]]),
            ["hyperbolic", "neighbors", "taxonomy"],
        ),
    ],
)
def test_the_page_holds_every_layout_and_opens_on_the_given_one(model, expected):
    fitted = model()
    for layout in expected:
        page = hx.explore(fitted, layout=layout)
        assert [one["key"] for one in block(page, "layouts")] == expected
        assert block(page, "about")["layout"] == layout


def test_a_layout_that_the_model_lacks_is_refused():
    with pytest.raises(hx.InputError, match="has no taxonomy to draw"):
        hx.explore(league(), layout="taxonomy")


def test_the_policy_allows_no_other_script_and_no_network():
    policy = re.search('Content-Security-Policy" content="([^"]*)"', hx.explore(star()).html)[1]
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))
    assert rules["default-src"] == "'none'"
    assert re.fullmatch(r"'sha256-\S+'", rules["script-src"])


def test_attributes_keep_what_json_and_javascript_would_lose():
    graph = hx.load_graph([("a", "b"), ("a", "c")])
    columns = {"size": np.array([np.inf, np.nan, 1.5]), "key": np.array([2**60 + 1, 1, 2])}
    model = hx.WalkEmbedding(2, random_state=0).fit(replace(graph, attributes=columns))
    page = hx.explore(model, show=list(columns))
    assert block(page, "attribute-0") == ["inf", None, 1.5]
    assert block(page, "attribute-1") == [str(2**60 + 1), 1, 2]


NAMES = [f"Person {chr(65 + at)}" for at in range(16)]
PRIVATE = {
    "email": [f"p{at}@example.org" for at in range(16)],
    "illness": ["asthma"] * 8 + ["gout"] * 8,
    "salary": [70_001 + at % 3 for at in range(16)],
    "degree": ["Bachelor", "Master"] * 8,
}


@cache
def staff():
    """Two cliques, with private columns, attributes of the graph's own, features and classes."""
    network = nx.barbell_graph(8, 0)
    nx.set_node_attributes(network, dict(enumerate(["Elm Street", "Oak Street"] * 8)), "home")
    table = pd.DataFrame({"name": NAMES} | PRIVATE, index=list(map(str, network)))
    truth = {node: ("Leaving", "Staying")[node % 2] for node in network}
    graph = hx.load_graph(network, nodes=table, features=table[["salary"]], truth=truth)
    return hx.CommunityEmbedding(2, 2, random_state=0).fit(graph)


def test_the_page_is_the_same_without_all_that_neither_names_nor_colours_the_nodes():
    scene = hx.plots.scene_of(staff())
    bare = copy.copy(staff())
    only = {"attributes": {"name": NAMES}, "described_by": ("name",)}
    bare.graph_ = replace(bare.graph_, truth=None, features=None, **only)
    page = hx.explore(scene)
    assert page.html == hx.explore(replace(scene, model=bare)).html
    assert sorted(block(page, "titles")) == NAMES


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ""),
        ({"color": "degree"}, ""),
        ({"color": Attribute("degree")}, "Master"),
        ({"color": "illness"}, "gout"),
        ({"color": "class"}, "Leaving"),
        ({"show": "email"}, "example.org"),
        ({"show": ["home", "class", "salary"], "color": "illness"}, "Elm Leaving 70001 gout"),
    ],
)
def test_the_page_holds_what_colours_it_and_what_is_asked_for(options, expected, tmp_path):
    save_figure("disk", hx.plots.scene_of(staff()), tmp_path / "disk.html", None, **options)
    text = (tmp_path / "disk.html").read_text("utf-8")
    data = "".join(re.findall('type="application/json">([^<]*)', text))
    signs = "example.org", "gout", "70001", "Master", "Elm", "Leaving"
    assert {sign for sign in signs if sign in data} == set(expected.split())


def test_only_a_column_that_is_in_the_page_names_its_regions():
    def titles(show):
        page = hx.explore(staff(), show=show)
        return sorted(block(page, "colourings")[block(page, "about")["level"]]["titles"])

    assert titles("illness") == titles(list(PRIVATE)) == ["asthma", "gout"]
    assert all(title.startswith("Person") for title in titles("email"))


def test_the_opening_colouring_is_offered_once():
    page = hx.explore(staff(), color=Attribute("degree"))
    titles = [legend["title"] for legend in block(page, "colourings")]
    assert titles[-2:] == ["Degree", "degree (attribute)"]
    assert block(page, "about")["colouring"] == len(titles) - 1


def test_gaps_among_given_values_are_listed_as_no_value():
    points = hx.Embedding([[0.1, 0], [0.2, 0], [0.3, 0]])
    for values in ["a", None, ""], [1.5, np.nan, np.nan]:
        (legend,) = block(hx.explore(points, color=values), "colourings")
        assert legend["names"] == [str(values[0]), "No value"]


def test_an_unknown_column_is_refused(tmp_path):
    with pytest.raises(hx.InputError, match=r"no column 'mail' to show.*'email'.*'class'"):
        hx.explore(staff(), show=["salary", "mail"])
    with pytest.raises(hx.InputError, match=r"no column 'class' to show.*no attributes"):
        save_figure("disk", hx.plots.scene_of(star()), tmp_path / "disk.png", None, show="class")
