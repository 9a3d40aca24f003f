"""What a command imports, and the list of commands that is kept apart from them."""

import inspect
import json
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


def imported_by(*arguments):
    """Run the command in a new process, and return the modules that it has imported."""
    script = """
import json, sys
from hypergraph_xmc.cli.main import program
assert program() == 0
print(json.dumps(list(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    return set(json.loads(output.splitlines()[-1]))


def test_the_overview_imports_no_library_and_no_command():
    modules = imported_by("--help")
    assert not modules & {"numpy", "cyclopts", "rich", "numba", "sklearn"}
    own = {name for name in modules if name.startswith("hypergraph_xmc.")}
    assert own == {f"hypergraph_xmc.cli{name}" for name in ("", ".main", ".commands")}


def test_a_commands_help_imports_no_estimator():
    assert not imported_by("communities", "--help") & {"sklearn", "numba", "scipy"}


def test_communities_without_figures_import_only_what_they_need(write):
    modules = imported_by("communities", write("1 2\n2 3\n1 3\n3 4\n"), "--no-plot", "--quiet")
    assert "hypergraph_xmc.communities.community_embedding" in modules
    libraries = "torch matplotlib networkx igraph rdflib pooch platformdirs distributed fastapi"
    libraries += " pandas scipy.stats scipy.optimize"
    assert not modules & {*libraries.split()}
    own = "plots classifiers tagging labels nodes serving io.corpora.vocabularies"
    assert not modules & {f"hypergraph_xmc.{name}" for name in own.split()}


def test_libraries_that_scikit_learn_did_not_load_still_work_for_it():
    script = """
from hypergraph_xmc.cli.importing import import_scikit_learn
import_scikit_learn()
import pandas
from sklearn.neighbors import KNeighborsClassifier
rows = pandas.DataFrame({"x": [0, 1, 8, 9]})
print(*KNeighborsClassifier(1).fit(rows, ["a", "a", "b", "b"]).predict(rows))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "a a b b\n"
