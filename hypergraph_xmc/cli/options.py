"""Groups of options that commands share, and the flags made from estimators' settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter, validators

if TYPE_CHECKING:
    from hypergraph_xmc.data.corpus import Corpus
    from hypergraph_xmc.data.graph import Graph
    from hypergraph_xmc.data.vocabulary import Vocabulary
    from hypergraph_xmc.io.tables.source import Source
from collections.abc import Callable, Iterable
from dataclasses import Field
from typing import Any

from hypergraph_xmc.runtime.checks import Range
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.settings import (
    Declared,
    alternatives,
    checked_value,
    help_of,
    parsed_value,
    settings_of,
)

OneOrMore = Annotated[int, Parameter(validator=validators.Number(gte=1))]
ZeroOrMore = Annotated[int, Parameter(validator=validators.Number(gte=0))]
Data = Annotated[str, Parameter(allow_leading_hyphen=True)]
Several = Annotated[list[str] | None, Parameter(negative=())]
TopK = Annotated[OneOrMore, Parameter(name=["--top-k", "-k"])]
ThreadsFlag = Annotated[OneOrMore | None, Parameter(help="Threads to use. By default, all.")]

_INPUT, _TRAINING, _LONG_RUNS, _OUTPUT = (
    Group.create_ordered(name) for name in ("Input", "Training", "Long runs", "Output")
)
_SET_HELP = "Any other setting of the model, as NAME=VALUE. It can be repeated."


def _check_out(_: object, path: Path | None) -> None:
    """Reject a flag as the value of --out, which `allow_leading_hyphen` would let through."""
    if str(path).startswith("--"):
        raise ValueError("It needs a folder, and this looks like a flag.")


@Parameter(name="*", group=_INPUT)
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read any input."""

    format: str | None = None
    """The file's format. By default, detected from its name and content."""
    encoding: str = "utf-8"
    """The encoding of text files."""
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    """Whether a table has a header row. By default, detected from its content."""
    sheet: Several = None
    """The sheet of a workbook, by name or number. Repeat it for the workbooks of other options."""

    def opened(self, path: str) -> "Source":
        """Return the main input, unread."""
        from hypergraph_xmc.io.tables.source import Source

        return Source(Path(path), self.encoding, sheets=self.sheet or ())

    @property
    def files(self) -> list[str]:
        """The further files that these options name, which a run must not replace."""
        named = "features", "nodes", "truth", "labels", "label_names", "vectors"
        return [path for option in named if (path := getattr(self, option, None))]


