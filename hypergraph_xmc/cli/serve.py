"""`hxmc serve`."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.options import OneOrMore, Printing, ThreadsFlag
from hypergraph_xmc.serving import entry


class _TerminalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "Note" if record.levelno < logging.WARNING else "Warning"
        for line in f"{kind}: {self.format(record)}".splitlines():
            terminal.print_message(line)


@contextmanager
def _showing_the_log(quiet: bool) -> Iterator[None]:
    log, handler = logging.getLogger(entry.__package__), _TerminalHandler()
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    log.addHandler(handler)
    log.propagate = False  # The command's own handler would print each line again.
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.propagate = True


def serve(
    *models: str,
    host: str = entry.HOST,
    port: int = entry.PORT,
    allow_origin: list[str] | None = None,
    allow_host: list[str] | None = None,
    feedback: str | None = None,
    max_request_bytes: OneOrMore = entry.REQUEST_BYTES,
    threads: ThreadsFlag = None,
    printing: Printing = Printing(),
) -> None:
    """Suggest labels over HTTP, with Annif's REST API and a page to label texts.

    Args:
        models: Folders that hold a classifier of texts. A folder's name is its project's id.
        host: The address to listen on. By default, only this machine can connect.
        port: The port to listen on, or 0 for any free one.
        allow_origin: Another site whose pages may read the answers, such as https://example.org,
            or * for all. It can be repeated.
        allow_host: A name to answer under besides localhost, IP addresses and --host, or * for
            all. It can be repeated.
        feedback: A corpus to append the corrections to, from the page and from Annif's learn
            route: a .csv or .tsv file, or else JSON lines. Without it, nothing is written.
        max_request_bytes: Larger requests are refused.
    """

    def announce(url: str, projects: list[str]) -> None:
        if printing.json:
            print(json.dumps({"url": url, "projects": projects}), flush=True)
        else:
            print(terminal.printable(f"Serving {', '.join(projects)} at {url}"), flush=True)

    with _showing_the_log(printing.quiet):
        entry.serve(
            models,
            host=host,
            port=port,
            allow_origin=allow_origin or (),
            allow_host=allow_host or (),
            feedback=feedback,
            max_request_bytes=max_request_bytes,
            n_jobs=threads,
            on_ready=announce,
        )
