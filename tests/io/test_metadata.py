"""The `metadata` of Annif's documents."""

import json
from pathlib import Path

import hypergraph_xmc as hx

BOTH = {"text": "on rails", "metadata": {"title": "Trams", "author": "Ada"}, "subjects": ["x:a"]}
TITLE_ALONE = {"metadata": {"title": "Buses"}, "subjects": [{"uri": "x:b"}]}


def test_titles_are_text_and_other_fields_are_not(write, roles):
    corpus = hx.load_corpus(write(f"{json.dumps(BOTH)}\n{json.dumps(TITLE_ALONE)}\n", "c.jsonl"))
    assert (corpus.texts, corpus.label_ids) == (("Trams on rails", "Buses"), ("x:a", "x:b"))
    assert "text = 'metadata.title', 'text';" in roles()


def test_a_lone_document_or_a_folder_needs_no_other_text(write):
    Path("folder").mkdir()
    Path("folder/one.json").write_text(json.dumps(TITLE_ALONE))
    for source in "folder", "folder/one.json":
        corpus = hx.load_corpus(source)
        assert (corpus.texts, corpus.label_ids) == (("Buses",), ("x:b",))


def test_the_title_of_a_whole_file_is_no_document(write):
    whole = {"metadata": {"title": "My corpus"}, "data": [{"text": "a", "labels": ["b"]}]}
    assert hx.load_corpus(write(json.dumps(whole), "c.json")).texts == ("a",)
