"""The base class of every estimator."""

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from hypergraph_xmc.persistence.model_file import stored_kind, write_model
from hypergraph_xmc.persistence.schema import KINDS
from hypergraph_xmc.persistence.values import is_cached, kind_of
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import PathLike, model_path
from hypergraph_xmc.runtime.publishing import writing

_SCIKIT_LEARN_STATE = "_metadata_request", "_sklearn_output_config"


class Estimator(BaseEstimator):
    """A scikit-learn estimator whose settings and fitted attributes can be saved."""

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the fitted model to a file, or into a folder, for `hypergraph_xmc.load`.

        It replaces a model of the same kind, but any other file only with `overwrite=True`.
        """
        check_is_fitted(self)
        if type(self) not in KINDS.values():
            self._check_subclass()
        file, kind = model_path(path), kind_of(self)
        # A model states its own kind, so one that came without its ledger can be saved again.
        overwrite = overwrite or (file.is_file() and stored_kind(file) == kind)
        with writing(file, overwrite=overwrite, kind=kind) as temporary:
            write_model(self, temporary)

    def _check_subclass(self) -> None:
        """Refuse a user's subclass whose file would lack something that it has learnt."""
        unfitted = type(self)(**self.get_params(deep=False))
        for name in sorted(vars(self).keys() - vars(unfitted).keys() - {*_SCIKIT_LEARN_STATE}):
            if not (name.endswith("_") or is_cached(self, name)):
                raise InputError(
                    f"This {type(self).__name__} cannot be saved, because its attribute {name} "
                    "would be lost. End the names of fitted attributes with an underscore."
                )
