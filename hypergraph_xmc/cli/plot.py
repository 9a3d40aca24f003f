"""`hxmc plot`."""

from typing import Literal

from hypergraph_xmc.cli.job import start_addition
from hypergraph_xmc.cli.options import NodeOutput, ThreadsFlag, ZeroOrMore
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage


def plot(
    model: str,
    /,
    *more: str,
    figure: Literal["disk", "levels", "mixture", "regions", "tree", "losses", "mean-rank"] = "disk",
    format: Literal["png", "svg", "pdf"] = "png",
    color: Literal["community", "class", "branch", "frequency", "degree", "none"] | None = None,
    color_by: str | None = None,
    layout: Literal["neighbors", "taxonomy"] | None = None,
    names: ZeroOrMore | None = None,
    center: str | None = None,
    no_edges: bool = False,
    threads: ThreadsFlag = None,
    output: NodeOutput = NodeOutput(),
) -> None:
    """Draw a saved model.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        more: Further models for --figure mean-rank, which plots mean rank against dimension.
        figure: What to draw. The disk is also written as an interactive HTML page.
        format: The image format. To write a single file, name it instead, as in --out disk.svg.
        color: What colours stand for. By default, what the model found.
        color_by: The node attribute that colours stand for.
        layout: How to arrange the points: neighbors keeps near points near, and taxonomy draws
            labels as their tree. For a model of labels, the default is taxonomy.
        names: How many of the most important points to name.
        center: The name of the point to move to the middle.
        no_edges: Draw no edges.
    """
    from hypergraph_xmc.persistence.loading import load
    from hypergraph_xmc.plots.colouring import Attribute
    from hypergraph_xmc.plots.figures import save_curves, save_levels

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
        if figure in ("losses", "mean-rank", "levels"):
            job.claim(*files)
        else:
            job.claim(figures=files)
        with stage("reading"):
            models = [load(path) for path in (model, *more)]
        job.check_shown(getattr(models[0], "graph_", None))
        if figure in ("losses", "mean-rank"):
            save_curves(figure, models, job.path(files[0]))
        elif figure == "levels":
            save_levels(models[0], job.path(files[0]))
        else:
            options = {
                "color": Attribute(color_by) if color_by else color,
                "names": names,
                "center": center,
                "edges": not no_edges,
            }
            job.draw(models[0], files, threads, figure, layout, **options)
        job.keep_metrics({}, {"figure": figure})
    job.report_table(["Figure"], [[job.folder / name] for name in files])
