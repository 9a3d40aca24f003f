"""The examples in the README, the manual and the tutorials run as written."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = ROOT / "docs/tutorials"


def blocks_of(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run_line(line, hxmc):
    run = hxmc(*shlex.split(line, comments=True)[1:])
    assert run.status == 0, (line, run.err)
    return run.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, hxmc):
    namespace = {}
    shutil.copytree(ROOT / "datasets/examples", "datasets/examples")
    for language, block in blocks_of(page):
        if language == "python":
            exec(block, namespace)
        for line in block.splitlines():
            if line.startswith("hxmc ") and not re.search("# (downloads|runs until)", line):
                # Drawing is slow, and the tutorials and the page on figures cover it.
                draws = re.match("hxmc (communities|labels|classify|cut) ", line)
                is_plain = draws and page.name != "figures.md"
                run_line(line.partition(" #")[0] + " --no-plot" * bool(is_plain), hxmc)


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
    assert re.search(r"Communities +5\n", found)
    assert re.search(r"Communities +7\n", cut)
    assert all(name in doubtful for name in ("Marguerite", "Perpetue", "Simplice", "Marius"))


def test_the_tutorial_on_tagging_finds_what_it_tells(hxmc, capsys):
    _, trained, scores, _, reasons, served, _ = followed("tagger.md", hxmc, capsys)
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


def test_the_tutorials_files_do_not_replace_a_users_own(hxmc, write):
    own = write("mine", "miserables.csv")
    assert "other content" in hxmc("datasets", "--tutorials", ".").err
    assert (own.read_text(), Path("foods-test.csv").exists()) == ("mine", False)
