"""Weka's ARFF, dense or sparse, with Mulan's label list or MEKA's `-C` option."""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from scipy import sparse
from scipy.sparse import csc_array, csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.io.corpora.labelled import CorpusOptions
from hypergraph_xmc.io.tables.source import Source

# Commas and white space both separate values. The groups match quoted text, a comment or a special
# character, and a bare word. An empty cell matches with all groups empty.
_EMPTY_CELL = r"(?:^|(?<=,))\s*(?=,)"
_TOKEN = re.compile(
    rf"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(%.*|[{{}}'"])|([^\s,{{}}%]+)|{_EMPTY_CELL}"""
)
_SPECIAL = re.compile(r"""['"%{}?]|^\s*,|,\s*,""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC, _UNUSED = ("numeric", "real", "integer"), ("string", "date")
# No text holds a NUL, so these cannot be mistaken for quoted values.
_OPEN, _CLOSE, _MISSING = "\0{", "\0}", "\0?"
_TRUE_WORDS = "1", "+1", "true", "yes", "y", "t"


class Attribute(NamedTuple):
    """An ARFF column. For a nominal one, `values` maps each value to its position."""

    name: str
    kind: str
    values: dict[str, int]

    @property
    def is_unused(self) -> bool:
        """Whether it holds strings or dates, which are not used as features."""
        return self.kind in _UNUSED


class Content(NamedTuple):
    """A parsed file: its relation name, its attributes, and a table of rows × attributes.

    A nominal value is stored as its position, and a missing value as NaN.
    """

    relation: str
    attributes: list[Attribute]
    table: csc_array


def _parse_arff(source: Source) -> Content:
    """Read a whole file."""
    lines = ((line, _tokens(source, text, line)) for line, text in source.lines())
    filled = ((line, tokens) for line, tokens in lines if tokens)
    relation, attributes = "", []
    for line, (keyword, *tokens) in filled:
        if keyword.lower() == "@relation":
            relation = " ".join(tokens)
        elif keyword.lower() == "@attribute":
            attributes.append(_attribute(source, tokens, line))
        elif keyword.lower() == "@data" and attributes:
            return Content(relation, attributes, _table(source, attributes, filled))
        elif keyword.lower() not in ("@inputs", "@outputs"):  # KEEL adds these.
            raise source.error(
                f"is not valid ARFF: expected @attribute, not {keyword[:40]!r}.", line
            )
    raise source.error("is not valid ARFF: it has no @data.")


def _tokens(source: Source, text: str, line: int) -> list[str]:
    if not _SPECIAL.search(text):
        return text.replace(",", " ").split()
    tokens = []
    for quoted, sign, word in _TOKEN.findall(text):
        if sign in ("'", '"'):
            raise source.error("is not valid ARFF: a quote is opened and never closed.", line)
        if quoted:
            tokens.append(re.sub(r"\\(.)", lambda one: _ESCAPES.get(one[1], one[1]), quoted[1:-1]))
        elif not sign.startswith("%"):
            tokens.append(f"\0{sign}" if sign else _MISSING if word in ("?", "") else word)
    return tokens


def _attribute(source: Source, tokens: list[str], line: int) -> Attribute:
    name, kind, *rest = *tokens, "", ""
    if kind == _OPEN and _CLOSE in rest:
        values = dict.fromkeys(rest[: rest.index(_CLOSE)])
        return Attribute(name, "nominal", {value: at for at, value in enumerate(values)})
    if (kind := kind.lower().partition("[")[0]) not in _NUMERIC + _UNUSED:
        raise source.error(
            f"the attribute {name!r} is of the type {kind.lstrip(chr(0))!r}, which is not read. "
            "The types are numeric, nominal, string and date.",
            line,
        )
    return Attribute(name, kind, {})


def _table(
    source: Source, attributes: list[Attribute], rows: Iterator[tuple[int, list[str]]]
) -> csc_array:
    columns, values, bounds, weighted = array("i"), array("d"), [0], 0
    # Most cells of a dense file are "0". They are skipped wherever "0" would be stored as 0.
    is_nothing = [one.values.get("0", 0 if one.kind != "nominal" else 1) == 0 for one in attributes]
    for line, tokens in rows:
        if len(tokens) > 3 and tokens[-3] == _OPEN and tokens[-1] == _CLOSE:
            tokens, weighted = tokens[:-3], weighted + 1
        for at, token in _cells(source, tokens, len(attributes), line):
            if not (token == "0" and is_nothing[at]) and not attributes[at].is_unused:
                columns.append(at)
                values.append(_value(source, attributes[at], token, line))
        bounds.append(len(columns))
    if weighted:
        source.note(f"instance weights ignored: {weighted:,}.")
    table = csr_array((values, columns, bounds), (len(bounds) - 1, len(attributes)))
    table.eliminate_zeros()
    return table.tocsc()


def _cells(source: Source, tokens: list[str], width: int, line: int) -> Iterator[tuple[int, str]]:
    if tokens[0] != _OPEN:
        if len(tokens) != width:
            raise source.error(f"has {len(tokens):,} values for {width:,} attributes.", line)
        return enumerate(tokens)
    places = [int(at) if re.fullmatch(r"[0-9]{1,18}", at) else width for at in tokens[1:-1:2]]
    is_sound = max(places, default=0) < width and len(set(places)) == len(places)
    if tokens[-1] != _CLOSE or len(tokens) % 2 or not is_sound:
        raise source.error(
            f"a sparse row needs pairs of a position from 0 to {width - 1:,} and a value, within "
            "braces and with no position twice.",
            line,
        )
    return zip(places, tokens[2:-1:2], strict=True)


def _value(source: Source, attribute: Attribute, token: str, line: int) -> float:
    if token == _MISSING:
        return np.nan
    try:
        return attribute.values[token] if attribute.kind == "nominal" else float(token)
    except (KeyError, ValueError):
        shown = token.lstrip("\0")[:40]
        raise source.error(f"{shown!r} is no value of {attribute.name!r}.", line) from None


def read_arff(source: Source, options: CorpusOptions) -> Corpus:
    """Read dense or sparse ARFF. A nominal feature becomes one column per value."""
    relation, attributes, table = _parse_arff(source)
    labels = _label_positions(source, options.labels, relation, attributes)
    for kind in ("string", "date"):
        if ignored := ", ".join(one.name for one in attributes if one.kind == kind):
            source.note(f"{kind} attributes ignored: {ignored}.")
    if missing := np.isnan(table.data).sum():
        source.note(f"missing values read as 0: {missing:,}.")
    features = sorted(set(range(len(attributes))) - set(labels))
    columns = [_feature_columns(table[:, [at]], attributes[at]) for at in features]
    label_columns = [_label_column(source, table[:, [at]], attributes[at]) for at in labels]
    names = tuple(attributes[at].name for at in labels)
    return Corpus(sparse.hstack(columns) if columns else None, sparse.hstack(label_columns), names)


def _label_positions(
    source: Source, label_list: Source | None, relation: str, attributes: list[Attribute]
) -> list[int]:
    # The XML label list has priority, since a converted file often keeps an outdated `-C`.
    stem = re.sub(r"(?i)[-_.]?(train|test)?\d*\.arff$", "", source.name)
    beside = [source.path.parent / f"{name}.xml" for name in (Path(source.name).stem, stem)]
    siblings = (source.sibling(path) for path in beside if path.is_file())
    label_list = label_list or next(siblings, None)
    if label_list is not None:
        position_of = positions_of(one.name for one in attributes)
        with label_list.parsing("XML"), label_list.binary() as stream:
            elements = ElementTree.parse(stream).iterfind(".//{*}label")
            names = [label.attrib["name"] for label in elements]
        if not names or (missing := [name for name in names if name not in position_of]):
            raise label_list.error(
                f"must list attributes of {source.name}"
                + (f", unlike {missing[0]!r}." if names else ".")
            )
        return sorted({position_of[name] for name in names})
    option = re.search(r"-[Cc] +(-?\d{1,18})", relation)
    if not option or not 0 < abs(int(option[1])) <= len(attributes):
        raise source.error(
            f"does not say which attributes are labels. Put Mulan's {stem}.xml beside it or give "
            "it with --labels, or add MEKA's -C option to the @relation line."
        )
    count = int(option[1])
    positions = list(range(len(attributes)))
    return positions[:count] if count > 0 else positions[count:]


def _feature_columns(column: csc_array, attribute: Attribute) -> csc_array:
    if attribute.is_unused:
        return column[:, :0]
    if attribute.kind == "nominal" and list(attribute.values) != ["0", "1"]:
        positions = column.toarray().ravel()
        rows = np.flatnonzero(positions < len(attribute.values))
        shape = len(positions), len(attribute.values)
        return csr_array((np.ones(len(rows)), (rows, positions[rows].astype(int))), shape).tocsc()
    column.data = np.nan_to_num(column.data, nan=0, posinf=np.inf, neginf=-np.inf)
    return column


def _label_column(source: Source, column: csc_array, attribute: Attribute) -> csc_array:
    name, kind, values = attribute
    if kind != "nominal" or list(values) == ["0", "1"]:
        return column > 0
    true = [at for value, at in values.items() if value.lower() in _TRUE_WORDS]
    if len(values) > 2 or len(true) != 1:
        raise source.error(
            f"the label {name!r} takes the values {[*values]}; a label must be 0 or 1."
        )
    return csc_array(column.toarray() == true[0])
