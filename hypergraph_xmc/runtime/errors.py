"""The error and the warning that are addressed to users."""

import warnings


class InputError(ValueError):
    """A file, an array or a setting that cannot be used. The message says how to mend it."""


class InputWarning(UserWarning):
    """Input that was usable, but perhaps not in the way that its author meant."""


def warn(message: str) -> None:
    """Issue an `InputWarning`."""
    warnings.warn(message, InputWarning, stacklevel=3)
