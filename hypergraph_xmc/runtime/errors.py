"""The error and the warning that are addressed to users."""

import warnings


class InputError(ValueError):
    """A file, an array or a setting that cannot be used. The message says how to mend it."""


class InputWarning(UserWarning):
    """Input that was usable, but perhaps not in the way that its author meant."""


class UnknownTextWarning(InputWarning):
    """Some texts have no term that the model knows."""


def warn(message: str, kind: type[InputWarning] = InputWarning) -> None:
    """Issue an `InputWarning`."""
    warnings.warn(message, kind, stacklevel=3)


def check_memory(error: BaseException) -> None:
    """Raise a `MemoryError` if that is behind an error, so that no file gets the blame."""
    signs = "out of memory", "cannot allocate memory", "can't start new thread", "bad_alloc"
    if isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs):
        raise MemoryError(str(error)) from error
