import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.core.model_file import FORMAT_VERSION
from tests.fixtures.models import FOLDER, MODELS, POINTS

STORED = sorted(FOLDER.glob("v*/*.hxmc"))


def public(model):
    return {name for name in vars(model) if not name.startswith("_")}


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_survives_saving(kind, tmp_path):
    model = MODELS[kind]()
    model.save(tmp_path / "first.hxmc")
    loaded = hx.load(tmp_path / "first.hxmc")
    loaded.save(tmp_path / "second.hxmc")
    assert public(loaded) == public(model)
    assert (tmp_path / "first.hxmc").read_bytes() == (tmp_path / "second.hxmc").read_bytes()
    assert FOLDER / f"v{FORMAT_VERSION}" / f"{kind}.hxmc" in STORED


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_opens_whole_and_works(path):
    model = hx.load(path)
    assert public(model) == public(MODELS[path.stem]())
    if isinstance(model, hx.classifiers.MultiLabelClassifier):
        best = model.rank(["w0 w1 w2", "w6 w7 w8"], 1).labels.ravel().tolist()
        assert best == ([0, 0] if path.stem == "PopularLabels" else [0, 2])
    elif hasattr(model, "embedding_"):
        assert set(model.embedding_.names) == {"a", "b", "=c", "007", "é", "f"}
        assert model.embedding_.nearest("a")[0][0] in ("b", "=c")
    elif path.stem == "MostCommonClassifier":
        assert set(model.predict(POINTS)) == {"left"}
    else:
        assert hx.metrics.matched_precision([0, 0, 0, 1, 1, 1], model.predict(POINTS)) == 1
