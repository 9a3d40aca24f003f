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

# Given items, it yields (position, result) in the order in which they finish.
Runner = Callable[[Sequence[Any]], Iterator[tuple[int, Any]]]


class Cluster:
    """A connected client. Get one from `use_cluster`."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def runner(self, task: Callable[[Any], Any], equal_work: bool = False) -> Runner:
        """Send a task once, with all the data that it holds, to be run on many items.

        Dask's cost is per call, so items of equal work go in one call per thread. Others go in
        several, to even out the load.
        """
        import cloudpickle

        # As a task's result, not scattered data, it survives the loss of any worker.
        with warnings.catch_warnings(action="ignore"):
            sent = self._client.submit(bytes, cloudpickle.dumps(task), pure=False)
        return partial(self._run, uuid.uuid4().hex, sent, 1 if equal_work else _GROUPS_PER_THREAD)

    def _run(
        self, token: str, sent: Any, groups_per_thread: int, items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        from distributed import KilledWorker, as_completed

        failure = None
        try:
            threads = self._client.nthreads()
            slots = [worker for worker in threads for _ in range(threads[worker])] or [None]
            count = min(len(items), groups_per_thread * len(slots))
            groups = {}
            for first in range(count):
                # Dask would rather queue all groups where the data first arrives.
                worker = slots[first % len(slots)]
                place = {"workers": worker, "allow_other_workers": True} if worker else {}
                run = partial(self._client.submit, _run_group, token, sent, pure=False, **place)
                with warnings.catch_warnings(action="ignore"):
                    future = run(pickle.dumps(items[first::count]))
                groups[future] = range(first, len(items), count)
            for future in as_completed(groups, loop=self._client.loop):
                if isinstance(results := pickle.loads(future.result()), OSError):
                    failure = results
                    break
                yield from zip(groups.pop(future), results, strict=True)
        except KilledWorker as error:
            raise InputError(
                "A task ended every worker that ran it, perhaps for lack of memory."
            ) from error
        except (OSError, CancelledError) as error:
            raise InputError(
                "The connection to the scheduler was lost. Restart it, and resume."
            ) from error
        if failure:
            raise InputError(f"A worker failed: {failure}.") from failure


_unpacked: dict[str, Callable[[Any], Any]] = {}


def _run_group(token: str, sent: bytes, items: bytes) -> bytes:
    """Run on a worker. Plain pickles give the writable arrays that kernels are compiled for."""
    try:
        if (task := _unpacked.get(token)) is None:
            _unpacked.clear()
            task = _unpacked[token] = pickle.loads(sent)
            threadpool_limits(1, "blas")
        return pickle.dumps([task(item) for item in pickle.loads(items)])
    except OSError as error:
        # If it were raised, it could not be told from a lost connection.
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
