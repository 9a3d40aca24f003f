"""One declaration gives a setting's check, its help, its flag and its line in the manual."""

import runpy
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone

import hypergraph_xmc as hx
from hypergraph_xmc.runtime.setting_types import Count, Share
from hypergraph_xmc.runtime.settings import (
    check_settings,
    help_of,
    parsed_value,
    setting,
    settings_of,
    with_settings,
)

DOCS = Path(__file__).parents[2] / "docs"
WRITER = runpy.run_path(str(DOCS / "write_settings.py"))


@with_settings
class Base(BaseEstimator):
    """A model."""

    rounds: Count | None = setting(3, "The rounds.")
    share: Share = setting(0.5, "The share.")
    way: Literal["up", "1"] = setting("up", "The way.")
    loud: bool = setting(False, "Whether to shout.")


@with_settings
class Child(Base):
    """Another model."""

    rounds: Count | None = 7


def test_true_and_false_are_no_numbers():
    with pytest.raises(hx.InputError, match="share must be a number"):
        check_settings(Base(share=False))
    with pytest.raises(hx.InputError, match="share must be a number"):
        parsed_value(settings_of(Base)[1], "false")


def test_a_restated_default_keeps_its_help():
    assert clone(Child(share=0.1)).get_params() == {
        "rounds": 7,
        "share": 0.1,
        "way": "up",
        "loud": False,
    }
    assert Child.__doc__.startswith("Another model.\n\nArgs:\n    rounds: The rounds.\n")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rounds", 0),
        ("rounds", 1.0),
        ("rounds", True),
        ("rounds", 10**7),
        ("share", 1),
        ("share", np.nan),
        ("share", None),
        ("way", "down"),
        ("loud", "yes"),
    ],
)
def test_a_value_outside_the_declaration_is_refused(name, value):
    check_settings(Base(rounds=np.int8(1), share=0, loud=np.True_))
    with pytest.raises(hx.InputError, match=f"{name} must be"):
        check_settings(Base(**{name: value}))


def test_text_is_read_by_the_declared_type():
    rounds, share, way, loud = settings_of(Base)
    read = (
        parsed_value(rounds, "None"),
        parsed_value(share, "0"),
        parsed_value(way, "1"),
        parsed_value(loud, "TRUE"),
    )
    assert list(map(repr, read)) == ["None", "0.0", "'1'", "True"]


@pytest.mark.parametrize("kind", WRITER["estimators"](), ids=lambda kind: kind.__name__)
def test_every_argument_is_declared_with_help(kind):
    assert {one.name for one in settings_of(kind) if help_of(one)} == set(kind().get_params())


def test_the_manual_is_up_to_date():
    assert (DOCS / "settings.md").read_text(encoding="utf-8") == WRITER["page"]()


@pytest.mark.parametrize(
    ("command", "assignment", "key", "value"),
    [
        (["communities", "karate", "--num-walks", 5], "shared-sigma=false", "shared_sigma", False),
        (["classify", "karate", "--num-walks", 5], "first_order_weight=2", "first_order_weight", 2),
        (["embed", "karate", "--objective", "ranking", "--samples", 50], "burn_in=1", "burn_in", 1),
    ],
)
def test_set_reaches_settings_that_have_no_flag(hxmc, command, assignment, key, value):
    assert hxmc(*command, "--set", assignment, "--json", "--no-plot").json["settings"][key] == value
    assert "no setting nonsense" in hxmc("communities", "karate", "--set", "nonsense=1").err
