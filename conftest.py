"""Set-up for the tests and for the examples in docstrings."""

import hashlib
import os
from pathlib import Path

_ROOT = Path(__file__).parent


def _compiled_sources_digest() -> str:
    sources = [path.read_bytes() for path in sorted((_ROOT / "hypergraph_xmc").rglob("*.py"))]
    compiled = [source for source in sources if b"kernels." in source or b"numba" in source]
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:16]


# Numba misses changes to a helper in another file, so each state of the sources gets a cache.
os.environ["NUMBA_CACHE_DIR"] = str(_ROOT / ".numba-cache" / _compiled_sources_digest())
os.environ["MPLBACKEND"] = "agg"
