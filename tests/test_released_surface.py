"""The names, arguments and flags of the latest release are still accepted."""

import json
from importlib import import_module

import pytest

from tests.fixtures import surface
from tests.fixtures.models import FOLDER

RELEASED = json.loads((FOLDER / "surface-0.2.0.json").read_text())
NAMES = surface.names()
# The changelog gives the upgrade step for each of these defaults.
CHANGED = {
    "duplicates keyword_only 'max'": "duplicates keyword_only None",
    "max_request_bytes keyword_only 2000000": "max_request_bytes keyword_only 20000000",
}
CHANGED_IN_THE_TAGGER = {
    "n_trees keyword_only 4": "n_trees keyword_only 3",
    "beam_width keyword_only 10": "beam_width keyword_only 5",
}


def assert_accepts(now, released, changed=CHANGED):
    """New parameters must be optional, and leave the released positions alone."""

    def positional(parameters):
        return [one for one in parameters if "positional" in one.split()[1]]

    # A parameter that was required may have gained a default.
    as_released = {one.rpartition(" ")[0]: one for one in released if one.endswith(" required")}
    now = [as_released.get(" ".join(one.split()[:2]), one) for one in now]
    released = [changed.get(one, one) for one in released]
    assert set(released) <= set(now)
    assert positional(now)[: len(positional(released))] == positional(released)
    assert not [one for one in set(now) - set(released) if one.endswith(" required")]


@pytest.mark.parametrize("path", RELEASED["names"])
def test_a_released_name_keeps_its_arguments(path):
    released, now = RELEASED["names"][path], NAMES[path]
    package, _, name = path.rpartition(".")
    value = getattr(import_module(package), name)
    changed = CHANGED_IN_THE_TAGGER if name == "LabelTreeClassifier" else CHANGED
    assert_accepts(now.get("parameters", []), released.get("parameters", []), changed)
    for member, parameters in released.get("members", {}).items():
        found = getattr(value, member)
        if parameters is not None:
            assert_accepts(surface.parameters(found), parameters)


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_released_flag_keeps_its_values(command):
    now = surface.flags(command)
    for flag, (count, *choices) in RELEASED["commands"][command].items():
        assert now[flag][0] == count, flag
        assert set(choices) <= set(now[flag][1:]), flag
