"""Finding nodes by name."""

import pandas as pd
import pytest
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


def test_whole_names_come_before_words_starts_and_parts(visit):
    names = "flycatcher", "cattle", "big_cat", "Cat", "dog"
    tab = visit(hx.Embedding([[0.1 * at, 0.1] for at in range(5)], names)).tab
    tab.fill("#search", "cat")
    expect(tab.locator("#matches .name")).to_have_text(list(names[3::-1]))


@pytest.mark.parametrize(
    ("typed", "best_first"),
    [
        ("car", ["car.029", "car_seat.030", "cable_car.031", "carnivore.020", "scar.143"]),
        ("Big Cat", ["big_cat.n.01", "big_cat_hunt.n.01", "big_cattle.n.01", "cat, big"]),
        ("sao", ["São (river)", "São Paulo", "Saône"]),
        ("c++", ["C++", "C++ (language)", "C++ templates", "Visual C++", "C"]),
        ("c#", ["C#", "C#.net", "C++"]),
        ("c", ["C", "C (language)", "C#", "Cobol"]),
        (".net", [".NET", "net"]),
    ],
)
def test_the_exact_word_comes_before_more_important_names(visit, typed, best_first):
    # Points near the middle are the more important.
    points = [[0.8 - 0.1 * at, 0] for at in range(len(best_first))]
    tab = visit(hx.Embedding(points, best_first)).tab
    tab.fill("#search", typed)
    expect(tab.locator("#matches .name")).to_have_text(best_first)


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
