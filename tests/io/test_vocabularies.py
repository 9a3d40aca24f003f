import gzip
import socket
import urllib.request
from pathlib import Path

import numpy as np
import pytest
import rdflib

import hypergraph_xmc as hx
from hypergraph_xmc.persistence.model_file import read_model, write_model
from hypergraph_xmc.persistence.schema import KINDS

EXAMPLES = Path(__file__).parents[2] / "datasets/examples"
PREFIXES = """@prefix : <x:> . @prefix s: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
"""
SKOS = f"""{PREFIXES}
:all a s:ConceptScheme ; s:prefLabel "Scheme"@en .
:a a s:Concept ; s:prefLabel "art"@en, "taide"@fi ; s:narrower :b, :old .
:b a s:Concept ; s:prefLabel "colour"@en-GB, "color"@en-US ; s:altLabel "hue"@en ; s:hiddenLabel "colur"@en .
:c a s:Concept ; xl:prefLabel [ xl:literalForm "red"@en ] ; s:prefLabel "puna"@fi ; s:broader :a, :b, :gone .
:old a s:Concept ; s:prefLabel "olde"@en ; owl:deprecated true .
"""


def links(vocabulary):
    pairs = zip(*vocabulary.parents.nonzero(), strict=True)
    return {(vocabulary.ids[child], vocabulary.ids[parent]) for child, parent in pairs}


def tagged(*labels):
    return hx.Corpus(None, np.eye(len(labels)), labels)


@pytest.mark.parametrize(
    ("syntax", "name"),
    [("turtle", "v.ttl"), ("xml", "v.rdf.gz"), ("nt", "v.nt"), ("xml", "v"), ("nt", "v.txt")],
)
def test_skos_in_each_syntax(write, syntax, name):
    content = rdflib.Graph().parse(data=SKOS).serialize(format=syntax).encode()
    path = write(gzip.compress(content) if name.endswith("gz") else content, name)
    vocabulary = hx.load_vocabulary(path)
    assert vocabulary.ids == ("x:a", "x:b", "x:c")
    assert vocabulary.names == {"en": ("art", "colour", "red"), "fi": ("taide", "", "puna")}
    assert list(vocabulary.synonyms["en"]) == [(), ("color", "colur", "hue"), ()]
    assert links(vocabulary) == {("x:b", "x:a"), ("x:c", "x:a"), ("x:c", "x:b")}
    notes = " ".join(vocabulary.notes)
    for words in (
        "1, such as 'x:old'",
        "1, such as 'x:gone' of 'x:c'",
        "several parents",
        "in en are shown",
    ):
        assert words in notes


def test_a_language_picks_what_is_shown_and_matched(write):
    path = write(SKOS, "v.ttl")
    assert hx.load_vocabulary(path, language="en_us").shown_names() == ("art", "color", "red")
    finnish = hx.load_corpus(tagged("x:c", "x:b"), label_names=path, language="fi")
    assert finnish.label_names == ("puna", "colour", "taide")
    assert finnish.vocabulary.wordings().texts == ("puna", "taide")
    assert "no name in fi, such as 'x:b'" in finnish.notes[-1]
    with pytest.raises(hx.InputError, match=r"no names in the language 'sv'\. It has en, fi"):
        hx.load_vocabulary(path, language="sv")
    with pytest.raises(hx.InputError, match="a code such as en"):
        hx.load_vocabulary(path, language="Finnish")
    assert hx.load_vocabulary(write("a\tart\n"), language="sv").wordings().texts == ("art",)
    assert "language was ignored" in hx.load_corpus(tagged("a"), language="en").notes[0]


def test_reading_opens_nothing_that_the_file_points_to(write, monkeypatch):
    reached = []
    for module, name in (socket, "socket"), (urllib.request, "urlopen"):
        monkeypatch.setattr(module, name, lambda *given, **_: reached.append(given))
    other = write("secret", "other.txt").as_uri()
    xml = f"""<?xml version="1.0"?><!DOCTYPE r SYSTEM "{other}" [<!ENTITY e SYSTEM "{other}">]>
    <r:RDF xmlns:r="{rdflib.RDF}" xmlns:s="{rdflib.SKOS}" xmlns:o="{rdflib.OWL}">
    <o:Ontology r:about=""><o:imports r:resource="{other}"/></o:Ontology>
    <s:Concept r:about="a"><s:prefLabel>art&e;</s:prefLabel></s:Concept></r:RDF>"""
    vocabulary = hx.load_vocabulary(write(xml, "v.rdf"))
    assert (vocabulary.ids, vocabulary.names, reached) == (("a",), {"": ("art",)}, [])


