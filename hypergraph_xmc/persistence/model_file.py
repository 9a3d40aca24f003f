"""The container of model files: a zip of `model.json` and `.npy` arrays, with no pickle.

`docs/files.md` specifies it. Only declared kinds can be built from a file.
"""

import hashlib
import io
import json
import math
import re
import threading
import traceback
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.parallel.pool import Pool, thread_count
from hypergraph_xmc.persistence.migrations import FORMAT_VERSION, current_kind, migrated
from hypergraph_xmc.persistence.schema import KINDS
from hypergraph_xmc.persistence.values import Decoder, UnknownSubclassError, encode
from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.errors import InputError, check_memory
from hypergraph_xmc.runtime.files import MODEL_FILE, PathLike, model_path, replacing

_FORMAT = "hypergraph_xmc"
_MANIFEST = "model.json"
_BAD_VALUES = LookupError, ValueError, TypeError, AttributeError, OverflowError, RecursionError
# NumPy parses an array's header as Python, and zipfile raises RuntimeError for a wrong flag.
_BAD_BYTES = *_BAD_VALUES, zipfile.BadZipFile, EOFError, RuntimeError, SyntaxError, TokenError
# A piece is checksummed while it is still in the processor's cache.
_PIECE = 1 << 20
_LEAST_BYTES_PER_THREAD = 16 << 20
# Between them, these modules import every kind that is not a multi-label classifier.
_MODULES = (
    "communities.community_embedding",
    "nodes.node_classifier",
    "nodes.links.predictor",
    "labels.label_embedding",
    "classifiers.base",
)


def write_model(model: Any, path: PathLike) -> None:
    """Write `model` atomically. Equal models give equal bytes."""
    arrays: list[np.ndarray] = []
    manifest = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "model": encode(model, partial(_listed, arrays)),
    }
    with replacing(model_path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        # A default ZipInfo has a fixed date, which keeps the file's bytes reproducible.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest))
        _write_arrays(archive, arrays)


def _listed(arrays: list[np.ndarray], array: np.ndarray) -> str:
    arrays.append(array)
    return f"{len(arrays) - 1}.npy"


def digest(value: Any) -> str:
    """Return a hash of the content of a value, which need not be of a declared kind."""
    arrays: list[np.ndarray] = []
    content = encode(value, partial(_listed, arrays), lambda kind: {"kind": kind.__qualname__})
    total = hashlib.sha256(json.dumps(content).encode())
    for array in arrays:
        total.update(array.dtype.str.encode())
        total.update(array.data)
    return total.hexdigest()


def read_model(
    path: PathLike, class_of: Callable[[str], type], accept: Callable[[Any], None] = lambda _: None
) -> Any:
    """Read a model file into memory, and verify its checksums.

    `class_of` maps the stored name of a kind to its class. `accept` is called with the decoded
    model, and may raise an error to reject it.
    """
    file = model_path(path)
    manifest, arrays = _content(file)
    try:
        with _reporting_damage(file, _BAD_VALUES):
            decode = Decoder(arrays.__getitem__, class_of)
            accept(model := decode(migrated(manifest["model"], manifest["version"], arrays)))
    except UnknownSubclassError as error:
        raise InputError(f"{file} holds your class {error}. Import or define it first.") from None
    return model


def stored_kind(path: PathLike) -> str:
    """Return the kind of the model in a file without loading it, or "unknown"."""
    try:
        with open(path, "rb") as stream, zipfile.ZipFile(stream) as archive:
            manifest = _manifest(archive, stream)
        return current_kind(manifest["model"], manifest["version"])
    except (*_BAD_BYTES, OSError):
        return "unknown"


def _content(file: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the manifest and the arrays. The file is closed afterwards, and free to change."""
    try:
        with _opened(file) as stream, _reporting_damage(file, _BAD_BYTES):
            manifest = _manifest(archive := zipfile.ZipFile(stream), stream)
            if (version := manifest["version"]) <= FORMAT_VERSION:
                return manifest, _read_arrays(archive, stream)
    except OSError as error:
        error.filename = str(file)  # A failed read names no file.
        raise
    raise InputError(
        f"{file} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade hypergraph_xmc."
    )


def _opened(file: Path) -> IO[bytes]:
    if pipes.is_pipe(file):
        return io.BytesIO(pipes.content_of(file, pipes.known_contents()))
    with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return file.open("rb")
    raise InputError(f"{file}: no such file. Give a {MODEL_FILE} file or the folder that holds it.")


def _manifest(archive: zipfile.ZipFile, stream: IO[bytes]) -> dict[str, Any]:
    members, size = archive.infolist(), stream.seek(0, io.SEEK_END)
    if any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise ValueError("its members are compressed")
    if sum(member.file_size for member in members) > size:
        raise ValueError("its members are larger than it is")
    if not all(0 <= member.header_offset < size for member in members):
        raise ValueError("a member lies outside it")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != _FORMAT:
        raise ValueError("it is of another format")
    return manifest


@contextmanager
def _reporting_damage(file: Path, faults: tuple[type[Exception], ...]) -> Iterator[None]:
    """Report these errors as damage to the file, unless memory or an import was at fault."""
    try:
        yield
    except faults as error:
        check_memory(error)
        frames = traceback.walk_tb(error.__traceback__)
        if any(frame.f_code.co_name == "<module>" for frame, _ in frames):
            raise
        raise InputError(
            f"{file} is not a whole hypergraph_xmc model ({error}). Copy it again, or train anew."
        ) from error


def _write_arrays(archive: zipfile.ZipFile, arrays: list[np.ndarray]) -> None:
    """Add the arrays under their numbers, with a fixed date."""
    for number, array in enumerate(arrays):
        with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
            npy.write_array(member, array, allow_pickle=False)


def _read_arrays(archive: zipfile.ZipFile, stream: Any) -> dict[str, np.ndarray]:
    """Read the numbered arrays from the archive's stream, and verify the CRC-32 of each.

    NumPy would read them on one thread, and copy each piece twice on its way into the array.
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


def class_of(kind: str) -> type:
    """Return the class for the name of a kind, importing as few modules as possible."""
    classifiers = import_module("hypergraph_xmc.classifiers")
    if kind in classifiers.MODELS:
        return getattr(classifiers, classifiers.MODELS[kind])
    for module in _MODULES:
        if kind not in KINDS:
            import_module(f"hypergraph_xmc.{module}")
    return KINDS[kind]


def load(path: PathLike, *, mmap: bool | None = None) -> Any:
    """Load a model from a `model.hxmc` file, or from the folder that holds one.

    Loading verifies the file's checksums, and never runs code from it. The model is read into
    memory, whatever `mmap` says, so the file may be replaced or deleted while the model is in use.
    """
    return read_model(path, class_of, accept=check_is_fitted)
