import os
from pathlib import Path

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import CPLST, PopularLabels
from tests.samples import topical


def test_models_are_compared_in_a_table_and_a_figure(hxmc):
    run = hxmc(
        "compare", "wordnet-animals", "--models", "popular, leml", "--dim", 20, "--out", "out"
    )
    popular, leml = run.table("out/comparison.csv")
    assert float(leml["p@5"]) > float(popular["p@5"]) + 0.1
    assert 0 < float(leml["model_megabytes"]) < 1
    assert "Fit seconds" in run.out
    assert Path("out/comparison.png").exists()
    assert hxmc("compare", "wordnet-animals", "--models", "lemml").status == 2


def test_a_model_that_fails_dies_or_grows_too_large_is_reported_and_the_others_go_on():
    class Dying(PopularLabels):
        def _fit(self, *_):
            os._exit(1)

    class Greedy(PopularLabels):
        def _fit(self, *_):
            self.hoard_ = [bytearray(b"x" * 10**7) for _ in range(300)]

    corpus = hx.Corpus(*topical())
    models = {"bad": CPLST(alpha=-1), "dying": Dying(), "greedy": Greedy(), "good": CPLST()}
    bad, dying, greedy, good = rows = hx.compare(corpus, corpus, models, memory=0.8)
    assert ("alpha" in bad["error"], "ended" in dying["error"], "0.8 GB" in greedy["error"]) == (
        True,
    ) * 3
    assert (good["error"], good["p@1"] > 0.9) == (None, True)
    hx.plots.plot_comparison(rows, "figure.svg")
