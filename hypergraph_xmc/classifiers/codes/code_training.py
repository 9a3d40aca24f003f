"""Training DSNC's encoder and decoder."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hypergraph_xmc.classifiers.descent import Candidates, descent
from hypergraph_xmc.runtime import progress

_DECODER_PACE = 0.1


def structure_loss(
    chances: Tensor, truth: Tensor, intra_weight: float, inter_weight: float
) -> Tensor:
    """Return equations 3.5 and 3.6 per bit, over the pairs of a batch."""
    squares = chances.square().sum(dim=1)
    gaps = (squares[:, None] + squares - 2 * chances @ chances.T) / chances.shape[1]
    related = truth.float() @ truth.float().T > 0
    intra, inter = related & ~torch.eye(len(gaps), dtype=torch.bool, device=gaps.device), ~related
    return (
        gaps
        * (
            intra_weight * intra / intra.sum().clamp_min(1)
            - inter_weight * inter / inter.sum().clamp_min(1)
        )
    ).sum()


def reinforced(logits: Tensor, bits: Tensor, losses: Tensor) -> Tensor:
    """Return a loss whose gradient is REINFORCE's, for two draws that are each other's baseline."""
    log_chances = -binary_cross_entropy_with_logits(
        logits.expand_as(bits), bits, reduction="none"
    ).sum(dim=-1)
    return (losses + (losses - losses.flip(0)).detach() * log_chances).mean()


def train_codes(
    settings: dict[str, Any],
    features: sparse.csr_array,
    labels: sparse.csr_array,
    exclusive: bool,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the encoder, features × bits, and the decoder, labels × bits. Each ends in a bias."""
    width, rate = settings["n_components"], settings["learning_rate"]
    shares = (labels.sum(axis=0) + 0.5) / (labels.shape[0] + 1)
    with (
        descent(random, settings["device"]) as run,
        progress.stage("training", labels.shape[0] * settings["epochs"]) as report,
    ):
        encoder = run.table(features.shape[1] + 1, width, 0.1, rate)
        decoder = run.table(
            labels.shape[1], width + 1, 0.1, _DECODER_PACE * rate * (200 / width) ** 0.5
        )
        decoder.values[:, -1] = run.tensor(np.log(shares / (1 - shares)))
        for rows, batch in run.batches(features, settings["epochs"], settings["dropout"]):
            logits, candidates = run.product(batch, encoder), run.candidates(labels[rows], shares)
            chances, own = logits.sigmoid(), run.rows(decoder, candidates.labels)
            if settings["estimator"] == "reinforce":
                bits = torch.stack([run.sample(chances), run.sample(chances)]).detach()
                loss = reinforced(
                    logits,
                    bits,
                    torch.stack([_losses(draw, own, candidates, exclusive) for draw in bits]),
                )
            else:
                loss = _losses(run.sample(chances), own, candidates, exclusive).mean()
            run.step(
                loss
                + structure_loss(
                    chances, candidates.truth, settings["intra_weight"], settings["inter_weight"]
                )
            )
            report(len(rows))
    return encoder.numpy(), decoder.numpy()


def _losses(bits: Tensor, decoder: Tensor, candidates: Candidates, exclusive: bool) -> Tensor:
    logits = (bits - 0.5) @ decoder[:, :-1].T + decoder[:, -1]
    if not exclusive:
        return candidates.cross_entropy(logits)
    return (logits + candidates.weights.log() * ~candidates.truth).logsumexp(dim=1) - (
        logits * candidates.truth
    ).sum(dim=1)
