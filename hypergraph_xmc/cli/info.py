"""`hxmc info` and `hxmc datasets`."""

from pathlib import Path
from typing import Any

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.options import AnyReading, Printing
from hypergraph_xmc.io.results.reports import as_json


def info(
    source: str, /, *, reading: AnyReading = AnyReading(), printing: Printing = Printing()
) -> None:
    """Describe a graph or a corpus, and its problems.

    Args:
        source: A file, or the name of a data set.
    """
    from hypergraph_xmc.cli import describing

    if reading.names_corpus(source):
        description = describing.describe_corpus(reading.corpus(source))
    else:
        description = describing.describe_graph(reading.graph(source))
    if printing.json:
        print(as_json(description))
        return
    remarks = [f"Note: {note}" for note in description.pop("notes")]
    if advice := description.pop("advice", None):
        remarks.append(advice)
    terminal.print_table(*terminal.score_table({"": description}))
    for remark in remarks:
        print(terminal.printable(remark))


def datasets(
    *, tutorials: Path | None = None, overwrite: bool = False, printing: Printing = Printing()
) -> None:
    """List the graphs and corpora that can be loaded by name.

    Args:
        tutorials: In place of the list, copy the files of the tutorials into this folder.
        overwrite: Let the tutorials' files replace other files of the same names.
    """
    if tutorials is None:
        _list_datasets(printing)
        return
    from hypergraph_xmc.io.datasets.corpora import copy_tutorial_files

    paths = list(map(str, copy_tutorial_files(tutorials, overwrite=overwrite)))
    print(as_json(paths) if printing.json else "\n".join(map(terminal.printable, paths)))


def _list_datasets(printing: Printing) -> None:
    from hypergraph_xmc.io.datasets.corpora import CORPORA
    from hypergraph_xmc.io.datasets.downloads import addresses, data_folder, find
    from hypergraph_xmc.io.datasets.graphs import GRAPHS

    entries: list[dict[str, Any]] = []
    for name, graph in GRAPHS.items():
        missing = [file for file in graph.files if not find(file)]
        status = "download" if all(file in addresses() for file in missing) else "not here"
        sizes = {"nodes": graph.nodes, "edges": graph.edges, "classes": graph.classes}
        about = {"status": status if missing else "ready", "credit": graph.credit}
        entries.append({"name": name, "kind": "graph"} | sizes | about)
    for name, corpus in CORPORA.items():
        ready = not corpus.local_files or any(map(find, corpus.local_files))
        sizes = {"train": corpus.train, "test": corpus.test, "labels": corpus.labels}
        about = {"status": "ready" if ready else "download", "credit": corpus.credit}
        entries.append({"name": name, "kind": "corpus"} | sizes | about)
    if printing.json:
        print(as_json(entries))
        return
    for kind in ("graph", "corpus"):
        listed = [entry for entry in entries if entry["kind"] == kind]
        keys = [key for key in listed[0] if key != "kind"]
        rows = ([terminal.formatted(key, entry[key]) for key in keys] for entry in listed)
        terminal.print_table([kind.capitalize(), *map(terminal.heading, keys[1:])], rows)
        print()
    print(terminal.printable(f"Data folder (HXMC_DATA): {data_folder()}"))
