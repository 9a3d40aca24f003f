import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier
from hypergraph_xmc.classifiers.trees.training import Trainer
from hypergraph_xmc.cli.main import main
from hypergraph_xmc.io.corpora.labelled import label_matrix
from hypergraph_xmc.runtime.errors import InputWarning
from tests.fixtures.models import FOLDER
from tests.samples import label_lists, topical, worded


def corpus(count, seed):
    """Common words stand in every text, so that a careless update moves all the scores."""
    features, labels = topical(count, 60, seed)
    return np.array([f"how to {text}" for text in worded(features)]), label_lists(labels)


def where(examples, label, wanted):
    rows = [row for row, own in enumerate(examples[1]) if (label in own) == wanted]
    return list(examples[0][rows]), [examples[1][row] for row in rows]


TRAIN, TEST = corpus(1500, 0), corpus(1000, 1)
KINDS = {
    "default": ("label-tree", {}),
    "records": ("label-tree", {"keep_records": True}),
    "private": ("label-tree", {"private": True}),
    "trees alone": ("label-tree", {"rerank": False}),
    "plt": ("plt", {}),
}


@pytest.fixture(params=KINDS)
def model(request):
    name, settings = KINDS[request.param]
    return make_classifier(name, arity=3, leaf_size=8, **settings)


def test_thirty_examples_teach_a_new_label_and_leave_the_others_alone(model):
    model.fit(*where(TRAIN, "topic5", False))
    others, own = where(TEST, "topic5", False), where(TEST, "topic5", True)
    before = model.score(*others)
    model.partial_fit(*(part[:30] for part in where(TRAIN, "topic5", True)))
    new = model.label_names_.index("topic5")
    assert (model.rank(own[0], 3).labels == new).any(axis=1).mean() > 0.85
    assert np.mean(model.rank(others[0], 1).labels == new) < 0.005
    assert model.score(*others) > before - 0.01
    model.save("model.hxmc")
    np.testing.assert_array_equal(
        hx.load("model.hxmc").rank(own[0]).scores, model.rank(own[0]).scores
    )


def test_an_update_nears_a_new_fit(model):
    def recall():
        return hx.evaluate(model, list(TEST[0]), TEST[1], top_k=2).scores["recall@2"]

    model.fit(list(TRAIN[0]), TRAIN[1])
    whole = recall()
    model.fit(list(TRAIN[0][:100]), TRAIN[1][:100])
    assert recall() < whole - 0.06
    model.partial_fit(list(TRAIN[0][100:]), TRAIN[1][100:])
    assert recall() > whole - 0.04
    assert model.n_examples_ == 1500


def test_new_words_and_the_labels_of_a_new_vocabulary_are_taken_in():
    model = hx.LabelTreeClassifier().fit(["red wine", "rye bread"] * 3, ["drink", "food"] * 3)
    ids = ["food", "id:1", "id:2"]
    vocabulary = hx.Vocabulary(ids, {"en": ("food", "sport", "weather")}, parents=np.eye(3, k=-2))
    batch = hx.Corpus(None, [[1]] * 3, ["id:1"], texts=["goal penalty"] * 3)
    model.partial_fit(hx.load_corpus(batch, label_names=vocabulary))
    texts = ["a penalty", "bad weather", "a drink", "nothing known"]
    *told, untold = map(dict, model.rank(texts, 4).named())
    gains = [{name: scores[name] - untold[name] for name in scores} for scores in told]
    assert [max(gain, key=gain.get) for gain in gains] == ["sport", "weather", "drink"]
    assert min(max(gain.values()) for gain in gains) > 0.3
    assert model.vocabulary_.ids == model.label_ids_ == ("drink", "food", "id:1", "id:2")
    assert np.argwhere(model.vocabulary_.parents.toarray()).tolist() == [[3, 1]]


def test_a_failed_update_leaves_the_model_as_it_was(model, monkeypatch):
    texts = list(TRAIN[0][:200])
    before = model.fit(texts, TRAIN[1][:200]).rank(texts)
    monkeypatch.setattr(Trainer, "correct", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.partial_fit(["new words"] * 5, ["new"] * 5)
    assert model.rank(texts).named() == before.named()


@pytest.mark.parametrize("name", ["LabelTreeClassifier", "ProbabilisticLabelTree"])
def test_the_command_updates_a_model_of_the_first_release(name, write, capsys):
    write("".join(f"__label__late very late{row % 2}\n" for row in range(30)), "new.txt")
    assert main(["update", str(FOLDER / f"v1/{name}.hxmc"), "new.txt", "--out", "newer"]) == 0
    assert "New labels" in capsys.readouterr().out
    ranked = hx.load("newer").rank(["very late1", "w0 w1 w2"], 1).named()
    assert [row[0][0] for row in ranked] == ["late", "0"]
    assert main(["update", "newer", "new.txt", "--out", "newer"]) == 2
    assert main(["update", str(FOLDER / "v1/Parabel.hxmc"), "new.txt"]) == 2
    assert "label-tree and plt" in capsys.readouterr().err


@pytest.mark.parametrize("given", ["features", "texts"])
def test_new_labels_can_be_ranked_after_a_batch_that_is_not_searched_for_names(given):
    model = hx.LabelTreeClassifier().fit(["red wine", "rye bread"] * 3, ["drink", "food"] * 3)
    batch = ["red rye"] * 3
    if given == "features":
        model.partial_fit(model.features_.text.transform(batch), ["whisky"] * 3)
    else:
        model.set_params(match_names=False).partial_fit(batch, ["whisky"] * 3)
    model.save("model.hxmc")
    assert hx.load("model.hxmc").rank("whisky").named()[0][0][0] == "whisky"


def test_an_update_may_retire_the_only_label_that_has_a_parent():
    train = hx.load_corpus(hx.Corpus(None, *label_matrix(TRAIN[1]), texts=list(TRAIN[0])))
    ids, texts = train.label_ids, list(TEST[0])
    first = hx.Vocabulary(ids, {"en": ids}, parents=np.eye(60, k=-59))
    model = hx.LabelTreeClassifier().fit(hx.load_corpus(train, label_names=first))
    before = model.rank(texts, 1).labels
    ids = (*ids[:-1], "successor")
    later = hx.Vocabulary(ids, {"en": ids}, retired={first.ids[-1]: ("successor",)})
    model.partial_fit(hx.load_corpus(train.subset(np.arange(1500) < 9), label_names=later))
    assert not model.vocabulary_.parents.nnz
    assert np.mean(model.rank(texts, 1).labels == before) > 0.85


def test_an_update_says_that_it_ignores_vectors(model):
    model.fit(np.eye(4).repeat(3, axis=0), np.eye(4).repeat(3, axis=0))
    with pytest.warns(InputWarning, match="ignores"):
        model.partial_fit(np.eye(4)[[0, 0, 0]], np.eye(4)[[0, 0, 0]], vectors=np.eye(3))
