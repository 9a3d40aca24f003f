"""How each kind of model declares what it saves.

A kind is a class that can be saved. Its declaration gives it a stable name for files, and gives
each stored field a check of its type and shape. Shapes are written with named sizes, such as
"labels" or "features+1". The first field that mentions a size fixes its value, and all later fields
must agree. A subclass inherits the fields of its bases.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

Size = str | int
Sizes = dict[str, int]
# A check raises ValueError if the value does not fit. It also records the sizes that it fixes.
Check = Callable[[Any, Sizes], None]
Declared = TypeVar("Declared", bound=type)

ABSENT = object()


@dataclass(frozen=True)
class Schema:
    """The fields of a class, with the attribute that holds each, and rules that span fields."""

    checks: dict[str, Check] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    rules: tuple[Callable[[Any], bool], ...] = ()


KINDS: dict[str, type] = {}
_SCHEMAS: dict[type, Schema] = {}


def stored(
    name: str | None = None,
    /,
    *,
    rule: Callable[[Any], bool] | None = None,
    kept_in: dict[str, str] | None = None,
    **checks: Check,
) -> Callable[[Declared], Declared]:
    """Declare what a class saves. Names in a declaration never change once they are released.

    Args:
        name: The kind's name in files. A base class that is never saved itself needs none.
        rule: A further condition on the whole object.
        kept_in: Maps a field to its attribute, if that has been renamed in the code. By default,
            the field `weights` is the attribute `weights_` of an estimator, and `weights` of a
            dataclass.
        checks: The check of each field.
    """

    def declare(kind: Declared) -> Declared:
        base = schema_of(kind)
        ending = "_" if issubclass(kind, BaseEstimator) else ""
        attributes = {key: key + ending for key in checks} | (kept_in or {})
        rules = (*base.rules, rule) if rule else base.rules
        _SCHEMAS[kind] = Schema(base.checks | checks, base.attributes | attributes, rules)
        if name:
            KINDS[name] = kind
        return kind

    return declare


def schema_of(kind: type) -> Schema:
    """Return the declaration of a class, or of its nearest base that has one."""
    return next((_SCHEMAS[base] for base in kind.__mro__ if base in _SCHEMAS), Schema())


def check_fields(value: Any, sizes: Sizes) -> None:
    """Raise ValueError, naming the field, unless an object fits its declaration."""
    schema = schema_of(type(value))
    for name, check in schema.checks.items():
        try:
            check(vars(value).get(schema.attributes[name], ABSENT), sizes)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    _require(all(rule(value) for rule in schema.rules), "its parts do not fit together")


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _match(size: Size, found: int, sizes: Sizes) -> None:
    if isinstance(size, str):
        name, _, more = size.partition("+")
        size = sizes.setdefault(name, found - int(more or 0)) + int(more or 0)
    _require(found == size, f"a size is {found:,} where {size:,} is needed")


def plain(kind: type) -> Check:
    """Expect a Python value, such as a bool or a dictionary of scores."""
    return lambda value, _: _require(isinstance(value, kind), f"no {kind.__name__} is there")


def size(name: str) -> Check:
    """Expect a non-negative integer that equals the named size."""

    def check(value: Any, sizes: Sizes) -> None:
        plain(int)(value, sizes)
        _require(value >= 0, "a size is negative")
        _match(name, value, sizes)

    return check


def values(*shape: Size, types: tuple[Any, ...] = (np.generic,)) -> Check:
    """Expect an array of this shape, of any type unless `types` are given."""

    def check(value: Any, sizes: Sizes) -> None:
        plain(np.ndarray)(value, sizes)
        fits = value.dtype.isnative and issubclass(value.dtype.type, types)
        _require(fits, f"an array has the type {value.dtype}")
        _require(value.ndim == len(shape), f"an array has {value.ndim} axes")
        for wanted, found in zip(shape, value.shape, strict=True):
            _match(wanted, found, sizes)

    return check


def floats(*shape: Size) -> Check:
    """Expect an array of real numbers."""
    return values(*shape, types=(np.float32, np.float64))


def integers(*shape: Size, least: int | None = 0, below: str | None = None) -> Check:
    """Expect an integer array with values of at least `least` and below the named size `below`."""

    def check(value: Any, sizes: Sizes) -> None:
        values(*shape, types=(np.signedinteger,))(value, sizes)
        # A nested object may not know the size `below`. Its owner's check then runs this one again
        # with that size.
        too_large = below in sizes and np.any(value >= sizes[below])
        too_small = least is not None and np.any(value < least)
        _require(not (too_large or too_small), "a number is out of range")

    return check


def mask(*shape: Size, true: str | None = None) -> Check:
    """Expect a boolean array. `true` names the size that its number of True values must equal."""

    def check(value: Any, sizes: Sizes) -> None:
        values(*shape, types=(np.bool_,))(value, sizes)
        if true:
            _match(true, int(value.sum()), sizes)

    return check


def matrix(rows: Size, columns: Size) -> Check:
    """Expect a sparse matrix of real numbers. Reading the file has checked its indices."""

    def check(value: Any, sizes: Sizes) -> None:
        plain(csr_array)(value, sizes)
        floats("entries")(value.data, {})
        _match(rows, value.shape[0], sizes)
        _match(columns, value.shape[1], sizes)

    return check


def texts(count: Size | None = None) -> Check:
    """Expect a tuple of strings."""

    def check(value: Any, sizes: Sizes) -> None:
        plain(tuple)(value, sizes)
        _require(all(issubclass(kind, str) for kind in set(map(type, value))), "a name is no text")
        _match(len(value) if count is None else count, len(value), sizes)

    return check


def maybe(check: Check) -> Check:
    """Expect None, or what `check` expects."""
    return lambda value, sizes: None if value is None else check(value, sizes)


def either(first: Check, second: Check) -> Check:
    """Expect what one of two checks expects."""

    def check(value: Any, sizes: Sizes) -> None:
        try:
            first(value, sizes)
        except ValueError:
            second(value, sizes)

    return check


def optional(check: Check) -> Check:
    """Expect no such field at all, or what `check` expects."""
    return lambda value, sizes: None if value is ABSENT else check(value, sizes)


def part(kind: type, *shared: str, **renamed: str) -> Check:
    """Expect a nested stored object that shares some sizes with its owner.

    `shared` lists the sizes that have the same name in both. `renamed` maps the nested object's
    name for a size to the owner's name for it.
    """
    outer_of = {name: name for name in shared} | renamed

    def check(value: Any, sizes: Sizes) -> None:
        plain(kind)(value, sizes)
        own = {inner: sizes[outer] for inner, outer in outer_of.items() if outer in sizes}
        check_fields(value, own)
        sizes.update({outer: own[inner] for inner, outer in outer_of.items() if inner in own})

    return check


def each(check: Check, count: Size | None = None) -> Check:
    """Expect a list of at least one item."""

    def check_all(value: Any, sizes: Sizes) -> None:
        plain(list)(value, sizes)
        _require(value, "a list is empty")
        _match(len(value) if count is None else count, len(value), sizes)
        for item in value:
            check(item, sizes)

    return check_all


def named(check: Check) -> Check:
    """Expect a dictionary whose values each pass `check`. Each is checked independently."""

    def check_all(value: Any, sizes: Sizes) -> None:
        plain(dict)(value, sizes)
        for item in value.values():
            check(item, dict(sizes))

    return check_all
