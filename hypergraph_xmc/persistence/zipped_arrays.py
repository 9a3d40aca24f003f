"""Arrays in an uncompressed zip, laid out so that they can be mapped into memory."""

import mmap
import struct
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

_ALIGNMENT = 64
# The fixed part of an entry's header, which ends in the lengths of its name and its extra fields.
_HEADER, _FIELD, _ZIP64_FIELD = struct.Struct("<26xHH"), struct.Struct("<HH"), 20
_PADDING_FIELD = 0xA220


def aligned_entry(name: str, position: int) -> zipfile.ZipInfo:
    """Return an undated Zip64 entry for this position, padded so that its data is aligned."""
    entry = zipfile.ZipInfo(name)
    padding = -(position + _HEADER.size + len(name) + _FIELD.size + _ZIP64_FIELD) % _ALIGNMENT
    entry.extra = _FIELD.pack(_PADDING_FIELD, padding) + bytes(padding)
    return entry


def array_reader(archive: zipfile.ZipFile, path: Path, mapped: bool) -> Callable[[str], np.ndarray]:
    """Return the function that reads a member. Changes to a mapped array never reach the file."""

    def read(name: str) -> np.ndarray:
        with archive.open(name) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    if not mapped:
        return read
    with path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

    def view(name: str) -> np.ndarray:
        entry = archive.getinfo(name)
        start = (
            entry.header_offset
            + _HEADER.size
            + sum(_HEADER.unpack_from(memory, entry.header_offset))
        )
        with archive.open(name) as member:
            if start % _ALIGNMENT or np.lib.format.read_magic(member) != (1, 0):
                return read(name)
            shape, by_column, kind = np.lib.format.read_array_header_1_0(member)
            values = memoryview(memory)[start + member.tell() : start + entry.file_size]
        return np.frombuffer(values, kind).reshape(shape, order="F" if by_column else "C")

    return view
