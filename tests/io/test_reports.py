"""Columns of numbers are written as the csv module would write them."""

import csv
from pathlib import Path

import numpy as np
import pytest

from hypergraph_xmc.io.results import columns, reports

AWKWARD = "a,b", 'say "hi"', "two\nlines", "=1+1", "-5", "-x", " @me", "'=quoted", "\ud83d", "é"


def rows_in(path):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream))


@pytest.mark.parametrize("raw_names", [False, True])
@pytest.mark.parametrize("names", [AWKWARD, (*"abcdefgh", "\ud83d", "é")])
def test_names_and_numbers_read_back_as_from_the_slow_writer(names, raw_names, monkeypatch):
    monkeypatch.setattr(columns, "_ROWS_AT_ONCE", 3)
    random, header = np.random.default_rng(0), ["=name", "id", "x", "y", "share"]
    points = random.normal(size=(10, 2)) * 10.0 ** random.integers(-20, 20, (10, 2))
    ids, shares = np.arange(-1, 9), random.random(10, np.float32)
    columns.write_columns(Path("fast.csv"), header, names, ids, points, shares, raw_names=raw_names)
    rows = zip(names, ids.tolist(), *points.T.tolist(), shares, strict=True)
    reports.write_csv(Path("slow.csv"), header, rows, raw_names=raw_names)
    fast, slow = rows_in("fast.csv"), rows_in("slow.csv")
    assert fast[0] == slow[0]
    assert [row[:2] for row in fast] == [row[:2] for row in slow]
    np.testing.assert_array_equal(np.array(fast)[1:, 2:4].astype(float), points)
    np.testing.assert_array_equal(np.array(fast)[1:, 4].astype(np.float32), shares)
