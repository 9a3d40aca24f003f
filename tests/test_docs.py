"""The examples in the README and the docs run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, hxmc):
    text, namespace = page.read_text(encoding="utf-8"), {}
    shutil.copytree(ROOT / "datasets/examples", "datasets/examples")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, namespace)
        for line in block.splitlines():
            if line.startswith("hxmc ") and not re.search("# (downloads|runs until)", line):
                run = hxmc(*shlex.split(line, comments=True)[1:])
                assert run.status == 0, (line, run.err)
    for target in re.findall(r"\]\(([^)#:]+)[^):]*\)", text):
        assert (page.parent / target).exists(), target
