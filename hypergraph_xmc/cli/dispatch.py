"""Running a command, and turning each kind of failure into a message and an exit status."""

import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from hypergraph_xmc import __version__
from hypergraph_xmc.cli import terminal
from hypergraph_xmc.cli.commands import COMMANDS, HELP, PURPOSE
from hypergraph_xmc.cli.importing import import_scikit_learn
from hypergraph_xmc.runtime import pipes
from hypergraph_xmc.runtime.errors import InputError, NoteWarning

_USER_MISTAKE = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_TERMINATED = 143
_TAKE_NO_INPUT = "--", "--out", "--label-separator", "--center", "--weight", "--node-separator"


def app_of(names: Iterable[str]) -> App:
    """Return the parser of some commands."""
    app = App(
        name="hxmc",
        help=PURPOSE,
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, name in enumerate(names):
        module = import_module(f"{__package__}.{COMMANDS[name][0]}")
        app.command(getattr(module, name), sort_key=order)
    return app


def run(words: list[str]) -> int:
    """Run the command in the argument list `words`, and return the exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # A console may lack some characters.
            stream.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), pipes.caching(), _sigterm_as_interrupt():
            warnings.simplefilter("ignore", NoteWarning)
            warnings.showwarning = lambda message, *_, **__: terminal.print_message(
                f"Warning: {message}"
            )
            app = app_of(words[:1] if words[0] in COMMANDS else COMMANDS)
            if set(HELP).isdisjoint(words):
                import_scikit_learn()
            with _telling_columns(quiet="--quiet" in words):
                app(_with_standard_input(words), exit_on_error=False, print_error=False)
    except CycloptsError as error:
        error.verbose = False
        return _fail(f"{error} See --help.")
    except InputError as error:
        return _fail(*error.lines())
    except BrokenPipeError:  # As when the output goes to `head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        return _fail(f"{error.filename or 'The output'}: {error.strerror or error}.")
    except MemoryError:
        return _fail("This job needs more memory than the machine has. Try smaller settings.")
    except KeyboardInterrupt as error:
        terminal.print_message("Interrupted.")
        return _TERMINATED if isinstance(error, _Terminated) else _INTERRUPTED
    return 0


def _with_standard_input(words: list[str]) -> list[str]:
    """Replace a `-` that stands for a file with /dev/stdin, since cyclopts takes it for a flag."""
    return [
        pipes.STANDARD_INPUT if word == "-" and before not in _TAKE_NO_INPUT else word
        for before, word in zip(["--", *words], words, strict=False)
    ]


class _Terminated(KeyboardInterrupt):
    """SIGTERM has arrived."""


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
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


class _Lines(logging.Handler):
    """Prints each line once, although a stream is read in many parts."""

    def __init__(self) -> None:
        super().__init__()
        self._print = cache(terminal.print_message)

    def emit(self, record: logging.LogRecord) -> None:
        self._print(record.getMessage())


@contextmanager
def _telling_columns(*, quiet: bool) -> Iterator[None]:
    """Print what the readers log, which is the role of each column."""
    log, handler = logging.getLogger("hypergraph_xmc"), _Lines()
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


def _fail(message: str, *more: str) -> int:
    for line in f"Error: {message}", *more:
        terminal.print_message(line)
    return _USER_MISTAKE
