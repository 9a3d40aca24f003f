"""Arrays in an uncompressed zip, which NumPy can also open as `.npz`.

NumPy would read them on one thread, and copy each piece twice on its way into the array.
"""

import io
import math
import re
import threading
import zipfile
import zlib
from contextlib import closing
from typing import Any

import numpy as np
from numpy.lib import format as npy

from hypergraph_xmc.parallel.pool import Pool, thread_count

# A piece is summed while it is still in the processor's cache.
_PIECE = 1 << 20
_LEAST_BYTES_PER_THREAD = 16 << 20


def write_arrays(archive: zipfile.ZipFile, arrays: list[np.ndarray]) -> None:
    """Add the arrays under their numbers, with a fixed date."""
    for number, array in enumerate(arrays):
        with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
            npy.write_array(member, array, allow_pickle=False)


def read_arrays(archive: zipfile.ZipFile, stream: Any) -> dict[str, np.ndarray]:
    """Read the numbered arrays from the archive's stream, and verify the CRC-32 of each.

    They are never memory-mapped: a later write to the file would change them, or kill the process.
    """
    turn = threading.Lock()

    def read(member: zipfile.ZipInfo) -> np.ndarray:
        # Opening a member leaves the stream where the member begins.
        with turn, archive.open(member):
            header = stream.read(npy.MAGIC_LEN + 2)
            header += stream.read(int.from_bytes(header[-2:], "little"))
            start = stream.tell()
            array = _empty_array(header, member)
        content, checksum = array.ravel("K").view(np.uint8), zlib.crc32(header)
        for offset in range(0, len(content), _PIECE):
            piece = content[offset : offset + _PIECE].data
            with turn:
                stream.seek(start + offset)
                if stream.readinto(piece) != len(piece):
                    raise EOFError(f"{member.filename} is cut off")
            checksum = zlib.crc32(piece, checksum)
        if checksum != member.CRC:
            raise ValueError(f"{member.filename} does not match its checksum")
        return array

    members = [one for one in archive.infolist() if re.fullmatch(r"\d+\.npy", one.filename)]
    members.sort(key=lambda member: -member.file_size)
    useful = 1 + sum(member.file_size for member in members) // _LEAST_BYTES_PER_THREAD
    with closing(Pool(min(useful, thread_count(None)))) as pool:
        return dict(pool.map(lambda member: (member.filename, read(member)), members))


def _empty_array(header: bytes, member: zipfile.ZipInfo) -> np.ndarray:
    fields = io.BytesIO(header)
    npy.read_magic(fields)
    shape, by_column, kind = npy.read_array_header_1_0(fields)
    if kind.hasobject:
        raise ValueError(f"{member.filename} holds a pickle")
    # A header that lies about the size must not be mistaken for a lack of memory.
    if len(header) + math.prod(shape) * kind.itemsize != member.file_size:
        raise ValueError(f"{member.filename} has the wrong length")
    return np.empty(shape, kind, "F" if by_column else "C")
