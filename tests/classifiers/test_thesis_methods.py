import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.special import expit
from sklearn.preprocessing import normalize

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import (
    DSNC,
    ECOC,
    MLP,
    AtomsNetwork,
    HyperbolicJoint,
    HyperbolicNeighbors,
)
from hypergraph_xmc.classifiers.codes.training import redundancy, reinforced
from hypergraph_xmc.classifiers.descent import descent
from hypergraph_xmc.classifiers.voting import label_neighbours
from hypergraph_xmc.geometry.protocol import geometry_named
from hypergraph_xmc.geometry.tensors import all_remoteness, distances_of
from hypergraph_xmc.parallel.pool import Pool
from tests.samples import ball_points, topical

X, Y = topical(600)
X_TEST, Y_TEST = topical(300, seed=1)
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
@pytest.mark.parametrize("kind", [HyperbolicJoint, HyperbolicNeighbors])
def test_both_geometries_and_both_searches_learn(kind, geometry, device):
    model = kind(n_components=16, n_estimators=1, geometry=geometry, device=device).fit(X, Y)
    assert model.score(X_TEST, Y_TEST) > 0.85
    assert model.set_params(search="clustered").score(X_TEST, Y_TEST) > 0.85


def test_the_joint_labels_rank_build_a_tree_and_are_drawn():
    model = HyperbolicJoint(n_components=16, n_estimators=1, decoding="labels").fit(X, Y)
    assert model.score(X_TEST, Y_TEST) > 0.85
    assert hx.build_label_tree(model.embedding_, leaf_size=4).n_labels == 12
    hx.plot_disk(model, "labels.png")
    assert Path("labels.png").stat().st_size


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
def test_distances_by_one_product_are_the_geometrys(geometry):
    space, x, y = geometry_named(geometry), 5 * ball_points(5, 4), 5 * ball_points(7, 4, seed=1)
    first, second = space.from_spatial(x), space.from_spatial(y)
    expected = space.pairwise_distance(first, second)
    found = all_remoteness(torch.tensor(x), torch.tensor(y), geometry)
    np.testing.assert_allclose(space.lift(space.from_spatial(x))[:, 1:], x)
    np.testing.assert_allclose(found, space.remoteness(space.lift(first), space.dual(second)))
    np.testing.assert_allclose(distances_of(found, geometry), expected)


def test_the_joint_points_lie_at_many_depths():
    (learner,) = HyperbolicJoint(n_components=8, n_estimators=1).fit(X, Y).learners_
    for points in learner.examples, learner.labels:
        depths = hx.geometry.distance(points.astype(float), np.zeros(8))
        assert depths.max() > 1.15 * depths.min()


def test_the_sparse_path_of_atoms_gives_the_dense_formula():
    model = AtomsNetwork(n_components=6, sparsity=0.9, cutoff=0.3, epochs=3).fit(X, Y)
    expected = []
    for network in model.dictionaries_:
        chances = expit(normalize(X_TEST) @ network.selectors[:-1] + network.selectors[-1])
        sums = chances * (chances > 0.3) @ network.atoms.toarray()
        expected.append(expit(sums + network.biases))
    assert 0.1 < np.mean(sums == 0) < 1
    np.testing.assert_allclose(model.predict_proba(X_TEST), np.mean(expected, axis=0), atol=1e-6)


def test_real_hidden_units_beat_as_few_bits():
    plain, coded = (kind(n_components=4).fit(X, Y).score(X_TEST, Y_TEST) for kind in (MLP, DSNC))
    assert plain > coded + 0.05


def test_label_neighbours_have_the_highest_cosines():
    cosines = normalize(Y.toarray()) @ normalize(Y.toarray()).T - 2 * np.eye(600)
    found = label_neighbours(Y, 5, np.random.default_rng(0), Pool()).toarray()
    np.testing.assert_allclose(np.sort(found)[:, -5:], np.sort(cosines)[:, -5:], atol=1e-3)


def test_examples_with_only_head_labels_still_find_neighbours():
    found = label_neighbours(
        sparse.csr_array(np.ones((8000, 1), "f4")), 5, np.random.default_rng(0), Pool()
    )
    assert set(np.diff(found.indptr)) == {5}


