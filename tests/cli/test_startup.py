"""What a command imports, and the list of commands that is kept apart from them."""

import inspect
import subprocess
import sys
from importlib import import_module

import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.cli.commands import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_the_overview_says_what_the_command_itself_says(name):
    module, summary = COMMANDS[name]
    command = getattr(import_module(f"hypergraph_xmc.cli.{module}"), name)
    assert inspect.getdoc(command).splitlines()[0] == summary


def test_the_overview_the_version_and_a_wrong_command(hxmc):
    assert all(name in hxmc("--help").out for name in COMMANDS)
    assert hxmc("--version").out.strip() == hx.__version__
    wrong = hxmc("comunities", "karate")
    assert (wrong.status, "communities" in wrong.err) == (2, True)


def test_unused_libraries_are_left_out_and_still_work_when_asked_for():
    script = """
import sys
from hypergraph_xmc.cli.main import program
sys.argv = "hxmc communities edges.txt --no-plot --quiet".split()
open("edges.txt", "w").write("1 2\\n2 3\\n1 3\\n3 4\\n")
assert program() == 0
print(sorted({"pandas", "scipy.stats", "torch", "matplotlib", "networkx"} & set(sys.modules)))
from sklearn.dummy import DummyClassifier
from sklearn.utils import fixes
import pandas, scipy.stats
assert getattr(fixes, "pd", pandas).DataFrame is pandas.DataFrame
assert DummyClassifier().fit(pandas.DataFrame([1, 2]), [0, 0]).score([[1]], [0]) == 1
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("[]\n")
