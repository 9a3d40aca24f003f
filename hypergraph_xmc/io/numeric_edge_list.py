"""Large edge lists of plain integer ids, through pandas's parser.

Anything irregular makes this reader decline. The row-by-row reader then takes the file, so that
one alone decides what is an error and on which line.
"""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import numpy as np

from hypergraph_xmc.io.edge_columns import Columns
from hypergraph_xmc.io.edges import Edges
from hypergraph_xmc.io.table import SPACES, Table
from hypergraph_xmc.runtime.tasks import open_pool

_BLOCK_CHARACTERS = 1 << 22
_BLOCKS_AT_ONCE = 8


def read_numeric_edges(table: Table, columns: Columns, width: int) -> Edges | None:
    """Return the edges, or None unless each id is an integer written in the one plain way."""
    blocks, parsed = _blocks(table, columns.first_line), []
    with open_pool(None) as pool:
        while group := list(islice(blocks, _BLOCKS_AT_ONCE)):
            for part in pool.map(
                lambda block: _parse(block, table.delimiter, columns, width), group
            ):
                if part is None:
                    return None
                parsed.append(part)
    sources, targets, *weights = map(np.concatenate, zip(*parsed, strict=True))
    ids, sources, targets = _encode(sources, targets)
    return Edges(list(map(str, ids.tolist())), sources, targets, weights[0] if weights else None)


def _blocks(table: Table, first_line: int) -> Iterator[bytes]:
    with table.source.text() as stream:
        for _ in range(first_line - 1):
            stream.readline()
        while block := stream.read(_BLOCK_CHARACTERS):
            yield ("\n" + block + stream.readline() + "\n").encode()


def _parse(block: bytes, delimiter: str, columns: Columns, width: int) -> list[np.ndarray] | None:
    import pandas as pd

    if not _is_plain(block, delimiter):
        return None
    separator = r"\s+" if delimiter == SPACES else delimiter
    try:
        frame = pd.read_csv(
            io.BytesIO(block),
            sep=separator,
            header=None,
            quoting=csv.QUOTE_NONE,
            low_memory=False,
        )
    except ValueError:
        return None
    if frame.shape[1] != width or width < 2 or frame.isna().any(axis=None):
        return None
    parts = [frame[columns.source].to_numpy(), frame[columns.target].to_numpy()]
    if any(part.dtype != np.int64 for part in parts):
        return None
    if columns.weight is not None:
        weights = frame[columns.weight].to_numpy()
        if weights.dtype.kind not in "if" or not np.isfinite(weights).all():
            return None
        parts.append(weights.astype(np.float64))
    return parts


def _is_plain(block: bytes, delimiter: str) -> bool:
    """Tell whether no cell starts with a sign or a needless zero, which a number would lose."""
    if any(mark in block for mark in b'"#\0'):
        return False
    text = np.frombuffer(block, np.uint8)
    before, first, second = text[:-2], text[1:-1], text[2:]
    starts = (before <= ord(" ")) | (before == ord(delimiter))
    padded = (first == ord("0")) & (second >= ord("0")) & (second <= ord("9"))
    return not np.any(starts & (padded | (first == ord("+")) | (first == ord("-"))))


def _encode(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct ids in order, and both ends as positions among them."""
    largest = max(sources.max(), targets.max())
    if largest < 8 * len(sources):
        present = np.zeros(largest + 1, bool)
        present[sources] = present[targets] = True
        positions = np.cumsum(present, dtype=np.int32) - 1
        return np.flatnonzero(present), positions[sources], positions[targets]
    import pandas as pd

    positions, ids = pd.factorize(np.concatenate([sources, targets]), sort=True)
    return ids, positions[: len(sources)], positions[len(sources) :]