@Parameter(name="*", group=_INPUT)
@dataclass(frozen=True, kw_only=True)
class EdgeReading(Reading):
    """How to read a graph."""

    source_column: Annotated[str | None, Parameter(name="--source")] = None
    """The column in which an edge starts, by heading or by number from 1."""
    target_column: Annotated[str | None, Parameter(name="--target")] = None
    """The column in which it ends."""
    time: str | None = None
    """The column or attribute that holds the edges' times."""
    layer: str | None = None
    """The column or attribute that holds the edges' kinds. Each counts for as much as it tells."""
    directed: Annotated[bool | None, Parameter(negative="--undirected")] = None
    """Whether edges have directions. By default, only if the input declares them."""
    node_separator: str | None = None
    """The sign between several nodes in one cell, or the word none."""
    unweighted: bool = False
    """Ignore edge weights, apart from their signs."""
    weight: str | None = None
    """The column or attribute that holds the edge weights. By default, found by its name."""
    duplicates: Literal["sum", "max"] | None = None
    """Whether a repeated edge gets the sum of its weights, or the largest. By default, the sum."""
    two_mode: bool = False
    """Read a two-mode (bipartite) network: the two columns, or a matrix's rows and columns, are
    different kinds of node."""
    neighbors: OneOrMore | None = None
    """With --format points or an .h5ad file, the number of nearest that each point is linked to."""
    features: str | None = None
    """Node features to train on: a table whose first column is the node, a .npz or .npy matrix with
    row i for node i, or the names of node attributes."""
    nodes: str | None = None
    """A table of node names and attributes, used to describe the results and never for training."""

    def graph(self, source: "str | Corpus", *, directed: bool | None = None) -> "Graph":
        """Read the graph. `directed` overrides the option."""
        from hypergraph_xmc.io.graph_loading import load_graph

        shared = (
            "format encoding header weight duplicates two_mode features nodes neighbors".split()
        )
        shared += (
            "truth truth_format source_column target_column time layer node_separator sheet".split()
        )
        options = {name: value for name, value in vars(self).items() if name in shared}
        directed = self.directed if directed is None else directed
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

    text: Several = None
    """The columns of text, by heading or by number from 1. A dotted path reaches into JSON."""
    label_column: Several = None
    """The column of labels, or several such as 3-9 with a flag for each label, or the word none."""
    id_column: str | None = None
    """The column of the examples' ids."""
    labels: str | None = None
    """A separate file with the examples' labels, or Mulan's XML label list for an ARFF file."""
    label_separator: str | None = None
    """The separator between the labels in a cell: a character, or one of the words space, tab and
    none. By default, detected."""
    label_names: str | None = None
    """A vocabulary that names the labels: SKOS, Annif's TSV or CSV, a table of ids, names, synonyms
    and parents, or one name per line."""
    language: str | None = None
    """The language of the vocabulary's names to show and to match, such as en. By default, all."""
    vectors: str | None = None
    """Your own dense vectors, one row per example: .npy, .npz or a table of numbers."""

    def corpus(
        self, source: str | list[str], split: str = "train", known: Iterable[str] = ()
    ) -> "Corpus":
        """Read the corpus. `known` holds the labels of a model that it is for."""
        from hypergraph_xmc.io.corpus_loading import load_corpus

        shared = "format encoding labels label_separator label_names language vectors".split()
        shared += "text", "label_column", "id_column", "header", "sheet"
        options = {name: getattr(self, name) for name in shared}
        return load_corpus(source, split=split, known_labels=known, **options)

    def vocabulary(self, sources: list[str]) -> "Vocabulary":
        """Read a vocabulary in the place of a corpus."""
        from hypergraph_xmc.io.corpora.vocabularies.loading import load_vocabulary

        options: dict[str, Any] = {"language": self.language, "encoding": self.encoding}
        return load_vocabulary(sources[0], sheet=self.sheet[0] if self.sheet else None, **options)


@dataclass(frozen=True, kw_only=True)
class AnyReading(CorpusReading, GraphReading):
    """How to read either kind of input."""

    def _is_corpus(self, source: str, detect: "Callable[[str, str | None, Source], bool]") -> bool:
        if self.labels or self.text or self.label_column:
            return True
        is_graph = self.source_column or self.target_column
        return not is_graph and detect(source, self.format, self.opened(source))

    def names_corpus(self, source: str) -> bool:
        """Tell whether the source is a corpus, and not a graph."""
        from hypergraph_xmc.io.input_kind import is_corpus

        return self._is_corpus(source, is_corpus)

    def graph_or_labels(self, source: str) -> "Graph":
        """Read a graph, or else the hypergraph of a corpus's labels."""
        from hypergraph_xmc.io.input_kind import is_surely_corpus

        if self._is_corpus(source, is_surely_corpus):
            return self.graph(self.corpus(source))
        return self.graph(source)


