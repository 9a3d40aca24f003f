"""What a cell holds: a number as people type it, a date, a flag, or nothing."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal
from unicodedata import normalize

from hypergraph_xmc.io.tables.source import Source

Kind = Literal["empty", "integer", "decimal", "date", "uri", "word"]
NUMBERS = "integer", "decimal"

_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
_NO_NAME = {"", "N/A", "n/a", "NA", "nan", "NaN", "<NA>", "NULL", *_ERRORS}
# Among numbers, these words also mean a missing value.
NO_NUMBER = {word.lower() for word in _NO_NAME} | {"none", "?", "-", "inf", "-inf"}

_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_INTEGER = re.compile(r"[-+−]?(\d+(\.0+)?|\d(\.\d+)?[eE]\+\d\d)")
_DATE = re.compile(
    r"(\d{4}([-/.]\d\d?){2}|\d{4}-\d\d|(\d\d?[-/.] ?){2}\d{4}|\d\d?/\d\d?/\d\d|\d{4}年[\d月日]+"
    r"|\d\d?\.?[ -][^\W\d]{3,9}\.?[ -]\d\d(\d\d)?|[^\W\d]{3,9}\.? \d\d?,? \d{4})"
    r"(,?[ T]\d\d?[:.]\d\d.*)?"
    r"|\d\d?:\d\d(:[\d.]+)?( ?[AaPp][Mm])?"
)
_URI = re.compile(r"<[^\s<>]+>|<?(\w+://|urn:)\S")
_WITH_UNIT = re.compile(r"([$€£¥₹]?)\s?(.*?)\s?([%$€£¥₹]?)", re.S)
_GROUPED = r"[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d*)?"
_COMMA_GROUPS = re.compile(_GROUPED.format(",", "."))
_POINT_GROUPS = re.compile(_GROUPED.format(".", ","))
_SPACE_IN_THOUSANDS = re.compile(r"(?<=\d)[\xa0\u2009\u202f](?=\d{3}(?!\d))")
_FULL_WIDTH = re.compile(r"[\uff0b-\uff19]+")
_FLAG_WORDS = dict.fromkeys(("true", "yes", "y", "x"), True)
_FLAG_WORDS |= dict.fromkeys(("false", "no", "n"), False)
_SIGN_WORDS = dict.fromkeys(("+", "pos", "positive"), 1.0)
_SIGN_WORDS |= dict.fromkeys(("-", "−", "neg", "negative"), -1.0)
BAD_WEIGHT = "is not a finite number. Correct it, or drop the edge."
_FLAG_NUMBERS = {1.0: True, 0.0: False, -1.0: False}


def plain(value: Any) -> str:
    """Return a value as text. None and NaN become "", and lone surrogates are replaced."""
    text = str(value).strip()
    if not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT"):
        return ""
    return text if text.isascii() else text.encode(errors="replace").decode()


def column_key(cell: str) -> str:
    """Reduce a heading to its letters and digits, so that `Node ID` and `node_id` are alike."""
    return re.sub(r"[\W_]", "", cell).lower()


def is_number(cell: str) -> bool:
    """Tell whether a cell is written like a number."""
    return _NUMBER.fullmatch(_in_ascii(cell)) is not None


def kind_of(cell: str) -> Kind:
    """Tell what a cell looks like."""
    if cell.lower() in NO_NUMBER:
        return "empty"
    if _DATE.fullmatch(cell):
        return "date"
    if is_number(bare := _unit_apart(cell)[1]):
        return "integer" if _INTEGER.fullmatch(bare) else "decimal"
    return "uri" if _URI.match(cell) else "word"


def kind_of_column(cells: Iterable[str]) -> Kind:
    """Tell what most filled cells look like, so that a typo does not change a column's role."""
    counts = Counter(kind for kind in map(kind_of, cells) if kind != "empty")
    if 2 * (counts["integer"] + counts["decimal"]) > counts.total():
        return "decimal" if counts["decimal"] else "integer"
    return counts.most_common(1)[0][0] if counts.total() else "empty"


def gaps_among(names: Iterable[str]) -> set[str]:
    """Return the names that programs print for no value. Among codes, `NA` is Namibia."""
    distinct = set(names)
    codes = [name for name in distinct - _NO_NAME if re.fullmatch("[A-Z]{2,4}", name)]
    are_codes = 2 * len(codes) > len(distinct - _NO_NAME)
    return distinct & _NO_NAME - {"NA" if are_codes else None}


def flag_of(cell: Any) -> bool | None:
    """Return True or False for a cell such as `1`, `0`, `yes` or `no`, and None for any other."""
    try:
        return _FLAG_NUMBERS.get(float(cell))
    except (TypeError, ValueError, OverflowError):
        return _FLAG_WORDS.get(str(cell).lower())


