"""The explorer page, driven as a user would in headless Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import hypergraph_xmc as hx
from hypergraph_xmc.plots.palette import group_colours

NAMES = "</script><b>", "$x_1$", "[red]", "<!--<script>", "São Paulo", "${style}"
EDGES = [
    (NAMES[first], NAMES[second])
    for first, second in ((0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5))
]
WIDTH, HEIGHT, RADIUS = 800, 600, 288


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@pytest.fixture
def tab(browser):
    tab, problems = (
        browser.new_page(
            viewport={"width": WIDTH + 270, "height": HEIGHT}, reduced_motion="reduce"
        ),
        [],
    )
    tab.on(
        "console",
        lambda message: problems.append(message.text) if message.type == "error" else None,
    )
    tab.on("pageerror", problems.append)
    tab.on(
        "request",
        lambda request: None if request.is_navigation_request() else problems.append(request.url),
    )
    yield tab
    tab.close()
    assert not problems


@pytest.fixture(params=["poincare", "euclidean"])
def model(request, tab, tmp_path):
    model = hx.CommunityEmbedding(2, 2, geometry=request.param, random_state=0).fit(EDGES)
    turn = np.arange(6) * np.pi / 3
    model.embedding_ = hx.Embedding(
        0.6 * np.stack([np.cos(turn), np.sin(turn)], axis=1), NAMES, request.param
    )
    hx.explore(model).save(tmp_path / "disk.html")
    tab.goto((tmp_path / "disk.html").as_uri())
    return model


def point_at(tab, x, y):
    tab.evaluate("new Promise(requestAnimationFrame)")
    tab.mouse.move(WIDTH / 2 + RADIUS * x, HEIGHT / 2 - RADIUS * y)
    return tab.locator("#tooltip")


def search(tab, text):
    tab.fill("#search", text)
    tab.press("#search", "Enter")


def test_search_centres_a_name_as_typed_and_lists_its_neighbours(tab, model):
    for name in NAMES:
        search(tab, name)
        expect(tab.locator("#selected")).to_have_text(name)
        expect(point_at(tab, 0.001, 0)).to_contain_text(name)
    search(tab, "sao")
    expect(tab.locator("#neighbours button")).to_have_text([NAMES[3], NAMES[5]])
    search(tab, "nobody")
    expect(tab.locator("#matches")).to_have_text("No name matches.")


def test_dragging_translates_and_zoom_enlarges(tab, model):
    embedding, shift = model.embedding_, np.array([0.2, 0.3])
    search(tab, NAMES[0])
    point_at(tab, 0, 0)
    tab.mouse.down()
    point_at(tab, *shift)
    tab.mouse.up()
    points = embedding.points / (1 if embedding.geometry == "poincare" else 1.04 * 0.6)
    moved = embedding.space.translate(shift, embedding.space.translate(-points[0], points))
    expect(point_at(tab, *moved[5])).to_contain_text(NAMES[5])
    point_at(tab, 0, 0)
    tab.mouse.wheel(0, -500 * np.log(2))
    tab.wait_for_timeout(300)
    expect(point_at(tab, *2 * shift)).to_contain_text(NAMES[0])
    tab.mouse.down()
    tab.mouse.up()
    expect(point_at(tab, 0, 0)).to_contain_text(NAMES[0])


def test_a_crowd_keeps_its_place_and_colour_while_it_moves(tab, tmp_path):
    groups = np.arange(4000) // 2000
    points = np.random.default_rng(0).normal(0, 0.01, (4000, 2)) + np.outer(groups, [0.5, 0])
    hx.explore(hx.Embedding(points), color=groups).save(tmp_path / "disk.html")
    tab.goto((tmp_path / "disk.html").as_uri())
    # The full picture follows a move on a timer, which would hide a wrong sketch.
    tab.evaluate("window.setTimeout = () => 0")
    point_at(tab, 0.5, 0)
    tab.mouse.down()
    point_at(tab, 0.6, 0)
    point_at(tab, 0.6, 0)
    pixels = tab.evaluate(
        "([x, y]) => [...document.getElementById('disk').getContext('2d').getImageData(x, y, 8, 8).data]",
        [int(WIDTH / 2 + 0.6 * RADIUS) - 4, HEIGHT // 2 - 4],
    )
    colours = [f"#{bytes(pixel[:3]).hex()}" for pixel in np.reshape(pixels, (-1, 4)).tolist()]
    assert colours.count(group_colours(2)[1]) > 32


def test_the_legend_filters(tab, model):
    search(tab, NAMES[0])
    tab.locator("#legend button").nth(1 - int(model.labels_[0])).click()
    expect(point_at(tab, 0, 0)).to_be_hidden()
    expect(tab.locator("#status")).to_contain_text("of 7 edges")
    tab.click("#reset")
    expect(tab.locator("#status")).not_to_contain_text("edges")


def test_a_notebook_shows_it_inline(tab):
    tab.set_content(hx.explore(hx.WalkEmbedding(2, random_state=0).fit(EDGES))._repr_html_())
    frame = tab.frame_locator("iframe")
    frame.locator("#search").fill("script")
    expect(frame.locator("#matches button")).to_have_count(2)


def test_a_long_legend_comes_in_parts_and_still_filters(tab, tmp_path):
    points = np.random.default_rng(0).normal(0, 0.02, (450, 2)) + np.array([-0.5, 0])
    points[250] = 0.5, 0
    hx.explore(hx.Embedding(points), color=np.arange(450)).save(tmp_path / "disk.html")
    tab.goto((tmp_path / "disk.html").as_uri())
    buttons = tab.locator("#legend button")
    expect(buttons).to_have_count(200)
    buttons.first.click()
    expect(point_at(tab, 0.5, 0)).to_be_hidden()
    tab.get_by_text("List more (250 left)").click()
    expect(buttons.nth(250)).to_have_attribute("aria-pressed", "false")
    buttons.nth(250).click()
    expect(point_at(tab, 0.5, 0)).to_contain_text("250")
    tab.click("#more")
    expect(buttons).to_have_count(450)
    expect(tab.locator("#more")).to_be_hidden()
