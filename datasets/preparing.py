"""What the scripts in this folder share: arguments, downloads, splits and the output format."""

import argparse
import gzip
import lzma
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pooch
from scipy import sparse

from hypergraph_xmc.io.datasets.downloads import writable_folder

TEST_SHARE = 0.2
_OPENERS = {".gz": gzip.open, ".xz": lzma.open}


def parser_for(name: str, description: str) -> argparse.ArgumentParser:
    """Return a parser whose `--out` is by default the folder in which the benchmarks look."""
    parser = argparse.ArgumentParser(description=description)
    default = writable_folder() / "xmc" / name
    parser.add_argument("--out", type=Path, default=default, help="default: %(default)s")
    return parser


def download(address: str, sha256: str | None = None) -> Path:
    """Return a source file, which is downloaded into the data folder's `sources/` only once."""
    return Path(pooch.retrieve(address, sha256, path=writable_folder() / "sources"))


def random_split(count: int) -> dict[str, np.ndarray]:
    """Return the ascending rows of each split. The test split is a fixed random fifth."""
    test, train = np.split(np.random.default_rng(0).permutation(count), [int(TEST_SHARE * count)])
    return {"train": np.sort(train), "test": np.sort(test)}


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write lines as UTF-8, and compress them if the name ends in .gz or .xz."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _OPENERS.get(path.suffix, open)(path, "wt", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)


def write_split(path: Path, features: sparse.sparray, labels: sparse.sparray) -> None:
    """Write the Extreme Classification Repository's format, with three significant digits."""
    rows, tags = (sparse.csr_array(one).sorted_indices().tolil() for one in (features, labels))
    lines = [f"{rows.shape[0]} {rows.shape[1]} {tags.shape[1]}"]
    for own, columns, values in zip(tags.rows, rows.rows, rows.data, strict=True):
        entries = (f"{column}:{value:.3g}" for column, value in zip(columns, values, strict=True))
        lines.append(" ".join([",".join(map(str, own)), *entries]))
    write_lines(path, lines)


def one_hot(rows: Iterable[Iterable[int]], width: int) -> sparse.csr_array:
    """Return the 0/1 matrix that has a 1 in the listed columns of each row."""
    listed = [sorted(set(row)) for row in rows]
    columns = [column for row in listed for column in row]
    bounds = np.cumsum([0, *map(len, listed)])
    return sparse.csr_array((np.ones(len(columns)), columns, bounds), (len(listed), width))