def test_annifs_csv(write):
    text = 'uri,notation,label_en,label_id\nx:a,1,art,seni\nx:old,,,\n<x:b>,2,"Red, dark",\n'
    vocabulary = hx.load_vocabulary(write(text, "v.csv"))
    assert vocabulary.ids == ("x:a", "x:b")
    assert vocabulary.names == {"en": ("art", "Red, dark"), "id": ("seni", "")}
    assert "deprecated: 1, such as 'x:old' on line 3" in vocabulary.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        'id,name,synonyms,parent\n1,"Art, old",,\n2,red,"ruby; rose",1.0\n',
        'My terms\n\nParent;Label;Label ID;Alt label\n;Art, old;1\nArt, old;red;2;"ruby;rose"\n',
        "code\tname\talias\tbroader\n1\tArt, old\n2\tred\truby|rose\t<1>\n",
    ],
)
def test_plain_tables(write, text):
    vocabulary = hx.load_vocabulary(write(text))
    assert vocabulary.wordings().texts == ("Art, old", "red", "ruby", "rose")
    assert (links(vocabulary), vocabulary.notes) == ({("2", "1")}, ())


def test_flaws_of_a_table_are_counted(write):
    text = "id,name,parent\na,A,b\nb,B,a\nc,C,c\nd,D,z\nd,Dee,a;b\n"
    vocabulary = hx.load_vocabulary(write(text))
    assert links(vocabulary) == {("a", "b"), ("b", "a"), ("d", "a"), ("d", "b")}
    assert (vocabulary.names[""][3], vocabulary.synonyms[""][3]) == ("Dee", ("D",))
    assert [note.rpartition(": ")[2] for note in vocabulary.notes] == [
        "1, such as 'd' on line 6.",
        "1, such as 'z' of 'd' on line 5.",
        "1, such as 'd' on line 5.",
        "3, such as 'a' on line 2.",
    ]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("v.csv", "id,name\na,Red, dark\n", "line 2: has more cells"),
        ("v.csv", "id,name\na,A\n,B\n", "line 3: has nothing under 'id'"),
        ("v.csv", "id,name\n", "lists no label"),
        ("v.tsv", "a\tA\nb\tB\nc C\n", "line 3: has no tab"),
        ("v.tsv", 'a\t"A\nmore"\t1\nb\tB\n', "line 2: goes on with a name"),
        ("v.ttl", PREFIXES + ":a a s:Concept .\n:b a q:Concept .\n", "line 4: is not valid Turtle"),
        ("v.ttl", PREFIXES, "no skos:Concept"),
        ("v.rdf", "<?xml version='1.0'?>\n<a>\n</b>", "line 3: is not valid RDF/XML"),
        ("v.jsonld", "{}", "is JSON"),
    ],
)
def test_errors_name_the_place(write, name, text, problem):
    with pytest.raises(hx.InputError, match=problem):
        hx.load_vocabulary(write(text, name))


def test_numbers_and_uris_are_shown_but_are_no_names(write):
    path = write('a\t1984\nb\thttp://example.org/b\nc\t"3D" art\t7.1\n#d\tlabel\n')
    corpus = hx.load_corpus(tagged("c", "z"), label_names=path)
    assert corpus.label_names == ('"3D" art', "z", "1984", "http://example.org/b", "label")
    assert corpus.vocabulary.wordings().texts == ('"3D" art', "label")
    assert corpus.notes == ("Labels that the vocabulary lacks, such as 'z': 1.",)
    assert not hx.load_vocabulary(write("child,parent\n1,2\n")).names


@pytest.mark.parametrize("name", ["food.ttl", "food.csv"])
def test_a_corpus_may_call_its_labels_by_name(name):
    vocabulary = hx.load_vocabulary(EXAMPLES / name, language="en")
    plain = hx.load_corpus(EXAMPLES / "recipes.csv")
    corpus = hx.load_corpus(plain, label_names=vocabulary)
    assert corpus.label_names == (*plain.label_ids, "techniques", "foods", "fish")
    assert [label[-2:] for label in corpus.label_ids] == "c2 c7 c5 c3 c6 c1 c4 c8".split()
    assert (corpus.labels[:, : plain.n_labels] != plain.labels).nnz == 0
    assert {("c2", "c1"), ("c8", "c4")} < {(a[-2:], b[-2:]) for a, b in links(corpus.vocabulary)}
    assert corpus.vocabulary.wordings().texts[:2] == ("baking", "oven")
    with pytest.raises(hx.InputError, match="names none of the labels"):
        hx.load_corpus(tagged("tea"), label_names=vocabulary)


