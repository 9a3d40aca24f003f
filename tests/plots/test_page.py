"""The explorer's file. `tests/explorer` uses it in browsers."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import hypergraph_xmc as hx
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


def test_the_policy_allows_no_other_script_and_no_network():
    policy = re.search('Content-Security-Policy" content="([^"]*)"', hx.explore(star()).html)[1]
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))
    assert rules["default-src"] == "'none'"
    assert re.fullmatch(r"'sha256-\S+'", rules["script-src"])


def test_attributes_keep_what_json_and_javascript_would_lose():
    graph = hx.load_graph([("a", "b"), ("a", "c")])
    columns = {"size": np.array([np.inf, np.nan, 1.5]), "key": np.array([2**60 + 1, 1, 2])}
    page = hx.explore(hx.WalkEmbedding(2, random_state=0).fit(replace(graph, attributes=columns)))
    assert block(page, "attribute-0") == ["inf", None, 1.5]
    assert block(page, "attribute-1") == [str(2**60 + 1), 1, 2]
