"""The autograd engine: large batches on any torch device."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from hypergraph_xmc import losses
from hypergraph_xmc.embedding.engines.protocol import ALL, Selection
from hypergraph_xmc.embedding.engines.torch_table import TorchTable, checked_device, torch_threads
from hypergraph_xmc.embedding.walks.settings import WalkSettings
from hypergraph_xmc.sampling.schedule import BucketedPairs

# So many pairs share their negatives.
_GROUP = 16
_STEPS_PER_RUN = 1500
_SMALLEST_BATCH, _LARGEST_BATCH_CELLS = 2048, 1 << 26


class TorchBatches:
    """Cuts pairs into batches on a device, and draws negatives there."""

    def __init__(
        self,
        negative_weights: np.ndarray,
        size: float,
        device: str | None,
        random: np.random.Generator,
    ) -> None:
        self.device, self._size = checked_device(device), max(size, _SMALLEST_BATCH)
        self._generator = torch.Generator(self.device).manual_seed(int(random.integers(2**63)))
        # Integers keep small weights apart on devices that have no float64.
        cumulative = np.cumsum(negative_weights) / negative_weights.sum() * 2**52
        self._cumulative = torch.tensor(cumulative.astype(np.int64), device=self.device)

    def of(self, pairs: BucketedPairs) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield the two ends of each batch, shaped groups × pairs in a group."""
        whole = torch.from_numpy(pairs.pairs).to(self.device)
        count = math.ceil(len(whole) / self._size)
        for start in range(count):
            # A stride spreads each batch over all buckets and walks.
            batch = whole[start::count].long()
            group = min(_GROUP, len(batch))
            grouped = batch[: len(batch) - len(batch) % group].view(group, -1, 2).transpose(0, 1)
            yield grouped[..., 0], grouped[..., 1]

    def negatives(self, groups: int, count: int) -> Tensor:
        """Draw rows, shaped groups × 1 × count."""
        draws = torch.randint(
            2**52 - 2**32, (groups, 1, count), generator=self._generator, device=self.device
        )
        return torch.searchsorted(self._cumulative, draws)


def batch_size(total_pairs: float, cells_per_pair: int) -> float:
    """Return the largest batch that still leaves the run enough steps, within bounded memory."""
    return min(total_pairs / _STEPS_PER_RUN, _LARGEST_BATCH_CELLS / cells_per_pair)


class TorchEngine:
    """An `Engine` that differentiates the functions in `hypergraph_xmc.losses`."""

    def __init__(self, settings: WalkSettings, batches: TorchBatches, threads: int) -> None:
        self._settings, self._batches, self._threads = settings, batches, threads

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        kind = self._settings.geometry, self._settings.optimizer, self._batches.device
        self._nodes, self._contexts = TorchTable(nodes, *kind), TorchTable(contexts, *kind)

    def nodes(self, rows: Selection = ALL) -> np.ndarray:
        return self._nodes.numpy(rows)

    def contexts(self, rows: Selection = ALL) -> np.ndarray:
        return self._contexts.numpy(rows)

    def first_order(self, edges: BucketedPairs, rate: float) -> None:
        geometry, scale = self._settings.geometry, self._settings.scale
        with torch_threads(self._threads):
            for ends in self._batches.of(edges):
                selection, points = self._nodes.select(*ends)
                # Dividing by scale² turns the unit ball's gradient into the scaled ball's.
                (
                    losses.first_order_loss(*points, geometry=geometry, scale=scale) / scale**2
                ).backward()
                self._nodes.descend(selection, rate)

    def second_order(self, pairs: BucketedPairs, rate: float) -> None:
        geometry, scale = self._settings.geometry, self._settings.scale
        with torch_threads(self._threads):
            for rows, partners in self._batches.of(pairs):
                drawn = self._batches.negatives(len(rows), self._settings.negatives)
                own, (nodes,) = self._nodes.select(rows)
                others, (contexts, negatives) = self._contexts.select(partners, drawn)
                loss = losses.second_order_loss(
                    nodes, contexts, negatives, geometry=geometry, scale=scale
                )
                (loss / scale**2).backward()
                self._nodes.descend(own, rate)
                self._contexts.descend(others, rate)

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        tensor = self._nodes.points.new_tensor
        with torch.enable_grad():
            selection, (points,) = self._nodes.select(
                torch.arange(rows.start, rows.stop, device=self._batches.device)
            )
            # The pulls hold the step size and 1 / σ² already.
            sigmas = tensor(np.ones(len(means)))
            losses.community_loss(
                points, tensor(means), sigmas, tensor(pulls), geometry=self._settings.geometry
            ).backward()
        self._nodes.descend_plainly(selection)
