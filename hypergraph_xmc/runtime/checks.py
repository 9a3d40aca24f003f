"""Checks of single values, whose messages say what is allowed."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from hypergraph_xmc.runtime.errors import InputError


@dataclass(frozen=True)
class Range:
    """The whole or real numbers between two bounds. `closed` says which bounds belong to it."""

    kind: type[int] | type[float]
    least: float
    most: float | None = None
    closed: Literal["both", "left", "right"] = "both"

    def __contains__(self, value: Any) -> bool:
        is_whole = isinstance(value, Integral)
        is_real = self.kind is float and isinstance(value, Real) and math.isfinite(value)
        is_number = (is_whole or is_real) and not isinstance(value, bool)
        most = math.inf if self.most is None else self.most
        open_end = {"both": None, "left": most, "right": self.least}[self.closed]
        return bool(is_number and self.least <= value <= most and value != open_end)

    def __str__(self) -> str:
        noun = "a whole number" if self.kind is int else "a number"
        if self.most is None:
            return f"{noun} {'above' if self.closed == 'right' else 'of at least'} {self.least}"
        upper = "the limit of " if self.kind is int else "below " * (self.closed == "left")
        return f"{noun} from {self.least:,} to {upper}{self.most:,}"

    def check(self, name: str, value: Any) -> Any:
        """Return the value called `name` as a plain number, if it lies in the range."""
        if value not in self:
            raise InputError(f"{name} must be {self}, not {value!r}.")
        return self.kind(value)


def check_integer(name: str, value: object, minimum: int, maximum: int | None = None) -> int:
    """Return the value called `name` if it is a whole number within the bounds."""
    return Range(int, minimum, maximum).check(name, value)


def check_real(name: str, value: object, *, positive: bool = False) -> float:
    """Return the value called `name` if it is finite and not negative, nor zero if `positive`."""
    return Range(float, 0, closed="right" if positive else "both").check(name, value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return the value called `name` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")
    return value
