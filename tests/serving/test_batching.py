import asyncio

from hypergraph_xmc.serving.batching import MOST_WAITING, Batcher, Task


class Echo:
    def __init__(self):
        self.calls = []

    def rank(self, texts, limit, explained):
        self.calls.append((limit, texts))
        if "bad" in texts:
            raise RuntimeError
        return [text.upper() for text in texts]


def ask(*requests):
    tagger, batcher = Echo(), Batcher()

    async def together():
        answers = (batcher.rank(Task(tagger, limit, False), texts) for limit, texts in requests)
        return await asyncio.wait_for(asyncio.gather(*answers, return_exceptions=True), 30)

    return asyncio.run(together()), tagger.calls


def test_waiting_requests_with_one_limit_share_a_call():
    answers, calls = ask((5, ["a", "b"]), (9, ["c"]), (5, []), (5, ["d"]))
    assert answers == [["A", "B"], ["C"], [], ["D"]]
    assert calls == [(5, ["a", "b", "d"]), (9, ["c"])]


def test_a_failure_stays_with_the_request_that_caused_it():
    (first, failure, last), _ = ask((5, ["a"]), (5, ["bad"]), (5, ["b"]))
    assert (first, failure.status_code, last) == (["A"], 503, ["B"])


def test_batches_and_the_queue_are_bounded():
    answers, calls = ask(*[(5, ["a"])] * (MOST_WAITING + 1))
    assert answers.pop().status_code == 503
    assert answers == [["A"]] * MOST_WAITING
    assert max(len(texts) for _, texts in calls) == 256
    assert len(ask(*[(5, ["a" * 1_000_000])] * 2)[1]) == 2
