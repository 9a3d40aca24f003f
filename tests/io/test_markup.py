"""GraphML, GEXF and GML, as their specifications and real writers have them."""

import networkx as nx
import pytest

import hypergraph_xmc as hx


def arcs(graph):
    entries = graph.adjacency.tocoo()
    ends = zip(entries.row, entries.col, entries.data, strict=True)
    return {
        (graph.names[start], graph.names[end]): weight
        for start, end, weight in ends
        if graph.directed or start < end
    }


def gexf(body, graph="", root='xmlns="http://gexf.net/1.3"'):
    return f'<?xml version="1.0"?>\n<gexf {root}><graph {graph}>{body}</graph></gexf>'


def graphml(body, keys="", default="undirected"):
    return f'<graphml>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


NODES = '<nodes><node id="a"/><node id="b"/><node id="c"/></nodes>'
WEIGHT_KEY = (
    '<key id="w" for="edge" attr.name="weight" attr.type="double"><default>4</default></key>'
)


@pytest.mark.parametrize(
    "root",
    [
        "",
        'xmlns="http://www.gephi.org/gexf"',
        'xmlns="http://www.gexf.net/1.1draft"',
        'xmlns="urn:later"',
    ],
)
def test_gexf_of_any_namespace_and_under_any_name(write, root):
    body = '<nodes><node id="a"><viz:size value="2"/></node></nodes><edges><edge source="a" target="b" weight="2"/><edge source="b" target="c"/></edges>'
    graph = hx.load_graph(write(gexf(body, root=root), "edges.csv"))
    assert (arcs(graph), graph.notes) == ({("a", "b"): 2, ("b", "c"): 1}, ())


def test_gexf_takes_an_edges_own_weight_and_then_the_default(write):
    declared = '<attributes class="edge"><attribute id="7" title="Weight" type="float"><default>9</default></attribute></attributes>'
    edges = '<edge source="a" target="b"><attvalues><attvalue id="7" value="3"/></attvalues></edge><edge source="b" target="c"/>'
    assert arcs(hx.load_graph(write(gexf(f"{declared}{NODES}<edges>{edges}</edges>")))) == {
        ("a", "b"): 3,
        ("b", "c"): 9,
    }


@pytest.mark.parametrize(
    "content",
    [
        gexf(
            f'{NODES}<edges><edge source="a" target="b"/><edge source="b" target="c" type="mutual"/></edges>',
            'defaultedgetype="directed"',
        ),
        graphml('<edge source="a" target="b" directed="true"/><edge source="b" target="c"/>'),
        graphml(
            '<edge source="a" target="b"/><edge source="b" target="c" directed="false"/>',
            default="directed",
        ),
        "*Vertices 3\n1 a\n2 b\n3 c\n*Arcs\n1 2\n*Edges\n2 3\n",
        "Source,Target,Type\na,b,Directed\nb,c,Undirected\n",
    ],
)
def test_among_arcs_an_edge_goes_both_ways_but_counts_once(write, content):
    graph = hx.load_graph(path := write(content))
    assert (arcs(graph), graph.notes) == ({("a", "b"): 1, ("b", "c"): 1, ("c", "b"): 1}, ())
    assert arcs(hx.load_graph(path, directed=False, duplicates="sum")) == {
        ("a", "b"): 1,
        ("b", "c"): 1,
    }


def test_gexf_with_nested_nodes_lists_and_times(write):
    declared = '<attributes class="node"><attribute id="0" title="clubs" type="liststring"/><attribute id="1" title="age" type="integer"/></attributes>'
    values = '<attvalues><attvalue for="0" value="[go, chess]"/><attvalue for="1" value="old"/></attvalues>'
    nodes = f'<nodes><node id="top"><nodes><node id="a">{values}</node><node id="b"/></nodes></node></nodes>'
    edges = '<edges><edge source="a" target="b"><attvalues><attvalue for="weight" value="2" start="1"/><attvalue for="weight" value="5" start="2"/></attvalues></edge></edges>'
    graph = hx.load_graph(write(gexf(declared + nodes + edges)), truth="clubs")
    assert (graph.names, arcs(graph), graph.truth.names) == (
        ("top", "a", "b"),
        {("a", "b"): 5},
        ("chess", "go"),
    )
    assert "times were ignored" in graph.notes[0]


