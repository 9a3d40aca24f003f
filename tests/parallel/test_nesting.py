"""Tasks that use the pool that runs them."""

import threading
import time

import numpy as np
import pytest

from hypergraph_xmc.parallel.pool import open_pool


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_nested_tasks_never_use_more_threads_than_the_pool_has(threads):
    busy, counts = set(), []

    def leaf(number):
        busy.add(number)
        counts.append(len(busy))
        time.sleep(0.002)
        busy.remove(number)
        return number

    with open_pool(threads) as pool:
        found = pool.map(lambda first: pool.map(leaf, range(first, first + 9)), range(0, 45, 9))
    assert np.ravel(found).tolist() == [*range(45)]
    assert max(counts) <= threads


@pytest.mark.parametrize("place", range(2))
def test_an_idle_thread_helps_with_the_tasks_of_a_busy_one(place):
    begun, meeting = threading.Barrier(2, timeout=30), threading.Barrier(2, timeout=30)

    def task(number):
        begun.wait()
        return pool.map(lambda _: meeting.wait(), "ab") if number == place else []

    with open_pool(2) as pool:
        assert sorted(pool.map(task, range(2))[place]) == [0, 1]


def test_an_inner_error_comes_out_and_the_pool_goes_on():
    with open_pool(2) as pool:
        with pytest.raises(ZeroDivisionError):
            pool.map(lambda _: pool.map(lambda at: 1 / at, [2, 1, 0]), range(4))
        assert pool.together(lambda: 1, lambda: 2) == [1, 2]
    assert pool.map(abs, [-1, -2]) == [1, 2]


@pytest.mark.parametrize("count", [0, 1, 50_000])
def test_batches_of_rows_give_what_the_whole_does(count):
    rows, shifts = np.random.default_rng(0).random((count, 5)), np.arange(count)
    with open_pool(2) as pool:
        found = pool.by_rows(lambda rows, own: rows[:, :2] + own[:, None], rows, shifts)
    np.testing.assert_array_equal(found, rows[:, :2] + shifts[:, None])


def test_the_first_call_stays_on_the_thread_that_gets_interrupts():
    with open_pool(3) as pool:
        firsts = {pool.together(*[threading.get_ident] * 3)[0] for _ in range(200)}
    assert firsts == {threading.get_ident()}