def test_children_and_parents_join_a_named_corpus(write):
    corpus = hx.Corpus(None, np.eye(3), ("pug", "dog", "cat"), ("0", "1", "2"))
    table = write("child\tparent\npug\tdog\ndog\tpet\npug\tpet\n")
    joined = hx.load_corpus(corpus, label_names=table)
    assert joined.label_names == ("pug", "dog", "cat", "pet")
    assert links(joined.vocabulary) == {("0", "1"), ("1", "pet"), ("0", "pet")}
    numbers = write("child,parent\n0,1\n")
    assert hx.load_corpus(corpus, label_names=numbers).label_names == corpus.label_names
    assert hx.load_corpus("wordnet-animals", split="test").vocabulary is None


def test_a_vocabulary_is_stored_whole_and_small(write):
    def stored(vocabulary):
        write_model(vocabulary, "v.hxmc")
        return read_model("v.hxmc", KINDS.__getitem__)

    given = hx.load_vocabulary(write(SKOS, "v.ttl"), language="en")
    loaded = stored(given)
    assert (loaded.names, loaded.language, links(loaded)) == (given.names, "en", links(given))
    assert list(loaded.synonyms["en"]) == list(given.synonyms["en"])
    ids = tuple(map(str, range(10_000)))
    stored(hx.Vocabulary(ids, synonyms={"en": [()] * len(ids)}))
    assert Path("v.hxmc").stat().st_size < 20 * len(ids)
    given.synonyms["en"].bounds[1] = 99
    with pytest.raises(hx.InputError, match="not a whole"):
        stored(given)


def test_the_flags_reach_the_model(hxmc):
    options = "--label-names", EXAMPLES / "food.ttl", "--language", "de", "--model", "popular"
    assert hxmc("train", EXAMPLES / "recipes.csv", *options, "--out", "out").status == 0
    assert hx.load("out").label_names_[0] == "Backen"


@pytest.mark.parametrize(
    "text",
    [
        '<x://a>\tArt, old\t1\n<x://b>\tthe "best" red\t2\n',
        '<x://a>\t"Art, old"\t1\n<x://b>\t"the ""best"" red"\t2\n',
        '"<x://a>"\t"Art, old"\n"<x://b>"\t"the ""best"" red"\n',
        '<x://a>;Art, old;1\n<x://b>;"the ""best"" red";2\n',
        'x://a,"Art, old"\nx://b,"the ""best"" red"\n',
        '<x://a> Art, old\n<x://b>  the "best" red\n',
        '# Our subjects\n<x://a>\tArt, old\n<x://b>\tthe "best" red\n',
        '```\n<x://a>\tArt, old\n<x://b>\tthe "best" red\n```\n',
    ],
)
def test_annifs_tsv_as_spreadsheets_and_editors_save_it(write, text):
    vocabulary = hx.load_vocabulary(write(text))
    assert vocabulary.ids == ("x://a", "x://b")
    assert vocabulary.names == {"": ("Art, old", 'the "best" red')}


def test_numbers_before_names_are_ids_only_if_they_differ(write):
    assert hx.load_vocabulary(write("4,art\n7,red\n")).ids == ("4", "7")
    assert hx.load_vocabulary(write("1,2-diol\n1,3-diol\n")).names[""] == ("1,2-diol", "1,3-diol")


def label_sets(corpus):
    return [{corpus.label_ids[at] for at in np.flatnonzero(row)} for row in corpus.labels.toarray()]


def test_each_spelling_of_a_subject_is_one_label(write):
    table = """id,name_en,name_de,synonyms
x:a,Gift,Geschenk,present;token
x:b,Poison,Gift,toxin
x:c,Bank,Ufer,token
x:d,Bank,Geldhaus,Poison
"""
    meant = {"x:a": "x:a", "<x:a>": "x:a", "Gift": "x:a", "Geschenk": "x:a", "present": "x:a"}
    meant |= {"Poison": "x:b", "POISON": "x:b", "Bank": "Bank", "token": "token", "tea": "tea"}
    corpus = hx.load_corpus(tagged(*meant), label_names=write(table, "v.csv"), language="de")
    assert label_sets(corpus) == [{label} for label in meant.values()]
    assert corpus.label_names[:2] == ("Geschenk", "Gift")
    notes = " ".join(corpus.notes)
    assert "several subjects share, which stay labels of their own, such as 'Bank': 2" in notes
    assert "lacks, such as 'tea': 1" in notes


