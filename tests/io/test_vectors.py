import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.cli.options import CorpusReading

VECTORS = np.array([[0, 1], [0.5, -2e-3]], np.float32)
CORPUS = hx.Corpus(None, np.eye(2), texts=("a", "b"), example_ids=("r1", "r2"))


@pytest.mark.parametrize(
    "text",
    [
        "0 1\n0.5 -2e-3\n",
        "x;y\n0;1\n0,5;-0,002\n",
        "0,1\n0,1\n0.5,-0.002\n",
        ",0,1\n0,0,1\n1,0.5,-0.002\n",
        "id,x,y\nr1,0,1\nr2,0.5,-0.002\n",
        "x,y,id\n0,1,r1\n0.5,-0.002,r2\n",
        ",id,x,y\n0,r1,0,1\n1,r2,0.5,-0.002\n",
        "id,x,y,remark\nr1,0,1,seen\nr2,0.5,-0.002,\n",
        "text,x,y\na,0,1\nb,0.5,-0.002\n",
        "０,１\n０．５,－０．００２\n",
        "r1\t0\t1\nr2\t0.5\t-0.002\n",
    ],
)
def test_tables_of_numbers(write, text):
    np.testing.assert_array_equal(hx.load_corpus(CORPUS, vectors=write(text)).vectors, VECTORS)


def test_arrays_and_their_files(write):
    np.save("v.npy", VECTORS.astype(float))
    np.savez("v.npz", ids=[1, 2], vectors=VECTORS)
    path = str(write("__label__x a\n__label__y b\n"))
    for given in "v.npy", "v.npz", VECTORS.tolist():
        np.testing.assert_array_equal(hx.load_corpus(path, vectors=given).vectors, VECTORS)
    reading = CorpusReading(vectors="v.npy")
    assert (reading.corpus(path).vectors.shape, reading.files) == ((2, 2), ["v.npy"])
    np.savez("two.npz", a=VECTORS, b=VECTORS)
    with pytest.raises(hx.InputError, match="should hold one array"):
        hx.load_corpus(path, vectors="two.npz")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1 2\n", "has 1 vectors of 2 numbers, but there are 2 examples"),
        ("x,y,z\n1,2,\n3,4,5\n", "line 2: '' is no finite number"),
        ("id,x,y\n,-,-\nr1,0,1\nr2,0.5,-0.002\n", "line 2: '-' is no finite number"),
        ("id,x,y\n", "has no row of numbers"),
        ("x,y,id\n1,2,r2\n3,4,r1\n", "line 2: is for 'r2'"),
        ("x,y\n1,nan\n3,nan\n", "line 2: 'nan' is no finite number"),
        ("1 2\n3\n", "line 2: has 1 cells"),
        ("1 2\n3 nan\n", "line 2: 'nan' is no finite number"),
        ("1 nan\n3 4\n", "line 1: 'nan' is no finite number"),
        ("1 2\n3 1e300\n", "too large"),
        ("r2 1 2\nr1 3 4\n", "line 1: is for 'r2', but that example is 'r1'"),
    ],
)
def test_errors_name_the_place(write, text, problem):
    with pytest.raises(hx.InputError, match=problem):
        hx.load_corpus(CORPUS, vectors=write(text))
