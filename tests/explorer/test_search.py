"""Finding nodes by name."""

import pandas as pd
from playwright.sync_api import expect

import hypergraph_xmc as hx
from tests.explorer.driving import NAMES, star

LOOSELY_TYPED = {
    "Ohio State": "OhioState",
    "state, ohio": "OhioState",
    "  DOMESTIC CAT ": "domestic_cat",
    "o'brien": "O’Brien",
    "oʼbrien": "O’Brien",
    "sao-paulo": "São Paulo",
    "Sa\u0303o": "São Paulo",
    "strasse": "Straße",
    "lodz": "Łódź",
    "京": "東京",
    "МОСКВА": "Москва",
    "Οδυσσεύς": "ΟΔΥΣΣΕΥΣ",
    "ｂｏｂ": "Bob",
    "ann": "Ann",
    "say “a b”": 'say "a, b"',
}


def test_case_spacing_accents_and_punctuation_are_ignored(reader):
    for typed, name in LOOSELY_TYPED.items():
        reader.search(typed)
        assert reader.selected.text_content() == name, typed


def test_a_name_as_typed_wins_and_stays_text(reader):
    for name in NAMES:
        reader.search(name)
        assert reader.selected.text_content() == name
    reader.search("script b")
    assert reader.name_at((0, 0)) == "</script><b>"
    expect(reader.tab.locator("b")).to_have_count(0)


def test_whole_names_come_before_starts_words_and_parts(visit):
    names = "flycatcher", "big_cat", "cattle", "Cat", "dog"
    tab = visit(hx.Embedding([[0.1 * at, 0.1] for at in range(5)], names)).tab
    tab.fill("#search", "cat")
    expect(tab.locator("#matches .name")).to_have_text(list(names[3::-1]))


def test_no_match_is_said_and_keeps_the_selection(reader):
    reader.search("Bob")
    reader.search("nobody")
    expect(reader.tab.locator("#match-count")).to_have_text("No name matches.")
    expect(reader.selected).to_have_text("Bob")


def test_an_isolated_node_says_that_it_has_no_links(reader):
    reader.tab.fill("#search", "hermit")
    expect(reader.tab.locator("#matches .note")).to_have_text("no links")
    reader.tab.click("#matches .row")
    expect(reader.tab.locator("#summary")).to_contain_text("has no links")
    assert reader.view() == (0, 0, 1)


def test_ids_are_found_as_well_as_titles(visit):
    people = pd.DataFrame({"id": ["p1", "p2", "p3"], "name": ["Kim", "Kim", "Lee"]})
    graph = hx.load_graph([("p1", "p2"), ("p2", "p3")], nodes=people)
    reader = visit(hx.WalkEmbedding(2, random_state=0).fit(graph))
    reader.tab.fill("#search", "kim")
    expect(reader.tab.locator("#matches .note")).to_have_text(["p2", "p1"])
    reader.search("P3")
    expect(reader.selected).to_have_text("Lee")
    expect(reader.tab.locator("dd")).to_have_text(["p3"])


def test_many_matches_are_counted_and_come_in_pages(visit):
    tab = visit(star()).tab
    tab.fill("#search", "leaf")
    expect(tab.locator("#match-count")).to_have_text("450 matches")
    tab.get_by_text("Show more (420 left)").click()
    expect(tab.locator("#matches .row")).to_have_count(230)
