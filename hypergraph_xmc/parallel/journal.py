"""What a long run has finished, so that a later one can skip it.

A run is a sequence of steps, each determined by those before it. So a resumed run repeats the
same steps, and takes from the journal whatever it holds for each.
"""

import time
from collections.abc import Callable, MutableMapping
from contextvars import ContextVar
from typing import Any

from hypergraph_xmc.runtime.errors import warn


class Journal:
    """Keeps results in `store`, at most once in so many `seconds`."""

    def __init__(self, store: MutableMapping[str, Any], seconds: float) -> None:
        self._store, self._seconds, self._steps = store, seconds, 0
        self._waiting: dict[str, dict[str, Any]] = {}
        self._written_at = time.monotonic()

    def next_step(self) -> str:
        """Return the name of the step that begins."""
        self._steps += 1
        return f"{self._steps:05}"

    def results(self, step: str) -> dict[int, Any]:
        """Return what is known of a step of independent tasks, by position."""
        parts = (self._store[name] for name in self._store if name.startswith(f"{step}-"))
        return {int(position): result for part in parts for position, result in part.items()}

    def add_result(self, step: str, position: int, result: Any) -> None:
        """Note one task's result."""
        self._waiting.setdefault(step, {})[str(position)] = result
        self._write_if_due()

    def state(self, step: str) -> Any:
        """Return the last state of a step that is a loop, or None."""
        return self._store.get(step)

    def add_state(self, step: str, state: Callable[[], Any]) -> None:
        """Note a loop's state, which is only taken if it is time to write."""
        self._write_if_due(lambda: {step: state()})

    def _write_if_due(self, more: Callable[[], dict[str, Any]] = dict) -> None:
        if time.monotonic() - self._written_at < self._seconds:
            return
        parts = {f"{step}-{min(part)}": part for step, part in self._waiting.items()}
        self._waiting = {}
        try:
            self._store.update(parts | more())
        except OSError as error:
            warn(f"A checkpoint could not be written ({error.strerror}). The run goes on.")
        self._written_at = time.monotonic()


current: ContextVar[Journal | None] = ContextVar("journal", default=None)


class Loop:
    """A step that is a loop. It does nothing where no journal is kept."""

    def __init__(self) -> None:
        self._journal = current.get()
        self._step = self._journal.next_step() if self._journal else ""

    def saved(self) -> Any:
        """Return the state to go on from, or None."""
        return self._journal.state(self._step) if self._journal else None

    def reached(self, state: Callable[[], Any]) -> None:
        """Offer the state after a turn."""
        if self._journal:
            self._journal.add_state(self._step, state)