def test_graphml_with_defaults_nesting_and_edges_before_their_nodes(write):
    keys = (
        WEIGHT_KEY
        + '<key id="c" attr.name="club"><default>go</default></key><key id="odd" for="node"/>'
    )
    inner = '<graph><node id="b"><data key="c">chess</data><data key="new">1</data></node><node id="c"/><edge source="b" target="c"><data key="w">0.5</data></edge></graph>'
    graph = hx.load_graph(
        write(graphml(f'<edge source="c" target="a"/><node id="a">{inner}</node>', keys))
    )
    assert (graph.names, arcs(graph)) == (("a", "b", "c"), {("a", "c"): 4, ("b", "c"): 0.5})
    assert graph.attributes["club"].tolist() == ["go", "chess", "go"]


def test_yed_labels_name_the_nodes(write):
    node = '<node id="{}"><data key="d"><y:ShapeNode><y:NodeLabel>{}\n<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>'
    body = (
        node.format("n0", "Oslo") + node.format("n1", "Bergen") + '<edge source="n0" target="n1"/>'
    )
    assert hx.load_graph(
        write(graphml(body, '<key id="d" for="node" yfiles.type="nodegraphics"/>'))
    ).names == ("Oslo", "Bergen")


def test_graphml_hyperedges(write):
    ends = "".join(f'<endpoint node="{name}"/>' for name in "abc")
    graph = hx.load_graph(
        write(graphml(f'<hyperedge>{ends}</hyperedge><edge source="c" target="d"/>'))
    )
    assert graph.hyperedges.toarray().tolist() == [[0, 0, 1, 1], [1, 1, 1, 0]]


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "utf-8-sig"])
def test_xml_says_its_own_encoding(write, encoding):
    content = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>' + graphml(
        '<edge source="é" target="b"/>'
    )
    assert hx.load_graph(write(content.encode(encoding), "a.graphml")).names == ("é", "b")
    if encoding != "utf-16":
        assert hx.load_graph("a.graphml", encoding="cp1251").names == ("é", "b")


def test_gml_numbers_strings_and_comments(write):
    content = """Creator "some [tool]"
    # A comment [
    graph [ directed 1 edge [ source "1" target 2 weight 2E+2 graphics [ width 3 ] ]
      node [ id 1 label "R&notes &#233; # \\"x\\" y" tag 1 tag 2 ] node [ id 2 label "C:\\" ]
      edge [ source 2 target 1 weight 5e-07 ] ]"""
    first = 'R&notes é # "x" y'
    assert arcs(hx.load_graph(write(content))) == {(first, "C:\\"): 200, ("C:\\", first): 5e-07}


