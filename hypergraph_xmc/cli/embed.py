"""The commands for embeddings: `hxmc embed`, `labels`, `score` and `nearest`."""

from typing import TYPE_CHECKING, Any, Literal

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import COORDINATES, DISK_FILES, METRICS, Job, show_notes, start_job
from hypergraph_xmc.cli.options import (
    AnyReading,
    CorpusReading,
    EmbeddingOutput,
    GraphReading,
    LabelOutput,
    Printing,
    Running,
    SettingFlags,
    ThreadsFlag,
    TopK,
    flags_of,
)
from hypergraph_xmc.embedding.settings import RankingSettings, WalkSettings
from hypergraph_xmc.io.results.reports import as_json
from hypergraph_xmc.labels.settings import LabelSettings
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import show_progress
from hypergraph_xmc.runtime.setting_types import GeometryName

if TYPE_CHECKING:
    from hypergraph_xmc.data.label_tree import Taxonomy
    from hypergraph_xmc.embedding.base import GraphEstimator

WORD2VEC = "embedding.txt"


@flags_of(WalkSettings, RankingSettings)
class _EmbeddingFlags(SettingFlags):
    """The settings of either objective."""


def embed(
    graph: str,
    /,
    *,
    objective: Literal["walks", "ranking"] = "walks",
    hold_out: float | None = None,
    reading: GraphReading = GraphReading(),
    training: _EmbeddingFlags = _EmbeddingFlags(),
    running: Running = Running(),
    output: EmbeddingOutput = EmbeddingOutput(),
) -> None:
    """Embed a graph's nodes as points.

    Args:
        graph: A file, or the name of a data set such as karate or dblp.
        objective: Learn from random walks, or rank each node's neighbours before other nodes.
            In the ranking, --directed reads each edge as going from a node to its ancestor.
        hold_out: The share of edges to set aside for link prediction, such as 0.1.
    """
    from hypergraph_xmc.communities.scoring import graph_counts
    from hypergraph_xmc.embedding.hold_out import split_edges
    from hypergraph_xmc.embedding.ranking_embedding import RankingEmbedding
    from hypergraph_xmc.embedding.walks.estimator import WalkEmbedding
    from hypergraph_xmc.metrics.reconstruction import score_links

    model = WalkEmbedding() if objective == "walks" else RankingEmbedding()
    is_hierarchy = bool(reading.directed) and objective == "ranking"
    if is_hierarchy:
        model.set_params(directed=True)
    if foreign := training.apply(model):
        other = "ranking" if objective == "walks" else "walks"
        raise InputError(f"--{foreign[0].replace('_', '-')} needs --objective {other}.")
    with start_job("embed", output, graph, *reading.files) as job:
        job.claim(*_point_files(output), METRICS, model=model)
        network = job.read(reading.graph, graph)
        # The scores take directions for a hierarchy, and an arc would give its hidden twin away.
        if not is_hierarchy and (hold_out or objective == "ranking"):
            network = network.undirected()
        held = None
        scores: dict[str, Any] = graph_counts(network)
        if hold_out:
            network, held = split_edges(network, hold_out, model.random_state)
        with job.fitting(running, model, network):
            model.fit(network)
        if objective == "ranking" or hold_out:
            scores |= score_links(network, model.embedding_, held, model.n_jobs)
        write_points(job, model, output.word2vec)
        settings = model.settings_ | {"objective": objective, "seed": model.random_state}
        job.write_metrics(scores, settings)
    job.report(beside_degree(scores))


def score(
    embedding: str,
    source: str,
    /,
    *,
    geometry: GeometryName = "poincare",
    threads: ThreadsFlag = None,
    reading: AnyReading = AnyReading(),
    printing: Printing = Printing(),
) -> None:
    """Score an embedding from any tool by mean rank, MAP and greedy routing.

    Args:
        embedding: Word2vec text, or a table with a name and its coordinates on each row. Columns
            headed radius and angle are polar coordinates in the hyperbolic plane.
        source: The graph, or the corpus whose labels were embedded. With --directed, each edge
            goes from a node to its ancestor.
        geometry: The space that the points lie in.
    """
    from hypergraph_xmc.communities.scoring import graph_counts
    from hypergraph_xmc.io.results.embedding_files import load_points
    from hypergraph_xmc.labels.graphs import label_graph
    from hypergraph_xmc.metrics.reconstruction import score_links
    from hypergraph_xmc.metrics.routing import greedy_routing

    with show_progress(quiet=printing.quiet):
        points = load_points(embedding, geometry=geometry, encoding=reading.encoding)
        if reading.names_corpus(source):
            graph = label_graph(reading.corpus(source))
        else:
            graph = reading.graph(source, directed=bool(reading.directed))
        show_notes(graph.notes, printing)
        # Other tools learn from edges, so they know nothing of isolated nodes.
        embedded = set(points.names)
        graph = graph.subgraph(graph.linked | [name in embedded for name in graph.names])
        scores = graph_counts(graph) | score_links(graph, points, None, threads)
        scores["greedy_routing"] = greedy_routing(graph, points, n_jobs=threads)
    if printing.json:
        print(as_json(scores))
    else:
        terminal.print_table(*terminal.score_table(beside_degree(scores)))


