import pytest

import hypergraph_xmc as hx
from tests.explorer.driving import Reader, league

DESKTOP = {"viewport": {"width": 1140, "height": 700}, "reduced_motion": "reduce"}


@pytest.fixture
def new_tab(browser):
    """Opens tabs, and fails the test if one reports an error or asks for anything more."""
    tabs, problems = [], []

    def new_tab(**options):
        tabs.append(tab := browser.new_page(**DESKTOP | options))
        tab.set_default_timeout(15_000)
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("console", lambda said: said.type == "error" and problems.append(said.text))
        tab.on("request", lambda sent: sent.is_navigation_request() or problems.append(sent.url))
        return tab

    yield new_tab
    for tab in tabs:
        tab.close()
    assert not problems


@pytest.fixture
def visit(new_tab, tmp_path):
    """Saves the page of a model, or a page, and opens it."""

    def visit(shown, fragment="", **options):
        page = shown if hasattr(shown, "html") else hx.explore(shown)
        page.save(path := tmp_path / "disk.html")
        reader = Reader(new_tab(**options))
        reader.tab.goto(path.as_uri() + fragment)
        reader.rest()
        return reader

    return visit


@pytest.fixture
def visit_map(visit):
    """Opens a page on the hyperbolic map, whose rings leave the disk less room."""

    def visit_map(*arguments, **options):
        reader = visit(*arguments, **options)
        reader.has_rings = True
        return reader

    return visit_map


@pytest.fixture
def reader(visit):
    return visit(hx.explore(league(), show=["class", "town"]))
