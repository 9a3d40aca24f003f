"""The types of settings. Each carries the range of values that it allows."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from numpy.random import Generator, RandomState

from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.checks import Range

Natural = Annotated[int, Range(int, 0)]
AtLeastOne = Annotated[int, Range(int, 1)]
AtLeastTwo = Annotated[int, Range(int, 2)]
Count = Annotated[int, Range(int, 1, limits.COUNT)]
Dimension = Annotated[int, Range(int, 1, limits.DIMENSIONS)]
Members = Annotated[int, Range(int, 1, limits.MEMBERS)]
Threads = Annotated[int, Range(int, -limits.THREADS, limits.THREADS)]
Positive = Annotated[float, Range(float, 0, closed="right")]
Weight = Annotated[float, Range(float, 0)]
Share = Annotated[float, Range(float, 0, 1, "left")]
GeometryName = Literal["poincare", "euclidean"]
Seed = Natural | RandomState | Generator | None
# Torch says best whether it knows a device.
Device = str | Any | None

if TYPE_CHECKING:
    Derived: TypeAlias = Any
else:
    # A default of None that a fit replaces by a value from the data, before anything reads it.
    Derived = None
