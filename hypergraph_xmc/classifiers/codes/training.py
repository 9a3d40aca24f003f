"""Training the networks of `DSNC`, `MLP` and `AtomsNetwork`. Only `fit` needs torch."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hypergraph_xmc.classifiers.descent import Candidates, descent, smoothed_shares

_DECODER_PACE = 0.1
_ATOM_PACE = 0.15
_PRUNINGS = 12


def structure_loss(
    chances: Tensor, truth: Tensor, intra_weight: float, inter_weight: float
) -> Tensor:
    """Return the loss that moves codes together if they share a label, and apart if they do not.

    This is equations 3.5 and 3.6 of the thesis over all pairs in a batch, divided by the number of
    bits.
    """
    squares = chances.square().sum(dim=1)
    gaps = (squares[:, None] + squares - 2 * chances @ chances.T) / chances.shape[1]
    related = truth.float() @ truth.float().T > 0
    intra = related & ~torch.eye(len(gaps), dtype=torch.bool, device=gaps.device)
    inter = ~related
    drawing = intra_weight * intra / intra.sum().clamp_min(1)
    parting = inter_weight * inter / inter.sum().clamp_min(1)
    return (gaps * (drawing - parting)).sum()


def reinforced(logits: Tensor, bits: Tensor, losses: Tensor) -> Tensor:
    """Return a surrogate loss whose gradient is the REINFORCE estimate.

    `bits` holds two samples of each code, and the loss of each is the baseline for the other.
    """
    surprises = binary_cross_entropy_with_logits(logits.expand_as(bits), bits, reduction="none")
    log_chances = -surprises.sum(dim=-1)
    return (losses + (losses - losses.flip(0)).detach() * log_chances).mean()


def train_codes(
    settings: dict[str, Any],
    features: csr_array,
    labels: csr_array,
    exclusive: bool,
    random: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the encoder, features × bits, and the decoder, labels × bits. Each ends in a bias."""
    width, rate = settings["n_components"], settings["learning_rate"]
    shares = smoothed_shares(labels)
    structure = settings["intra_weight"], settings["inter_weight"]
    with descent(random, settings["device"]) as run:
        encoder = run.table(features.shape[1] + 1, width, 0.1, rate)
        decoder_rate = _DECODER_PACE * rate * (200 / width) ** 0.5
        decoder = run.table(labels.shape[1], width + 1, 0.1, decoder_rate)
        decoder.values[:, -1] = run.tensor(np.log(shares / (1 - shares)))

        def loss(rows: np.ndarray, batch: csr_array) -> Tensor:
            logits = run.product(batch, encoder)
            chances = logits.sigmoid()
            candidates = run.candidates(labels[rows], shares)
            losses = partial(_losses, run.rows(decoder, candidates.labels), candidates, exclusive)
            if settings["estimator"] is None:
                return losses(chances).mean()
            if settings["estimator"] == "reinforce":
                bits = torch.stack([run.sample(chances), run.sample(chances)]).detach()
                fit = reinforced(logits, bits, torch.stack([losses(draw) for draw in bits]))
            else:
                fit = losses(run.sample(chances)).mean()
            return fit + structure_loss(chances, candidates.truth, *structure)

        run.minimise(features, settings, loss)
    return encoder.numpy(), decoder.numpy()


def _losses(decoder: Tensor, candidates: Candidates, exclusive: bool, bits: Tensor) -> Tensor:
    logits = (bits - 0.5) @ decoder[:, :-1].T + decoder[:, -1]
    if not exclusive:
        return candidates.cross_entropy(logits)
    all_labels = (logits + candidates.weights.log() * ~candidates.truth).logsumexp(dim=1)
    return all_labels - (logits * candidates.truth).sum(dim=1)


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
