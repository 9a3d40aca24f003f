"""The types of settings. Each carries the range of values that it allows."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from numpy.random import Generator, RandomState

from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.checks import Range

Natural = Annotated[int, Range(int, 0)]
AtLeastOne = Annotated[int, Range(int, 1)]
AtLeastTwo = Annotated[int, Range(int, 2)]
Count = Annotated[int, Range(int, 1, limits.COUNT)]
Buckets = Annotated[int, Range(int, 1, limits.FEATURES)]
Dimension = Annotated[int, Range(int, 1, limits.DIMENSIONS)]
Members = Annotated[int, Range(int, 1, limits.MEMBERS)]
Threads = Annotated[int, Range(int, -limits.THREADS, limits.THREADS)]
Positive = Annotated[float, Range(float, 0, closed="right")]
Weight = Annotated[float, Range(float, 0)]
Share = Annotated[float, Range(float, 0, 1, "left")]
Power = Annotated[float, Range(float, 0, 1)]
GeometryName = Literal["poincare", "euclidean"]
Seed = Natural | RandomState | Generator | None
# Any value is accepted here, because torch validates device names itself.
Device = str | Any | None

if TYPE_CHECKING:
    Derived: TypeAlias = Any
else:
    # The type of a None default that `fit` replaces with a value derived from the data. Type
    # checkers see `Any`, because the code only reads the setting after it has been replaced.
    Derived = None
