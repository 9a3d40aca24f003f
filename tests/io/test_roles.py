"""Columns get their roles by option, heading or content. Otherwise the error offers the options."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import hypergraph_xmc as hx
from tests.samples import edge_weights

KITE = [("oak", "elm"), ("elm", "ash"), ("ash", "oak"), ("ash", "yew")]
PLAIN = {tuple(sorted(pair)): 1 for pair in KITE}
WEIGHTED = {tuple(sorted(pair)): at + 2 for at, pair in enumerate(KITE)}


def rows(header, form):
    lines = [form.format(a=a, b=b, n=at + 1, w=at + 2) for at, (a, b) in enumerate(KITE)]
    return "\n".join([header] * bool(header) + lines) + "\n"


def offered(run):
    """Return the options that a refused command offers, as a shell would split them."""
    assert run.status == 2
    lines = run.err.partition("Add one of these:\n")[2].splitlines()
    return [shlex.split(line) for line in lines if line.startswith("  --")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (rows(",tree,neighbour", "{n},{a},{b}"), PLAIN),
        (rows("day,tree,neighbour", "0{n}.03.2021,{a},{b}"), PLAIN),
        (rows("noted;tree;neighbour", "Mar {n}, 2021;{a};{b}"), PLAIN),
        (rows("id,tree,neighbour", "10{n},{a},{b}"), PLAIN),
        (rows('"from" "to" "weight"', '"{n}" "{a}" "{b}" {w}'), WEIGHTED),
        (rows('"","Var1","Var2","value"', '"{w}","{a}","{b}",{w}'), WEIGHTED),
        (rows("Tree A\tsoil\tTree B\tplot", "{a}\tclay\t{b}\tp{n}"), PLAIN),
        (rows("SUID,name,selected", "7{n},{a} (shades) {b},false"), PLAIN),
        (rows("", "{a}\tshades\t{b}"), PLAIN),
        (rows("Survey of 2021\n\nFROM,TO,COUNT", "{a},{b},{w}\n,,"), WEIGHTED),
    ],
)
def test_the_ends_are_found_wherever_they_stand(write, content, expected):
    assert edge_weights(hx.load_graph(write(content))) == expected


@pytest.mark.parametrize(
    ("content", "first", "expected"),
    [
        (rows("tree,neighbour", "{a},{b}"), ["--header"], PLAIN),
        (rows("from,to,seeds", "{a},{b},{w}"), ["--weight", "seeds"], WEIGHTED),
        (
            rows("Name A,Name B,Code A,Code B", "{a},{b},x{a},x{b}"),
            ["--source", "Name A", "--target", "Name B"],
            PLAIN,
        ),
        ("from,to\noak,elm; ash\nelm,ash\nash,yew\n", ["--node-separator", ";"], PLAIN),
    ],
)
def test_a_doubt_stops_the_run_with_options_to_paste(hxmc, write, content, first, expected):
    path = write(content)
    run = hxmc("info", path)
    assert "oak" in run.err
    assert offered(run)[0] == first
    assert all(hxmc("info", path, *options).status == 0 for options in offered(run))
    with pytest.raises(hx.InputError) as caught:
        hx.load_graph(path)
    arguments = eval(f"dict({str(caught.value).rpartition('the first is ')[2][:-1]})")
    assert edge_weights(hx.load_graph(path, **arguments)) == expected


def contacts():
    random = np.random.default_rng(0)
    ends = np.array([random.choice(30, 2, replace=False) + 1 for _ in range(400)])
    return ends, {tuple(sorted(map(str, pair))) for pair in ends}


@pytest.mark.parametrize("place", [0, 2])
def test_times_are_neither_nodes_nor_weights(write, roles, place):
    ends, pairs = contacts()
    table = np.insert(ends, place, 1_600_000_000 + 20 * np.arange(400), axis=1)
    graph = hx.load_graph(write("".join(f"{a} {b} {c}\n" for a, b, c in table)))
    assert edge_weights(graph).keys() == pairs
    assert graph.adjacency.max() < 10
    assert f"time = column {place + 1}" in roles()


def test_a_first_column_of_layers_is_asked_about(hxmc, write):
    lines = (f"{at % 3 + 1} {a} {b} 1\n" for at, (a, b) in enumerate(contacts()[0]))
    options = offered(hxmc("info", write("".join(lines))))
    assert options[0] == ["--source", "2", "--target", "3", "--layer", "1"]


def test_a_run_says_in_one_line_what_each_column_is(hxmc, write):
    path = write(rows("note,to,from,weight", "x,{b},{a},{w}"), "e.csv")
    line = "Columns of e.csv: source = 'from'; target = 'to'; weight = 'weight'; not used = 'note'."
    assert hxmc("info", path).err.splitlines() == [line]
    assert hxmc("info", path, "--quiet").err == ""


def test_an_option_names_a_column_by_heading_or_number_and_beats_the_headings(write):
    path = write(rows("source,target,tree,Next Door", "p,q{n},{a},{b}"))
    for source, target in ("tree", "next door"), (3, "4"):
        graph = hx.load_graph(path, source_column=source, target_column=target)
        assert edge_weights(graph) == PLAIN
    with pytest.raises(hx.InputError, match=r"(?s)no column 'bush' for --source.*--source tree"):
        hx.load_graph(path, source_column="bush")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ('"","V1","V2","V3"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0\n', ("1", "2", "3")),
        ('"","a.1","b.1","X3c"\n"a-1",0,1,0\n"b-1",1,0,1\n"3c",0,1,0\n', ("a-1", "b-1", "3c")),
        ("from,to\n199999,2e+05\n200000,200001\n", ("199999", "200000", "200001")),
        ("source,target\n#go,#chess\n#chess,kim\n", ("#go", "#chess", "kim")),
    ],
)
def test_paths_as_r_and_social_media_write_them(write, content, names):
    graph = hx.load_graph(write(content))
    assert (graph.names, graph.adjacency.toarray().tolist()) == (
        names,
        [[0, 1, 0], [1, 0, 1], [0, 1, 0]],
    )


def test_a_sif_file_has_several_targets_and_lone_nodes(write):
    graph = hx.load_graph(write("oak pp elm ash\nash pd elm yew\nfir\n", "trees.sif"))
    assert (edge_weights(graph), graph.n_nodes) == (PLAIN, 5)


def test_ids_that_a_spreadsheet_rounded_get_a_warning(write):
    assert "rounded" in hx.load_graph(write("source,target\n4.51235E+17,7\n7,8\n")).notes[0]


def test_gaps_are_no_classes_and_units_are_numbers(write):
    truth = write("node,class\noak,hard\nelm,N/A\nash,#N/A\nyew,soft\n", "truth.csv")
    nodes = write("node,cover,price\noak,12%,£900\nelm,5%,£20\nash,0%,£1\nyew,9%,£3\n", "n.csv")
    graph = hx.load_graph(KITE, truth=truth, nodes=nodes)
    assert (graph.truth.names, graph.truth.known.sum()) == (("hard", "soft"), 2)
    assert graph.attributes["cover"].tolist() == [12, 5, 0, 9]
    assert graph.attributes["price"].tolist() == [900, 20, 1, 3]


TEXTS = ["The owl hunts at night", "A pike lurks in reeds", "Herons spear small fish", "Wrens sing"]
ANIMALS = [{"bird", "night"}, {"fish"}, {"bird", "fish"}, {"bird"}]
ALL = sorted(set().union(*ANIMALS))


def labels_of(corpus):
    return [{corpus.label_names[at] for at in row} for row in corpus.labels.tolil().rows]


def as_csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def as_lines(record):
    pairs = zip(TEXTS, map(sorted, ANIMALS), strict=True)
    return "".join(json.dumps(record(text, own)) + "\n" for text, own in pairs)


def joined(sign):
    return [sign.join(sorted(own)) for own in ANIMALS]


@pytest.mark.parametrize(
    "content",
    [
        as_csv(subject=["Seen!", "Help", "Look", "Heard one"], body=TEXTS, category=joined(";")),
        as_csv(text=TEXTS, label=joined("#")),
        as_csv(text=TEXTS, label=[json.dumps({"choices": sorted(own)}) for own in ANIMALS]),
        as_csv(text=TEXTS, checker=1, kinds=joined("|"), seconds=[0.5, 1.5, 2.25, 9.5]),
        as_csv(
            text=TEXTS,
            label=[
                json.dumps([{"start": 0, "end": 3, "text": "The", "labels": [one]} for one in own])
                for own in ANIMALS
            ],
        ),
        as_lines(lambda text, own: {"data": text, "label": own}),
        as_lines(lambda text, own: {"text": text, "labels": {one: one in own for one in ALL}}),
        as_lines(
            lambda text, own: {
                "text": text,
                "labels": [{"name": one, "value": int(one in own)} for one in ALL],
            }
        ),
        as_lines(lambda text, own: {"doc": {"text": text}, "votes": [{"value": {"picked": own}}]}),
        "".join(
            json.dumps({"text": text, "label": one, "answer": ["reject", "accept"][one in own]})
            + "\n"
            for text, own in zip(TEXTS, ANIMALS, strict=True)
            for one in ALL
        ),
    ],
)
def test_exports_of_annotation_give_the_accepted_labels(write, content):
    corpus = hx.load_corpus(write(content, "export.jsonl" if content[0] == "{" else "export.csv"))
    found = {text: set() for text in corpus.texts}
    for text, own in zip(corpus.texts, labels_of(corpus), strict=True):
        found[text] |= own
    assert found == dict(zip(TEXTS, ANIMALS, strict=True))


def test_a_dotted_path_reaches_the_labels_that_were_asked_about(hxmc, write):
    path = write(
        as_lines(lambda text, own: {"text": text, "labels": [{"user": "u1", "value": own}]}),
        "export.jsonl",
    )
    assert offered(hxmc("info", path))[0] == ["--label-column", "labels.value"]
    assert labels_of(hx.load_corpus(path, label_column="labels.value")) == ANIMALS


@pytest.mark.parametrize(
    "names",
    [
        ["Crimean War, 1853-1856", "Austen, Jane", "Cookery", "Korean War, 1950-1953"],
        ["Los Angeles", "Las Vegas", "Los Alamos", "Los Angeles"],
    ],
)
def test_names_are_not_cut_unless_the_column_shows_a_list(hxmc, write, names):
    path = write(as_csv(text=TEXTS, tags=names), "c.csv")
    assert offered(hxmc("info", path))[0] == ["--label-separator", "none"]
    assert labels_of(hx.load_corpus(path, label_separator="none")) == [{name} for name in names]
    single = hx.load_corpus(write(as_csv(text=TEXTS, category=names), "d.csv"))
    assert labels_of(single) == [{name} for name in names]


@pytest.mark.parametrize("sign", [", ", " "])
def test_a_column_whose_names_change_places_is_a_list(write, sign):
    assert labels_of(hx.load_corpus(write(as_csv(text=TEXTS, tags=joined(sign))))) == ANIMALS


def test_a_synonym_keeps_its_comma(write):
    vocabulary = hx.load_vocabulary(write('id,name,synonyms\n1,glycol,"1,2-ethanediol"\n'))
    assert vocabulary.wordings().texts == ("glycol", "1,2-ethanediol")


def test_flags_that_numpy_cut_short_are_refused(write):
    with pytest.raises(hx.InputError, match="cut short"):
        hx.load_corpus(write(as_csv(text=TEXTS, labels=list(map(str, np.eye(4, 2000, dtype=int))))))


def test_labels_that_differ_only_in_spelling_are_named(write):
    corpus = hx.load_corpus(write(as_csv(text=TEXTS, labels=["Bird", "fish", "bird", "Bird."])))
    assert all(name in corpus.notes[0] for name in ("'Bird'", "'bird'", "'Bird.'"))


def test_flags_in_python_that_say_no_are_no_labels():
    flags = [{one: one in own for one in ALL} for own in ANIMALS]
    model = hx.classifiers.PopularLabels().fit(TEXTS, flags)
    assert model.rank(TEXTS[:1], top_k=3).scores[0].tolist() == [0.75, 0.5, 0.25]
