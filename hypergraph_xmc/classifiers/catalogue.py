"""The classifiers by the names that `--model` takes."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.errors import InputError

_LISTING = ast.parse(Path(__file__).with_name("__init__.pyi").read_text("utf-8"))
# Each name's class in `hypergraph_xmc.classifiers`. A classifier is named after its file.
MODELS = {"label-tree": "LabelTreeClassifier"} | {
    line.module.rpartition(".")[2].replace("_", "-"): line.names[0].name
    for line in _LISTING.body
    if isinstance(line, ast.ImportFrom) and line.module and line.module not in ("base", "catalogue")
}


def make_classifier(name: str, **settings: Any) -> Any:
    """Return the unfitted classifier of that name.

    Example:
        >>> make_classifier("parabel", n_trees=1)
        Parabel(n_trees=1)
    """
    model = getattr(import_module(__package__), MODELS[check_choice("model", name, MODELS)])()
    if unknown := settings.keys() - (known := model.get_params(deep=False)):
        raise InputError(f"{name} has no setting {min(unknown)}. It has {', '.join(known)}.")
    return model.set_params(**settings)