def could_be_thousands(cell: str) -> bool:
    """Tell whether a number is written like `1.200`."""
    return _POINT_GROUPS.fullmatch(cell.lstrip("-+−")) is not None


def signs_of(cells: Iterable[Any]) -> list[float]:
    """Return 1, 0 or −1 for each cell, which is a number or a word such as `+`. Else it is NaN."""
    texts = [str(cell).strip().lower() for cell in cells]
    values = {text: _SIGN_WORDS.get(text) or _value(_in_ascii(text)) for text in {*texts}}
    signs = {text: one and one / abs(one) for text, one in values.items()}
    return list(map(signs.__getitem__, texts))


class NumberReader:
    """Reads the numbers of one file or column, and infers from all of them what a comma means.

    `read` returns a value at once, and provisionally reads `1,234` as 1.234. `finish` then refuses
    the file unless another cell, such as `0,5`, has proved that the comma is decimal. In a file
    delimited by `;`, a point may also mark thousands, so `1.234` beside `950` needs such proof too.
    A sign of currency or percent is dropped, but all cells must agree in it.
    """

    def __init__(self, source: Source, delimiter: str = "", what: str = "number") -> None:
        self._source, self.doubts_points, self._what = source, delimiter == ";", what
        self._first: dict[str, tuple[str, int]] = {}
        self._units: dict[str, tuple[str, int]] = {}

    def read(self, cell: str, line: int) -> float:
        """Return the number in a cell, or NaN if it holds none."""
        unit, bare = ("", cell) if cell[:1].isdigit() and cell[-1].isdigit() else _unit_apart(cell)
        if math.isnan(value := _value(text := _ungrouped(bare))):
            return value
        if value:
            self._units.setdefault(unit, (cell, line))
        if "," in text:
            doubtful = _COMMA_GROUPS.fullmatch(normalize("NFKC", bare).lstrip("-+−"))
            self._first.setdefault("doubtful" if doubtful else "comma", (cell, line))
        elif "." in text:
            self._first.setdefault("point", (cell, line))
            if self.doubts_points and not could_be_thousands(text):
                self.doubts_points = False
        elif self.doubts_points and text.strip("0"):
            self._first.setdefault("whole", (cell, line))
        return value

    def weight(self, cell: str, line: int) -> float:
        """Return the weight in a cell."""
        if not math.isfinite(weight := self.read(cell, line)):
            raise self._source.error(f"the weight {cell!r} {BAD_WEIGHT}", line)
        return weight

    def finish(self) -> None:
        """Refuse the file if its commas, points or units are ambiguous."""
        first, what = self._first, self._what
        if len(self._units) > 1:
            (one, _), (other, line), *_ = self._units.values()
            problem = f"the {what}s {one!r} and {other!r} differ in their unit. Write them alike."
            raise self._source.error(problem, line)
        if "doubtful" in first and "comma" not in first:
            cell, line = first["doubtful"]
            problem = f"the comma in the {what} {cell!r} could mark decimals or thousands."
        elif "comma" in first and "point" in first:
            (cell, line), point = first["comma"], first["point"][0]
            problem = f"the {what} {cell!r} has a decimal comma, but {point!r} a point."
        elif self.doubts_points and "point" in first and "whole" in first:
            cell, line = first["point"]
            problem = f"the point in the {what} {cell!r} could mark decimals or thousands."
        else:
            return
        raise self._source.error(
            f"{problem} Write decimal points and no thousands separators.", line
        )


def _unit_apart(cell: str) -> tuple[str, str]:
    found = _WITH_UNIT.fullmatch(cell) if len(cell) < 40 else None
    return (found[1] + found[3], found[2]) if found else ("", cell)


def _in_ascii(cell: str) -> str:
    """Undo full-width digits, and the no-break spaces that spreadsheets put between thousands."""
    if cell.isascii():
        return cell
    cell = _SPACE_IN_THOUSANDS.sub("", cell)
    return _FULL_WIDTH.sub(lambda found: normalize("NFKC", found[0]), cell)


def _ungrouped(cell: str) -> str:
    """Drop the separators of thousands, where a decimal sign shows them to be such."""
    cell = _in_ascii(cell)
    if "," in cell and "." in cell:
        if _COMMA_GROUPS.fullmatch(cell.lstrip("-+−")):
            return cell.replace(",", "")
        if _POINT_GROUPS.fullmatch(cell.lstrip("-+−")):
            return cell.replace(".", "")
    return cell


def _value(text: str) -> float:
    try:
        return float(text.replace(",", ".").replace("_", " ").replace("−", "-"))
    except ValueError:
        return math.nan
