"""`compare`: several classifiers on one corpus, each in a process of its own."""

import os
import tempfile
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from sklearn.base import clone

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.catalogue import MODELS, make_classifier
from hypergraph_xmc.classifiers.popular import PopularLabels
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpus_loading import load_corpus
from hypergraph_xmc.metrics.ranking import inverse_propensities, precision_at_k, psp_at_k
from hypergraph_xmc.persistence.model_file import write_model
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.checks import check_real
from hypergraph_xmc.runtime.errors import InputError

COLUMNS = tuple(
    "model p@1 p@3 p@5 psp@5 fit_seconds predict_seconds "
    "model_megabytes peak_megabytes error".split()
)

_SHARE_OF_FREE_MEMORY = 0.85
_WARM_UP_EXAMPLES = 100
_SECONDS_BETWEEN_LOOKS = 0.02


def compare(
    train: Any,
    test: Any,
    models: Iterable[str] | Mapping[str, MultiLabelClassifier] = tuple(MODELS),
    *,
    memory: float | None = None,
    **settings: Any,
) -> list[dict[str, Any]]:
    """Train and score several classifiers, and return a row of `comparison.csv` for each.

    The row of a model that fails has an "error" message in place of its measures.

    Args:
        train, test: The training and test corpora, in any form that `load_corpus` takes.
        models: The names of classifiers, or a mapping from your own names to unfitted classifiers.
        memory: The memory limit for each model, in gigabytes. By default, most of the free memory.
        settings: Arguments such as `n_jobs`, for each named model that has them.
    """
    if not isinstance(models, Mapping):
        models = {name: make_classifier(name) for name in models}
        for model in models.values():
            own = settings.keys() & model.get_params().keys()
            model.set_params(**{name: settings[name] for name in own})
    train, test = load_corpus(train), load_corpus(test, split="test")
    # Faults of the data would fail every model, so they are raised once, here.
    PopularLabels().fit(train).score(test.subset(np.diff(test.labels.indptr) > 0))
    limit = None if memory is None else 1e9 * check_real("memory", memory, positive=True)
    rows = []
    for name, model in models.items():
        with progress.stage(name):
            measured = _apart(model, train, test, limit)
            rows.append(dict.fromkeys(COLUMNS) | {"model": name} | measured)
    return rows


def _apart(
    model: MultiLabelClassifier, train: Corpus, test: Corpus, limit: float | None
) -> dict[str, Any]:
    limit = limit or _SHARE_OF_FREE_MEMORY * psutil.virtual_memory().available
    executor = ProcessPoolExecutor(1)
    try:
        worker = psutil.Process(executor.submit(os.getpid).result())
        peak = _watch(result := executor.submit(_measure, model, train, test), worker, limit)
        if peak > limit:
            return {"error": f"It needs more than {limit / 1e9:.3g} GB of memory."}
        return result.result() | {"peak_megabytes": peak / 1e6}
    except (BrokenProcessPool, psutil.Error):
        return {"error": "Its process ended, perhaps for lack of memory."}
    except Exception as error:
        return {"error": str(error) or type(error).__name__}
    finally:
        executor.shutdown(kill_workers=True)


def _watch(result: Future, worker: psutil.Process, limit: float) -> int:
    """Return the worker's peak memory, once it is done or over the limit."""
    peak = worker.memory_info().rss
    while peak <= limit and not wait([result], _SECONDS_BETWEEN_LOOKS).done:
        peak = max(peak, worker.memory_info().rss)
    return int(peak)


def _measure(model: MultiLabelClassifier, train: Corpus, test: Corpus) -> dict[str, Any]:
    _warm_up(model)
    start = time.perf_counter()
    model.fit(train)
    fitted = time.perf_counter()
    ranking = model.rank(test)
    seconds = {"fit_seconds": fitted - start, "predict_seconds": time.perf_counter() - fitted}
    truth = model.truth(test)
    counts = np.pad(model.label_counts_, (0, truth.shape[1] - train.n_labels))
    scores = {f"p@{k}": precision_at_k(truth, ranking, k) for k in (1, 3, 5)}
    scores["psp@5"] = psp_at_k(truth, ranking, 5, inverse_propensities(counts, train.n_examples))
    with tempfile.TemporaryDirectory() as folder:
        write_model(model, path := Path(folder, "model.hxmc"))
        return scores | seconds | {"model_megabytes": path.stat().st_size / 1e6}


def _warm_up(model: MultiLabelClassifier) -> None:
    """Fit on toy data, so that imports and compilation are not timed.

    Input errors are ignored, since a tree that the user supplied would not match the toy's labels.
    """
    toy = np.random.default_rng(0).random((_WARM_UP_EXAMPLES, 8)) < 0.3
    with suppress(InputError):
        clone(model).fit(toy, toy).rank(toy)
