import pickle
from pathlib import Path

import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.io.tables.source import FileError, Source


def test_an_error_carries_its_place_through_a_pickle():
    error = pickle.loads(pickle.dumps(Source(Path("a.txt")).error("is odd.", 3)))
    assert (error.path, error.line, error.problem) == (Path("a.txt"), 3, "is odd.")
    assert str(error) == "a.txt, line 3: is odd."


def test_a_message_that_starts_like_the_path_is_still_located():
    with pytest.raises(FileError, match=r"^T: Two nodes"), Source(Path("T")).parsing("data"):
        raise hx.InputError("Two nodes are alike.")


def test_skipped_names_are_noted_once_whatever_the_file_is_called(write):
    notes = hx.load_graph(write("a b\nA b\na c\n#x a\n#y a\n", "comments.txt")).notes
    assert sum("skipped as comments" in note for note in notes) == 1