def _point_files(output: EmbeddingOutput) -> list[str]:
    """Return the files of an embedding in the formats that were asked for."""
    return ["embedding.csv", *[WORD2VEC] * output.word2vec]


def write_points(job: Job, model: Any, word2vec: bool) -> None:
    """Write the model and its embedding."""
    from hypergraph_xmc.io.results.embedding_files import save_word2vec

    job.write_embedding(model.embedding_)
    if word2vec:
        save_word2vec(model.embedding_, job.path(WORD2VEC))
    job.write_model(model)


def beside_degree(scores: dict[str, Any], name: str = "Embedding") -> dict[str, dict[str, Any]]:
    """Move the scores of the degree baseline to a column of their own."""
    own, baseline = terminal.split_baseline(scores, "degree_")
    return {name: own, "Degree alone": baseline} if baseline else {"": own}


def nearest(model: str, name: str, /, *, top_k: TopK = 10, printing: Printing = Printing()) -> None:
    """List the points nearest to a node or a label.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        name: The name of the node or label.
        top_k: The number of neighbours.
    """
    neighbours = load_embedded(model).embedding_.nearest(name, top_k)
    if printing.json:
        print(as_json([{"name": other, "distance": distance} for other, distance in neighbours]))
    else:
        rows = ((other, f"{distance:.4f}") for other, distance in neighbours)
        terminal.print_table(["Name", "Distance"], rows)


def load_embedded(path: str) -> Any:
    """Load a model, which must have an embedding."""
    from hypergraph_xmc.data.embedding import Embedded
    from hypergraph_xmc.persistence.model_file import load

    model = load(path)
    if not isinstance(model, Embedded):
        raise InputError(f"{path} holds a {type(model).__name__}, which has no embedding.")
    return model


@flags_of(LabelSettings, RankingSettings)
class _LabelFlags(SettingFlags):
    """The settings of the label graph, its embedding and its taxonomy."""


def labels(
    data: str,
    /,
    *,
    reading: CorpusReading = CorpusReading(),
    training: _LabelFlags = _LabelFlags(),
    running: Running = Running(),
    output: LabelOutput = LabelOutput(),
) -> None:
    """Embed a corpus's labels, score the embedding, and derive a taxonomy.

    Args:
        data: A file, or the name of a data set such as wordnet-animals.
    """
    from hypergraph_xmc.embedding.ranking_embedding import RankingEmbedding
    from hypergraph_xmc.labels.label_embedding import LabelEmbedding

    model = LabelEmbedding()
    training.apply(model, RankingEmbedding())
    with start_job("labels", output, data, *reading.files) as job:
        tables = ["taxonomy.csv", *["parents.csv"] * (model.taxonomy in ("blend", "counts"))]
        job.claim(
            *tables, *_point_files(output), COORDINATES, METRICS, figures=DISK_FILES, model=model
        )
        corpus = job.read(reading.corpus, data)
        model.embedder = _label_embedder(training, corpus.n_labels)
        with job.fitting(running, model, corpus):
            model.fit(corpus)
        job.write_table("taxonomy.csv", ("label", "parent"), model.taxonomy_.pairs())
        _write_parents(job, model.taxonomy_)
        write_points(job, model, output.word2vec)
        assert model.coordinates_ is not None
        job.write_coordinates(model.coordinates_)
        job.draw(model, threads=model.n_jobs)
        scores = model.scores_ | {"taxonomy_depth": int(model.taxonomy_.depths.max())}
        job.write_metrics(scores, model.settings_ | {"seed": model.random_state})
    job.report(beside_degree(scores))


def _label_embedder(training: _LabelFlags, labels: int) -> "GraphEstimator":
    """In two dimensions the map is far better, unless a setting asks for the ranking loss."""
    from hypergraph_xmc.labels.label_embedding import LabelEmbedding, usual_embedder
    from hypergraph_xmc.maps.hyperbolic_map import HyperbolicMap

    training.apply(LabelEmbedding(), ranking := usual_embedder(labels))
    run: dict[str, Any] = {"random_state": ranking.random_state, "n_jobs": ranking.n_jobs}
    plain = usual_embedder(labels).set_params(n_components=2, **run)
    return HyperbolicMap(**run) if ranking.get_params() == plain.get_params() else ranking


def _write_parents(job: Job, taxonomy: "Taxonomy") -> None:
    """Write `parents.csv`: the parent links with their confidences, highest first."""
    if taxonomy.confidences is not None:
        links = zip(taxonomy.pairs(), taxonomy.confidences.round(4).tolist(), strict=True)
        rows = [(label, parent, chance) for (label, parent), chance in links if parent is not None]
        rows.sort(key=lambda row: -row[2])
        job.write_table("parents.csv", ("label", "parent", "confidence"), rows)
