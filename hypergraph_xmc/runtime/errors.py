"""The error and the warning that are addressed to users."""

import math
import numbers
import warnings
from collections.abc import Collection


class InputError(ValueError):
    """A file, an array or a setting that cannot be used. The message says how to mend it."""


class InputWarning(UserWarning):
    """Input that was usable, but perhaps not in the way that its author meant."""


def warn(message: str) -> None:
    """Issue an `InputWarning`."""
    warnings.warn(message, InputWarning, stacklevel=3)


def check_integer(name: str, value: object, minimum: int, maximum: int | None = None) -> int:
    """Return the setting `name` if it is a whole number within the bounds."""
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < minimum:
        raise InputError(f"{name} must be at least {minimum}, not {value}.")
    if maximum is not None and int(value) > maximum:
        raise InputError(f"{name} is {value}, above the limit of {maximum:,}.")
    return int(value)


def check_real(name: str, value: object, *, positive: bool = False) -> float:
    """Return the setting `name` if it is finite and not negative, nor zero if `positive`."""
    number = float(value) if isinstance(value, numbers.Real) else math.nan
    if not math.isfinite(number) or number < 0 or (positive and number == 0):
        bound = "above 0" if positive else "of 0 or more"
        raise InputError(f"{name} must be a finite number {bound}, not {value!r}.")
    return number


def check_flag(name: str, value: object) -> bool:
    """Return the setting `name` if it is true or false."""
    if value not in (True, False):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return the setting `name` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")
    return value
