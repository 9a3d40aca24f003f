from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import DiSMEC, Parabel
from hypergraph_xmc.classifiers.evaluation import Evaluation
from tests.samples import topical

TEST = "id,text,labels\nd1,rye,bread\nd2,rye,bread;seed\nd3,=grape,bread\nd4,unheard,wine\n"


def test_each_row_by_threshold_is_what_that_threshold_gives():
    model, (features, truth) = Parabel(n_trees=1).fit(*topical()), topical(seed=1)
    result = hx.evaluate(model, features, truth, threshold=0.333)
    columns = result.by_threshold
    for threshold in 0.1, 0.333, 0.9:
        row = {
            name: values[columns["threshold"].index(threshold)] for name, values in columns.items()
        }
        chosen = model.predict(features, threshold)
        micro = precision_recall_fscore_support(truth, chosen, average="micro")[:3]
        sizes, macro = chosen.sum(axis=1), hx.metrics.macro_f1(truth, chosen)
        expected = threshold, *micro, macro, sizes.mean(), (sizes == 0).mean()
        assert tuple(row.values()) == pytest.approx(expected, abs=1e-4)
    assert result.scores["threshold"] == 0.333


def test_there_is_no_threshold_without_probabilities_or_with_one_per_label():
    result = hx.evaluate(DiSMEC().fit(*topical()), *topical(seed=1))
    assert (result.by_threshold, result.scores["threshold"]) == ({}, None)
    model = Parabel(n_trees=1).fit(*topical()).tune_thresholds(*topical(seed=2))
    assert hx.evaluate(model, *topical(seed=1)).scores["threshold"] is None
    assert Evaluation({}, {}).worst_examples == {}


@pytest.mark.parametrize("options", [[], ["--no-plot"]])
def test_the_command_lists_the_worst_examples_and_draws_unless_told_not_to(hxmc, write, options):
    texts, labels = ["rye", "grape"] * 9, [["bread"], ["wine"]] * 9
    Parabel(n_trees=1).fit([*texts, "rye grape"], [*labels, ["bread", "wine"]]).save("m.hxmc")
    run = hxmc("evaluate", "m.hxmc", write(TEST, "test.csv"), "--out", "e", "--json", *options)
    assert (run.json["threshold"], run.json["empty_share"]) == (0.5, 0.25)
    assert [tuple(row.values()) for row in run.table("e/worst_examples.csv")] == [
        ("d3", "0.0", "'=grape", "bread", "wine"),
        ("d4", "0.0", "unheard", "wine", ""),
        ("d2", "0.6667", "rye", "seed", ""),
    ]
    assert len(run.table("e/by_threshold.csv")) == 49
    assert Path("e/by_threshold.png").exists() == (not options)


@pytest.mark.parametrize("name", ["label-tree", "dismec"])
def test_a_grid_search_over_a_pipeline_scores_as_the_model_does(name):
    (features, labels), first, second = topical(), np.arange(20), np.arange(20, 40)
    pipeline = Pipeline(
        [("scale", MaxAbsScaler()), ("model", hx.classifiers.make_classifier(name))]
    )
    grid = {"model__random_state": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=[(first, second)], error_score="raise")
    assert search.fit(features[:40], labels[:40]).predict(features).shape == labels.shape
    alone = hx.classifiers.make_classifier(
        name, random_state=search.best_params_["model__random_state"]
    )
    alone.fit(features[first], labels[first])
    assert search.best_score_ == pytest.approx(alone.score(features[second], labels[second]))
