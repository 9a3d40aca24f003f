"""The classifiers by the names that `--model` takes."""

from importlib import import_module
from typing import Any

from hypergraph_xmc.runtime.errors import InputError, check_choice

# Each name's class in `hypergraph_xmc.classifiers`. Model files hold the latter.
MODELS = {
    "label-tree": "LabelTreeClassifier",
    "parabel": "Parabel",
    "plt": "ProbabilisticLabelTree",
    "hsm": "HierarchicalSoftmax",
    "popular": "PopularLabels",
    "hyperbolic-joint": "HyperbolicJoint",
    "hyperbolic-neighbors": "HyperbolicNeighbors",
    "dsnc": "DSNC",
    "ecoc": "ECOC",
    "atoms": "AtomsNetwork",
    "dismec": "DiSMEC",
    "pd-sparse": "PDSparse",
    "compressed-sensing": "CompressedSensing",
    "cplst": "CPLST",
    "leml": "LEML",
    "sleec": "SLEEC",
    "annexml": "AnnexML",
    "fastxml": "FastXML",
    "pfastrexml": "PfastreXML",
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
