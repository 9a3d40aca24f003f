"""Workbooks, Parquet files and DataFrames give what the same table gives as text."""

import io
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import hypergraph_xmc as hx
from tests.samples import edge_weights

EDGES = [["source", "target", "weight"], ["007", 7, 1.5], [7, "NA", 2], ["NA", "007", 1200]]
WEIGHTS = {("007", "7"): 1.5, ("7", "NA"): 2, ("007", "NA"): 1200}
CLASSES = [["node", "class"], ["007", 1], [7, 1], ["NA", 2]]
CORPUS = {"id": [11, 12], "text": ["Owls hoot", "Pikes lurk"], "labels": [["b", "a"], ["c"]]}


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def as_parquet(columns, **options):
    parquet.write_table(pa.table(columns), stream := io.BytesIO(), **options)
    return stream.getvalue()


def with_sheet(rows):
    """Return a workbook whose sheet has this XML for its rows."""
    with (
        zipfile.ZipFile(io.BytesIO(workbook(one=EDGES))) as old,
        zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            xml = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            new.writestr(name, xml if name.endswith("sheet1.xml") else old.read(name))
    return stream.getvalue()


@pytest.mark.parametrize(
    "rows",
    [
        EDGES,
        EDGES[1:],
        [
            [],
            [None, "Calls in May"],
            [],
            *([None, *row] for row in EDGES),
            [None, "Total", None, 9],
        ],
        [["when", *EDGES[0]], *([datetime(2020, 1, 1), *row] for row in EDGES[1:])],
    ],
)
def test_a_sheet_gives_its_cells_as_they_were_typed(write, rows):
    assert edge_weights(hx.load_graph(write(workbook(one=rows, blank=[]), "any name"))) == WEIGHTS


def test_of_several_sheets_the_user_chooses(hxmc, write):
    path = write(workbook(Calls=EDGES, People=CLASSES), "book.xlsx")
    assert "  --sheet Calls\n  --sheet People\n" in hxmc("info", path).err
    for sheet in "Calls", 1:
        graph = hx.load_graph(path, sheet=sheet, truth=path)
        assert edge_weights(graph) == WEIGHTS
        assert graph.truth.names == ("1", "2")


def test_an_error_names_the_row(write):
    with pytest.raises(hx.InputError, match=r"book.xlsx, row 5: the weight 'much'"):
        hx.load_graph(write(workbook(one=[*EDGES, [7, 8, "much"]]), "book.xlsx"))


def test_a_corpus_and_its_vocabulary_come_from_workbooks(write):
    names = write(workbook(one=[["id", "name"], [1, "bird"], [2, "fish"]]), "names.xlsx")
    rows = [["text", "labels"], ["Owls hoot,\nat night", 1], ["Herons fish", "1;2"]]
    corpus = hx.load_corpus(write(workbook(one=rows), "c.xlsx"), label_names=names)
    assert (corpus.texts[0], corpus.label_names) == ("Owls hoot,\nat night", ("bird", "fish"))
    assert corpus.labels.toarray().tolist() == [[1, 0], [1, 1]]


@pytest.fixture(params=["parquet", "pandas", "arrow", "polars"])
def table_of(request, write):
    if request.param == "polars":
        return pytest.importorskip("polars").DataFrame
    kinds = {"pandas": pd.DataFrame, "arrow": pa.table}
    return kinds.get(request.param, lambda columns: write(as_parquet(columns), "t.parquet"))


def test_every_kind_of_table_gives_the_same(table_of):
    large = 2**62 + 1  # A float could not hold it.
    graph = hx.load_graph(table_of({"count": [2, 3], "to": [large, 5], "from": [5, 6]}))
    assert edge_weights(graph) == {(str(large), "5"): 2, ("5", "6"): 3}
    corpus = hx.load_corpus(table_of(CORPUS))
    assert (corpus.texts, corpus.example_ids) == (tuple(CORPUS["text"]), ("11", "12"))
    assert corpus.labels.toarray().tolist() == [[1, 1, 0], [0, 0, 1]]


CELL = '<row r="{0}"><c r="{1}{0}"><v>1</v></c></row>'
BOMBS = {
    "a sheet of blanks": lambda: with_sheet(" " * 70_000_000),
    "two cells far apart": lambda: with_sheet(CELL.format(1, "A") + CELL.format(1_000_000, "XFD")),
    "a run of zeros": lambda: as_parquet({"a": np.zeros(30_000_000, np.int8)}, compression="zstd"),
    "one long text, repeated": lambda: as_parquet(
        {"text": pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int8), ["word " * 100_000])},
        store_schema=False,
    ),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_that_unpacks_to_a_huge_table_is_refused(write, name):
    path = write(BOMBS[name]())
    assert path.stat().st_size < 200_000
    with pytest.raises(hx.InputError, match="unpacks to far more than its size"):
        hx.load_graph(path)
