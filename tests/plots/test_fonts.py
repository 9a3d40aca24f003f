"""Text in figures stays text, in any script that has a font."""

import re
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.font_manager import findfont

import hypergraph_xmc as hx
from hypergraph_xmc.plots import fonts
from tests.samples import ball_points

NAMES = "São Paulo", "Ελλάδα", "<b>&", "$x_1$"


@pytest.fixture
def installed(monkeypatch):
    """Stands for the machine's fonts, and is empty at first."""
    monkeypatch.setattr(fonts, "_families", lambda: families)
    fonts._family_with.cache_clear()
    yield (families := [])
    fonts._family_with.cache_clear()


def drawn(names, path):
    return hx.plot_disk(hx.Embedding(ball_points(len(names), 2), names), path)


def test_names_in_svg_are_text_elements():
    drawn(NAMES, "disk.svg")
    texts = {element.text for element in ElementTree.parse("disk.svg").iterfind(".//{*}text")}
    assert texts >= set(NAMES)


@pytest.mark.parametrize("letter", ["\uffff", "\ufffe", "\ud800", "\x0b"], ids=ascii)
def test_a_letter_that_xml_forbids_is_escaped_in_names_and_legends(letter):
    points = hx.Embedding(ball_points(2, 2), (f"a{letter}", "b"))
    hx.plot_disk(points, "disk.svg", color=[f"c{letter}", "d"])
    texts = {element.text for element in ElementTree.parse("disk.svg").iterfind(".//{*}text")}
    assert texts >= {start + ascii(letter)[1:-1] for start in "ac"}


def test_a_pdf_embeds_true_type_and_writes_each_name_as_text():
    import matplotlib

    with matplotlib.rc_context({"pdf.compression": 0}):
        drawn(NAMES, "disk.pdf")
    content = Path("disk.pdf").read_bytes()
    assert b"/FontFile2" in content
    assert b"/Type3" not in content
    assert len(re.findall(rb"\bBT\b", content)) == len(NAMES)


def test_a_lacking_font_is_named_once_and_in_the_caption(installed):
    with pytest.warns(UserWarning, match="Noto Sans CJK, Noto Sans Devanagari") as caught:
        ax = drawn(["東京", "서울", "दिल्ली"], "disk.png")
    assert len(caught) == 1
    assert "Noto Sans CJK" in " ".join(ax.texts[-1].get_text().split())


def test_any_installed_font_that_has_the_letters_is_used(installed):
    installed.append(("STIXGeneral", findfont("STIXGeneral")))
    with warnings.catch_warnings(action="error"):
        ax = drawn(["Ⓐ", "plain"], "disk.png")
    families = {text.get_text(): text.get_family() for text in ax.texts[:-1]}
    assert families == {"Ⓐ": ["sans-serif", "STIXGeneral"], "plain": ["sans-serif"]}
