"""The entry to the `hxmc` command. It imports next to nothing, so that `--help` answers at once."""

import gc
import shlex
import sys
from collections.abc import Sequence

from hypergraph_xmc import __version__
from hypergraph_xmc.cli.commands import HELP, overview


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    given = sys.argv[1:] if arguments is None else arguments
    words = shlex.split(given) if isinstance(given, str) else list(given)
    if words == ["--version"]:
        print(__version__)
    elif not words or (len(words) == 1 and words[0] in HELP):
        encoding = sys.stdout.encoding or "utf-8"
        print(overview().encode(encoding, "replace").decode(encoding))
    else:
        from hypergraph_xmc.cli.dispatch import run

        return run(words)
    return 0


def program() -> int:
    """Run `main` as the whole process, with garbage collection tuned for speed."""
    # Imports make many objects and no garbage, so frequent collections would only cost time.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()  # This skips the final collection when Python exits.
    return status
