"""The commands that show a saved model: `hxmc plot`, `export` and `tree`."""

import sys
from typing import Any, Literal

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.job import start_addition
from hypergraph_xmc.cli.options import Output, PlotOutput, Printing, ThreadsFlag, ZeroOrMore
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage


def plot(
    model: str,
    /,
    *more: str,
    figure: Literal[
        "disk", "levels", "timeline", "mixture", "regions", "tree", "losses", "mean-rank"
    ] = "disk",
    format: Literal["png", "svg", "pdf"] = "png",
    color: Literal["community", "class", "branch", "frequency", "degree", "none"] | None = None,
    color_by: str | None = None,
    names: ZeroOrMore | None = None,
    center: str | None = None,
    no_edges: bool = False,
    threads: ThreadsFlag = None,
    output: PlotOutput = PlotOutput(),
) -> None:
    """Draw a saved model.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        more: Further models for --figure mean-rank, which plots mean rank against dimension.
        figure: What to draw. The disk is also written as an interactive HTML page.
        format: The image format. To write a single file, name it instead, as in --out disk.svg.
        color: What colours stand for. By default, what the model found.
        color_by: The node attribute that colours stand for.
        names: How many of the most important points to name.
        center: The name of the point to move to the middle.
        no_edges: Draw no edges.
    """
    from hypergraph_xmc.persistence.model_file import load
    from hypergraph_xmc.plots.colouring import Attribute
    from hypergraph_xmc.plots.figures import save_curves, save_levels, save_timeline

    if more and figure != "mean-rank":
        raise InputError("Only --figure mean-rank takes several models.")
    if color and color_by:
        raise InputError("Give --color or --color-by, not both.")
    files = [f"{figure}.{format}", *["disk.html"] * (figure == "disk")]
    named = None
    if output.out and (ending := output.out.suffix.lower()) in (".png", ".svg", ".pdf", ".html"):
        if ending == ".html" and figure != "disk":
            raise InputError("Only the disk comes as a page.")
        files = [named := output.out.name]
    with start_addition("plot", output, named, model, *more) as job:
        if figure in ("losses", "mean-rank", "levels", "timeline"):
            job.claim(*files)
        else:
            job.claim(figures=files)
        with stage("reading"):
            models = [load(path) for path in (model, *more)]
        job.check_shown(getattr(models[0], "graph_", None))
        if figure in ("losses", "mean-rank"):
            save_curves(figure, models, job.path(files[0]))
        elif figure in ("levels", "timeline"):
            (save_levels if figure == "levels" else save_timeline)(models[0], job.path(files[0]))
        else:
            options = {
                "color": Attribute(color_by) if color_by else color,
                "names": names,
                "center": center,
                "edges": not no_edges,
            }
            job.draw(models[0], files, threads, figure, **options)
        job.keep_metrics({}, {"figure": figure})
    job.report_table(["Figure"], [[job.folder / name] for name in files])


def export(
    model: str, /, *, seed: ZeroOrMore = 0, threads: ThreadsFlag = None, output: Output = Output()
) -> None:
    """Write a model's graph for Gephi, with its communities, positions and colours.

    Name the file with --out. Its ending, .gexf or .graphml, chooses the format.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        seed: Has no effect, since a model always gives the same file.
    """
    from hypergraph_xmc.persistence.model_file import load
    from hypergraph_xmc.plots.export import ENDINGS, export

    named = None
    if output.out and not output.out.is_dir():
        if output.out.suffix.lower() not in ENDINGS:
            raise InputError(f"--out must end in {' or '.join(ENDINGS)}, unlike {output.out}.")
        named = output.out.name
    with start_addition("export", output, named, model) as job:
        job.claim(name := named or "graph.gexf")
        with stage("reading"):
            fitted = load(model)
        with stage("writing"):
            export(fitted, job.path(name), n_jobs=threads)
        job.keep_metrics({"nodes": fitted.graph_.n_nodes, "edges": fitted.graph_.n_edges}, {})
    job.report_table(["File"], [[job.folder / name]])


def tree(
    model: str,
    /,
    *,
    format: Literal["text", "json", "newick", "napkinxc"] = "text",
    depth: ZeroOrMore | None = None,
    member: ZeroOrMore = 0,
    printing: Printing = Printing(),
) -> None:
    """Print a model's label tree, to read or to export.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        format: The output format. text is an outline to read, and the others are for programs.
        depth: The number of levels that the outline shows. By default, all.
        member: Which tree to print if the model has several, counting from 0.
    """
    from hypergraph_xmc.data.names import is_plain_integer, visible
    from hypergraph_xmc.io.results import tree_files
    from hypergraph_xmc.persistence.model_file import load

    fitted = load(model)
    chosen, importances, ids = _tree_of(fitted, member, model)
    if printing.json or format == "json":
        print(tree_files.tree_json(chosen))
    elif format == "napkinxc":
        numbers = ids if all(map(is_plain_integer, ids)) else range(len(ids))
        print(tree_files.tree_napkinxc(chosen, list(map(int, numbers))))
    elif format == "newick":
        text = tree_files.tree_newick(chosen)
        shown = terminal.printable(text) if sys.stdout.isatty() else visible(text)
        sys.stdout.buffer.write(f"{shown}\n".encode(errors="backslashreplace"))
    else:
        for line in tree_files.tree_outline(chosen, importances, depth):
            print(terminal.printable(line))


def _tree_of(model: Any, member: int, path: str) -> tuple[Any, Any, tuple[str, ...]]:
    """Return the tree, with the importance and the id of each label."""
    from hypergraph_xmc.classifiers.trees.base import TreeClassifier
    from hypergraph_xmc.labels.label_embedding import LabelEmbedding
    from hypergraph_xmc.labels.tree_builder import build_label_tree

    if isinstance(model, LabelEmbedding):
        return build_label_tree(model.taxonomy_), -model.taxonomy_.depths, model.taxonomy_.names
    if not isinstance(model, TreeClassifier):
        raise InputError(f"{path} holds a {type(model).__name__}, which has no label tree.")
    if member >= len(model.trees_):
        raise InputError(f"--member must be below {len(model.trees_)}, the number of trees.")
    return model.trees_[member].named(model.label_names_), model.label_counts_, model.label_ids_
