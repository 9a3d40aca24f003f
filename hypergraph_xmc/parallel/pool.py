"""One pool of threads for independent tasks."""

import contextvars
import operator
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from hypergraph_xmc.parallel import cluster, journal
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.runtime import limits, progress
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CELLS_IN_CACHE = 1 << 16


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: None and -1 mean every core, -2 all but one, and so on."""
    if n_jobs is None:
        return int(cpu_count())
    if check_integer("n_jobs", n_jobs, -limits.THREADS, limits.THREADS) == 0:
        raise InputError("n_jobs cannot be 0; use 1 for one thread or -1 for all cores.")
    return n_jobs if n_jobs > 0 else max(1, int(cpu_count()) + 1 + n_jobs)


class _Job(NamedTuple):
    position: int
    item: Any
    after: list[threading.Event]
    done: threading.Event


def _ordered(
    items: Iterable[Item], touches: Callable[[Item], Iterable[Hashable]]
) -> Iterator[_Job]:
    last_to_touch: dict[Hashable, threading.Event] = {}
    for position, item in enumerate(items):
        things = list(touches(item))
        done = threading.Event()
        after = [last_to_touch[thing] for thing in things if thing in last_to_touch]
        yield _Job(position, item, after, done)
        last_to_touch.update(dict.fromkeys(things, done))


def _next_job(queue: deque[_Job]) -> _Job | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


@contextmanager
def _on_failure(call: Callable[[], None]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        call()
        raise


class Pool:
    """Runs tasks on the calling thread and `threads - 1` others. Get one from `open_pool`.

    A task may use the pool too. Its own tasks are then shared with any thread that is idle.
    """

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self._executor = ThreadPoolExecutor(2 * threads)
        # A thread works only while it holds a seat. The first caller has brought its own.
        self._seats = threading.Semaphore(threads - 1)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Arrive on a worker with one thread, as Dask gives each task one."""
        return Pool, ()

    def map(
        self,
        task: Callable[[Item], Result],
        items: Iterable[Item],
        touches: Callable[[Item], Iterable[Hashable]] = lambda _: (),
    ) -> list[Result]:
        """Return `[task(item) for item in items]`.

        `touches` returns the resources that an item uses. Items that share a resource run one after
        the other, in their given order.
        """
        items = list(items)
        if min(self.threads, len(items)) < 2:
            return [task(item) for item in items]
        jobs = list(_ordered(items, touches))
        queue = deque(jobs[1:])
        results: dict[int, Result] = {}

        def stop() -> None:
            """After an error or Ctrl-C, let no thread wait or start a task."""
            queue.clear()
            for job in jobs:
                job.done.set()

        def drain(job: _Job | None) -> None:
            while job:
                for earlier in job.after:
                    earlier.wait()
                results[job.position] = task(job.item)
                job.done.set()
                job = _next_job(queue)

        def assist() -> None:
            with self._seats, _on_failure(stop):
                drain(_next_job(queue))

        others = []
        try:
            with _on_failure(stop):
                for _ in range(min(self.threads, len(jobs)) - 1):
                    others.append(self._executor.submit(contextvars.copy_context().run, assist))
                drain(jobs[0])
        finally:
            others = [other for other in others if not other.cancel()]
            self._seats.release()
            wait(others)
            self._seats.acquire()
        for other in others:
            other.result()
        return [results[position] for position in range(len(results))]

    def together(self, *calls: Callable[[], Any]) -> list[Any]:
        """Make independent calls side by side. The first stays on this thread, for Ctrl-C."""
        return self.map(partial(_run_isolated, operator.call), calls)

    def by_rows(self, function: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
        """Return `function(*arrays)`, for one that treats each row alone.

        It is given a batch of rows at a time, so that its intermediate results stay in the cache.
        """
        first, *rest = batches(len(arrays[0]), arrays[0][:1].size, _CELLS_IN_CACHE) or [slice(0)]
        head = function(*(array[first] for array in arrays))
        result = np.empty((len(arrays[0]), *head.shape[1:]), head.dtype)
        result[first] = head
        self.map(
            lambda rows: np.copyto(result[rows], function(*(one[rows] for one in arrays))), rest
        )
        return result

    def distribute(
        self, stage: str, task: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Map a task that has no side effects, on the cluster if one is in use.

        Results are saved in the active journal, if any, so they must be values that a model file
        can hold. `stage` is the name of the progress bar. With an empty name, no bar is shown.
        """
        items = list(items)
        active_journal = journal.current.get()
        lock = threading.Lock()
        step = active_journal.next_step() if active_journal else ""
        results = active_journal.results(step) if active_journal else {}
        missing = [position for position in range(len(items)) if position not in results]
        with progress.stage(stage, len(missing)) as report:

            def keep(position: int, result: Result) -> None:
                with lock:
                    results[position] = result
                    if active_journal:
                        active_journal.add_result(step, position, result)
                report(1)

            if missing and (workers := cluster.current.get()):
                for number, result in workers.runner(task)([items[at] for at in missing]):
                    keep(missing[number], result)
            else:
                self.map(lambda at: keep(at, _run_isolated(task, items[at])), missing)
        return [results[position] for position in range(len(items))]

    def members(
        self, stage: str, task: Callable[[Item, "Pool"], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Distribute a few large tasks. Each is given this pool too."""
        return self.distribute(stage, lambda item: task(item, self), items)

    def sharing(self, shared: Any) -> Callable[[Callable[..., Any], Iterable[Any]], list[Any]]:
        """Return a `map` for functions of `shared`, an item and a pool, with no journal.

        It runs on the cluster if one is in use, to which `shared` is sent once.
        """
        if not (workers := cluster.current.get()):
            return lambda task, items: self.map(lambda item: task(shared, item, self), items)
        run = workers.runner(lambda job: job[0](shared, job[1], self))

        def on_workers(task: Callable[..., Any], items: Iterable[Any]) -> list[Any]:
            results = dict(run([(task, item) for item in items]))
            return [results[position] for position in range(len(results))]

        return on_workers

    def close(self) -> None:
        """Shut down the worker threads. Any later task runs on the calling thread."""
        self.threads = 1
        self._executor.shutdown()


# For work that its caller does alone.
ALONE = Pool()


def _run_isolated(task: Callable[[Item], Result], item: Item) -> Result:
    """Run a task whose inner steps are neither shown nor journalled."""
    context = contextvars.copy_context()
    context.run(journal.current.set, None)
    context.run(progress.hidden.set, True)
    return context.run(task, item)


@cache
def _native_libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def open_pool(n_jobs: int | None) -> Iterator[Pool]:
    """Open a pool, and limit BLAS to one thread, as its rounding varies with the thread count."""
    pool = Pool(thread_count(n_jobs))
    with closing(pool), _native_libraries().limit(limits=1, user_api="blas"):
        yield pool
