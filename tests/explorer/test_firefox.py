"""The main paths in Firefox. Playwright cannot drive Debian's build, so Mozilla's driver does."""

import os
import shutil
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from PIL import Image

import hypergraph_xmc as hx
from tests.explorer.driving import (
    AT_REST,
    PLACES,
    TEAMS,
    deep_map,
    disk_radius,
    league,
    league_map,
    places_on_map,
    staff,
)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def driver(tmp_path_factory, downloads):
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("firefox-esr is not installed")
    folder = tmp_path_factory.mktemp("firefox")
    preferences = {
        "ui.prefersReducedMotion": 1,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    options = {"workspace": str(folder), "gecko_log": str(folder / "log"), "prefs": preferences}
    driver = Marionette(
        bin=os.path.realpath(program), app="fxdesktop", port=0, headless=True, **options
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1140, height=800)
        yield driver
    finally:
        driver.cleanup()


class Firefox:
    def __init__(self, driver):
        self.driver, self.has_rings = driver, False

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return [found.text for found in self.driver.find_elements("css selector", selector)]

    def until(self, condition):
        return Wait(self.driver, timeout=20, interval=0.05).until(lambda _: condition())

    def pixel(self, place):
        self.until(lambda: self.texts(AT_REST))
        box = self.find("#disk").rect
        middle = np.array([box["width"], box["height"]]) / 2
        radius = disk_radius(box, self.has_rings)
        return np.rint(middle + radius * np.multiply(place, [1, -1])).astype(int).tolist()

    def slide(self, kind, *places):
        """Return the actions of a pointer that goes down at the first place and up at the last."""
        name = f"{kind} {places[0]}" if kind == "touch" else kind
        pointer = self.driver.actions.sequence("pointer", name, {"pointerType": kind})
        pointer.pointer_move(*self.pixel(places[0])).pointer_down()
        for place in places[1:]:
            pointer.pointer_move(*self.pixel(place))
        return pointer.pointer_up().dict

    def perform(self, *pointers):
        self.driver.actions.perform(list(pointers))
        self.driver.actions.release()

    def tap(self, selector):
        finger = self.driver.actions.sequence("pointer", "finger", {"pointerType": "touch"})
        finger.pointer_move(0, 0, origin=self.find(selector)).pointer_down().pointer_up()
        self.perform(finger.dict)

    def wait_for_view(self, *expected):
        def is_there():
            fields = parse_qs(urlsplit(self.driver.get_url()).fragment)
            view = [float(part) for part in fields.get("view", ["0_0_1"])[0].split("_")]
            return view == pytest.approx(expected, abs=0.05)

        return self.until(is_there)


@pytest.fixture
def firefox(driver, tmp_path):
    hx.explore(league(), title="League").save(path := tmp_path / "disk.html")
    driver.navigate(path.as_uri())
    return Firefox(driver)


def test_search_details_and_history_by_keyboard(firefox):
    firefox.find("#search").send_keys("ann", Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ENTER)
    assert firefox.texts("#selected") == ["Annabel"]
    assert sorted(firefox.texts("[aria-label=Neighbours] .name")) == sorted(TEAMS[3][:5])
    firefox.find("#legend .row").send_keys(Keys.ENTER)
    assert "12 nodes" in firefox.find("#summary").text
    firefox.driver.go_back()
    assert firefox.until(lambda: firefox.texts("#selected") == ["Annabel"])
    firefox.find("#disk").send_keys("0+", Keys.ARROW_RIGHT)
    assert firefox.wait_for_view(0.125, 0, 1.6)


def test_a_mouse_drags_and_clicks(firefox):
    firefox.perform(firefox.slide("mouse", PLACES["Bob"], (0, 0)))
    assert firefox.wait_for_view(*PLACES["Bob"], 1)
    firefox.perform(firefox.slide("mouse", (0, 0)))
    assert firefox.until(lambda: firefox.texts("#selected") == ["Bob"])


def test_the_legend_counts_within_the_selection_and_stays_in_place(firefox, tmp_path):
    staff().save(path := tmp_path / "staff.html")
    firefox.driver.navigate(f"{path.as_uri()}#colour=role&of=Class&group=Team+1")
    assert firefox.texts("#legend .note") == ["3 · 50%", "3 · 50%"]
    box = (row := firefox.find("#legend .row")).rect
    row.click()
    assert firefox.texts("#selected") == ["role: guard within Class: Team 1"]
    assert firefox.texts("[aria-label='By community'] .note") == ["3 · 100%"]
    assert row.rect == box


def test_two_communities_are_chosen_by_touch(firefox):
    for selector in "#legend .row", "#add-more", "#legend .row + .row":
        firefox.tap(selector)
        firefox.until(lambda selector=selector: firefox.texts(f"{selector}[aria-pressed=true]"))
    assert "24 nodes" in firefox.find("#summary").text


def test_two_fingers_zoom(firefox):
    fingers = (firefox.slide("touch", (0.2 * side, 0), (0.4 * side, 0)) for side in (-1, 1))
    firefox.perform(*fingers)
    assert firefox.wait_for_view(0, 0, 2)


def open_map(firefox, model, path, fragment=""):
    hx.explore(model).save(path)
    firefox.driver.navigate(path.as_uri() + fragment)
    firefox.has_rings = True


def test_a_deep_map_opens_round_a_node_and_keys_find_its_routes(firefox, tmp_path):
    open_map(firefox, deep_map(), tmp_path / "deep.html", "#node=Bob")
    firefox.perform(firefox.slide("mouse", places_on_map(deep_map(), "Bob")["Cy"]))
    assert firefox.until(lambda: firefox.texts("#selected") == ["Cy"])
    for target in "OhioState", "Москва":
        firefox.find("#route-to").send_keys(Keys.ENTER)
        firefox.driver.execute_script("return document.activeElement").send_keys(target, Keys.ENTER)
        assert firefox.texts("[aria-label=Route] .name") == deep_map().route("Cy", target)


def test_fingers_choose_a_route_and_a_key_changes_the_layout(firefox, tmp_path):
    model = league_map()
    open_map(firefox, model, tmp_path / "map.html")
    firefox.perform(firefox.slide("touch", places_on_map(model)["Ed"]))
    assert firefox.until(lambda: firefox.texts("#selected") == ["Ed"])
    firefox.tap("#route-to")
    firefox.until(lambda: firefox.texts("#route-to[aria-pressed=true]"))
    firefox.perform(firefox.slide("touch", places_on_map(model, "Ed")["Annabel"]))
    route = firefox.until(lambda: firefox.texts("[aria-label=Route] .name"))
    assert route == model.route("Ed", "Annabel")
    firefox.find("#layout").send_keys(Keys.ARROW_DOWN)
    assert firefox.until(lambda: "layout=neighbors" in firefox.driver.get_url())


def test_the_table_and_the_picture_are_saved(firefox, downloads):
    table, picture = downloads / "League.csv", downloads / "League.png"
    for button, path in ("#save-table", table), ("#save-picture", picture):
        firefox.find(button).click()
        firefox.until(lambda path=path: path.exists() and path.stat().st_size)
    assert len(table.read_text("utf-8").splitlines()) == 26
    colours = {bytes(colour[:3]).hex() for _, colour in Image.open(picture).getcolors(1 << 24)}
    assert {"0072b2", "ffffff"} <= colours
