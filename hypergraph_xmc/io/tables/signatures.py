"""Detecting a file's format from its first bytes, including formats that are not supported."""

import re
from typing import NamedTuple


class Unsupported(NamedTuple):
    """An unsupported format, and the advice to give the user."""

    name: str
    advice: str = "Export it as CSV."


_AS_GRAPH = "Export it as GraphML, GEXF or an edge list."
_UNPACK = "Unpack it, and give a file in it."
MODEL = Unsupported("a saved model", "Give the data that it came from.")

# The first match counts.
_BINARY: dict[bytes, str | Unsupported] = {
    rb"\x93NUMPY": "npy",
    rb"MATLAB 7\.3 MAT-file": Unsupported("a MATLAB 7.3 file", "Save it again with -v7."),
    rb"MATLAB 5\.0 MAT-file": "mat",
    rb"PK\x03\x04.{26}model\.json": MODEL,
    rb"PK\x03\x04.{26}[^\0]{1,200}?\.npy": "npz",
    rb"PK\x03\x04.{26}(\[Content_Types|_rels/|docProps/|xl/|mimetype)": "workbook",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"PK\x03\x04.{26}(Project|Workspace)": Unsupported("a Gephi project", _AS_GRAPH),
    rb"PK\x03\x04.{26}[^\0]{1,200}?/data\.pkl": Unsupported("a torch file", "Load it in Python."),
    rb"PK\x03\x04": Unsupported("a zip archive", _UNPACK),
    rb".{257}ustar *\0": Unsupported("a tar archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": Unsupported("compressed by Zstandard", "Unpack it first."),
    rb"7z\xbc\xaf|Rar!\x1a": Unsupported("an archive", _UNPACK),
    rb"PAR1[\x00-\x08\x15]": "parquet",
    rb"ARROW1\0": Unsupported("an Arrow or Feather file"),
    rb"\x89HDF": Unsupported("an HDF5 file", "Only AnnData's are, and their names end in .h5ad."),
    rb"SQLite format 3\0": Unsupported("an SQLite database"),
    rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]": Unsupported("saved R data"),
    rb"\x80[\x02-\x05]": Unsupported("a Python pickle", "Load it in Python, if you trust it."),
    rb"\xe2\x9b\xbe gt": Unsupported("a graph-tool file", _AS_GRAPH),
    rb"%PDF-\d": Unsupported("a PDF document", "Extract its text first."),
}
_XML_PROLOG = r"(?:<\?[^>]*>\s*|<!--(?:[^-]|-(?!->))*-->\s*|<!DOCTYPE[^>\[]*(?:\[[^\]]*\])?>\s*)*"
_COMMENTS = r"(?:(?:[#%]|//)[^\n]*\n\s*|/\*(?:[^*]|\*(?!/))*\*/\s*)*"
_GML_HEAD = r'(?:\w+\s+(?:"[^"]*"|[\d.]+)\s+|#[^\n]*\n\s*)*'
_TEXT: dict[str, str | Unsupported] = {
    r"%+MatrixMarket": "mtx",
    rf"{_XML_PROLOG}<(\w+:)?graphml\b": "graphml",
    rf"{_XML_PROLOG}<(\w+:)?gexf\b": "gexf",
    rf"{_COMMENTS}@relation\b": "arff",
    rf"{_COMMENTS}\*(network|vertices|nodes|edges|arcs|links|bipartite|partition|vector"
    r"|multilayer|multiplex|intra|inter|states|paths)\s": "pajek",
    rf"{_GML_HEAD}graph\s*\[": "gml",
    r'(\[\s*)?\{\s*"[^"\n]*"\s*:': "json",
    rf"""{_COMMENTS}(strict\s+)?(di)?graph\s*((\w+|"[^"]*")\s*)?\{{(?!['}}])""": (
        Unsupported("DOT", _AS_GRAPH)
    ),
    rf"{_XML_PROLOG}<rdf:RDF\b|{_COMMENTS}(@?prefix\s+\S*:\s*<|(<\S+> +){{2}}[^\n]+\.\s*\n)": (
        Unsupported("RDF", "Export it as CSV, or give a vocabulary with --label-names.")
    ),
    rf"{_XML_PROLOG}<labels\b": Unsupported(
        "Mulan's list of labels", "Give the ARFF file instead."
    ),
    rf"{_XML_PROLOG}<graph\s[^>]*>": Unsupported("XGMML", _AS_GRAPH),
    r"<!DOCTYPE html|<html\b": Unsupported("a web page", "Download the file itself, not its page."),
    r"<\?xml\s": Unsupported("XML of an unknown kind", "Export it as CSV, GraphML or GEXF."),
    r"dl[\s,]+n[rcm]?\s*=\s*\d": Unsupported("UCINET's DL", _AS_GRAPH),
    r"\*(node|tie) (data|properties)": Unsupported("NetDraw's VNA", _AS_GRAPH),
    r"nodedef>": Unsupported("GUESS's GDF", _AS_GRAPH),
    r'\(tlp\s+"': Unsupported("Tulip's TLP", _AS_GRAPH),
    rf"{_COMMENTS}LEDA\.GRAPH": Unsupported("a LEDA graph", _AS_GRAPH),
    r"(c\b[^\n]*\n\s*)*p +[a-z]+ +\d+ +\d+\s*\n": Unsupported("a DIMACS graph", _AS_GRAPH),
    r">>(di)?(graph|sparse)6<<": Unsupported("graph6", _AS_GRAPH),
    r"version https://git-lfs": Unsupported(
        "a Git LFS pointer", "Fetch the file with git lfs pull."
    ),
}
# These unsupported formats are recognised by file extension when there is no signature, since they
# could be mistaken for a table.
UNSUPPORTED_SUFFIXES = {
    ".metis": Unsupported("a METIS graph", _AS_GRAPH),
    ".tgf": Unsupported("the Trivial Graph Format", _AS_GRAPH),
    ".lgl": Unsupported("an LGL graph", _AS_GRAPH),
    ".g6": Unsupported("graph6", _AS_GRAPH),
}


def binary_format(opening: bytes) -> str | Unsupported | None:
    """Return the format that these first bytes show."""
    return next((kind for mark, kind in _BINARY.items() if re.match(mark, opening, re.S)), None)


def text_format(opening: str) -> str | Unsupported | None:
    """Return the format that these first lines show."""
    text = opening.lstrip().replace("\r", "\n")
    return next((kind for mark, kind in _TEXT.items() if re.match(mark, text, re.I)), None)
