"""The slider through the slices of a timeline."""

from functools import cache

import numpy as np
from playwright.sync_api import expect

import hypergraph_xmc as hx
from tests.explorer.driving import league
from tests.samples import planted_log


@cache
def merging():
    groups = np.tile(np.arange(60) // 20, (4, 1))
    groups[2:, 20:40], groups[3, 55:] = 0, -1
    return hx.CommunityEmbedding(every=1, random_state=0).fit(planted_log(groups, 0.7, 0.01))


def counts(reader):
    return [count for _, count in reader.rows("Legend")]


def test_the_slider_shows_each_slice_by_keyboard(visit):
    reader = visit(merging())
    expect(reader.tab.locator("#time-shown")).to_have_text("Time: all times")
    reader.tab.focus("#time")
    reader.press("ArrowRight")
    assert counts(reader) == ["20", "20", "20"]
    reader.press("End")
    expect(reader.tab.locator("#time-shown")).to_have_text("Time: 3")
    assert counts(reader) == ["40", "15", "5"]
    assert reader.names("Legend")[-1] == "Absent"
    reader.colour_by("Community")
    expect(reader.tab.locator("#time-shown")).to_have_text("Time: all times")
    reader.colour_by("Community in time")
    assert counts(reader) == ["40", "15", "5"]


def test_a_link_opens_a_slice(visit):
    reader = visit(merging(), "#colour=time-2")
    expect(reader.tab.locator("#time")).to_have_value("2")
    assert counts(reader) == ["40", "20"]


def test_a_page_without_a_timeline_has_no_slider(visit):
    expect(visit(league()).tab.locator("#time")).to_be_hidden()
