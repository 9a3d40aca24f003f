"""Printing to the terminal. Text from the input is never run as markup or control codes."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hypergraph_xmc.data.names import visible

_SHARES = re.compile(
    r"(.*auc|.*precision|.*nmi|ami|ari|conductance|modularity|.*map(_error)?|.*@(\d+|k)|.*accuracy|.*_f1|.*_share|missing_mass|greedy_routing)"
)
_CAPITALS = re.compile(r"\b(auc|o?nmi|a[mr]i$|map|p@|psp@|f1)")
# The thesis's NMI can exceed 100%, so only `metrics.json` has it.
_UNSHOWN = {"overlapping_nmi"}


def printable(text: str) -> str:
    """Spell out control characters, and those that the terminal cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return visible(text).encode(encoding, "backslashreplace").decode(encoding)


def print_message(message: str) -> None:
    """Print a line on standard error."""
    print(printable(message), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table on standard output; columns of numbers are set flush right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for column, heading in enumerate(header):
        numeric = all(re.fullmatch(r"[-<–\d.,% ]*(e-\d+)?|yes|no", row[column]) for row in cells)
        title = Text(printable(heading))
        table.add_column(title, justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console()
    # Lines in a file or a pipe are not wrapped.
    (console if console.is_terminal else Console(width=10_000)).print(table)


def heading(key: str) -> str:
    """Turn a key of `metrics.json` into words."""
    words = _CAPITALS.sub(lambda found: found[0].upper(), key.replace("_", " "))
    return (
        (words[0].upper() + words[1:])
        .replace("Ndcg", "nDCG")
        .replace("Psndcg", "PSnDCG")
        .replace("P value", "p-value")
    )


def formatted(key: str, value: Any) -> str:
    """Write a value of `metrics.json` for people: shares as percentages."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if key == "p_value" and value < 1e-6:
            return "< 1e-06"
        if _SHARES.fullmatch(key):
            return f"{100 * value:.1f}%"
        return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def split_baseline(scores: Mapping[str, Any], prefix: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a method's own scores, and those of the baseline whose keys start with `prefix`."""
    own = {key: value for key, value in scores.items() if not key.startswith(prefix)}
    return own, {key.removeprefix(prefix): scores[key] for key in scores if key not in own}


def score_table(columns: Mapping[str, Mapping[str, Any]]) -> tuple[list[str], Iterable[list[str]]]:
    """Return the header and rows of a table with one row per measure and one column per method."""
    tables = columns.values()
    keys = dict.fromkeys(key for scores in tables for key in scores if key not in _UNSHOWN)
    rows = ([heading(key), *(formatted(key, table.get(key)) for table in tables)] for key in keys)
    return ["", *columns], rows
