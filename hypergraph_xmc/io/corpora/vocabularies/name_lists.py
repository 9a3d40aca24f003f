"""Files without a header: one name per label number, or `id<TAB>name` lines as in Annif's TSV."""

import re
from statistics import mode

from hypergraph_xmc.data.names import Names
from hypergraph_xmc.io.corpora.vocabularies.entries import Entry, Term
from hypergraph_xmc.io.tables.source import Source

_OTHER_FORMS = "Labels with ids need id<TAB>name lines, or a header such as id,name,parent."
# A spreadsheet may have replaced the tab. Then only a URI or a number is sure to be an id.
_ID_AND_DELIMITER = re.compile(r'"?(<\S+?://\S+?>|\w+://[^\s,;"]+|\d+(?="?[,;]))"?([,; ])')
_URI = re.compile(r"<[^\s<>]+>|(\w+://|urn:)[^\s,;]+")


def read_name_list(source: Source, needed: Names = ()) -> list[Entry]:
    """Read either form. One name per line must cover the `needed` ids."""
    lines = source.stripped_lines()
    filled = [(line, text) for line, text in enumerate(lines, 1) if text]
    filled = [(line, text) for line, text in filled if not text.startswith("```")]
    if delimiter := _delimiter([text for _, text in filled]):
        return _keyed(source, filled, delimiter)
    entries = [Entry(str(at), at + 1, [Term("", text)]) for at, text in enumerate(lines)]
    if not {entry.id for entry in entries}.issuperset(needed):
        raise source.error(
            f"has {len(lines):,} names, one for each label number from 0, which does not cover "
            f"the corpus's {len(needed):,} labels. {_OTHER_FORMS}"
        )
    return entries


def _delimiter(texts: list[str]) -> str | None:
    """Return the delimiter between the id and the name, if most lines have both."""
    texts = [text for text in texts if not _URI.fullmatch(text)]  # Retired subjects have no name.
    if 2 * sum("\t" in text for text in texts) > len(texts):
        return "\t"
    delimiter_of = {found[1]: found[2] for found in map(_ID_AND_DELIMITER.match, texts) if found}
    return mode(delimiter_of.values()) if 2 * len(delimiter_of) > len(texts) else None


def _keyed(source: Source, lines: list[tuple[int, str]], delimiter: str) -> list[Entry]:
    start = next(at for at, (_, text) in enumerate(lines) if delimiter in text)
    if titles := [text for _, text in lines[:start] if " " in text or text.startswith("sep=")]:
        source.note(f"the text above line {lines[start][0]} was taken for a title.")
    # Quotes may be part of a name, so they count only where they enclose a whole cell.
    quoted, bare = rf' *"((?:[^"]|"")*)" *(?={delimiter}|$)', f"([^{delimiter}]*)"
    bare_name = "(.*)" if delimiter == " " else bare
    further = f"(?:{delimiter}(?:{quoted}|{bare_name}))?"
    row = re.compile(f"(?:{quoted}|{bare}){further}{further}")
    entries: list[Entry] = []
    for line, text in lines:
        if text in titles or not text.strip(delimiter):
            continue
        if delimiter not in text and " " in text:
            sign = "tab" if delimiter == "\t" else repr(delimiter)
            raise source.error(f"has no {sign}, unlike most lines. {_OTHER_FORMS}", line)
        cells = next(row.finditer(text)).groups("")
        key, name, notation = (
            (cells[at + 1] or cells[at].replace('""', '"')).strip() for at in (0, 2, 4)
        )
        if entries and key.endswith('"') and entries[-1].names[0].text.startswith('"'):
            raise source.error("goes on with a name from the line above. Join the two.", line)
        # Annif retires a subject by emptying its name. Other lists may just lack a name.
        is_retired = not name and bool(_URI.fullmatch(key))
        names = [Term("", name)]
        entries.append(
            Entry(key.strip("<> "), line, names, notation=notation, is_retired=is_retired)
        )
    return entries
