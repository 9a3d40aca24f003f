"""Running pure tasks on the workers of a Dask cluster."""

import pickle
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from hypergraph_xmc import __version__
from hypergraph_xmc.runtime.errors import InputError

_SECONDS_TO_CONNECT = 4
_SECONDS_FOR_A_WORKER = 10
_GROUPS_PER_THREAD = 8

# A runner takes a sequence of items and yields (position, result) in order of completion.
Runner = Callable[[Sequence[Any]], Iterator[tuple[int, Any]]]


class Cluster:
    """A connected client. Get one from `use_cluster`."""

    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def slots(self) -> int:
        """The number of tasks that the workers can run at once."""
        return max(1, sum(self._client.nthreads().values()))

    def submitter(self, shared: Any) -> Callable[..., Any]:
        """Send some data once, and return `submit(slot, function, *arguments)`.

        `submit` runs `function(shared, *arguments)`, preferably on the worker that owns the slot,
        and returns a future. The result stays on that worker, and is recomputed if the worker is
        lost.
        """
        token, sent, workers = uuid.uuid4().hex, self._sent(shared), self._workers()

        def submit(slot: int, function: Callable[..., Any], *arguments: Any) -> Any:
            # Dask times tasks by name. Under one name, it would move quick ones to idle workers.
            key = f"{function.__name__}-{uuid.uuid4().hex}"
            call = token, sent, function, *arguments
            return self._submit(workers[slot % len(workers)], _run_with, *call, key=key)

        return submit

    def gathered(self, futures: list[Any]) -> list[Any]:
        """Wait for the results of some futures."""
        with _explaining_losses():
            return self._client.gather(futures)

    def runner(self, task: Callable[[Any], Any]) -> Runner:
        """Send a task once, with all the data that it holds, to be run on many items."""
        return partial(self._run, uuid.uuid4().hex, self._sent(task))

    def _sent(self, value: Any) -> Any:
        import cloudpickle

        # The data is sent as a task's result, which Dask can recompute if a worker is lost.
        # Scattered data would be lost with the worker.
        return self._submit(None, bytes, cloudpickle.dumps(value))

    def _workers(self) -> list[str | None]:
        """Name each worker once for each of its threads."""
        threads = self._client.nthreads()
        return [worker for worker in threads for _ in range(threads[worker])] or [None]

    def _submit(self, worker: str | None, *call: Any, key: str | None = None) -> Any:
        # Without a preferred worker, Dask would queue all tasks on the one that has the data.
        place = {"workers": worker, "allow_other_workers": True} if worker else {}
        with warnings.catch_warnings(action="ignore"), _explaining_losses():
            return self._client.submit(*call, key=key, pure=False, **place)

    def _run(self, token: str, sent: Any, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        """Run a task on all items, in a few groups per thread, as Dask's overhead is per call."""
        from distributed import as_completed

        failure, groups = None, {}
        with _explaining_losses():
            workers = self._workers()
            count = min(len(items), _GROUPS_PER_THREAD * len(workers))
            for first in range(count):
                call = _run_group, token, sent, pickle.dumps(items[first::count])
                future = self._submit(workers[first % len(workers)], *call)
                groups[future] = range(first, len(items), count)
            for future in as_completed(groups, loop=self._client.loop):
                if isinstance(results := pickle.loads(future.result()), OSError):
                    failure = results
                    break
                yield from zip(groups.pop(future), results, strict=True)
        if failure:
            raise InputError(f"A worker failed: {failure}.") from failure


@contextmanager
def _explaining_losses() -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker as error:
        raise InputError(
            "A task ended every worker that ran it, perhaps for lack of memory."
        ) from error
    except (OSError, CancelledError) as error:
        raise InputError(
            "The connection to the scheduler was lost. Restart it, and resume."
        ) from error


_unpacked: dict[str, Any] = {}


def _shared(token: str, sent: bytes) -> Any:
    """Unpickle the shared data on a worker, and cache it.

    Plain pickle is used because it gives writable arrays, which the kernels are compiled for.
    """
    if (value := _unpacked.get(token)) is None:
        _unpacked.clear()
        value = _unpacked[token] = pickle.loads(sent)
        threadpool_limits(1, "blas")
    return value


def _run_with(token: str, sent: bytes, function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_shared(token, sent), *arguments)


def _run_group(token: str, sent: bytes, items: bytes) -> bytes:
    try:
        task = _shared(token, sent)
        return pickle.dumps([task(item) for item in pickle.loads(items)])
    except OSError as error:
        # The error is returned, because a raised OSError would look like a lost connection.
        return pickle.dumps(error)


current: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def use_cluster(scheduler: Any) -> Iterator[None]:
    """Run the fits in the block on a Dask cluster, with the same results.

    Args:
        scheduler: An address such as "tcp://10.0.0.1:8786", or a `distributed.Client`. The cluster
            must be a trusted one, since code and data travel as pickles.
    """
    with ExitStack() as stack:
        if isinstance(scheduler, str):
            scheduler = stack.enter_context(_connected(scheduler))
        _check_workers(scheduler)
        stack.callback(current.reset, current.set(Cluster(scheduler)))
        yield


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A cluster needs Dask. In a clone of the project, run: pip install ".[distributed]"'
        ) from None
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error


def _check_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise InputError(
            "The scheduler has no worker. Start some with `dask worker ADDRESS`."
        ) from None

    def installed() -> str | None:
        try:
            import hypergraph_xmc
        except ImportError:
            return None
        return hypergraph_xmc.__version__

    for worker, version in client.run(installed).items():
        if version != __version__:
            raise InputError(
                f"The worker {worker} needs hypergraph_xmc {__version__}, "
                f"and has {version or 'none'}."
            )
