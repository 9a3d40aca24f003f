"""Files without a header: one name per label number, or `id<TAB>name` lines as in Annif's TSV."""

from hypergraph_xmc.data.names import Names
from hypergraph_xmc.io.corpora.vocabularies.entries import Entry, Term
from hypergraph_xmc.io.tables.source import Source

_OTHER_FORMS = "Labels with ids need id<TAB>name lines, or a header such as id,name,parent."


def read_name_list(source: Source, needed: Names = ()) -> list[Entry]:
    """Read either form. One name per line must cover the `needed` ids."""
    lines = source.stripped_lines()
    filled = [(line, text) for line, text in enumerate(lines, 1) if text]
    if 2 * sum("\t" in text for _, text in filled) > len(filled):
        return [_keyed(source, line, text) for line, text in filled]
    entries = [Entry(str(at), at + 1, [Term("", text)]) for at, text in enumerate(lines)]
    if not {entry.id for entry in entries}.issuperset(needed):
        raise source.error(
            f"has {len(lines):,} names, one for each label number from 0, which does not cover "
            f"the corpus's {len(needed):,} labels. {_OTHER_FORMS}"
        )
    return entries


def _keyed(source: Source, line: int, text: str) -> Entry:
    key, *cells = text.split("\t")
    if not cells and " " in key:
        raise source.error(f"has no tab, unlike most lines. {_OTHER_FORMS}", line)
    return Entry(key.strip("<> "), line, [Term("", name.strip()) for name in cells[:1]])
