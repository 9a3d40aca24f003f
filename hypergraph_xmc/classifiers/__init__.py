"""Multi-label classifiers. `__init__.pyi` lists them; each is imported on first use."""

from importlib import import_module
from typing import Any

import lazy_loader

_listed, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
# The default classifier is built on the others' parts, so it lives above them, in `tagging`.
__all__ += ["LabelTreeClassifier"]


def __getattr__(name: str) -> Any:
    if name == "LabelTreeClassifier":
        return getattr(import_module("hypergraph_xmc"), name)
    return _listed(name)


def __dir__() -> list[str]:
    return __all__