@pytest.mark.parametrize(
    "content",
    [
        "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]\ngraph [ node [ id 5 ] ]",
        '<graphml><graph><edge source="0" target="1"/></graph>\n<graph><node id="5"/></graph></graphml>',
    ],
)
def test_a_second_graph_is_noted(write, content):
    graph = hx.load_graph(write(content))
    assert graph.names == ("0", "1")
    assert "first graph" in graph.notes[0]
    assert "line 2" in graph.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("graph [\nnode [ id 0 ]\nedge [ source 0 target 9 ] ]", "line 3: no node has the id 9"),
        ("graph [\nnode [ id 0 ]\nnode [ id 0 ] ]", "line 3: two nodes"),
        ('graph [\nnode [ id 0 label "a ] ]', "line 2: .* a quote"),
        ("graph [\nnode [ id 0 ]", "line 1: .* a bracket"),
        (graphml('\n<edge source="a"/>'), "line 2: this <edge> has no target"),
        (graphml("\n\n<node id=a/>"), "line 3: is not valid GraphML"),
        ('<!DOCTYPE graphml [<!ENTITY a "aa">]>' + graphml('<node id="&a;"/>'), "entity"),
    ],
)
def test_errors_name_the_line(write, content, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_graph(write(content))


@pytest.mark.parametrize("kind", ["object", "gml", "graphml", "gexf"])
def test_what_looks_like_a_weight_is_used_or_noted(kind):
    def loaded(values, **options):
        network = nx.Graph([("a", "b", values)])
        if kind != "object":
            getattr(nx, f"write_{kind}")(network, "saved")
        graph = hx.load_graph(network if kind == "object" else "saved", **options)
        return arcs(graph)["a", "b"], " ".join(graph.notes)

    assert loaded({"weight": 2}) == (2, "")
    assert loaded({"weights": 2, "colour": "red"}) == (2, "")
    assert loaded({"flow": 3, "year": 1999}, weight="flow") == (3, "")
    for values, weight, words in [
        ({"count": 5}, 5, "read from 'count'"),
        ({"flow": 3}, 1, "not used: flow"),
        ({"weight": 2, "count": 5}, 2, "not used: count"),
    ]:
        assert loaded(values)[0] == weight
        assert words in loaded(values)[1]
    with pytest.raises(hx.InputError, match=r"named 'size'.*flow"):
        loaded({"flow": 3}, weight="size")


def two_edges(first, second):
    return (
        f'<edge source="a" target="b"><data key="k">{first}</data></edge>'
        f'<edge source="b" target="c"><data key="k">{second}</data></edge>'
    )


@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ('attr.name="count" attr.type="string"', ("5", "2")),
        ('attr.name="weight" attr.type="double"', ("0x1.4p+2", "0x1p+1")),
    ],
)
def test_weights_as_text_or_in_hexadecimal(write, declared, values):
    content = graphml(two_edges(*values), f'<key id="k" for="edge" {declared}/>')
    assert arcs(hx.load_graph(write(content, "g.graphml"))) == {("a", "b"): 5, ("b", "c"): 2}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("length", ("5.5", "2")),
        ("count", ("5", "many")),
        ("label", ("<y:EdgeLabel>5</y:EdgeLabel>", "<y:EdgeLabel>2</y:EdgeLabel>")),
    ],
)
def test_unused_text_that_could_be_a_weight_is_noted(write, name, values):
    content = graphml(two_edges(*values), f'<key id="k" for="edge" attr.name="{name}"/>')
    graph = hx.load_graph(write(content, "g.graphml"))
    assert set(arcs(graph).values()) == {1}
    assert f"were not used: {name}." in graph.notes[0]


def test_gexf_weights_that_vary_in_time_have_a_title(write):
    declared = (
        '<attributes class="edge"><attribute id="weight" title="Poids" type="float"/></attributes>'
    )
    edges = '<edge source="a" target="b"><attvalues><attvalue for="weight" value="3" start="1"/></attvalues></edge><edge source="b" target="c"/>'
    graph = hx.load_graph(write(gexf(f"{declared}{NODES}<edges>{edges}</edges>"), "g.gexf"))
    assert arcs(graph) == {("a", "b"): 3, ("b", "c"): 1}


def test_an_empty_id_is_a_name(write):
    graph = hx.load_graph(write(graphml('<edge source="a" target=""/>'), "g.graphml"))
    assert graph.names == ("a", "")


def test_gml_edges_have_their_own_directions(write):
    edges = "edge [ source 0 target 1 directed 1 ] edge [ source 1 target 2 directed 0 ]"
    graph = hx.load_graph(write(f"graph [ node [id 0] node [id 1] node [id 2] {edges} ]", "g.gml"))
    assert set(arcs(graph)) == {("0", "1"), ("1", "2"), ("2", "1")}


def test_a_gml_string_may_end_in_a_backslash(write):
    graph = hx.load_graph(write('graph [ node [ label "C:\\" id 0 ] node [ label "b" id 1 ] ]'))
    assert graph.names == ("C:\\", "b")
