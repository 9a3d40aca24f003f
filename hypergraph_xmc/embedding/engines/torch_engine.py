"""The autograd engine: large batches on any torch device."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from hypergraph_xmc import losses
from hypergraph_xmc.embedding.engines.protocol import ALL, Engine, RowChoice, scale_of
from hypergraph_xmc.embedding.engines.torch_table import TorchTable, checked_device, torch_threads
from hypergraph_xmc.embedding.sampling.pairs import Chunk
from hypergraph_xmc.embedding.sampling.schedule import BucketedPairs
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.embedding.settings import EmbeddingSettings, is_adaptive
from hypergraph_xmc.parallel.pool import Pool

# From the rows of a batch's ends and negatives, and from their points, to its loss.
BatchLoss = Callable[[list[Tensor], list[Tensor]], Tensor]

# In ranking, a row's update in one batch is capped at this many times its mean step.
_MOST_STEPS = 32
# This many pairs share their negatives.
_GROUP = 16
_STEPS_PER_RUN = 1500
_SMALLEST_BATCH, _LARGEST_BATCH_CELLS = 2048, 1 << 26


class TorchEngine:
    """Trains on given pairs by differentiating the functions in `hypergraph_xmc.losses`."""

    def __init__(
        self,
        settings: EmbeddingSettings,
        negative_weights: np.ndarray,
        total_pairs: float,
        dimension: int,
        random: Generator,
        threads: int,
    ) -> None:
        self._settings, self._threads = settings, threads
        self._scale = scale_of(settings)
        self._device = checked_device(settings.device)
        self._generator = torch.Generator(self._device).manual_seed(int(random.integers(2**63)))
        # Use the largest batch that leaves the run enough steps and stays within the memory bound.
        largest = _LARGEST_BATCH_CELLS / ((settings.negatives + 2) * dimension)
        self._batch_size = max(min(total_pairs / _STEPS_PER_RUN, largest), _SMALLEST_BATCH)
        # Integers preserve small weights on devices that have no float64.
        cumulative = np.cumsum(negative_weights) / negative_weights.sum() * 2**52
        self._cumulative = torch.tensor(cumulative.astype(np.int64), device=self._device)
        self._nodes = self._contexts = self._table(np.empty((0, dimension)))

    def load(self, nodes: np.ndarray, contexts: np.ndarray) -> None:
        self._nodes, self._contexts = self._table(nodes), self._table(contexts)

    def nodes(self, rows: RowChoice = ALL) -> np.ndarray:
        return self._nodes.numpy(rows)

    def contexts(self, rows: RowChoice = ALL) -> np.ndarray:
        return self._contexts.numpy(rows)

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        return self.nodes(), self.contexts()

    def descend_on_edges(self, edges: BucketedPairs, rate: float) -> None:
        self._descend(edges, self._nodes, 0, self._in_scaled_metric(losses.first_order_loss), rate)

    def descend_on_pairs(self, pairs: BucketedPairs, rate: float) -> None:
        loss = self._in_scaled_metric(losses.second_order_loss)
        self._descend(pairs, self._contexts, self._settings.negatives, loss, rate)

    def community(self, rows: slice, means: np.ndarray, pulls: np.ndarray) -> None:
        tensor = self._nodes.points.new_tensor
        # The pulls hold the step size and 1 / σ² already.
        mixture = tensor(means), tensor(np.ones(len(means))), tensor(pulls)
        with torch.enable_grad():
            moving = torch.arange(rows.start, rows.stop, device=self._device)
            selection, (points,) = self._nodes.select(moving)
            losses.community_loss(points, *mixture, geometry=self._settings.geometry).backward()
        self._nodes.descend_plainly(selection)

    def rank(self, points: np.ndarray, edges: BucketedPairs, bits: np.ndarray, rate: float) -> None:
        """Train points in place on the ranking loss. `bits` are those of `ranking_engine.Links`."""
        settings = self._settings
        linked = torch.from_numpy(bits).to(self._device)

        def loss(rows: list[Tensor], ends: list[Tensor]) -> Tensor:
            own, drawn = rows[0][..., None], rows[2]
            rivals = (
                (linked[own, drawn >> 3] >> (drawn & 7)) & 1 == 0 if len(bits) else own != drawn
            )
            geometry = settings.geometry
            return losses.ranking_loss(*ends, rivals=rivals, geometry=geometry, scale=self._scale)

        # The optimiser keeps its state until the dimension changes.
        if self._nodes.points.shape != points.shape:
            self._nodes = self._table(points)
        self._nodes.points.copy_(torch.from_numpy(points))
        # In the scaled metric, gradients shrink by scale², and Adam's unit step by scale.
        rate /= self._scale if is_adaptive(settings.optimizer) else self._scale**2
        self._descend(edges, self._nodes, settings.negatives, loss, rate, _MOST_STEPS * rate)
        points[:] = self._nodes.numpy()

    def _table(self, points: np.ndarray) -> TorchTable:
        return TorchTable(points, self._settings.geometry, self._settings.optimizer, self._device)

    def _in_scaled_metric(self, loss: Callable[..., Tensor]) -> BatchLoss:
        """Divide a loss by scale², which turns the unit ball's gradient into the scaled ball's."""
        geometry, scale = self._settings.geometry, self._scale
        return lambda _, ends: loss(*ends, geometry=geometry, scale=scale) / scale**2

    def _descend(
        self,
        pairs: BucketedPairs,
        partners: TorchTable,
        negatives: int,
        loss: BatchLoss,
        rate: float,
        mean_rate: float = 0.5,
    ) -> None:
        """Take a step per batch. Second ends and negatives lie in the table `partners`."""
        with torch_threads(self._threads):
            for rows in self._batches(pairs, negatives):
                parts = {self._nodes: rows[:1], partners: rows[1:]}
                parts = {self._nodes: rows} if partners is self._nodes else parts
                taken = {table: table.select(*own) for table, own in parts.items()}
                loss(rows, [end for _, ends in taken.values() for end in ends]).backward()
                for table, (selection, _) in taken.items():
                    table.descend(selection, rate, mean_rate)

    def _batches(self, pairs: BucketedPairs, negatives: int) -> Iterator[list[Tensor]]:
        """Yield both ends, as groups × pairs, and any negatives, as groups × 1 × negatives."""
        whole = torch.from_numpy(pairs.pairs).to(self._device)
        count = math.ceil(len(whole) / self._batch_size)
        for start in range(count):
            # A stride spreads each batch over all buckets and walks.
            batch = whole[start::count].long()
            group = min(_GROUP, len(batch))
            grouped = batch[: len(batch) - len(batch) % group].view(group, -1, 2).transpose(0, 1)
            rows = [grouped[..., 0], grouped[..., 1]]
            if negatives:
                shape = len(grouped), 1, negatives
                draws = torch.randint(
                    2**52 - 2**32, shape, generator=self._generator, device=self._device
                )
                rows.append(torch.searchsorted(self._cumulative, draws))
            yield rows


class TorchWalkEngine(TorchEngine, Engine):
    """An `Engine` that samples its walks on the CPU, and trains on them in torch."""

    def __init__(
        self,
        settings: EmbeddingSettings,
        sampler: WalkSampler,
        total_pairs: float,
        dimension: int,
        random: Generator,
        pool: Pool,
    ) -> None:
        weights = sampler.negative_weights
        super().__init__(settings, weights, total_pairs, dimension, random, pool.threads)
        self._sampler, self._pool = sampler, pool

    def first_order(self, edges: Chunk, rate: float) -> None:
        self.descend_on_edges(edges.pairs(self._sampler, self._pool), rate)

    def second_order(self, pairs: Chunk, rate: float) -> None:
        self.descend_on_pairs(pairs.pairs(self._sampler, self._pool), rate)