def test_the_sparse_product_has_autograds_gradient():
    with descent(np.random.default_rng(0), "cpu") as run:
        table = run.table(72, 3, 1.0, 0.1)
        dense = table.values.clone().requires_grad_()
        run.step(run.product(X[:9], table).sin().sum())
    (torch.tensor(X[:9].toarray()) @ dense).sin().sum().backward()
    first_step = 0.1 * dense.grad / (dense.grad.square().mean(dim=1, keepdim=True) + 1e-8).sqrt()
    torch.testing.assert_close(table.values, dense.detach() - first_step)


def test_sampled_labels_estimate_the_whole_cross_entropy():
    random = np.random.default_rng(0)
    shares = 0.3 / np.arange(1, 3001) ** 0.8
    logits = torch.tensor(np.log(shares))
    with descent(random, "cpu") as run:
        ratios = []
        for _ in range(20):
            truth = random.random((64, 3000)) < shares
            some = run.candidates(sparse.csr_array(truth), shares)
            whole = (
                torch.nn.functional.softplus(logits).sum() * 64
                - (logits * torch.tensor(truth)).sum()
            )
            ratios.append(some.cross_entropy(logits[some.labels]).sum() / whole)
    assert np.mean(ratios) == pytest.approx(1, abs=0.01)


def test_reinforce_is_unbiased():
    logits, costs = torch.tensor([[0.3, -1.0]], requires_grad=True), torch.tensor([1.0, 3.0])
    codes = [torch.tensor([bits]) for bits in itertools.product((0.0, 1.0), repeat=2)]

    def chance(code):
        return torch.where(code > 0, logits.sigmoid(), 1 - logits.sigmoid()).prod()

    exact = sum(chance(code) * (code @ costs).square().sum() for code in codes)
    draws = map(torch.stack, itertools.product(codes, repeat=2))
    estimate = sum(
        (chance(two[0]) * chance(two[1])).detach() * reinforced(logits, two, (two @ costs).square())
        for two in draws
    )
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits) for loss in (exact, estimate)))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("estimator", ["straight-through", "reinforce"])
def test_codes_learn_single_labels_and_the_three_decoders_agree(estimator, device):
    single = Y.sum(axis=1) == 1
    features, labels = X[single], Y[single]
    model = DSNC(n_components=12, estimator=estimator, n_neighbors=3, device=device).fit(
        features, labels
    )
    linear = model.rank(features)
    assert model.exclusive_
    assert model.encode(features).shape == (single.sum(), 12)
    assert model.score(features, labels) > 0.85
    np.testing.assert_array_equal(
        model.set_params(decoding="table").rank(features).labels, linear.labels
    )
    assert model.set_params(decoding="hamming").score(features, labels) > 0.85
    with pytest.raises(hx.InputError, match="up to 20 bits"):
        DSNC(decoding="table").fit(features, labels)
    wide = DSNC(n_components=70, epochs=1).fit(features, labels)
    with pytest.raises(hx.InputError, match="up to 20 bits"):
        wide.set_params(decoding="table", n_components=8).rank(features)


def test_learned_codes_beat_random_ones_of_few_bits():
    learned, random = (
        kind(n_components=8).fit(X, Y).score(X_TEST, Y_TEST) for kind in (DSNC, ECOC)
    )
    assert learned > random + 0.05


@pytest.mark.parametrize("device", DEVICES)
def test_atoms_are_as_sparse_as_asked_and_can_be_read(device):
    model = AtomsNetwork(n_components=40, n_estimators=1, sparsity=0.95, device=device).fit(X, Y)
    assert model.dictionaries_[0].atoms.nnz <= 0.05 * 80 * 12
    assert model.score(X_TEST, Y_TEST) > 0.7
    assert all(
        (weight > 0) == (number < 40) for number in range(80) for _, weight in model.atom(number)
    )


def test_redundancy_is_the_off_diagonal_of_the_atoms_products():
    atoms = torch.rand(7, 4, generator=torch.Generator().manual_seed(0))
    products = atoms.T @ atoms
    torch.testing.assert_close(redundancy(atoms) * 7 * 12, products.sum() - products.trace())
