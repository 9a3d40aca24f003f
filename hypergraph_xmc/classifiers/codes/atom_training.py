"""Training one Atoms Network."""

import math
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hypergraph_xmc.classifiers.descent import descent

_ATOM_PACE, _PRUNINGS = 0.15, 12


def redundancy(atoms: Tensor) -> Tensor:
    """Return the mean product of two different columns of labels × atoms, per label."""
    pairs = max(1, atoms.shape[1] * (atoms.shape[1] - 1))
    return (atoms.sum(dim=1).square() - atoms.square().sum(dim=1)).mean() / pairs


def train_atoms(
    settings: dict[str, Any],
    features: sparse.csr_array,
    labels: sparse.csr_array,
    random: np.random.Generator,
) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
    """Return the fields of a `Dictionary`."""
    half, rate, sparsity = settings["n_components"], settings["learning_rate"], settings["sparsity"]
    shares, signs = (
        (labels.sum(axis=0) + 0.5) / (labels.shape[0] + 1),
        np.array([1, -1], np.float32).repeat(half),
    )
    with descent(random, settings["device"]) as run:
        selectors = run.table(features.shape[1] + 1, 2 * half, 0.1, rate)
        atoms = run.table(labels.shape[1], 2 * half, 0.05, _ATOM_PACE * rate)
        biases = run.table(labels.shape[1], 1, 0, _ATOM_PACE * rate)
        selectors.values[-1], biases.values[:, 0] = -2, run.tensor(np.log(shares / (1 - shares)))
        atoms.values.abs_()
        prunings = 0
        for rows, batch in run.batches(features, settings["epochs"], settings["dropout"]):
            chances, candidates = (
                run.product(batch, selectors).sigmoid(),
                run.candidates(labels[rows], shares),
            )
            own = run.rows(atoms, candidates.labels).relu()
            logits = (run.sample(chances) * run.tensor(signs)) @ own.T + run.rows(
                biases, candidates.labels
            ).T
            run.step(
                candidates.cross_entropy(logits).mean()
                + settings["sparsity_weight"]
                * (own.mean(dim=0) - (1 - sparsity)).relu().square().sum()
                + settings["selection_weight"]
                * (chances.mean(dim=1) - settings["selection"]).square().mean()
                + settings["redundancy_weight"]
                * (redundancy(own[:, :half]) + redundancy(own[:, half:]))
            )
            # The share of zeros rises until 60% of the run; the rest lets the survivors adapt.
            if prunings < min(_PRUNINGS, int(run.done / 0.6 * _PRUNINGS)):
                prunings += 1
                _prune(atoms.values, sparsity * (1 - (1 - prunings / _PRUNINGS) ** 3))
        _prune(atoms.values, sparsity)
    return (
        selectors.numpy(),
        sparse.csr_array((atoms.numpy().clip(0) * signs).T),
        biases.numpy()[:, 0],
    )


def _prune(values: Tensor, share: float) -> None:
    if count := math.ceil(share * values.numel()):
        values.masked_fill_(values <= torch.kthvalue(values.ravel(), count).values, 0)
