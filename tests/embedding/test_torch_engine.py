import geoopt
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import hypergraph_xmc as hx
from hypergraph_xmc import losses
from hypergraph_xmc.embedding.engines.torch_table import TorchTable
from tests.samples import ball_points, planted

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
QUICK = {"engine": "torch", "num_walks": 10, "random_state": 0, "n_jobs": 1}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("optimizer", "manifold", "oracle"),
    [
        ("rsgd", geoopt.PoincareBallExact, geoopt.optim.RiemannianSGD),
        ("projected", geoopt.PoincareBall, geoopt.optim.RiemannianSGD),
        ("adam", geoopt.PoincareBallExact, geoopt.optim.RiemannianAdam),
        (
            "amsgrad",
            geoopt.PoincareBallExact,
            lambda *a, lr: geoopt.optim.RiemannianAdam(*a, lr=lr, amsgrad=True),
        ),
    ],
)
def test_sparse_steps_match_geoopts_dense_optimisers(device, optimizer, manifold, oracle):
    start, target = ball_points(5, 3, radius=0.7), torch.tensor(ball_points(4, 3, 1, 0.7)).float()
    table = TorchTable(start, "poincare", optimizer, torch.device(device))
    dense = geoopt.ManifoldParameter(torch.tensor(start[:4]).float(), manifold=manifold())
    theirs = oracle([dense], lr=0.03)
    for _ in range(40):
        selection, (points,) = table.select(torch.arange(4, device=device))
        losses.first_order_loss(points, target.to(device)).backward()
        table.descend(selection, 0.03)
        theirs.zero_grad()
        losses.first_order_loss(dense, target).backward()
        theirs.step()
    assert_allclose(table.numpy(), np.vstack([dense.detach(), start[4]]), atol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"optimizer": "projected"},
        {"optimizer": "adam"},
        {"optimizer": "amsgrad"},
        {"geometry": "euclidean"},
        {"n_components": 2},
    ],
)
def test_a_planted_partition_is_recovered(device, settings):
    graph = planted(4, 30)
    model = hx.CommunityEmbedding(4, edge_aware=False, device=device, **QUICK, **settings).fit(
        graph
    )
    assert hx.metrics.nmi(graph.truth, model.labels_) > 0.9


def test_a_seed_repeats_on_the_cpu_and_a_large_rate_stays_finite():
    model = hx.WalkEmbedding(device="cpu", learning_rate=100, **QUICK)
    with torch.no_grad():
        assert_array_equal(model.fit_transform("karate"), model.fit_transform("karate"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"engine": "torch", "device": "abacus"}, "'abacus' cannot be used"),
        ({"engine": "torch", "device": "cuda:99"}, "cannot be used"),
        ({"device": "cuda"}, "--engine torch"),
        ({"optimizer": "adam"}, "--engine torch"),
    ],
)
def test_settings_that_do_not_go_together(settings, message):
    with pytest.raises(hx.InputError, match=message):
        hx.WalkEmbedding(**settings).fit("karate")
