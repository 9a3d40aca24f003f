"""Every released name, argument, import path and flag still works."""

import json
from importlib import import_module

import pytest

import hypergraph_xmc as hx
from tests.fixtures import surface
from tests.fixtures.models import FEATURES, FOLDER, LABELS

RELEASED = json.loads((FOLDER / "surface-0.1.0.json").read_text())
NAMES = surface.names()
# A default may learn better. These did, and a saved model keeps the values that it had.
RETUNED = {"HyperbolicJoint": {"decoding", "sharpness", "n_neighbors", "learning_rate"}}


def assert_accepts(now, released, retuned=()):
    """New parameters must be optional, and leave the released positions alone."""

    def positional(parameters):
        return [one for one in parameters if "positional" in one.split()[1]]

    # A parameter that was required may have gained a default.
    as_released = {one.rpartition(" ")[0]: one for one in released if one.endswith(" required")}
    as_released |= {" ".join(one.split()[:2]): one for one in released if one.split()[0] in retuned}
    now = [as_released.get(" ".join(one.split()[:2]), one) for one in now]
    assert set(released) <= set(now)
    assert positional(now)[: len(positional(released))] == positional(released)
    assert not [one for one in set(now) - set(released) if one.endswith(" required")]


@pytest.mark.parametrize("path", RELEASED["names"])
def test_a_released_name_keeps_its_arguments_and_its_import_path(path):
    released, now = RELEASED["names"][path], NAMES[path]
    package, _, name = path.rpartition(".")
    value = getattr(import_module(package), name)
    assert_accepts(now.get("parameters", []), released.get("parameters", []), RETUNED.get(name, ()))
    for member, parameters in released.get("members", {}).items():
        found = getattr(value, member)
        if parameters is not None:
            assert_accepts(surface.parameters(found), parameters)


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_released_flag_keeps_its_values(command):
    now = surface.flags(command)
    for flag, (count, *choices) in RELEASED["commands"][command].items():
        # Cyclopts counts a value for a switch that may be unset, though it takes none.
        assert now[flag][0] == count or flag in ("--edge-aware", "--no-edge-aware"), flag
        assert set(choices) <= set(now[flag][1:]), flag


def test_a_classifier_written_as_the_released_manual_says_still_works():
    from hypergraph_xmc.core.settings import Positive, with_settings

    @with_settings
    class Centroids(hx.classifiers.MultiLabelClassifier):
        power: Positive = 1.0

        def _fit(self, features, labels, random, pool):
            self.centroids_ = (labels.T @ features).toarray() ** self.power

        def _scores(self, queries):
            return queries @ self.centroids_.T

    assert Centroids(power=2).fit(FEATURES, LABELS).score(FEATURES, LABELS) > 0.8
