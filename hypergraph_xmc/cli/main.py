"""The list of commands, and how each kind of failure ends the program."""

import io
import os
import shlex
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from cyclopts import App, CycloptsError, Parameter

from hypergraph_xmc import __version__
from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.classify import classify
from hypergraph_xmc.cli.communities import communities, cut
from hypergraph_xmc.cli.compare import compare
from hypergraph_xmc.cli.embed import embed, score
from hypergraph_xmc.cli.evaluate import evaluate
from hypergraph_xmc.cli.export import export
from hypergraph_xmc.cli.info import datasets, info
from hypergraph_xmc.cli.labels import labels
from hypergraph_xmc.cli.links import links
from hypergraph_xmc.cli.models import nearest, place
from hypergraph_xmc.cli.plot import plot
from hypergraph_xmc.cli.predict import predict
from hypergraph_xmc.cli.serve import serve
from hypergraph_xmc.cli.train import train
from hypergraph_xmc.cli.tree import tree
from hypergraph_xmc.cli.update import update
from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.errors import InputError

_USER_MISTAKE = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_TERMINATED = 143
_TAKE_NO_INPUT = "--", "--out", "--label-separator", "--center", "--weight"

app = App(
    name="hxmc",
    help="Communities, label taxonomies and label trees in the Poincaré ball.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS: list[Callable[..., None]] = [
    communities,
    cut,
    update,
    classify,
    links,
    embed,
    labels,
    train,
    predict,
    evaluate,
    serve,
    compare,
    tree,
    plot,
    export,
    score,
    place,
    nearest,
    info,
    datasets,
]
for order, command in enumerate(_COMMANDS):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # A console may lack some characters.
            stream.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), pipes.remembering(), _stopping_gently():
            warnings.showwarning = lambda message, *_, **__: terminal.tell(f"Warning: {message}")
            app(_with_standard_input(arguments), exit_on_error=False, print_error=False)
    except CycloptsError as error:
        error.verbose = False
        return _fail(f"{error} See --help.")
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:  # As when the output goes to `head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        return _fail(f"{error.filename or 'The output'}: {error.strerror or error}.")
    except MemoryError:
        return _fail("This job needs more memory than the machine has. Try smaller settings.")
    except KeyboardInterrupt as error:
        terminal.tell("Interrupted.")
        return _TERMINATED if isinstance(error, _Terminated) else _INTERRUPTED
    return 0


def _with_standard_input(arguments: Sequence[str] | None) -> list[str]:
    """Spell out each lone hyphen that stands for a file, which cyclopts would take for a flag."""
    given = sys.argv[1:] if arguments is None else arguments
    words = shlex.split(given) if isinstance(given, str) else list(given)
    return [
        pipes.STANDARD_INPUT if word == "-" and before not in _TAKE_NO_INPUT else word
        for before, word in zip(["--", *words], words, strict=False)
    ]


class _Terminated(KeyboardInterrupt):
    """SIGTERM has arrived."""


@contextmanager
def _stopping_gently() -> Iterator[None]:
    """Let SIGTERM clean up as Ctrl-C does."""

    def stop(*_: object) -> None:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _fail(message: str) -> int:
    terminal.tell(f"Error: {message}")
    return _USER_MISTAKE
