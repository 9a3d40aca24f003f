"""Turning models, and the values in them, into JSON with numbered arrays, and back."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

from hypergraph_xmc.persistence.schema import KINDS, check_fields, schema_of
from hypergraph_xmc.persistence.shared_types import declare_shared_types
from hypergraph_xmc.runtime.errors import InputError

declare_shared_types()

# These describe the machine, not the model, so a file is the same wherever it was trained.
_MACHINE_SETTINGS = "n_jobs", "device"
_SCALARS = {type(None), bool, int, float, str}


class UnknownSubclassError(Exception):
    """A file holds a user's own subclass, which the running program has not defined."""


def stored_settings(model: BaseEstimator) -> dict[str, Any]:
    """Return the settings that a file keeps. A seed is kept only if it is a number."""
    settings = model.get_params(deep=False)
    if not isinstance(settings.get("random_state"), Integral):
        settings.pop("random_state", None)
    return {name: value for name, value in settings.items() if name not in _MACHINE_SETTINGS}


def is_cached(model: Any, name: str) -> bool:
    """Tell whether an attribute is a cached property, which can be recomputed."""
    return isinstance(getattr(type(model), name, None), cached_property)


def _fields(value: Any) -> dict[str, Any]:
    """Return the fields by their names in files. Fitted attributes that users add are kept too."""
    if isinstance(value, BaseEstimator):
        held = [
            name for name in [*vars(value)] if name.endswith("_") and not is_cached(value, name)
        ]
    else:
        held = [field.name for field in dataclasses.fields(value)]
    name_of = {attribute: name for name, attribute in schema_of(type(value)).attributes.items()}
    return {
        name_of.get(name, name.removesuffix("_")): getattr(value, name) for name in sorted(held)
    }


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _identity(kind: type) -> dict[str, str]:
    """Name the declared kind, and the user's subclass of it if there is one."""
    name_of = {declared: name for name, declared in KINDS.items()}
    base = next((base for base in kind.__mro__ if base in name_of), None)
    if base is None:
        raise InputError(f"A model file cannot hold a {kind.__name__}.")
    return {"kind": name_of[base]} | ({} if base is kind else {"subclass": _path(kind)})


def kind_of(model: object) -> str:
    """Return the name that files have for a model's class, or for the nearest base that has one."""
    return _identity(type(model))["kind"]


def encode(
    value: Any, keep: Callable[[np.ndarray], str], identity: Callable[[type], Any] = _identity
) -> Any:
    """Return the JSON of a value, in which an array has the name that `keep` gives it."""

    def item(inner: Any) -> Any:
        return inner if type(inner) in _SCALARS else encode(inner, keep, identity)

    def items(values: Sequence[Any]) -> list[Any]:
        # Most long sequences are lists of names, which need no recursive call per item.
        return list(values if {*map(type, values)} <= _SCALARS else map(item, values))

    def each(named: dict[str, Any]) -> dict[str, Any]:
        return {name: item(inner) for name, inner in named.items()}

    match value:
        case np.generic():
            return value.item()
        case None | int() | float() | str():
            return value
        case list():
            return items(value)
        case tuple():
            return {"tuple": items(value)}
        case dict():
            return {"dict": each(value)}
        case np.ndarray() if value.dtype == object:
            return {"objects": item(value.tolist())}
        case np.ndarray():
            array = np.ascontiguousarray(value)
            return {"array": keep(array), "shape": list(array.shape)}
        case csr_array():
            parts = [value.data, value.indices, value.indptr]
            return {"csr": item(parts), "shape": list(map(int, value.shape))}
        case BaseEstimator():
            settings = each(stored_settings(value))
            return identity(type(value)) | {"settings": settings, "fields": each(_fields(value))}
    if not dataclasses.is_dataclass(value):
        raise InputError(f"A model file cannot hold a {type(value).__name__}.")
    return identity(type(value)) | {"fields": each(_fields(value))}


@dataclasses.dataclass(frozen=True)
class Decoder:
    """Undoes `encode`. `class_of` maps the name of a kind to its class, or raises KeyError."""

    read_array: Callable[[str], np.ndarray]
    class_of: Callable[[str], type]

    def __call__(self, node: Any) -> Any:
        """Return the value. Every object in it has been checked against its declaration."""
        if not isinstance(node, list | dict):
            return node
        match node:
            case list():
                return list(map(self, node))
            case {"tuple": items}:
                return tuple(self(items))
            case {"dict": named}:
                return self._each(named)
            case {"objects": items}:
                return np.array(self(items), dtype=object)
            case {"array": name}:
                array = self.read_array(name)
                if list(array.shape) != node.get("shape", list(array.shape)):
                    raise ValueError(f"{name} has the wrong shape")
                return array
            case {"csr": parts, "shape": shape}:
                return _checked_matrix(*self(parts), shape=tuple(shape))
            case {"kind": kind, "fields": fields}:
                return self._built(
                    _subclass(self.class_of(kind), node.get("subclass")), node, fields
                )
        raise ValueError("it holds an unknown kind of value")

    def _each(self, named: dict[str, Any]) -> dict[str, Any]:
        return {name: self(item) for name, item in named.items()}

    def _built(self, kind: type, node: dict[str, Any], fields: dict[str, Any]) -> Any:
        attribute_of = schema_of(kind).attributes
        fields = self._each(fields)
        if not issubclass(kind, BaseEstimator):
            built = kind(**{attribute_of.get(name, name): fields[name] for name in fields})
        elif any(name.endswith("_") for name in fields):
            raise ValueError("it sets an attribute that is not a fitted one")
        else:
            built = kind(**self._each(node["settings"]))
            vars(built).update(
                {attribute_of.get(name, f"{name}_"): fields[name] for name in fields}
            )
        # An estimator that is another one's setting may never have been fitted.
        if fields:
            check_fields(built, {})
        return built


def _checked_matrix(
    data: np.ndarray, indices: np.ndarray, bounds: np.ndarray, *, shape: tuple[int, ...]
) -> csr_array:
    """Build a CSR array, and validate the indices that kernels use unchecked.

    SciPy alone would silently cast fractional indices and drop surplus entries.
    """
    if {indices.dtype.kind, bounds.dtype.kind} != {"i"} or bounds[-1] != len(indices):
        raise ValueError("a sparse matrix has wrong indices")
    matrix = csr_array((data, indices, bounds), shape=shape)
    matrix.check_format()
    if np.any(np.diff(bounds) < 0):
        raise ValueError("a sparse matrix has wrong indices")
    return matrix


def _descendants(kind: type[object]) -> Iterator[type]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


def _subclass(kind: type, path: str | None) -> type:
    """Find a user's subclass among those already defined. A file can never trigger an import."""
    if path is None:
        return kind
    if not (found := [child for child in _descendants(kind) if _path(child) == path]):
        raise UnknownSubclassError(path)
    return found[-1]
