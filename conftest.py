"""Set-up for the tests and for the examples in docstrings."""

import os
from pathlib import Path

os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parent / ".numba-cache")
os.environ["MPLBACKEND"] = "agg"
