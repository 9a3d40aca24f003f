"""Groups of options, each with one meaning in every command that takes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter, validators

if TYPE_CHECKING:
    from hypergraph_xmc.data.corpus import Corpus
    from hypergraph_xmc.data.graph import Graph

Positive = Annotated[int, Parameter(validator=validators.Number(gte=1))]
Natural = Annotated[int, Parameter(validator=validators.Number(gte=0))]
Threads = Annotated[Positive | None, Parameter(help="Threads to use. By default, all.")]

_INPUT, TRAINING, _LONG_RUNS, _OUTPUT = (
    Group.create_ordered(name) for name in ("Input", "Training", "Long runs", "Output")
)


def estimator_arguments(options: object) -> dict[str, Any]:
    """Return the options that are set, under scikit-learn's names."""
    renamed = {"dim": "n_components", "seed": "random_state", "threads": "n_jobs"}
    given = vars(options).items()
    return {renamed.get(name, name): value for name, value in given if value is not None}


@Parameter(name="*", group=_INPUT)
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read any input."""

    format: str | None = None
    """The file's format, if its name and content do not tell."""
    encoding: str = "utf-8"
    """The encoding of text files."""


@Parameter(name="*", group=_INPUT)
@dataclass(frozen=True, kw_only=True)
class EdgeReading(Reading):
    """How to read a graph."""

    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    """Whether the edge list has a header, if its content does not tell."""
    unweighted: bool = False
    """Ignore edge weights."""

    def graph(self, source: str, *, directed: bool | None = False) -> "Graph":
        """Read the graph."""
        from hypergraph_xmc.io.graph_loading import load_graph

        shared = "format", "encoding", "header", "truth", "truth_format"
        options = {name: value for name, value in vars(self).items() if name in shared}
        return load_graph(source, directed=directed, weighted=not self.unweighted, **options)


@Parameter(name="*", group=_INPUT)
@dataclass(frozen=True, kw_only=True)
class GraphReading(EdgeReading):
    """How to read a graph and its ground truth."""

    truth: str | None = None
    """Known classes: a file, or the name of a node attribute."""
    truth_format: Literal["table", "communities", "column"] | None = None
    """What a line of the truth file holds: a node and its classes, a community, or a class."""


@Parameter(name="*", group=_INPUT)
@dataclass(frozen=True, kw_only=True)
class CorpusReading(Reading):
    """How to read a corpus."""

    labels: str | None = None
    """A separate file of labels, or Mulan's XML."""
    label_names: str | None = None
    """A file of one label name per line, or of an id, a tab and a name."""

    def corpus(self, source: str, split: str = "train") -> "Corpus":
        """Read the corpus."""
        from hypergraph_xmc.io.corpus_loading import load_corpus

        return load_corpus(
            source,
            split=split,
            labels=self.labels,
            label_names=self.label_names,
            format=self.format,
            encoding=self.encoding,
        )


@dataclass(frozen=True, kw_only=True)
class AnyReading(CorpusReading, GraphReading):
    """How to read either kind of input."""

    def names_corpus(self, source: str) -> bool:
        """Tell whether the source is a corpus, and not a graph."""
        from hypergraph_xmc.workflows.describing import is_corpus

        return bool(self.labels) or is_corpus(source, self.format, self.encoding)


@Parameter(name="*", group=TRAINING)
@dataclass(frozen=True, kw_only=True)
class Training:
    """What every embedding takes."""

    dim: Positive = 10
    """The dimension of the embedding."""
    geometry: Literal["poincare", "euclidean"] = "poincare"
    """The space to embed in."""
    curvature: float | None = None
    """c, for a ball of curvature -c. By default it follows the dimension."""
    negatives: Positive | None = None
    """Negative samples per pair."""
    learning_rate: float | None = None
    """The first step size."""
    engine: Literal["numba", "torch"] = "numba"
    """Numba is the fastest on a CPU; torch also runs on a GPU."""
    optimizer: Literal["rsgd", "projected", "adam", "amsgrad"] | None = None
    """The torch engine's optimiser. By default, rsgd."""
    device: str | None = None
    """The torch engine's device, such as cpu or cuda. By default, a GPU if there is one."""
    seed: Natural = 0
    """The same seed gives the same files."""
    threads: Positive | None = None
    """Threads to use. By default, all."""

    def arguments(self) -> dict[str, Any]:
        """Return the estimator's arguments, leaving unset ones to its defaults."""
        return estimator_arguments(self)


@Parameter(name="*", group=TRAINING)
@dataclass(frozen=True, kw_only=True)
class WalkTraining(Training):
    """What an embedding by random walks takes."""

    num_walks: Positive | None = None
    """Walks per node over the whole run. By default it follows the graph's density."""
    walk_length: Positive | None = None
    """Nodes per walk. By default, 80."""
    window: Positive | None = None
    """The reach of a node's context along a walk. By default it follows how fast walks mix."""


@Parameter(name="*", group=TRAINING)
@dataclass(frozen=True, kw_only=True)
class RankingTraining(Training):
    """What an embedding by the ranking loss takes."""

    samples: Positive | None = None
    """Edges that ranking draws per node over the whole run. By default, 1,500 or more."""


@Parameter(name="*", group=_LONG_RUNS)
@dataclass(frozen=True, kw_only=True)
class Running:
    """Where a fit runs, and how it survives a kill."""

    scheduler: str | None = None
    """The address of a trusted Dask cluster to train on, such as tcp://10.0.0.1:8786."""
    resume: bool = False
    """Go on from the checkpoints that the same command left in its folder."""
    checkpoint_seconds: float = 60
    """The least time between two checkpoints."""


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Printing:
    """How to print results."""

    json: bool = False
    """Print JSON in place of the table."""
    quiet: bool = False
    """Print no progress and no notes."""


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Output(Printing):
    """Where and how to write results."""

    out: Path | None = None
    """The folder to write to. By default, one under hxmc-out/."""
    no_plot: bool = False
    """Draw no figure."""
    raw_names: bool = False
    """Put no apostrophe before names that a spreadsheet would run as formulas."""


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class EmbeddingOutput(Output):
    """Where and how to write an embedding."""

    word2vec: Annotated[bool, Parameter(name="--word2vec")] = False
    """Also write embedding.txt, in word2vec's text format."""
