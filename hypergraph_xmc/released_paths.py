"""Keeps the import paths of earlier releases working, for programs and for pickles."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Maps (old package, new package) to the modules that moved. `old:new` marks a renamed module.
_MOVES = {
    ("core", "data"): "corpus embedding graph label_tree ranking rows taxonomy",
    ("core", "persistence"): "estimator model_file",
    ("core", "runtime"): "settings",
    ("runtime", "parallel"): "cluster tasks:pool",
    ("io", "io.graphs"): "objects",
    ("io", "io.results"): "embedding_files",
    ("learning", "features"): "text_features:text",
    ("learning", "points"): "kmeans logistic mixture prototypes",
    ("embedding", "embedding.walks"): "walk_embedding:estimator",
    ("embedding", "embedding.ranking"): "ranking_embedding:estimator",
    ("workflows", "nodes"): "node_classifier",
    ("workflows", "labels"): "label_embedding",
    ("classifiers.trees", "classifiers.trees"): "hierarchical_softmax:hsm probabilistic_tree:plt",
}
_NEW_PATHS = {
    f"{__package__}.{old}.{move.split(':')[0]}": f"{__package__}.{new}.{move.split(':')[-1]}"
    for (old, new), moves in _MOVES.items()
    for move in moves.split()
}
_OLD_FOLDERS = f"{__package__}.core", f"{__package__}.learning"


def forward(module: str, *names: str) -> Callable[[str], Any]:
    """Return the `__getattr__` of a module from which some names have moved to `module`."""

    def attribute(wanted: str) -> Any:
        if wanted not in names:
            raise AttributeError(wanted)
        return getattr(import_module(module, __package__), wanted)

    return attribute


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        known = name in _NEW_PATHS or name in _OLD_FOLDERS
        return ModuleSpec(name, self, is_package=name in _OLD_FOLDERS) if known else None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in _NEW_PATHS:
            sys.modules[module.__name__] = import_module(_NEW_PATHS[module.__name__])


def install() -> None:
    """Register the import hook for the old paths. It comes last, so real modules take priority."""
    sys.meta_path.append(_Finder())
