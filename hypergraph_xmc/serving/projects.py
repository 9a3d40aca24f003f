"""`Project`: a served model with its id, which is reloaded when its file changes."""

import asyncio
import gc
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import MODEL_FILE, PathLike, model_path
from hypergraph_xmc.serving.batching import Batcher, Task
from hypergraph_xmc.serving.feedback import Feedback, feedback_files
from hypergraph_xmc.serving.messages import Form, Options, Search
from hypergraph_xmc.serving.tagger import MOST_EXPLAINED, MOST_SUGGESTIONS, Tagger

_SECONDS_BETWEEN_LOOKS = 0.5

_log = logging.getLogger(__name__)


class Project:
    """Serves one model, and switches to the new one when the model's file changes.

    Attributes:
        is_stale: Whether the file has changed to something that cannot be served.
        feedback: Where its corrections go, if anywhere.
    """

    def __init__(
        self, project_id: str, file: Path, n_jobs: int | None, feedback: Feedback | None
    ) -> None:
        self._id, self._file, self._n_jobs = project_id, file, n_jobs
        self._seen = self._tried = self._stamp()
        self._tagger = Tagger(file, n_jobs)
        self._batcher = Batcher()
        self.is_stale, self.feedback = False, feedback

    def description(self) -> dict[str, Any]:
        """Return the project's details."""
        return self._tagger.description(self._id)

    async def suggest(self, texts: Sequence[str], options: Options) -> list[list[dict[str, Any]]]:
        """Return the suggestions for each text."""
        # Keep this model for the whole request: after a reload, label numbers may differ.
        tagger = self._tagger
        tagger.check(options)
        task = Task(tagger, min(options.limit, MOST_SUGGESTIONS), explained=False)
        return [tagger.results(row, options) for row in await self._batcher.rank(task, texts)]

    async def explain(self, form: Form) -> dict[str, Any]:
        """Return one text's suggestions with their reasons, and how labels are picked."""
        tagger = self._tagger
        tagger.check(form)
        task = Task(tagger, min(form.limit, MOST_EXPLAINED), explained=True)
        (row,) = await self._batcher.rank(task, [form.text])
        return await asyncio.to_thread(tagger.explanation, row, form)

    async def find(self, search: Search) -> list[dict[str, Any]]:
        """Return the labels that match a query."""
        return await asyncio.to_thread(self._tagger.find, search)

    def refresh(self) -> None:
        """Reload the file if it has changed and has then stayed the same since the last call."""
        before, self._seen = self._seen, self._stamp()
        if self._seen != before or self._seen == self._tried:
            return
        self._tried = self._seen
        try:
            self._tagger = Tagger(self._file, self._n_jobs)
        except Exception as error:  # Whatever is wrong with the file, the old model still works.
            self.is_stale = True
            _log.warning("%s keeps its old model. %s", self._id, str(error) or repr(error))
        else:
            self.is_stale = False
            _log.info("%s now serves its new model.", self._id)
        gc.collect()  # A dropped model is large, and may be held by a cycle.

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._file.stat()
        except OSError:
            return None
        # The ctime is included because `cp -p` can leave the other three unchanged.
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def open_projects(
    paths: Sequence[PathLike], n_jobs: int | None, feedback: PathLike | None = None
) -> dict[str, Project]:
    """Load models, and name each after its folder."""
    if not paths:
        raise InputError("Give at least one model to serve.")
    files: dict[str, Path] = {}
    for path in map(Path, paths):
        file = model_path(path)
        # Symbolic links are not resolved, so a link can name a project and later be pointed at a
        # newer model.
        name = Path(os.path.abspath(file)).parent.name if file.name == MODEL_FILE else file.stem
        if not name:
            raise InputError(f"{file} has no folder to be named after. Move it into one.")
        if name in files:
            raise InputError(
                f"{files[name]} and {file} would both be the project {name!r}. "
                "Rename one of their folders, or link to it under another name."
            )
        files[name] = file
    corpora = {} if feedback is None else feedback_files(Path(feedback), list(files))
    for name, file in files.items():
        _log.info("Loading %s from %s.", name, file)
    for name, corpus in corpora.items():
        _log.info("Corrections for %s go to %s.", name, corpus.file)
    return {name: Project(name, file, n_jobs, corpora.get(name)) for name, file in files.items()}


@contextmanager
def watching(projects: Iterable[Project]) -> Iterator[None]:
    """Reload changed model files in a background thread while the block runs."""
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(_SECONDS_BETWEEN_LOOKS):
            for project in projects:
                project.refresh()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
