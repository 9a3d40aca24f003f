import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import make_classifier
from tests.samples import label_lists, topical, worded

X, Y = topical(900, 30)
QUERIES = worded(topical(100, 30, seed=1)[0])


def evidence(reasons, kind):
    return [reason.evidence for reason in reasons if reason.kind == kind]


@pytest.mark.parametrize("analyzer", ["words", "words+3grams"])
@pytest.mark.parametrize("name", ["label-tree", "parabel", "plt"])
def test_removing_the_top_terms_lowers_the_score_far_more_than_removing_others(name, analyzer):
    model = make_classifier(name, analyzer=analyzer, arity=3, leaf_size=4)
    model.fit(worded(X), label_lists(Y))
    falls = []
    for text, explanation in zip(QUERIES, model.explain(QUERIES, 1), strict=True):
        [(label, reasons)] = explanation.items()
        words, top = text.split(), evidence(reasons, "term")[:3]
        others = [word for word in words if word not in top][:3]
        texts = [" ".join(word for word in words if word not in gone) for gone in ([], top, others)]
        scores = model.decision_function(texts)[:, model.label_names_.index(label)]
        falls.append(scores[0] - scores[1:])
    without_top, without_others = np.mean(falls, axis=0)
    assert without_top > max(0.3, 5 * without_others)


def test_a_feature_s_weight_is_its_share_of_the_margins_on_the_way_to_the_label():
    model = make_classifier("plt", arity=3, leaf_size=4).fit(X, Y)
    [(label, reasons)] = model.explain(X[[0]], 1)[0].items()
    tree, path = model.trees_[0], [model.trees_[0].leaves[int(label)]]
    while path[-1]:
        path.append(tree.parents[path[-1]])
    gains = X[[0]].toarray()[0] / np.sqrt(X[[0]].nnz) * model.weights_[:, path].sum(axis=1)
    assert [one.weight for one in reasons] == pytest.approx(np.sort(gains)[::-1][: len(reasons)])
    assert reasons[0].evidence == str(gains.argmax())


def test_names_related_labels_and_records_are_given():
    labels = np.c_[Y.toarray(), Y[:, [0]].toarray()]
    names = [f"topic{label}" for label in range(30)] + ["sourdough"]
    corpus = hx.Corpus(
        None, labels, names, texts=worded(X), example_ids=[f"r{n}" for n in range(900)]
    )
    model, row = hx.LabelTreeClassifier(keep_records=True).fit(corpus), int(labels[:, 0].argmax())
    texts = [f"Sourdoughs {corpus.texts[row]}", corpus.texts[row], ""]
    named, plain, _ = explanations = model.explain(texts)
    assert list(map(list, explanations)) == [list(dict(one)) for one in model.rank(texts).named()]
    assert evidence(named["sourdough"], "name") == ["sourdough"]
    assert evidence(plain["sourdough"], "name") == []
    assert evidence(plain["sourdough"], "related")[0] == "topic0"
    records = evidence(plain["sourdough"], "record")
    assert records[0] == f"r{row}"
    assert all(labels[int(record[1:]), 30] for record in records)