def test_retired_concepts_give_their_examples_to_their_last_successors(write):
    skos = f"""{PREFIXES} @prefix d: <http://purl.org/dc/terms/> .
    :new a s:Concept ; s:prefLabel "new" ; d:replaces :mid . :other s:prefLabel "other" .
    :old a s:Concept ; s:prefLabel "olde" ; owl:deprecated true ; d:isReplacedBy :mid .
    :mid owl:deprecated "true" . :end a s:Concept ; s:prefLabel "other" ; owl:deprecated 1 .
    :split owl:deprecated true ; d:isReplacedBy :old, :other .
    :loop owl:deprecated true ; d:isReplacedBy :loop .
    :child a s:Concept ; s:broader :old ; owl:deprecated false ."""
    labels = tagged("x:old", "olde", "x:split", "x:end", "x:loop", "other")
    corpus = hx.load_corpus(labels, label_names=write(skos, "v.ttl"))
    new, other = {"x:new"}, {"x:other"}
    assert label_sets(corpus) == [new, new, new | other, set(), set(), other]
    assert corpus.label_ids == ("x:new", "x:other", "x:child")
    assert links(corpus.vocabulary) == {("x:child", "x:new")}
    assert "dropped, having no successor, such as 'x:end': 2." in corpus.notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        "<x://b>\t\n<x://a>\tArt\t7.1\n<x://c>\n<x://d>\t\t9\n",
        "uri,notation,label_en\nx://b,,\nx://a,7.1,Art\nx://c,,\nx://d,9,\n",
    ],
)
def test_annifs_rows_have_notations_and_are_retired_if_they_have_no_name(write, text):
    corpus = hx.load_corpus(tagged("x://a", "x://b", "x://c", "x://d"), label_names=write(text))
    assert (corpus.label_ids, corpus.vocabulary.notations) == (("x://a",), ("7.1",))


def test_only_annifs_files_retire_by_an_empty_name(write):
    assert hx.load_vocabulary(write("URI,Label_EN\nx:a,Art\nx:b,\n")).ids == ("x:a",)
    assert hx.load_vocabulary(write("id,name\nx:a,Art\nx:b,\n")).ids == ("x:a", "x:b")
    assert hx.load_vocabulary(write("1\tArt\n2\t\n3\tRed\n")).ids == ("1", "2", "3")


def test_concepts_may_be_untyped_of_a_subclass_or_named_by_rdfs(write):
    skos = f"""{PREFIXES} @prefix r: <http://www.w3.org/2000/01/rdf-schema#> .
    :a a s:Concept ; s:prefLabel "art"@en ; r:label "ART"@en, "taide"@fi ; s:inScheme :scheme .
    :b s:prefLabel "bare"@en . :c a :Town ; r:label "Oulu"@en . :d a :Foreign ; s:prefLabel "d"@en .
    :Town r:subClassOf :Place ; s:prefLabel "Town" . :Place r:subClassOf s:Concept ; r:label "P" .
    :scheme s:prefLabel "S" ; <http://purl.org/dc/terms/publisher> :us . :us s:prefLabel "Us" .
    :group a :Group ; s:prefLabel "G" . :Group r:subClassOf s:Collection ."""
    vocabulary = hx.load_vocabulary(write(skos, "v.ttl"))
    assert vocabulary.ids == ("x:a", "x:b", "x:c", "x:d")
    assert vocabulary.names == {"en": ("art", "bare", "Oulu", "d"), "fi": ("taide", "", "", "")}


@pytest.mark.parametrize(
    ("tag", "name"),
    [
        ("zh-Hant-TW", "書"),
        ("zh_tw", "書"),
        ("zh-Hant-HK", "冊"),
        ("zh-Hans-HK", "书"),
        ("zh", "书"),
    ],
)
def test_the_whole_language_tag_picks_the_name(write, tag, name):
    path = write(PREFIXES + ':a s:prefLabel "书"@zh-Hans, "書"@zh-Hant, "冊"@zh-Hant-HK .', "v.ttl")
    for given in path, hx.load_vocabulary(path):
        corpus = hx.load_corpus(tagged("x:a"), label_names=given, language=tag)
        assert corpus.label_names == (name,)
        assert sorted(corpus.vocabulary.wordings().texts) == sorted("书書冊")
