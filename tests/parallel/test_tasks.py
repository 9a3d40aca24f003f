import time

import pytest

from hypergraph_xmc.parallel.pool import open_pool


@pytest.mark.parametrize("threads", [1, 4])
def test_results_keep_their_order(threads):
    with open_pool(threads) as pool:
        assert pool.map(lambda number: number**2, range(50)) == [number**2 for number in range(50)]


def test_an_error_in_any_thread_reaches_the_caller():
    with open_pool(3) as pool, pytest.raises(ZeroDivisionError):
        pool.map(lambda number: 1 / (number - 20), range(50))


def test_tasks_that_touch_one_thing_keep_their_order():
    finished = []

    def task(number):
        time.sleep(0.002 * (number % 5 == 0))
        finished.append(number)

    with open_pool(4) as pool:
        pool.map(task, range(40), touches=lambda number: [number % 2])
    assert [number for number in finished if number % 2] == list(range(1, 40, 2))
