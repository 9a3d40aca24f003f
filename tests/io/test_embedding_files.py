import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hypergraph_xmc as hx
from tests.samples import ball_points

NAMES = "new york", "100%", "a%20b", "#tag", "=1+1", 'say "hi", ok', "007", "é\u00a0x", "tab\tbed"


def test_names_and_digits_survive_word2vec_text(tmp_path):
    embedding = hx.Embedding(ball_points(len(NAMES), 3), NAMES)
    hx.save_word2vec(embedding, tmp_path / "points.txt")
    lines = (tmp_path / "points.txt").read_text(encoding="utf-8").splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["9", "new%20york", "100%"]
    assert {len(line.split()) for line in lines[1:]} == {4}
    read = hx.load_embedding(tmp_path / "points.txt")
    assert read.names == NAMES
    assert_array_equal(read, embedding)


@pytest.mark.parametrize("seed", range(5))
def test_any_names_survive_word2vec_text(tmp_path, seed):
    letters = np.random.default_rng(seed).choice(list("a2% \n\"',é\u2028"), (40, 5))
    names = tuple(dict.fromkeys(map("".join, letters)))
    hx.save_word2vec(hx.Embedding(ball_points(len(names), 2), names), tmp_path / "points.txt")
    assert hx.load_embedding(tmp_path / "points.txt").names == names


@pytest.mark.parametrize(
    "text",
    [
        "node,x1,x2\n#a,0.5,0\n'=b,0,-0.25\n",
        "\ufeffMy points\r\n\r\nnode;x1;x2\r\n#a;0,5;0\r\n=b;0;-0,25\r\n",
        ",0,1\n#a,0.5,0\n=b,0,-0.25\n",
        "#a 0.5 0\n=b 0 -2.5e-1\n\n",
        "2 2\r\n#a 0.5 0 \r\n=b 0 -0.25 \r\n",
    ],
)
def test_the_usual_tables_read_alike(write, text):
    read = hx.load_embedding(write(text))
    assert (read.names, read.points.tolist()) == (("#a", "=b"), [[0.5, 0], [0, -0.25]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2\na 0 0.1\n", "announces 3"),
        ("a,0,0.1\nb,0.2\n", "line 2: '' is no finite"),
        ("a,0,0.1\nb,nan,0\n", "line 2.*'nan'"),
        ("a,oops,0.1\nb,0.2,0\n", "line 1"),
        ("a,0,3\n", "euclidean"),
        ("a,0,0.1\na,0,0.2\n", "both named"),
        ("", "is empty"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_embedding(write(text))
