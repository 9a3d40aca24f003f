"""What users stored with any release opens whole, and gives the same scores."""

import json

import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.persistence.migrations import FORMAT_VERSION
from tests.fixtures.models import FOLDER, MODELS, answers, record

STORED = sorted(FOLDER.glob("v*/*.hxmc"))
# Formats 1 and 2 had these attributes, which open as parts of `forest_` and `reranker_`.
REGROUPED = {"link_", "node_weights_", "coefficients_"}


def record_of(path):
    return json.loads(path.with_suffix(".json").read_text())


def assert_answers(model, expected):
    for question, found in answers(model).items():
        if np.asarray(found).dtype.kind == "f":
            # Another processor may round differently.
            np.testing.assert_allclose(found, expected[question], 1e-4, 1e-6, err_msg=question)
        else:
            assert found == expected[question], question


@pytest.fixture(autouse=True)
def _encoder(request):
    if "-encoder" in request.node.name:
        request.getfixturevalue("encoder_name")


@pytest.mark.parametrize("name", MODELS)
def test_a_model_survives_saving(name, tmp_path):
    model = MODELS[name]()
    model.save(tmp_path / "first.hxmc")
    loaded = hx.load(tmp_path / "first.hxmc")
    loaded.save(tmp_path / "second.hxmc")
    assert record(loaded)["attributes"] == record(model)["attributes"]
    assert answers(loaded) == answers(model)
    assert (tmp_path / "first.hxmc").read_bytes() == (tmp_path / "second.hxmc").read_bytes()
    assert FOLDER / f"v{FORMAT_VERSION}" / f"{name}.hxmc" in STORED


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_opens_whole_and_gives_its_old_answers(path):
    model, expected = hx.load(path), record_of(path)
    assert type(model).__name__ == path.stem.partition("-")[0]
    assert set(expected["attributes"]) - REGROUPED <= set(dir(model))
    assert expected["settings"].items() <= model.get_params().items()
    assert_answers(model, expected["answers"])
    model.save("again.hxmc")
    assert_answers(hx.load("again.hxmc"), expected["answers"])


def test_mmap_is_accepted_and_changes_no_answer():
    path = FOLDER / "v2/LabelTreeClassifier.hxmc"
    assert_answers(hx.load(path, mmap=True), record_of(path)["answers"])


@pytest.mark.parametrize("folder", sorted(FOLDER.glob("v*")), ids=lambda folder: folder.name)
def test_the_stored_models_reach_the_rarer_parts(folder):
    assert hx.load(folder / "LabelTreeClassifier.hxmc").evidence_ is not None
    assert len(hx.load(folder / "AnnexML-parts.hxmc").partitions_[0].parts) > 1
    assert hx.load(folder / "HyperbolicKMeans-annotated.hxmc").remarks_["made by"] == ("a user", 1)
