"""The examples of the manual run as written, and its names exist."""

import json
import os
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from hypergraph_xmc.cli.commands import COMMANDS
from tests.fixtures import surface

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = ROOT / "docs/tutorials"
TEXTS = {page: page.read_text(encoding="utf-8") for page in [*PAGES, *TUTORIALS.glob("*.md")]}
MANUAL = "\n".join(TEXTS.values())
WITH_EXAMPLES = [page for page in PAGES if re.search("```(python|sh)", TEXTS[page])]


def blocks_of(page):
    return re.findall(r"```(\w+)\n(.*?)```", TEXTS[page], re.DOTALL)


def run_line(line, hxmc):
    run = hxmc(*shlex.split(line, comments=True)[1:])
    assert run.status == 0, (line, run.err)
    return run.out


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, hxmc):
    namespace, ran = {}, 0
    shutil.copytree(ROOT / "datasets/examples", "datasets/examples")
    for language, block in blocks_of(page):
        if language == "python":
            exec(block, namespace)
            ran += 1
        for line in block.splitlines():
            if line.startswith("hxmc ") and not re.search("# (downloads|runs until)", line):
                # Drawing is slow, and the tutorials and the page on figures cover it.
                draws = re.match("hxmc (communities|labels|classify|cut) ", line)
                is_plain = draws and page.name != "figures.md"
                run_line(line.partition(" #")[0] + " --no-plot" * bool(is_plain), hxmc)
                ran += 1
    assert ran, "None of this page's examples can be run."


def exists(path):
    try:
        pkgutil.resolve_name(f"hypergraph_xmc.{path}")
    except (ImportError, AttributeError):
        return False
    return True


def test_the_names_and_import_paths_of_the_manual_exist():
    paths = set(re.findall(r"(?:\bhx|\bhypergraph_xmc)\.(\w+(?:\.\w+)*)", MANUAL))
    paths |= set(re.findall(r"`((?:metrics|plots)\.(?!json)\w+)`", MANUAL))
    for module, names in re.findall(r"^from hypergraph_xmc\.(\S+) import (.+)", MANUAL, re.M):
        paths |= {f"{module}.{name}" for name in names.split(", ")}
    listed = TEXTS[ROOT / "docs/api.md"].partition("| Topic |")[2]
    paths |= set(re.findall(r"`(\w+)`", listed))
    classes = re.findall(r"^\| `[\w-]+` \| `(\w+)` \|", TEXTS[ROOT / "docs/models.md"], re.M)
    paths |= {f"classifiers.{name}" for name in classes}
    assert {"load", "plots.plot_losses", "runtime.settings.setting", "classifiers.LEML"} <= paths
    assert sorted(path for path in paths if not exists(path)) == []


def test_the_commands_and_flags_of_the_manual_exist():
    """This also reaches the prose, and the examples that need a network."""
    code = re.findall(r"`((?:hxmc |-)[^`\n]*)`", MANUAL) + re.findall(r"^hxmc .*", MANUAL, re.M)
    commands = set(re.findall(r"^hxmc ([a-z]+)", "\n".join(code), re.M))
    assert commands == set(COMMANDS)
    shown = set(re.findall(r"--[a-z][\w-]*", " ".join(code)))
    offered = {flag for flags in surface.commands().values() for flag in flags}
    assert shown - offered == {"--help", "--version"}


def test_the_table_of_folders_has_the_layers_that_the_linter_checks():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    table = TEXTS[ROOT / "docs/development.md"].partition("| Folder |")[2].partition("\n\n")[0]
    rows = [re.findall(r"`(\w+)`", row.split("|")[1]) for row in table.splitlines()[2:]]
    assert [set(row) for row in rows] == [set(layer.split(" | ")) for layer in layers[::-1]]


def followed(name, hxmc, capsys):
    """Run every block of a tutorial in an empty folder, and return what each one printed."""
    namespace, printed = {}, []
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for language, block in blocks_of(TUTORIALS / name):
        if language == "python":
            exec(block, namespace)
            printed.append(capsys.readouterr().out)
        elif language == "sh" and re.search("[|&]", block):
            environment = os.environ | {"PATH": path, "no_proxy": "127.0.0.1"}
            shell = ["bash", "-eo", "pipefail", "-c", block]
            printed.append(subprocess.check_output(shell, env=environment, text=True, timeout=200))
        elif language == "sh":
            printed.append("".join(run_line(line, hxmc) for line in block.splitlines()))
    return printed


def test_the_tutorial_on_communities_finds_what_it_tells(hxmc, capsys):
    _, found, cut, doubtful, _, _ = followed("communities.md", hxmc, capsys)
    assert re.search(r"Communities +7\n", found)
    assert re.search(r"Communities +4\n", cut)
    assert all(name in doubtful for name in ("MmeBurgon", "Perpetue", "Simplice", "Jondrette"))


def test_the_tutorial_on_tagging_finds_what_it_tells(hxmc, capsys):
    printed = followed("tagger.md", hxmc, capsys)
    _, trained, scores, _, reasons, _, triaged, _, compared, audited, served, _ = printed
    assert 24 <= int(re.search(r"To review +(\d+)", triaged)[1]) < 120
    assert "do not show which model is better. Labels that are clearly worse: 0." in compared
    assert re.search(r"Suspects +[1-9]", audited)
    assert "english-stems+4grams" in trained
    assert float(re.search(r"P@k +([\d.]+)%", scores)[1]) == pytest.approx(86.2, abs=2)
    assert re.search(r"0 +beverage \(", reasons)
    answer = json.loads(served[served.index("{") :])
    assert "wine" in [result["label"] for result in answer["results"]]


def test_the_tutorial_on_labels_finds_what_it_tells(hxmc, capsys):
    _, scores, nearest, line, doubtful, ranks = followed("labels.md", hxmc, capsys)
    assert re.search(r"Parent accuracy +97", scores)
    assert "dairy product" in nearest
    assert line.splitlines() == ["white wine", "wine", "alcohol", "beverage"]
    assert "agar" in doubtful
    ball, flat = map(float, ranks.split()[1::2])
    assert 2 * ball < flat


def test_the_tutorial_on_cells_finds_what_it_tells(hxmc, capsys):
    _, found, finer = followed("cells.md", hxmc, capsys)
    assert (found, finer) == ("[300, 150, 100, 50] True False\n", "8\n")


def test_the_tutorials_files_do_not_replace_a_users_own(hxmc, write):
    own = write("mine", "miserables.csv")
    assert "other content" in hxmc("datasets", "--tutorials", ".").err
    assert (own.read_text(), Path("foods-test.csv").exists()) == ("mine", False)
