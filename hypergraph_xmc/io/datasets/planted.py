"""Seeded graphs and corpora of any size, with a known structure."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.graph import Graph, Truth
from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.checks import check_integer, check_real
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.seeds import RandomState, generator

_ARITY = 8
_LEVELS = 4
_WORDS_PER_TOPIC = 6


def _drawn(
    cumulative: np.ndarray, low: np.ndarray, high: np.ndarray, random: Generator
) -> np.ndarray:
    """Draw a weighted index from each range, given the cumulative weights, which start at 0."""
    lots = random.uniform(cumulative[low], cumulative[high])
    places = np.searchsorted(cumulative, lots, side="right") - 1
    return places.clip(low, high - 1).astype(np.int32)


def planted_graph(
    n_nodes: int,
    n_edges: int,
    n_communities: int,
    *,
    mixing: float = 0.2,
    exponent: float = 2.5,
    random_state: RandomState = 0,
) -> Graph:
    """Return a degree-corrected planted partition, with its equal communities as the truth.

    Args:
        n_nodes, n_communities: The numbers of nodes and of communities.
        n_edges: The number of edges. There may be fewer if a community is nearly complete.
        mixing: The share of edges that ignore the communities.
        exponent: The exponent of the degrees' power law. Degrees are capped at the square root of a
            community's volume, so that hubs can find enough distinct neighbours.
        random_state: The seed.

    Example:
        >>> planted_graph(1000, 5000, 4).n_edges
        5000
    """
    size = check_integer("n_nodes", n_nodes, 2, limits.NODES)
    random = generator(random_state)
    wanted = check_integer("n_edges", n_edges, 1, min(limits.EDGES, size * (size - 1) // 2))
    count = check_integer("n_communities", n_communities, 1, size)
    if check_real("mixing", mixing) > 1 or check_real("exponent", exponent) <= 1:
        raise InputError("mixing must be from 0 to 1, and exponent above 1.")
    bounds = np.arange(count + 1) * size // count
    groups = np.arange(count).repeat(np.diff(bounds))
    weights = 1 + random.pareto(exponent - 1, size)
    weights = np.minimum(weights, max(1, np.sqrt(2 * wanted / count) * size / wanted))
    cumulative = np.append(0, np.cumsum(weights))
    keys = np.empty(0, np.int64)
    for _ in range(20):
        if (missing := wanted - len(keys)) <= 0:
            break
        degrees = random.multinomial(missing * 5 // 4 + 10, weights / weights.sum())
        sources = np.arange(size).repeat(degrees)
        anywhere = random.random(len(sources)) < mixing
        own = groups[sources]
        targets = _drawn(
            cumulative,
            np.where(anywhere, 0, bounds[own]),
            np.where(anywhere, size, bounds[own + 1]),
            random,
        )
        drawn = np.minimum(sources, targets) * size + np.maximum(sources, targets)
        drawn = drawn[sources != targets]
        keys = np.sort(np.concatenate([keys, drawn]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
    # Node numbers must not give the communities away.
    shuffled = random.permutation(size).astype(np.int32)
    ends = tuple(shuffled[end] for end in np.divmod(random.permutation(keys)[:wanted], size))
    edges = csr_array((np.ones(len(ends[0])), ends), (size, size))
    truth = Truth(one_hot(groups[np.argsort(shuffled)], count).T)
    return Graph(edges + edges.T, truth=truth)


def hyperbolic_random_graph(
    n_nodes: int, mean_degree: float, beta: float, exponent: float, random: Generator
) -> tuple[Graph, np.ndarray]:
    """Return a graph of the S¹ model (Serrano et al., 2008), and its nodes' true angles.

    Every pair is tried, so the time is quadratic.
    """
    hidden = np.minimum(1 + random.pareto(exponent - 1, n_nodes), n_nodes ** (1 / (exponent - 1)))
    hidden *= mean_degree / hidden.mean()
    turns, density = random.random(n_nodes), beta * np.sin(np.pi / beta) / (2 * np.pi * mean_degree)
    targets = []
    for node in range(n_nodes):
        gaps = n_nodes * (0.5 - np.abs(np.abs(turns[:node] - turns[node]) - 0.5))
        chances = 1 / (1 + (gaps / (density * hidden[node] * hidden[:node])) ** beta)
        targets.append(np.flatnonzero(random.random(node) < chances))
    bounds = np.append(0, np.cumsum(list(map(len, targets))))
    edges = csr_array((np.ones(bounds[-1]), np.concatenate(targets), bounds), (n_nodes, n_nodes))
    return Graph(edges + edges.T), 2 * np.pi * turns


def planted_corpus(
    n_examples: int,
    n_labels: int,
    *,
    n_features: int | None = None,
    labels_per_example: int = 4,
    words_per_example: int = 40,
    random_state: RandomState = 0,
) -> Corpus:
    """Return a corpus whose labels have a long tail, and are the leaves of a hidden hierarchy.

    An example draws one label by Zipf's law, and others from nearby branches. Each word comes from
    one of its labels, comes from an ancestor of one, or is noise. Use `Corpus.subset` to split off
    a test set.

    Args:
        n_examples, n_labels: The numbers of examples and of labels.
        n_features: The size of the vocabulary. By default, 1,000 more than the labels.
        labels_per_example, words_per_example: The draws per example, some of which may repeat.
        random_state: The seed.

    Example:
        >>> planted_corpus(500, 100)
        Corpus(500 examples, 1,100 features, 100 labels)
    """
    size = check_integer("n_examples", n_examples, 1, limits.EXAMPLES)
    random = generator(random_state)
    count = check_integer("n_labels", n_labels, 1, limits.LABELS)
    n_features = count + 1000 if n_features is None else n_features
    width = check_integer("n_features", n_features, 1, limits.FEATURES)
    shape = size, check_integer("labels_per_example", labels_per_example, 1, limits.COUNT)
    cumulative = np.append(0, np.cumsum(random.permutation(np.arange(1, count + 1) ** -0.7)))
    first = _drawn(cumulative, np.zeros((size, 1), int), np.full((size, 1), count), random)
    spans = _ARITY ** random.integers(1, _LEVELS, shape)
    starts = first // spans * spans
    labels = _drawn(cumulative, starts, np.minimum(starts + spans, count), random)
    labels[:, :1] = first

    shape = size, check_integer("words_per_example", words_per_example, 1, limits.COUNT)
    levels = random.integers(_LEVELS + 1, size=shape, dtype=np.int32)
    topics = np.take_along_axis(labels, random.integers(labels.shape[1], size=shape), axis=1)
    topics //= _ARITY**levels
    vocabulary = random.integers(width, size=(_LEVELS + 1, count, _WORDS_PER_TOPIC), dtype=np.int32)
    words = vocabulary[levels, topics, random.integers(_WORDS_PER_TOPIC, size=shape)]
    noise = levels == _LEVELS
    words[noise] = width ** random.random(noise.sum()) - 1
    return Corpus(_counts(words, width), _counts(random.permutation(count)[labels], count))


def _counts(draws: np.ndarray, width: int) -> csr_array:
    bounds = np.arange(len(draws) + 1) * draws.shape[1]
    return csr_array((np.ones(draws.size, np.float32), draws.ravel(), bounds), (len(draws), width))
