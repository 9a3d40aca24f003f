"""Short commands beside an earlier commit: `python benchmarks/startup.py COMMIT`, in a clone."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from common import print_table, seconds
from corpora import path_of

CLONE = Path(__file__).parents[1]


def python(folder: Path, *arguments: object, **environment: str) -> float:
    """Time Python with the package that lies in a folder."""
    command, settings = [sys.executable, *map(str, arguments)], os.environ | environment
    options = {"cwd": folder, "env": settings, "stdout": subprocess.DEVNULL, "check": True}
    return seconds(lambda: subprocess.run(command, **options))


def costs_of(folder: Path, work: Path) -> dict[str, float]:
    def hxmc(*arguments: object, **environment: str) -> float:
        return python(folder, "-m", "hypergraph_xmc", *arguments, **environment)

    def warm(*arguments: object, runs: int = 3) -> float:
        return median([hxmc(*arguments) for _ in range(1 + runs)][1:])

    compileall.compile_dir(folder / "hypergraph_xmc", quiet=1)
    work.mkdir()
    (line := work / "line.txt").write_text("how long should I bake rye bread\n")
    hxmc("train", path_of("cooking", "train"), "--quiet", "--out", work / "model")
    rest = "--quiet", "--no-plot", "--out"
    karate = "communities", "karate", *rest, work / "karate"
    first, second = (hxmc(*karate, NUMBA_CACHE_DIR=str(work / "cache")) for _ in range(2))
    return {
        "`--help`": warm("--help", runs=9),
        "`predict` on one line": warm(
            "predict", work / "model", line, "--quiet", "--out", work / "p"
        ),
        "`communities dblp --no-plot`": warm("communities", "dblp", *rest, work / "dblp"),
        "Compiling, on a first run of `communities`": first - second,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        archive = subprocess.check_output(["git", "archive", sys.argv[1]], cwd=CLONE)
        subprocess.run(["tar", "-x", "-C", name], input=archive, check=True)
        before, now = costs_of(Path(name), Path(name, "a")), costs_of(CLONE, Path(name, "b"))
    numpy = median(python(CLONE, "-c", "import numpy") for _ in range(9))
    print(f"Importing numpy takes {numpy:.3f} s.")
    print_table(
        ["Job", f"{sys.argv[1]}, s", "Now, s", "Ratio"],
        (
            [job, f"{before[job]:.2f}", f"{now[job]:.2f}", f"{now[job] / before[job]:.2f}"]
            for job in now
        ),
    )
