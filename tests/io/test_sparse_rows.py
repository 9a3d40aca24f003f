import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hypergraph_xmc as hx
from hypergraph_xmc.io.corpora.sparse_text import ROW, parse_rows
from hypergraph_xmc.io.tables import source

PIECES = [*"0123456789,,:::.eE+-#é\t    ", " 7:1", " 12:0.25 ", "3:-1.5e-3", "4, "]


@pytest.mark.parametrize("seed", range(5))
def test_the_scanner_accepts_what_the_pattern_does_and_agrees_with_float(seed):
    random, accepted = np.random.default_rng(seed), 0
    for _ in range(4000):
        line = "".join(random.choice(PIECES, random.integers(7)))
        rows, match = parse_rows(f"{line}\n".encode()), ROW.fullmatch(line)
        assert rows.faulty == (match is None), line
        if match:
            accepted += 1
            features = [list(map(float, word.split(":"))) for word in match[2].split()]
            assert rows.labels.ids.tolist() == list(map(int, match[1].replace(",", " ").split()))
            assert_allclose(np.c_[rows.features[:2]], np.reshape(features, (-1, 2)), rtol=1e-14)
    assert accepted > 1000


@pytest.mark.parametrize("style", ["{}", "{:.9g}", "{:.18e}", "{:.400f}"])
def test_written_32_bit_values_come_back_exactly(style):
    random = np.random.default_rng(0)
    values = (random.normal(size=500) * 10.0 ** random.integers(-30, 30, 500)).astype(np.float32)
    line = " ".join(f"0:{style.format(value)}" for value in values.tolist())
    assert_array_equal(parse_rows(f"{line}\n".encode()).features.values.astype(np.float32), values)


def test_rows_and_line_numbers_carry_over_from_block_to_block(write, monkeypatch):
    text = "".join(f"{row % 3} {row}:1\n\n# remark\n" for row in range(30))
    whole = hx.load_corpus(write(text, "rows.txt"))
    monkeypatch.setattr(source, "_BLOCK_CHARACTERS", 20)
    pieces = hx.load_corpus(write(text, "rows.txt"))
    assert pieces.features.shape == whole.features.shape == (59, 30)
    assert (pieces.features != whole.features).nnz == (pieces.labels != whole.labels).nnz == 0
    for fault in ("1 2:x", "1 2:1e99"):
        with pytest.raises(hx.InputError, match="line 91"):
            hx.load_corpus(write(text + fault, "rows.txt"))


def test_a_file_that_ends_in_zero_bytes_is_refused_even_after_a_comment(write):
    with pytest.raises(hx.InputError, match="is not utf-8 text"):
        hx.load_corpus(write("0 1:1\n" * 400 + "1 2:1 # cut\0\0\0", "rows.txt"))
