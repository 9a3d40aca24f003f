"""Pointing out nodes whose names differ by what may be a slip in typing."""

from collections.abc import Sequence
from unicodedata import normalize

from hypergraph_xmc.data.names import composed
from hypergraph_xmc.io.tables.source import Source


def note_lookalikes(source: Source, names: Sequence[str]) -> None:
    """Note the first two names that differ only in case, width, padding or a final period."""
    # Folding all names at once is fast, and most often shows that none changes.
    joined = "\0".join(names) + "\0"
    folded = normalize("NFKC", joined).casefold()
    if folded == joined and not any(end in f"\0{joined}" for end in (".\0", " \0", "\0 ")):
        return
    first: dict[str, str] = {}
    for name, key in zip(names, folded.split("\0"), strict=False):
        earlier = first.setdefault(key.strip().rstrip("."), name)
        if earlier != name and composed(earlier) != composed(name):
            source.note(f"similar names, such as {earlier!r} and {name!r}, are separate nodes.")
            return
