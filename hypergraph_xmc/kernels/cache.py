"""Keeping compiled kernels on disk.

Numba's own cache misses a change to a helper in another file, runs damaged code, and has an index
in which two processes can mix up their entries. So numba only chooses the folder and serialises the
code. Each entry is one file that begins with its checksum.
"""

import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from hypergraph_xmc.runtime.files import replacing

_ENDING = ".kernel"
_CHECKSUM_BYTES = 32


def _digest_of_sources() -> str:
    """Hash the content of the package, since installers may keep a file's size and date."""
    package, total = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(map(str, package.rglob("[!.]*.py"))):
        total.update(Path(path).read_bytes() + b"\0")
    return total.hexdigest()[:16]


# Taken at import, so that it describes the code in memory even after an upgrade.
_SOURCES = _digest_of_sources()


class KernelCache(caching.FunctionCache):
    """The compiled versions of one kernel. An entry that cannot be used is compiled again."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # The stamp of the kernel's own file tells when its module was edited and then reloaded.
        self._stamp = repr((numba.__version__, self._impl.locator.get_source_stamp())).encode()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled code for these argument types, or None."""
        try:
            content = self._file(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, entry = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(entry):
            return None
        # Two types can have the same name, and so the same file.
        stored_signature, code = pickle.loads(entry)
        return self._impl.rebuild(context, code) if stored_signature == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the code if the disk allows it, and delete what other sources left in the folder."""
        with suppress(OSError):
            # A process that outlives an upgrade may have imported some of each release.
            if _digest_of_sources() != _SOURCES or not self._impl.check_cachable(compiled):
                return
            for path in Path(self.cache_path).glob(f"*{_ENDING}"):
                if _SOURCES not in path.name:
                    with suppress(OSError):
                        path.unlink()
            entry = serialize.dumps((signature, self._impl.reduce(compiled)))
            with replacing(self._file(signature, compiled.codegen)) as temporary:
                temporary.write_bytes(self._checksum(entry) + entry)

    def _file(self, signature: Any, codegen: Any) -> Path:
        key = self._impl.filename_base, self._index_key(signature, codegen)
        variant = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._py_func.__name__}.{_SOURCES}.{variant}{_ENDING}")

    def _checksum(self, entry: bytes) -> bytes:
        return hashlib.sha256(self._stamp + entry).digest()
