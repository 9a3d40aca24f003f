"""The arrays in NumPy's and MATLAB's files."""

import math
import zipfile
from typing import IO, Any

import numpy as np
import scipy
from numpy.lib import format as npy
from scipy import sparse

from hypergraph_xmc.io.tables.source import HARMLESS_BYTES, LARGEST_RATIO, Source
from hypergraph_xmc.runtime import limits

_ARRAY_FORMATS = "npy", "npz", "mat"


def holds_arrays(source: Source) -> bool:
    """Tell whether a file is NumPy's or MATLAB's."""
    return source.binary_format in _ARRAY_FORMATS


def read_variables(source: Source) -> dict[str, Any]:
    """Return the arrays of a `.mat`, `.npz` or `.npy` file. A lone matrix is named `A`."""
    source.refuse_unsupported(source.binary_format)
    with source.parsing("MATLAB or NumPy data"), source.binary() as stream:
        if source.binary_format == "npy":
            _check_header(stream, stream.seek(0, 2))
            return {"A": np.load(stream, allow_pickle=False)}
        if source.binary_format == "npz":
            variables = _zipped_variables(source, stream)
        else:
            variables = scipy.io.loadmat(stream)
        for value in filter(sparse.issparse, variables.values()):
            if value.format in ("csr", "csc", "bsr"):
                value.check_format()
        return {name: value for name, value in variables.items() if not name.startswith("__")}


def count_entries(matrix: Any) -> int:
    """Return how many values a file had to hold for this matrix."""
    return int(matrix.nnz if sparse.issparse(matrix) else np.size(matrix))


def _zipped_variables(source: Source, stream: IO[bytes]) -> dict[str, Any]:
    size = stream.seek(0, 2)
    with zipfile.ZipFile(stream) as archive:
        # An array of zeros compresses well and is quick to unpack, so the limit is higher than for
        # text.
        if sum(one.file_size for one in archive.infolist()) > max(
            8 * HARMLESS_BYTES, LARGEST_RATIO * size
        ):
            raise source.bomb_error("Save it as a sparse matrix, or without compression.")
        for member in archive.infolist():
            with archive.open(member) as content:
                _check_header(content, member.file_size)
    stream.seek(0)
    arrays = np.load(stream, allow_pickle=False)
    if "format" not in arrays:
        return dict(arrays)
    limits.check_size("rows or columns", int(arrays["shape"].max()), limits.FEATURES)
    stream.seek(0)
    return {"A": sparse.load_npz(stream)}


def _check_header(stream: IO[bytes], length: int) -> None:
    """Check that a file is long enough for its declared shape, before NumPy allocates for it."""
    stream.seek(0)
    is_first_version = npy.read_magic(stream) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, kind = read(stream)
    if kind.hasobject:
        raise ValueError("it holds Python objects, and pickles are never opened")
    if math.prod(max(size, 1) for size in shape) * max(kind.itemsize, 1) > length + (1 << 20):
        raise ValueError(f"it is too short for the shape {shape}")
    stream.seek(0)
