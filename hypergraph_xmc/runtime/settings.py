"""Declaring the settings of estimators: each one's type, range, default and help text.

An estimator's constructor, its validation and its docstring are generated from these declarations,
as are the command-line flags, `--set` and `docs/settings.md`.
"""

import inspect
import textwrap
from dataclasses import MISSING, Field, dataclass, field, fields
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeVar,
    Union,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
)

from hypergraph_xmc.runtime.checks import Range
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.setting_types import Seed, Threads

Declared = TypeVar("Declared")


def setting(default: Any, help: str, *, flag: str = "") -> Any:
    """Declare a keyword-only setting. If `flag` is given, the training commands offer it."""
    return positional(default=default, help=help, flag=flag, kw_only=True)


def positional(*, default: Any, help: str, flag: str = "", kw_only: bool) -> Any:
    """Declare a setting that can be passed by position, if `kw_only` is False.

    The parameters are named `default` and `kw_only` because type checkers look for those names.
    """
    return field(default=default, kw_only=kw_only, metadata={"help": help, "flag": flag})


@dataclass(frozen=True)
class _Shared:
    group: type
    default: Any


def shared(group: type, default: Any = MISSING) -> Any:
    """Declare a setting as `group` declares the one of this name, or with another default.

    A group holds settings that several classes have, or that `--help` must show without importing
    an estimator.
    """
    return _Shared(group, default)


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(positional, field))
def with_settings(kind: type[Declared]) -> type[Declared]:
    """Give a class the constructor that scikit-learn expects, and list its settings in its help.

    A subclass can override just the default of an inherited setting, by assigning a plain value.
    The help text and the flag are inherited.
    """
    inherited = {one.name: one for base in kind.__mro__[:0:-1] for one in settings_of(base)}
    for name in inspect.get_annotations(kind).keys() & vars(kind).keys():
        default, base = vars(kind)[name], inherited.get(name)
        if isinstance(default, _Shared):
            base = next(one for one in settings_of(default.group) if one.name == name)
            default = base.default if default.default is MISSING else default.default
        if base and not isinstance(default, Field):
            setattr(
                kind, name, field(default=default, kw_only=base.kw_only, metadata=base.metadata)
            )
    summary = inspect.cleandoc(kind.__doc__ or "")
    kind = dataclass(eq=False, repr=False, kw_only=True)(kind)
    wrap = textwrap.TextWrapper(96, " " * 4, " " * 8).fill
    lines = [wrap(f"{one.name}: {help_of(one)}") for one in settings_of(kind)]
    kind.__doc__ = "\n".join([summary, "", "Args:", *lines])
    return kind


def settings_of(kind: type) -> list[Field]:
    """Return the declarations of a class, with the positional ones first."""
    declared = getattr(kind, "__dataclass_fields__", {})
    return sorted(declared.values(), key=lambda one: one.kw_only)


def help_of(declared: Field) -> str:
    """Return a setting's help. A user's own setting may have none."""
    return declared.metadata.get("help", "")


def alternatives(declared: Field) -> list[Any]:
    """Return the alternatives that a setting's type allows: ranges, tuples of strings, classes."""
    kind = declared.type
    found = list[Any]()
    for one in get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]:
        if get_origin(one) is Annotated:
            found.append(get_args(one)[1])
        else:
            found.append(get_args(one) if get_origin(one) is Literal else one)
    return found


def allowed(declared: Field) -> str:
    """Say in words what a setting may be."""
    plain = {NoneType: "None", bool: "true or false", str: "a name"}

    def words(one: Any) -> str:
        if isinstance(one, type):
            return plain.get(one, f"{'an' if one.__name__[0] in 'AEIOU' else 'a'} {one.__name__}")
        return f"one of {', '.join(one)}" if isinstance(one, tuple) else str(one)

    return ", or ".join(words(one) for one in alternatives(declared) if one is not Any)


def checked_value(declared: Field, value: Any, name: str = "") -> Any:
    """Validate a value and return it, with numbers converted to Python's `int` or `float`.

    `name` replaces the setting's own name in the error message.
    """
    for one in alternatives(declared):
        if isinstance(one, Range):
            if value in one:
                return one.kind(value)
        elif isinstance(one, tuple):
            if isinstance(value, str) and value in one:
                return value
        elif one is bool:
            if value in (True, False):
                return bool(value)
        elif one in (Any, int, float) or not isinstance(one, type) or isinstance(value, one):
            return value
    raise InputError(f"{name or declared.name} must be {allowed(declared)}; got {value!r}.")


def parsed_value(declared: Field, text: str) -> Any:
    """Parse and validate a setting's value from command-line text, such as 3, 0.5, true or none."""
    words = {"true": True, "false": False, "none": None, "null": None}
    for parse in (int, float, lambda word: words[word.lower()]):
        try:
            return checked_value(declared, parse(text))
        except (KeyError, ValueError):
            continue
    return checked_value(declared, text)


def check_settings(model: Any) -> None:
    """Refuse any setting that its declaration does not allow."""
    for one in settings_of(type(model)):
        checked_value(one, getattr(model, one.name))


def checked(kind: type[Declared], model: Any) -> Declared:
    """Check all settings of a model, and return a copy of those that its base `kind` declares."""
    check_settings(model)
    own = fields(cast(Any, kind))
    return kind(**{one.name: checked_value(one, getattr(model, one.name)) for one in own})


@with_settings
class RunSettings:
    """The settings shared by all estimators that use random numbers."""

    random_state: Seed = setting(
        None, "The random seed. The same seed gives the same result.", flag="--seed"
    )
    n_jobs: Threads | None = setting(None, "Threads to use. By default, all.", flag="--threads")
