"""`Batcher`: requests that wait at the same time share one call of the model."""

import asyncio
import logging
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from hypergraph_xmc.serving.messages import unavailable
from hypergraph_xmc.serving.tagger import Ranked, Tagger

# These bound the memory of a batch, and how long it holds up the next.
_TEXTS_PER_BATCH, _CHARACTERS_PER_BATCH = 256, 1_000_000
MOST_WAITING = 1000

_log = logging.getLogger(__name__)


class Task(NamedTuple):
    """What requests must share to be ranked together. Scores can depend on the limit."""

    tagger: Tagger
    limit: int
    explained: bool


class _Waiting(NamedTuple):
    task: Task
    texts: Sequence[str]
    answer: asyncio.Future[list[Ranked]]


class Batcher:
    """Runs one batch at a time, off the event loop. It never delays a request to fill a batch."""

    def __init__(self) -> None:
        self._waiting: list[_Waiting] = []
        self._worker: asyncio.Task[None] | None = None

    async def rank(self, task: Task, texts: Sequence[str]) -> list[Ranked]:
        """Return the best labels of each text."""
        if len(self._waiting) >= MOST_WAITING:
            raise unavailable("Too many requests are waiting. Try again soon.")
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(task, texts, answer))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await answer

    async def _work(self) -> None:
        while self._waiting:
            await self._answer(self._next_batch())

    def _next_batch(self) -> list[_Waiting]:
        """Take the oldest request, and as many others with the same `Task` as fit in the batch."""
        task, texts, characters = self._waiting[0].task, 0, 0
        batch: list[_Waiting] = []
        left: list[_Waiting] = []
        for request in self._waiting:
            has_room = texts < _TEXTS_PER_BATCH and characters < _CHARACTERS_PER_BATCH
            if has_room and request.task == task:
                batch.append(request)
                texts += len(request.texts)
                characters += sum(map(len, request.texts))
            else:
                left.append(request)
        self._waiting = left
        return batch

    async def _answer(self, batch: list[_Waiting]) -> None:
        tagger, limit, explained = batch[0].task
        texts = [text for request in batch for text in request.texts]
        try:
            rows = iter(await asyncio.to_thread(tagger.rank, texts, limit, explained))
        except Exception:
            if len(batch) > 1:  # One client's text must not fail the others' requests.
                for request in batch:
                    await self._answer([request])
            elif not batch[0].answer.done():
                _log.exception("The model failed on a request.")
                batch[0].answer.set_exception(unavailable("The model failed. The log says why."))
            return
        for request in batch:
            own = list(islice(rows, len(request.texts)))
            if not request.answer.done():  # It may have been cancelled.
                request.answer.set_result(own)
