"""Estimators whose settings are fields, each with a type that says how to check it."""

from dataclasses import dataclass, field, fields
from functools import partial
from typing import Annotated, Any, Literal, TypeVar, cast, dataclass_transform, get_args, get_origin

from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import (
    InputError,
    check_choice,
    check_flag,
    check_integer,
    check_real,
)

Kind = TypeVar("Kind", bound=type)


def _check_share(name: str, value: object) -> None:
    if check_real(name, value) >= 1:
        raise InputError(f"{name} is a share, from 0 to below 1; got {value}.")


Count = Annotated[int, partial(check_integer, minimum=1, maximum=limits.COUNT)]
Dimension = Annotated[int, partial(check_integer, minimum=1, maximum=limits.DIMENSIONS)]
Members = Annotated[int, partial(check_integer, minimum=1, maximum=limits.MEMBERS)]
Positive = Annotated[float, partial(check_real, positive=True)]
Weight = Annotated[float, check_real]
Share = Annotated[float, _check_share]
GeometryName = Literal["poincare", "euclidean"]


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
def with_settings(kind: Kind) -> Kind:
    """Give an estimator the constructor that scikit-learn expects, from its fields."""
    return cast(Kind, dataclass(eq=False, repr=False, kw_only=True)(kind))


def check_settings(estimator: Any) -> None:
    """Refuse any setting that its type does not allow."""
    for setting in fields(estimator):
        kind, value = setting.type, getattr(estimator, setting.name)
        optional = type(None) in get_args(kind)
        if value is not None or not optional:
            _check(setting.name, get_args(kind)[0] if optional else kind, value)


def _check(name: str, kind: Any, value: object) -> None:
    if kind is bool:
        check_flag(name, value)
    elif get_origin(kind) is Literal:
        check_choice(name, value, get_args(kind))
    elif get_origin(kind) is Annotated:
        get_args(kind)[1](name, value)
