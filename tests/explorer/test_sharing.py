"""Pictures, tables, links, the history, and notebooks."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import hypergraph_xmc as hx
from hypergraph_xmc.io.tables.spreadsheets import as_typed, spreadsheet_safe
from hypergraph_xmc.plots.colouring import colouring_of
from tests.explorer.driving import NAMES, PLACES, TEAMS, TOWNS, league, league_graph


def test_the_picture_shows_the_view_and_its_legend(reader):
    reader.search("Bob")
    picture = np.asarray(Image.open(reader.download("Save picture")).convert("RGB"))
    scene = hx.plots.scene_of(league())
    colouring = colouring_of(scene, None)
    own = colouring.colours[colouring.groups[scene.embedding.rows(["Bob"])[0]]]
    assert picture.shape[0] == 1400
    assert f"#{bytes(picture[700, 800]).hex()}" == own
    in_key = {
        f"#{bytes(pixel).hex()}" for pixel in np.unique(picture[:300, 1600:].reshape(-1, 3), axis=0)
    }
    assert in_key >= set(colouring.colours[:2])


def test_the_table_holds_all_a_group_or_a_node_with_its_neighbours(reader):
    rows = {as_typed(row["node"]): row for row in reader.table()}
    assert list(rows["Bob"]) == ["node", "degree", "community", "level2", "Class", "town"]
    assert {name: as_typed(row["town"]) for name, row in rows.items()} == TOWNS | {"Hermit": ""}
    labels = dict(zip(league().graph_.names, league().labels_, strict=True))
    assert all(int(rows[name]["community"]) == labels[name] for name in NAMES)

    reader.legend.filter(has_text="OhioState").click()
    assert {as_typed(row["node"]) for row in reader.table()} == {*TEAMS[0], *TEAMS[1]}
    reader.search("Ed")
    relations = {row["node"]: row["relation"] for row in reader.table()}
    assert relations == dict.fromkeys(league_graph()["Ed"], "neighbour") | {"Ed": "selected"}


def test_the_table_guards_formulas_as_the_command_line_does(visit):
    names = (
        "=A1",
        " +x",
        "'@x",
        "-7",
        "-7x",
        "+1.5",
        "\tx",
        "\rx",
        "\x1c=x",
        "a\nb",
        'a,"b"',
        "'",
        "é",
    )
    reader = visit(hx.Embedding(np.linspace(0.01, 0.6, 2 * len(names)).reshape(-1, 2), names))
    assert [row["point"] for row in reader.table()] == list(map(spreadsheet_safe, names))


def test_a_link_opens_the_same_view(reader, visit):
    tab = reader.tab
    tab.get_by_label("Level").select_option(label="4 communities")
    reader.legend.filter(has_text="script").click()
    tab.get_by_label("Colour by").select_option(label="town")
    reader.search("=1+1")
    tab.click("#zoom-in")
    view = reader.view()
    tab.wait_for_function("() => location.href === window.copied")

    other = visit(hx.explore(league(), show=["class", "town"]), "#" + tab.url.partition("#")[2])
    assert other.view() == view
    for part in "#selected", "#filter", "#legend":
        assert other.tab.text_content(part) == tab.text_content(part) != ""
    assert other.tab.input_value("#level") == "4 communities"


def test_back_and_forward_step_through_choices_and_not_moves(reader):
    reader.search("Bob")
    reader.tab.click("#zoom-in")
    reader.search("Cy")
    reader.drag((0, 0), (0.3, 0))
    reader.tab.go_back()
    expect(reader.selected).to_have_text("Bob")
    assert np.allclose(reader.view(), (*PLACES["Bob"], 1.6))
    reader.tab.go_back()
    expect(reader.selected).to_be_hidden()
    reader.tab.go_forward()
    reader.tab.go_forward()
    expect(reader.selected).to_have_text("Cy")


def test_a_damaged_link_keeps_what_is_sound_in_it(visit):
    reader = visit(league(), "#node=Bob&view=NaN_1&level=99&colour=__proto__&of=community&group=%")
    assert (reader.selected.text_content(), reader.name_at((0, 0))) == ("Bob", "Bob")
    for damaged in (
        "%E0%A4%A",
        "node=nobody&group=1",
        "view=1e308_-5_1e99",
        "view=1_0_-3",
        "of=&view=__",
    ):
        reader.tab.evaluate("fragment => { location.hash = fragment }", damaged)
        expect(reader.selected).to_be_hidden()
        reader.rest()
        x, y, zoom = reader.view()
        assert np.hypot(x, y) < 0.7
        assert 1 <= zoom <= 20
        reader.search("Ann")


@pytest.mark.parametrize(
    ("fragment", "lacking"),
    [
        ("#node=<b>Zed", "node “<b>Zed”"),
        ("#node=Bob&of=community&group=99", "community “99”"),
        ("#colour=age&level=level9", "colouring “age” and no level “level9”"),
    ],
)
def test_a_link_to_what_the_page_lacks_says_so(visit, fragment, lacking):
    notice = visit(league(), fragment).tab.locator("#notice")
    expect(notice).to_have_text(f"This page has no {lacking}, which the link asks for.")


def test_a_link_cannot_select_a_node_that_its_filter_hides(visit):
    reader = visit(hx.explore(league(), show="class"), "#node=Bob&of=Class&group=Team+0")
    expect(reader.selected).to_have_text("Bob")
    expect(reader.tab.locator("#filter")).to_be_empty()


def test_it_works_in_a_notebook_and_in_an_older_browser(new_tab):
    tab = new_tab()
    tab.add_init_script("delete Uint8Array.fromBase64")
    tab.set_content(hx.explore(league())._repr_html_())
    frame = tab.frame_locator("iframe")
    frame.locator("#search").fill("ohio")
    frame.locator("#matches .row").first.click()
    expect(frame.locator("#summary")).to_have_text("7 links")
    assert tab.frames[1].evaluate("Uint8Array.fromBase64") is None
    expect(frame.locator("#copy-link")).to_be_hidden()
    with tab.expect_download() as started:
        frame.get_by_text("Save CSV").click()
    assert started.value.suggested_filename == "25-nodes-in-2-communities.csv"
