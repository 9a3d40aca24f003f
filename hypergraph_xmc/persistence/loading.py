"""`load`: a saved model of any kind."""

from importlib import import_module
from typing import Any

from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.persistence.model_file import read_model
from hypergraph_xmc.persistence.schema import KINDS
from hypergraph_xmc.runtime.files import PathLike

# Between them, these modules import every kind that is not a multi-label classifier.
_MODULES = (
    "communities.community_embedding",
    "nodes.node_classifier",
    "nodes.links.predictor",
    "labels.label_embedding",
    "classifiers.base",
)


def class_of(kind: str) -> type:
    """Return the class for the name of a kind, importing as few modules as possible."""
    classifiers = import_module("hypergraph_xmc.classifiers")
    if kind in classifiers.MODELS:
        return getattr(classifiers, classifiers.MODELS[kind])
    for module in _MODULES:
        if kind not in KINDS:
            import_module(f"hypergraph_xmc.{module}")
    return KINDS[kind]


def load(path: PathLike, *, mmap: bool | None = None) -> Any:
    """Load a model from a `model.hxmc` file, or from the folder that holds one.

    Loading verifies the file's checksums, and never runs code from it. The model is read into
    memory, whatever `mmap` says, so the file may be replaced or deleted while the model is in use.
    """
    return read_model(path, class_of, accept=check_is_fitted)
