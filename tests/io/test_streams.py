"""Reading in parts gives what a whole read gives, wherever the chunks end."""

import pytest
from scipy import sparse

from hypergraph_xmc.data.matrices import with_width
from hypergraph_xmc.io.corpora.formats import read_corpus_file
from hypergraph_xmc.io.corpora.labelled import CorpusOptions
from hypergraph_xmc.io.corpora.streams import read_parts
from hypergraph_xmc.io.tables.source import FileError, Source

TABLE = 'A title\n\nid;text\na;"one\n\n;two"\nid;text\n\nb;5" nail\nc;"say ""x"""\nd;"e\nf"'


def in_parts(source, name, size):
    content = source.path.read_bytes()
    chunks = (content[at : at + size] for at in range(0, len(content), size))
    return list(read_parts(source, chunks, name, CorpusOptions()))


def examples(parts):
    if parts[0].features is not None:
        return sparse.vstack([with_width(part.features, 9) for part in parts]).toarray().tolist()
    ids = [key for part in parts for key in part.example_ids or ()]
    return ids, [text for part in parts for text in part.texts]


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("text", "\ufeff\ncafé\r\n\r\n \nb\rc\n\n\n", "utf-8"),
        ("text", "café\n\nb", "utf-16"),
        ("fasttext", "__label__a x\n\ny __label__b\n__label__c\n", "utf-8"),
        ("annif", 'x\t<a>\n\nno tab\n"q ""r"""\t<b> <c>\n', "utf-8"),
        ("csv", TABLE, "utf-8"),
        ("csv", "sep=|\ntext|id\na,b|1\nc;d|2\n", "utf-8"),
        ("repository", "# note\n\n6 5 3\n0,1 2:1\n\n# more\n\n1 4:.5\n2\n\n\n", "utf-8"),
        ("repository", "\n0 1:1\n\n1 7:2\n\n", "utf-8"),
        ("features", "3 4\n0:1\n\n3:2", "utf-8"),
    ],
)
def test_parts_hold_the_examples_of_the_whole(write, name, content, encoding, size):
    source = Source(write(content.encode(encoding)), encoding)
    parts = in_parts(source, name, size)
    assert examples(parts) == examples([read_corpus_file(source, name)])
    assert len(parts) > 1 or size > 1


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("text", b"a\nb\xff\n"),
        ("text", b"a\nb\0\n"),
        ("annif", "x\t<a>\n\ny\t<b>\nz\tc\n"),
        ("csv", TABLE + "\ne;f;g\n"),
        ("csv", TABLE + '\ne;"open\nstill\n'),
        ("csv", "id,review,reply\n1,a,b\n"),
        ("csv", "id,review,reply\n" + "1,a,b\n" * 20),
        ("csv", "\n\n"),
        ("repository", "2 5 3\n0 1:1\n# note\n1 x:1\n"),
        ("repository", "0 1:1\n\n0 1:1e39\n"),
        ("repository", "4 5 3\n0 1:1\n1 2:1\n"),
        ("repository", "1 5 3\n0 1:1\n1 2:1\n"),
        ("repository", ""),
        ("features", "0:1\n1 2:1\n"),
    ],
)
def test_errors_are_those_of_a_whole_read(write, name, content, size):
    source = Source(write(content))
    with pytest.raises(FileError) as whole:
        read_corpus_file(source, name)
    with pytest.raises(FileError) as parted:
        in_parts(source, name, size)
    assert parted.value.lines()[0] == whole.value.lines()[0]


def test_a_part_is_bounded_however_long_the_input(write):
    parts = in_parts(Source(write("text\n" + "a\n" * 9000)), "csv", 1 << 20)
    assert max(part.n_examples for part in parts) < 3000
