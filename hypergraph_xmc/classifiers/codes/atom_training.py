"""Training one Atoms Network."""

import math
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy.sparse import csr_array
from torch import Tensor

from hypergraph_xmc.classifiers.descent import descent, smoothed_shares

_ATOM_PACE = 0.15
_PRUNINGS = 12


def redundancy(atoms: Tensor) -> Tensor:
    """Return the mean inner product of two different atoms, divided by the number of labels.

    `atoms` is a labels × atoms matrix.
    """
    pairs = max(1, atoms.shape[1] * (atoms.shape[1] - 1))
    return (atoms.sum(dim=1).square() - atoms.square().sum(dim=1)).mean() / pairs


def train_atoms(
    settings: dict[str, Any], features: csr_array, labels: csr_array, random: Generator
) -> tuple[np.ndarray, csr_array, np.ndarray]:
    """Return the fields of a `Dictionary`."""
    half, rate, sparsity = settings["n_components"], settings["learning_rate"], settings["sparsity"]
    shares = smoothed_shares(labels)
    signs = np.array([1, -1], np.float32).repeat(half)
    with descent(random, settings["device"]) as run:
        selectors = run.table(features.shape[1] + 1, 2 * half, 0.1, rate)
        atoms = run.table(labels.shape[1], 2 * half, 0.05, _ATOM_PACE * rate)
        biases = run.table(labels.shape[1], 1, 0, _ATOM_PACE * rate)
        selectors.values[-1], biases.values[:, 0] = -2, run.tensor(np.log(shares / (1 - shares)))
        atoms.values.abs_()
        prunings = 0

        def loss(rows: np.ndarray, batch: csr_array) -> Tensor:
            chances = run.product(batch, selectors).sigmoid()
            candidates = run.candidates(labels[rows], shares)
            own = run.rows(atoms, candidates.labels).relu()
            selected = run.sample(chances) * run.tensor(signs)
            logits = selected @ own.T + run.rows(biases, candidates.labels).T
            fit = candidates.cross_entropy(logits).mean()
            density = (own.mean(dim=0) - (1 - sparsity)).relu().square().sum()
            selection = (chances.mean(dim=1) - float(settings["selection"])).square().mean()
            overlap = redundancy(own[:, :half]) + redundancy(own[:, half:])
            total = fit + settings["sparsity_weight"] * density
            total = total + settings["selection_weight"] * selection
            return total + settings["redundancy_weight"] * overlap

        def prune_if_due() -> None:
            # Pruning ends at 60% of the run, so that the remaining weights have time to adapt.
            nonlocal prunings
            if prunings < min(_PRUNINGS, int(run.done / 0.6 * _PRUNINGS)):
                prunings += 1
                _prune(atoms.values, sparsity * (1 - (1 - prunings / _PRUNINGS) ** 3))

        run.minimise(features, settings, loss, prune_if_due)
        _prune(atoms.values, sparsity)
    signed = csr_array((atoms.numpy().clip(0) * signs).T)
    return selectors.numpy(), signed, biases.numpy()[:, 0]


def _prune(values: Tensor, share: float) -> None:
    if count := math.ceil(share * values.numel()):
        values.masked_fill_(values <= torch.kthvalue(values.ravel(), count).values, 0)
