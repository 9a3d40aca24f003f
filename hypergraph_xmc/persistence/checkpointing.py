"""`checkpoints`: resuming a fit after it was killed."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator, clone

from hypergraph_xmc import __version__
from hypergraph_xmc.parallel import journal
from hypergraph_xmc.persistence.model_file import class_of, digest, read_model, write_model
from hypergraph_xmc.runtime.checks import check_real
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import PathLike

_ENDING = ".checkpoint"


class _Folder(MutableMapping[str, Any]):
    """A mapping on disk. Each value is a model file whose name starts with the job's hash."""

    def __init__(self, path: Path, job: list[Any]) -> None:
        self._path, self._job = path, job

    @cached_property
    def _prefix(self) -> str:
        """The job's hash. It is computed lazily, since most runs end before any checkpoint."""
        return f"{digest([__version__, *self._job])[:16]}."

    def _file(self, name: str) -> Path:
        return self._path / f"{self._prefix}{name}{_ENDING}"

    def __getitem__(self, name: str) -> Any:
        if not (self._path.exists() and self._file(name).exists()):
            raise KeyError(name)
        return read_model(self._file(name), class_of)

    def __setitem__(self, name: str, value: Any) -> None:
        write_model(value, self._file(name))

    def __delitem__(self, name: str) -> None:
        self._file(name).unlink()

    def __iter__(self) -> Iterator[str]:
        paths = sorted(self._path.glob(self._file("*").name)) if self._path.exists() else []
        return (path.stem.removeprefix(self._prefix) for path in paths)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def discard(self) -> None:
        """Delete this run's files, half-written ones too, and the folder if that empties it."""
        own = list(self._path.glob(f"*{self._prefix}*{_ENDING}")) if self._path.exists() else []
        for path in own:
            path.unlink()
        if own:
            with suppress(OSError):
                self._path.rmdir()


@contextmanager
def checkpoints(
    folder: PathLike, *job: Any, resume: bool | None = True, seconds: float = 60
) -> Iterator[None]:
    """Keep checkpoints of the fits in the block, and delete them once the block succeeds.

    Args:
        folder: Where to keep them.
        job: All that the result depends on: the unfitted model, whose seed must be a number, and
            its `Graph`, `Corpus` or arrays. The checkpoints of another job are never used.
        resume: Whether to resume from existing checkpoints, or to start again. True refuses a
            folder that has only another job's, and None then starts anew beside them.
        seconds: The minimum time between two checkpoints.

    Example:
        >>> from hypergraph_xmc import WalkEmbedding, load_graph
        >>> model, graph = WalkEmbedding(random_state=0), load_graph("karate")
        >>> with checkpoints("checkpoints", model, graph):
        ...     model = model.fit(graph)
    """
    path = Path(folder)
    parts = [clone(part) if isinstance(part, BaseEstimator) else part for part in job]
    settings = [part.get_params() for part in parts if isinstance(part, BaseEstimator)]
    if not parts or not all(isinstance(own.get("random_state", 0), Integral) for own in settings):
        raise InputError(
            "Checkpoints need the model, with a number as its random_state, and its data."
        )
    store = _Folder(path, parts)
    if resume and not store and any(path.glob(f"[!.]*{_ENDING}")):
        raise InputError(
            f"{path} holds the checkpoints of other data or settings. Repeat the first command "
            "exactly, or start anew without --resume."
        )
    if resume is False:
        store.discard()
    token = journal.current.set(journal.Journal(store, check_real("seconds", seconds)))
    try:
        yield
    finally:
        journal.current.reset(token)
    store.discard()
