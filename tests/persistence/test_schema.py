"""A model whose parts do not fit together is refused before any kernel can read them."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import MODELS as CLASSIFIERS
from hypergraph_xmc.classifiers import MultiLabelClassifier, Parabel
from hypergraph_xmc.persistence.schema import KINDS, floats, schema_of, stored
from hypergraph_xmc.runtime.setting_types import Positive
from hypergraph_xmc.runtime.settings import setting, with_settings
from tests.fixtures.models import FEATURES, FOLDER, LABELS, MODELS, POINTS

STORED = sorted(FOLDER.glob("v*/*.hxmc"))
every_file = pytest.mark.parametrize(
    "path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}"
)
# These hold counts or the user's own classes, so no value is too large.
UNBOUNDED = {"label_counts", "frequencies", "visits", "classes", "attributes", "counts"}


def arrays_in(node, field=""):
    """Yield each array's member, with the field that holds it."""
    if isinstance(node, dict) and "array" in node:
        yield node["array"], field
    elif isinstance(node, dict):
        for name, item in node.items():
            named = (
                field
                if name in ("csr", "dict", "tuple") or field in ("losses", "remarks", "attributes")
                else name
            )
            yield from arrays_in(item, named.removesuffix("_"))
    elif isinstance(node, list):
        for item in node:
            yield from arrays_in(item, field)


def without_shapes(node):
    """Leave it to the declarations to notice, as if the model had been saved in this state."""
    if isinstance(node, dict):
        kept = {name: item for name, item in node.items() if name != "shape" or "csr" in node}
        return {name: without_shapes(item) for name, item in kept.items()}
    return list(map(without_shapes, node)) if isinstance(node, list) else node


def accepted_after(path, change):
    """Change one array at a time, and return the fields whose change goes unnoticed."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = without_shapes(json.loads(members["model.json"]))
    accepted = set()
    # The later members of a forest repeat the first ones.
    for name, field in list(arrays_in(manifest))[:40]:
        changed = change(np.load(io.BytesIO(members[name])))
        if changed is None:
            continue
        np.save(content := io.BytesIO(), changed)
        with zipfile.ZipFile("changed.hxmc", "w") as archive:
            for member, data in (
                members | {name: content.getvalue(), "model.json": json.dumps(manifest)}
            ).items():
                archive.writestr(member, data)
        try:
            hx.load("changed.hxmc")
        except hx.InputError:
            continue
        accepted.add(field)
    return accepted - {"remarks"}


@every_file
def test_an_array_that_is_a_row_short_is_refused(path):
    # Nothing else has these lengths, and nothing reads past their ends.
    free = {
        "losses",
        "family_order",
        "fingerprints",
        "supports",
        "calibration",  # Format 2 had one that was never read, in a model without a re-ranker.
        {"PopularLabels": "columns", "HyperbolicKMeans": "labels"}.get(path.stem.partition("-")[0]),
    }
    assert accepted_after(path, lambda array: array[:-1] if len(array) else None) <= free


@every_file
@pytest.mark.parametrize("index", [1_000_000, -1_000_000])
def test_an_index_out_of_range_is_refused(path, index):
    def change(array):
        if array.dtype.kind != "i" or array.itemsize == 1 or not array.size:
            return None
        array.flat[array.size // 2] = index
        return array

    accepted = accepted_after(path, change) - {"fingerprints"}
    assert accepted <= (UNBOUNDED if index > 0 else {"classes", "attributes"})


@pytest.mark.parametrize("name", ["LabelTreeClassifier", "FastXML", "SLEEC"])
def test_an_array_of_another_type_is_refused(name):
    path = FOLDER / "v2" / f"{name}.hxmc"
    assert not accepted_after(
        path, lambda array: array.astype("U8") if array.dtype.kind == "f" else None
    ) - {"points"}


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"HyperbolicKMeans-annotated"}))
def test_every_fitted_attribute_is_declared(name):
    model = hx.load(max(FOLDER.glob(f"v*/{name}.hxmc")))
    fitted = {attribute for attribute in vars(model) if attribute.endswith("_")}
    assert fitted <= set(schema_of(type(model)).attributes.values())


def test_every_public_estimator_is_a_kind_with_a_fixture():
    public = [getattr(module, name) for module in (hx, hx.classifiers) for name in module.__all__]
    savable = {kind for kind in public if isinstance(kind, type) and hasattr(kind, "save")}
    assert savable <= set(KINDS.values())
    assert {kind.__name__ for kind in savable - {MultiLabelClassifier}} <= MODELS.keys()
    assert all(KINDS[name].__name__ == CLASSIFIERS[name] for name in CLASSIFIERS)


def test_a_class_and_its_attributes_can_be_renamed():
    @stored("renamed-in-a-test", centre=floats(2))
    class Before(hx.HyperbolicKMeans):
        pass

    model = Before(2, random_state=0).fit(POINTS)
    model.centre_ = np.array([0.1, 0.2])
    model.save("model.hxmc")

    @stored("renamed-in-a-test", centre=floats(2), kept_in={"centre": "middle_"})
    class After(hx.HyperbolicKMeans):
        pass

    loaded = hx.load("model.hxmc")
    del KINDS["renamed-in-a-test"]
    assert (type(loaded), loaded.middle_.tolist()) == (After, [0.1, 0.2])


@with_settings
class Centroids(MultiLabelClassifier):
    sharpness: Positive = setting(1.0, "The factor on all scores.")

    def _fit(self, features, labels, random, pool):
        self.centroids_ = (labels.T @ features).toarray()

    def _scores(self, queries):
        return self.sharpness * (queries @ self.centroids_.T)


class Tweaked(Parabel):
    def rank(self, X, top_k=2):
        return super().rank(X, top_k)


@pytest.mark.parametrize("model", [Centroids(sharpness=3), Tweaked(n_trees=1)], ids=repr)
def test_a_users_subclass_loads_again(model):
    model.fit(FEATURES, LABELS).save("model.hxmc")
    loaded = hx.load("model.hxmc")
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    np.testing.assert_array_equal(loaded.rank(FEATURES).scores, model.rank(FEATURES).scores)


def test_a_subclass_that_is_not_defined_is_named(monkeypatch):
    Tweaked().fit(FEATURES, LABELS).save("model.hxmc")
    monkeypatch.setattr(Tweaked, "__module__", "elsewhere")
    with pytest.raises(hx.InputError, match=r"your class .*\.Tweaked\. Import"):
        hx.load("model.hxmc")


def test_a_subclass_that_would_lose_state_is_refused_when_saved():
    class Secretive(Parabel):
        def fit(self, X, y=None):
            self.offset = 1
            return super().fit(X, y)

    with pytest.raises(hx.InputError, match="attribute offset would be lost"):
        Secretive().fit(FEATURES, LABELS).save("model.hxmc")
    assert not Path("model.hxmc").exists()
