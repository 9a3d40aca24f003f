"""The base class of every estimator."""

import numbers
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.persistence.model_file import write_model
from hypergraph_xmc.runtime.files import PathLike

# These describe the machine, not the model, so a file is the same wherever it was trained.
_MACHINE_SETTINGS = "n_jobs", "device"


class Estimator(BaseEstimator):
    """A scikit-learn estimator whose settings and fitted attributes can be saved."""

    def save(self, path: PathLike) -> None:
        """Write the fitted model to a file, or into a folder, for `hypergraph_xmc.load`."""
        check_is_fitted(self)
        write_model(self, path)

    def _stored_state(self) -> tuple[str, dict[str, Any], dict[str, Any]]:
        settings = self.get_params(deep=False)
        arguments = {name: settings[name] for name in settings if name not in _MACHINE_SETTINGS}
        if not isinstance(arguments.get("random_state"), numbers.Integral):
            arguments.pop("random_state", None)
        fitted = {name: value for name, value in sorted(vars(self).items()) if name.endswith("_")}
        return type(self).__name__, arguments, fitted
