"""The torch engine for the ranking loss."""

import numpy as np
import torch
from torch import Tensor

from hypergraph_xmc import losses
from hypergraph_xmc.embedding.engines.torch_engine import TorchBatches, batch_size
from hypergraph_xmc.embedding.engines.torch_table import TorchTable, torch_threads
from hypergraph_xmc.embedding.ranking.settings import RankingSettings
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.sampling.edges import EdgeSampler
from hypergraph_xmc.sampling.schedule import Blocks

# A row that a batch uses more often than this moves by so many of its mean steps.
_MOST_STEPS = 32


class TorchRankingEngine:
    """Called with points and a rate, it trains them in place on one chunk of edges."""

    def __init__(
        self,
        settings: RankingSettings,
        sampler: EdgeSampler,
        link_bits: np.ndarray,
        random: np.random.Generator,
        pool: Pool,
        device: str | None,
    ) -> None:
        self._settings, self._sampler, self._random, self._pool = settings, sampler, random, pool
        nodes, cells = sampler.node_count, (settings.negatives + 2) * settings.dimension
        self._blocks = Blocks(np.arange(nodes, dtype=np.int32), np.array([0, nodes]))
        size = batch_size(nodes * settings.samples, cells)
        self._batches = TorchBatches(np.ones(nodes), size, device, random)
        self._bits = torch.from_numpy(link_bits).to(self._batches.device)
        self._table: TorchTable | None = None

    def __call__(self, points: np.ndarray, rate: float) -> None:
        settings, table = self._settings, self._table_of(points)
        # A gradient is 1 / scale² as long in the scaled metric, and Adam's unit step 1 / scale.
        rate /= settings.scale if settings.optimizer in ("adam", "amsgrad") else settings.scale**2
        pairs = self._sampler.pairs(self._blocks, self._random, self._pool)
        with torch_threads(self._pool.threads):
            for rows, partners in self._batches.of(pairs):
                drawn = self._batches.negatives(len(rows), settings.negatives)
                selection, ends = table.select(rows, partners, drawn)
                losses.ranking_loss(
                    *ends,
                    rivals=self._rivals(rows[..., None], drawn),
                    geometry=settings.geometry,
                    scale=settings.scale,
                ).backward()
                table.descend(selection, rate, _MOST_STEPS * rate)
        points[:] = table.numpy()

    def _table_of(self, points: np.ndarray) -> TorchTable:
        """Keep the optimiser's state for as long as the dimension stays."""
        if self._table is None or self._table.points.shape != points.shape:
            kind = self._settings.geometry, self._settings.optimizer, self._batches.device
            self._table = TorchTable(points, *kind)
        self._table.points.copy_(torch.from_numpy(points))
        return self._table

    def _rivals(self, rows: Tensor, drawn: Tensor) -> Tensor:
        if not len(self._bits):
            return rows != drawn
        return (self._bits[rows, drawn >> 3] >> (drawn & 7)) & 1 == 0
