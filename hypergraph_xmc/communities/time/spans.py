"""Cutting the times of a log into slices of a given span."""

import re
import warnings
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.node_table import is_missing
from hypergraph_xmc.runtime.errors import InputError

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_MONTHS = {"mo": 1, "y": 12}
_SPAN = re.compile(r"(\d*\.?\d+(?:e[-+]?\d+)?) ?([a-z]*)")
_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.]+)?")
# A quotient such as 0.3 / 0.1 must not fall just short of a whole number.
_ROUNDING = 1e-9


class Span(NamedTuple):
    """A length of time. Without a unit, it is measured as the times are."""

    length: float
    unit: str

    @classmethod
    def of(cls, given: str | float) -> "Span":
        """Read a span such as `1h`, `7d` or `20`."""
        found = _SPAN.fullmatch(str(given).strip().lower())
        length, unit = (float(found[1]), found[2]) if found else (0, "")
        is_whole = unit not in _MONTHS or length % 1 == 0
        if not (0 < length < 1e18 and unit in ("", *_SECONDS, *_MONTHS) and is_whole):
            raise InputError(
                f"{given!r} is no span. Give a plain number above 0, or one with a unit, such as "
                "30s, 15min, 1h, 7d, 2w, 3mo or 1y. Months and years must be whole."
            )
        return cls(length, unit)

    def slices_of(self, column: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return the slice of each time, and when each starts. Empty slices are left out."""
        if missing := np.count_nonzero(is_missing(column)):
            raise InputError(f"Edges without a time: {missing:,}. Complete them, or drop them.")
        is_dated = column.dtype == object
        if is_dated and not self.unit:
            raise InputError(
                f"The times are like {column[0]!r}, so the span needs a unit, as in 1d."
            )
        times, is_dated = _seconds(column) if is_dated else (column.astype(float), False)
        if not np.isfinite(times).all():
            raise InputError("A time is infinite.")
        if self.unit in _MONTHS:
            count = int(self.length) * _MONTHS[self.unit]
            months = times.astype("M8[s]").astype("M8[M]").astype(np.int64) // count * count
            starts = months.astype("M8[M]").astype("M8[s]").astype(float)
        else:
            step, day = self.length * _SECONDS.get(self.unit, 1), _SECONDS["d"]
            origin = times.min() // day * day if is_dated else 0
            starts = origin + np.floor((times - origin) / step + _ROUNDING) * step
        starts, slices = np.unique(starts, return_inverse=True)
        if len(starts) < 2:
            advice = " Times that are numbers count as seconds." * (
                bool(self.unit) and not is_dated
            )
            raise InputError(f"All edges fall into one slice. Give a shorter span.{advice}")
        return slices, _names(starts, is_dated, column[0])


def _seconds(column: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return dates as seconds since 1970, or times of day as seconds since midnight."""
    import pandas as pd

    places, texts = pd.factorize(column)
    if all(map(_CLOCK.fullmatch, texts)):
        texts = [text + ":00" * (text.count(":") == 1) for text in texts]
        return pd.to_timedelta(texts).total_seconds().to_numpy()[places], False
    readings = [pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")]
    if readings[0].isna().any():
        with warnings.catch_warnings(action="ignore"):
            readings += [
                pd.to_datetime(texts, dayfirst=is_day_first, utc=True, errors="coerce")
                for is_day_first in (False, True)
                if not re.match(r"\d{4}", texts[0]) or not is_day_first
            ]
    if not (whole := [dates for dates in readings if not dates.isna().any()]):
        wrong = texts[min(readings, key=lambda dates: dates.isna().sum()).isna()][0]
        raise InputError(f"The time {wrong!r} is no number, and no date like the others.")
    if len(doubtful := texts[whole[0] != whole[-1]]):
        raise InputError(
            f"In the time {doubtful[0]!r}, either the day or the month may come first. Write the "
            "dates as 2024-12-31."
        )
    return (whole[0] - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy()[places], True


def _names(starts: np.ndarray, is_dated: bool, sample: object) -> tuple[str, ...]:
    """Write the starts as the log writes its times: as numbers, dates or times of day."""
    if not isinstance(sample, str):
        return tuple(f"{start:.15g}" for start in starts)
    moments = np.round(starts * 1000).astype("M8[ms]")
    units = ("D",) * is_dated + ("m", "s", "ms")
    unit = next(unit for unit in units if np.all(moments == moments.astype(f"M8[{unit}]")))
    texts = np.datetime_as_string(moments.astype(f"M8[{unit}]")).tolist()
    return tuple(text.replace("T", " ") if is_dated else text.partition("T")[2] for text in texts)
