"""`hxmc export`."""

from hypergraph_xmc.cli.job import start_addition
from hypergraph_xmc.cli.options import Output, ThreadsFlag, ZeroOrMore
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import stage


def export(
    model: str, /, *, seed: ZeroOrMore = 0, threads: ThreadsFlag = None, output: Output = Output()
) -> None:
    """Write a model's graph for Gephi, with its communities, positions and colours.

    Name the file with --out. Its ending, .gexf or .graphml, chooses the format.

    Args:
        model: A model.hxmc file, or the folder that holds it.
        seed: Has no effect, since a model always gives the same file.
    """
    from hypergraph_xmc.persistence.loading import load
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
