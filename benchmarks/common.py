"""What the benchmark scripts share: timing, running `hxmc`, and printing tables."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hypergraph_xmc.embedding.sampling.schedule import Blocks
from hypergraph_xmc.embedding.sampling.walks import WalkSampler

THREADS = 2

# A child inherits its parent's peak memory, so a small process starts the measured one.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(job: Callable[[], object]) -> tuple:
    """Return the job's result and its seconds."""
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def seconds(job: Callable[[], object]) -> float:
    return timed(job)[1]


def run_parts(description: str, *parts: Callable[[], None]) -> None:
    """Run the parts that the command line names, or all."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(named), help=", ".join(named))
    for name in parser.parse_args().parts:
        named[name]()


def run_python(*arguments: str, **environment: str) -> tuple[float, float]:
    """Run Python in a new process. Returns its seconds and its peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-c", _MEASURE, sys.executable, *arguments]
    kilobytes = subprocess.check_output(command, env=os.environ | environment)
    return time.perf_counter() - start, int(kilobytes) / 1024


def run_hxmc(*arguments: str, **environment: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        return run_python(
            "-m", "hypergraph_xmc", *arguments, "--quiet", "--out", folder, **environment
        )


def deepwalk(graph, dimension: int, seed: int = 0, walks_per_node: int = 10, window: int = 5):
    """Train gensim's skip-gram on walks of 80. Returns the vectors and the training seconds."""
    from gensim.models import Word2Vec

    linked, random = np.flatnonzero(graph.linked), np.random.default_rng(seed)
    sampler = WalkSampler(graph.adjacency, Blocks(linked, np.array([0, len(linked)])))
    starts = np.concatenate([random.permutation(len(linked)) for _ in range(walks_per_node)])
    walks = linked[sampler.walks(starts, 80, np.uint64(seed))]
    model = Word2Vec(
        vector_size=dimension,
        window=window,
        negative=5,
        sg=1,
        sample=0,
        min_count=0,
        workers=THREADS,
        seed=seed,
    )
    with tempfile.NamedTemporaryFile("w") as corpus:
        np.savetxt(corpus.name, walks, fmt="%d")
        model.build_vocab(corpus_file=corpus.name)
        time = seconds(
            lambda: model.train(corpus_file=corpus.name, total_words=walks.size, epochs=1)
        )
    vectors = np.zeros((graph.n_nodes, dimension))
    vectors[linked] = model.wv[list(map(str, linked))]
    return vectors, time


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row at a time."""
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def with_spread(values) -> str:
    """Return the mean and the standard deviation over seeds, in percent."""
    return f"{percent(values)} ± {100 * np.std(values, ddof=1):.1f}"


def percent(values) -> str:
    return f"{100 * np.mean(values):.1f}"
