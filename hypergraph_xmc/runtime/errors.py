"""The error and warning classes for problems with the user's input."""

import warnings
from collections.abc import Container, Iterable
from itertools import takewhile
from sys import _getframe
from traceback import walk_stack


class InputError(ValueError):
    """A file, an array or a setting that cannot be used. The message says how to fix it.

    Example:
        >>> import hypergraph_xmc as hx
        >>> try:
        ...     hx.Taxonomy(parents=[1, 0])
        ... except hx.InputError as error:
        ...     print(error)
        A taxonomy cannot have a cycle.
    """

    def lines(self) -> list[str]:
        """Return the message's lines. A line end within one comes from the user's data."""
        return [str(self)]


class InputWarning(UserWarning):
    """A warning that the input was usable, but perhaps not in the way that its author meant.

    Example:
        >>> import warnings
        >>> import hypergraph_xmc as hx
        >>> features = [[50_000, 1], [80_000, 2]]  # The first column would drown out the second.
        >>> with warnings.catch_warnings(action="error", category=hx.InputWarning):
        ...     try:
        ...         hx.LabelTreeClassifier().fit(features, [["a"], ["b"]])
        ...     except hx.InputWarning as warning:
        ...         print(str(warning).partition(":")[0])
        The features are on unlike scales
    """


class UnknownTextWarning(InputWarning):
    """Some texts have no term that the model knows."""


class NoteWarning(InputWarning):
    """A reader merged, skipped or assumed something. Commands print it as a note instead."""


def warn_of_notes(notes: Iterable[str], reported: Container[str] = ()) -> None:
    """Issue a reader's notes as warnings, apart from those that were `reported` before."""
    for note in notes:
        if note not in reported:
            warn(note, NoteWarning)


def warn(message: str, kind: type[InputWarning] = InputWarning) -> None:
    """Issue an `InputWarning`, which points at the line that called into this package."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(_getframe()))
    own = list(takewhile(lambda name: name.startswith("hypergraph_xmc."), modules))
    warnings.warn(message, kind, stacklevel=len(own) + 1)


def check_memory(error: BaseException) -> None:
    """Raise `MemoryError` if `error` came from a lack of memory, so that no file is blamed."""
    signs = "out of memory", "cannot allocate memory", "can't start new thread", "bad_alloc"
    if isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs):
        raise MemoryError(str(error)) from error
