"""The container of model files: a zip of `model.json` and `.npy` arrays, with no pickle.

`docs/files.md` specifies it. Only the kinds that the caller lists can be built from a file.
"""

import dataclasses
import hashlib
import json
import struct
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.persistence.zipped_arrays import aligned_entry, array_reader
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import PathLike, replacing

FILE_NAME = "model.hxmc"
FORMAT_VERSION = 1
_FORMAT = "hypergraph_xmc"
_MANIFEST = "model.json"
_SMALLEST_MAPPED_FILE = 100_000_000


def write_model(model: Any, path: PathLike) -> None:
    """Write `model` atomically. Equal models give equal bytes."""
    arrays: list[np.ndarray] = []
    manifest = {"format": _FORMAT, "version": FORMAT_VERSION, "model": _encode(model, arrays)}
    with (
        replacing(_located(path)) as temporary,
        temporary.open("wb") as stream,
        zipfile.ZipFile(stream, "w") as archive,
    ):
        # A bare ZipInfo carries a fixed date.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest))
        for number, array in enumerate(arrays):
            entry = aligned_entry(f"{number}.npy", stream.tell())
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def digest(value: Any) -> str:
    """Return a hash of all that a file would hold of a value."""
    arrays: list[np.ndarray] = []
    total = hashlib.sha256(json.dumps(_encode(value, arrays)).encode())
    for array in arrays:
        total.update(f"{array.dtype}{array.shape}".encode())
        total.update(array.data)
    return total.hexdigest()


def read_model(path: PathLike, class_of: Callable[[str], Any], mmap: bool | None = None) -> Any:
    """Read a model. `class_of` maps a stored kind to its class, or raises KeyError."""
    file = _located(path)
    if not file.exists():
        raise InputError(
            f"{file}: no such file. Give a {FILE_NAME} file or the folder that holds it."
        )
    try:
        with zipfile.ZipFile(file) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("its members are compressed")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] != _FORMAT:
                raise ValueError("it is of another format")
            if manifest["version"] <= FORMAT_VERSION:
                mapped = file.stat().st_size >= _SMALLEST_MAPPED_FILE if mmap is None else mmap
                return _decode(manifest["model"], array_reader(archive, file, mapped), class_of)
    except _DAMAGE as error:
        raise InputError(
            f"{file} is not a whole hypergraph_xmc model ({error}). Copy it again, or train anew."
        ) from error
    raise InputError(
        f"{file} has format version {manifest['version']}, and this release reads up to "
        f"{FORMAT_VERSION}. Upgrade hypergraph_xmc."
    )


_DAMAGE = (
    zipfile.BadZipFile,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    EOFError,
    MemoryError,
    RuntimeError,
    struct.error,
)


def _located(path: PathLike) -> Path:
    return Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    def fields(named: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, arrays) for name, item in named.items()}

    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        items = [_encode(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, dict):
        return {"dict": fields(value)}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": _encode(value.tolist(), arrays)}
        arrays.append(np.ascontiguousarray(value))
        return {"array": f"{len(arrays) - 1}.npy"}
    if isinstance(value, sparse.csr_array):
        parts = [value.data, value.indices, value.indptr]
        return {"csr": _encode(parts, arrays), "shape": [int(size) for size in value.shape]}
    if hasattr(value, "_stored_state"):
        kind, arguments, fitted = value._stored_state()
        return {"kind": kind, "arguments": fields(arguments), "fitted": fields(fitted)}
    if dataclasses.is_dataclass(value):
        named = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"kind": type(value).__name__, "arguments": fields(named), "fitted": {}}
    raise InputError(f"A model file cannot hold a {type(value).__name__}.")


def _decode(
    node: Any, read_array: Callable[[str], np.ndarray], class_of: Callable[[str], Any]
) -> Any:
    def decode(item: Any) -> Any:
        return _decode(item, read_array, class_of)

    def fields(named: dict[str, Any]) -> dict[str, Any]:
        return {name: decode(item) for name, item in named.items()}

    match node:
        case list():
            return [decode(item) for item in node]
        case {"tuple": items}:
            return tuple(decode(items))
        case {"dict": named}:
            return fields(named)
        case {"objects": items}:
            return np.array(decode(items), dtype=object)
        case {"array": name}:
            return read_array(name)
        case {"csr": parts, "shape": shape}:
            matrix = sparse.csr_array(tuple(decode(parts)), shape=tuple(shape))
            matrix.check_format()  # Kernels trust the indices.
            return matrix
        case {"kind": kind, "arguments": arguments, "fitted": fitted}:
            built = class_of(kind)(**fields(arguments))
            if not all(name.endswith("_") and not name.endswith("__") for name in fitted):
                raise ValueError("it sets an attribute that is not a fitted one")
            vars(built).update(fields(fitted))
            return built
        case dict():
            raise ValueError("it holds an unknown kind of value")
    return node