@Parameter(name="*", group=_LONG_RUNS)
@dataclass(frozen=True, kw_only=True)
class Running:
    """Where a fit runs, and how it is checkpointed."""

    scheduler: str | None = None
    """The address of a trusted Dask cluster to train on, such as tcp://10.0.0.1:8786."""
    resume: bool = False
    """Refuse to start anew if the output folder has checkpoints of other data or settings. The
    command's own checkpoints are always used."""
    checkpoint_seconds: float = 60
    """The minimum number of seconds between two checkpoints."""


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

    out: Annotated[Path | None, Parameter(allow_leading_hyphen=True, validator=_check_out)] = None
    """The folder to write to. By default, one under hxmc-out/."""
    overwrite: bool = False
    """Allow the run to replace files that hxmc did not write, or a model of another kind."""
    no_plot: bool = False
    """Draw no figure."""
    raw_names: bool = False
    """Write names to CSV files unchanged. By default, a name that a spreadsheet would run as a
    formula gets an apostrophe in front."""

    @property
    def is_stream(self) -> bool:
        """Whether `--out -` asks for standard output."""
        return self.out == Path("-")

    @property
    def shown(self) -> tuple[str, ...]:
        """The further node attributes to put into `disk.html`."""
        return ()


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class NodeOutput(Output):
    """Where and how to write the results of a model of nodes."""

    show: str | None = None
    """Further node attributes to put into disk.html, separated by commas. By default, it holds only
    those that name or colour the nodes."""
    layout: Literal["hyperbolic", "neighbors"] | None = None
    """How to arrange the nodes in disk.png: as a hyperbolic map, or so that points that are near in
    the embedding stay near. By default the map, unless the embedding is flat or has two
    dimensions."""

    @property
    def shown(self) -> tuple[str, ...]:
        """The attributes that --show names."""
        return tuple(dict.fromkeys(filter(None, map(str.strip, (self.show or "").split(",")))))


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class EmbeddingOutput(Output):
    """Where and how to write an embedding."""

    word2vec: Annotated[bool, Parameter(name="--word2vec")] = False
    """Also write embedding.txt, in word2vec's text format."""


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class _AnyLayout:
    layout: Literal["hyperbolic", "neighbors", "taxonomy"] | None = None
    """How to arrange the points in disk.png: as a hyperbolic map, so that points that are near in
    the embedding stay near, or labels as their tree. By default the map, unless the embedding is
    flat or has two dimensions."""


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class LabelOutput(_AnyLayout, EmbeddingOutput):
    """Where and how to write the results of a model of labels."""


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class PlotOutput(_AnyLayout, NodeOutput):
    """Where and how to draw a model of any kind."""


@dataclass(frozen=True, kw_only=True)
class SettingFlags:
    """The base of a command's flags. A flag that is not given leaves its setting to the model."""

    random_state: int = 0
    n_jobs: int | None = None
    assignments: Annotated[list[str] | None, Parameter(name="--set", help=_SET_HELP)] = None

    def apply(self, *models: Any) -> list[str]:
        """Apply the given settings to the models that have them. Return those that none has."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        known = {one.name: one for model in models for one in settings_of(type(model))}
        for assignment in given.pop("assignments", []):
            name, sign, text = map(str.strip, assignment.partition("="))
            if not sign:
                raise InputError(f"--set takes NAME=VALUE, such as n_trees=1, not {assignment!r}.")
            if (name := name.replace("-", "_")) not in known:
                raise InputError(f"The model has no setting {name}. It has {', '.join(known)}.")
            given[name] = parsed_value(known[name], text)
        for model in models:
            own = given.keys() & model.get_params(deep=False).keys()
            model.set_params(**{name: given[name] for name in own})
        return sorted(given.keys() - known.keys())


def flags_of(*kinds: type, defaults: bool = True) -> Callable[[type[Declared]], type[Declared]]:
    """Give a subclass of `SettingFlags` a field for each setting of `kinds` that has a flag.

    The help shows a default only if all the kinds agree on it and `defaults` is true.
    """
    flagged = [one for kind in kinds for one in settings_of(kind) if one.metadata.get("flag")]

    def declare(group: type[Declared]) -> type[Declared]:
        for one in flagged:
            namesakes = [other for other in flagged if other.name == one.name]
            agreed = defaults and all(one.default == other.default for other in namesakes)
            group.__annotations__[one.name] = _flag(one, one.default if agreed else None)
            setattr(group, one.name, getattr(SettingFlags, one.name, None))
        return Parameter(name="*", group=_TRAINING)(dataclass(frozen=True, kw_only=True)(group))

    return declare


def _flag(declared: Field, default: Any) -> Any:
    """Return the annotation from which cyclopts makes the setting's flag."""
    names = declared.metadata["flag"].split()
    kind = alternatives(declared)[0]
    if isinstance(kind, Range | tuple):
        kind = kind.kind if isinstance(kind, Range) else Literal[kind]

    def check(_: Any, value: Any) -> None:
        if value is not None:
            checked_value(declared, value, names[0])

    help = help_of(declared) + ("" if default is None else f" By default, {str(default).lower()}.")
    negative = names[0].replace("--", "--no-", 1) if kind is bool else ()
    return Annotated[kind | None, Parameter(names, help=help, validator=check, negative=negative)]
