import numpy as np
import pytest

from hypergraph_xmc.geometry import ball, flat
from hypergraph_xmc.search.inner_products import largest_entries
from hypergraph_xmc.search.neighbours import NeighbourSearch
from tests.samples import ball_points


@pytest.mark.parametrize("radius", [0.9, 0.99999])
@pytest.mark.parametrize("geometry", [ball, flat])
def test_search_matches_brute_force(geometry, radius):
    points, queries = ball_points(3000, 5, radius=radius), ball_points(100, 5, 1, radius)
    expected = np.argsort(geometry.pairwise_distance(queries, points))[:, :8]
    assert np.mean(NeighbourSearch(points, geometry, False).nearest(queries, 8) == expected) > 0.99
    assert np.mean(NeighbourSearch(points, geometry, True).nearest(queries, 8) == expected) > 0.95


@pytest.mark.parametrize("seed", range(5))
def test_the_largest_entries_are_a_stable_sort(seed):
    random = np.random.default_rng(seed)
    scores = random.integers(-9, 9, (7, random.integers(1, 5000))).astype(np.float32)
    count = random.integers(1, scores.shape[1] + 1)
    np.testing.assert_array_equal(
        largest_entries(scores, count)[0], np.argsort(-scores, kind="stable")[:, :count]
    )


def test_a_search_leaves_faiss_its_threads():
    import faiss

    points, before = ball_points(300, 5), faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(3)
    try:
        NeighbourSearch(points, ball, True).nearest(points[:5], 2)
        assert faiss.omp_get_max_threads() == 3
    finally:
        faiss.omp_set_num_threads(before)
