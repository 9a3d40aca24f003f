"""ARFF with Mulan's label list or MEKA's `-C` option, through liac-arff."""

import re
from array import array
from collections.abc import Iterable
from typing import Any
from xml.etree import ElementTree

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.names import positions_of
from hypergraph_xmc.io.tables.source import Source

_TRUE_WORDS = "1", "true", "yes", "y", "t"


def read_arff(source: Source, label_list: Source | None = None) -> Corpus:
    """Read dense or sparse ARFF. A nominal feature becomes one column per value."""
    import arff

    with source.parsing("ARFF"), source.text() as stream:
        first_row = next((line for line in map(str.strip, stream) if line[:1] not in "%@"), "")
    with source.parsing("ARFF"), source.text() as stream:
        shape = arff.LOD_GEN if first_row.startswith("{") else arff.DENSE_GEN
        content = arff.load(stream, encode_nominal=True, return_type=shape)
        attributes = content["attributes"]
        labels = _label_positions(source, label_list, content["relation"], attributes)
        table = _numeric_table(source, content["data"], attributes)
    features = sorted(set(range(len(attributes))) - set(labels))
    columns = [_feature_columns(table[:, [at]], attributes[at][1]) for at in features]
    label_columns = [_label_column(source, table[:, [at]], *attributes[at]) for at in labels]
    names = tuple(attributes[at][0] for at in labels)
    return Corpus(sparse.hstack(columns) if columns else None, sparse.hstack(label_columns), names)


def _label_positions(
    source: Source, label_list: Source | None, relation: str, attributes: Any
) -> list[int]:
    # The list comes first: a converted file often keeps a `-C` that no longer holds.
    stem = re.sub(r"(?i)[-_.]?(train|test)?\d*\.arff$", "", source.name)
    beside = [source.path.with_name(f"{name}.xml") for name in (source.name[: -len(".arff")], stem)]
    siblings = (source.sibling(path) for path in beside if path.is_file())
    label_list = label_list or next(siblings, None)
    if label_list is not None:
        position_of = positions_of(name for name, _ in attributes)
        with label_list.parsing("XML"), label_list.binary() as stream:
            elements = ElementTree.parse(stream).iterfind(".//{*}label")
            names = [label.attrib["name"] for label in elements]
        if not names or (missing := [name for name in names if name not in position_of]):
            raise label_list.error(
                f"must list attributes of {source.name}"
                + (f", unlike {missing[0]!r}." if names else ".")
            )
        return sorted(position_of[name] for name in names)
    option = re.search(r"-[Cc] +(-?\d+)", relation)
    if not option or not 0 < abs(int(option[1])) <= len(attributes):
        raise source.error(
            f"does not say which attributes are labels. Put Mulan's {stem}.xml beside it or give "
            "it with --labels, or add MEKA's -C option to the @relation line."
        )
    count = int(option[1])
    positions = list(range(len(attributes)))
    return positions[:count] if count > 0 else positions[count:]


def _numeric_table(source: Source, rows: Iterable[Any], attributes: Any) -> sparse.csc_array:
    """Return rows × attributes, with a nominal value as its position and a missing one as NaN."""
    text = {at for at, (_, kind) in enumerate(attributes) if kind == "STRING"}
    if text:
        ignored = ", ".join(attributes[at][0] for at in sorted(text))
        source.note(f"string attributes ignored: {ignored}.")
    columns = array("i")
    values = array("d")
    bounds = [0]
    for row in rows:
        for at, value in row.items() if isinstance(row, dict) else enumerate(row):
            if value != 0 and at not in text:
                columns.append(at)
                values.append(np.nan if value is None else value)
        bounds.append(len(columns))
    if missing := np.isnan(values).sum():
        source.note(f"missing values read as 0: {missing:,}.")
    return csr_array((values, columns, bounds), (len(bounds) - 1, len(attributes))).tocsc()


def _feature_columns(column: sparse.csc_array, kind: Any) -> sparse.csc_array:
    if kind == "STRING":
        return column[:, :0]
    if isinstance(kind, list) and kind != ["0", "1"]:
        return sparse.csc_array(column.toarray() == np.arange(len(kind)))
    column.data = np.nan_to_num(column.data, nan=0, posinf=np.inf, neginf=-np.inf)
    return column


def _label_column(
    source: Source, column: sparse.csc_array, name: str, kind: Any
) -> sparse.csc_array:
    if not isinstance(kind, list) or kind == ["0", "1"]:
        return column > 0
    true = [at for at, value in enumerate(kind) if value.lower() in _TRUE_WORDS]
    if len(kind) > 2 or len(true) != 1:
        raise source.error(f"the label {name!r} takes the values {kind}; a label must be 0 or 1.")
    return sparse.csc_array(column.toarray() == true[0])
