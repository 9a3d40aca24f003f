"""`annotate`: writing communities, levels and the map into an AnnData object."""

from typing import Any

import numpy as np

from hypergraph_xmc.communities.community_embedding import CommunityEmbedding
from hypergraph_xmc.io.tables.table import is_instance
from hypergraph_xmc.plots.export import look_of
from hypergraph_xmc.plots.palette import GREY, as_text
from hypergraph_xmc.runtime.errors import InputError, warn


def annotate(
    cells: Any, model: CommunityEmbedding | None = None, *, key: str = "hxmc"
) -> CommunityEmbedding:
    """Write the communities of an AnnData object's cells into it, where scanpy's plots find them.

    `obs[key]` gets the communities, `obs[key + "_level1"]` and so on the levels, and
    `obs[key + "_probability"]` the probabilities. `obsm["X_" + key]` gets the places on the disk,
    and `uns` the colours and the verdict. A cell without a community gets a missing value.

    Args:
        cells: The AnnData object, which is changed.
        model: A model that has all these cells, by name. By default one is fitted, with seed 0.
        key: The name under which the results stand. Earlier results of that name are replaced.

    Returns:
        The model.
    """
    import pandas as pd

    if not is_instance(cells, "anndata", "AnnData"):
        raise InputError(f"annotate needs an AnnData object, and not a {type(cells).__name__}.")
    model = CommunityEmbedding(random_state=0).fit(cells) if model is None else model
    rows, look = model.embedding_.rows(list(cells.obs_names)), look_of(model, model.n_jobs)
    levels = enumerate(model.labels_by_level(), 1)
    found = {key: model.labels_} | {f"{key}_level{number}": labels for number, labels in levels}
    for stale in cells.uns.get(key, {}).get("columns", ()):
        cells.obs.drop(columns=stale, inplace=True, errors="ignore")
        cells.uns.pop(f"{stale}_colors", None)
    for name, labels in found.items():
        ids = np.unique(labels[rows][labels[rows] >= 0])
        codes = np.where(labels[rows] < 0, -1, np.searchsorted(ids, labels[rows]))
        cells.obs[name] = pd.Categorical.from_codes(codes, list(map(str, ids)))
    colours = np.full(model.labels_.max() + 2, GREY)
    colours[model.labels_] = as_text(np.column_stack([look[part] for part in "rgb"]))
    cells.uns[f"{key}_colors"] = colours[cells.obs[key].cat.categories.astype(int)].tolist()
    cells.obs[f"{key}_probability"] = model.shares_.max(axis=1).toarray()[rows]
    cells.obsm[f"X_{key}"] = np.column_stack([look["x"], look["y"]])[rows]
    verdict = {"significant": bool(model.significant_), "continuum": bool(model.continuum_)}
    cells.uns[key] = verdict | {"columns": [*found]}
    for remark in model.remarks():
        warn(remark)
    return model
