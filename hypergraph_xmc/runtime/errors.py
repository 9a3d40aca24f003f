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
