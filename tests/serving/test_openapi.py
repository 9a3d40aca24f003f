"""The answers against Annif's OpenAPI file, and against our own."""

import sys
from pathlib import Path

import pytest
import yaml
from openapi_schema_validator import OAS30Validator
from openapi_spec_validator import validate

ANNIF = Path(sys.prefix) / "annif/annif/openapi/annif.yaml"
OWN = "/projects/{project_id}"
DOCUMENT = {"text": "Fry an egg", "metadata": {"title": "Lunch"}}
REQUESTS = [
    ("get", "/", {}, 200),
    ("get", "/projects", {}, 200),
    ("get", "/vocabs", {}, 200),
    ("get", OWN, {}, 200),
    ("post", f"{OWN}/suggest", {"data": {"text": "egg", "metadata_title": "Lunch"}}, 200),
    ("post", f"{OWN}/suggest", {"data": {"text": "egg " * 1_000_000}}, 200),
    ("post", f"{OWN}/suggest", {"data": {"text": "egg", "limit": -1}}, 400),
    ("post", f"{OWN}/suggest-batch", {"json": {"documents": [DOCUMENT]}}, 200),
    ("post", f"{OWN}/suggest-batch", {"json": {"documents": [DOCUMENT] * 33}}, 400),
    ("post", f"{OWN}/learn", {"json": [DOCUMENT | {"subjects": [{"uri": "eggs"}]}]}, 204),
    ("post", f"{OWN}/learn", {"json": DOCUMENT}, 400),
]


@pytest.fixture(scope="module")
def learner(start_server, models, tmp_path_factory):
    file = tmp_path_factory.mktemp("feedback") / "f.csv"
    with start_server(models / "recipes", f"--feedback={file}") as server:
        yield server


@pytest.fixture(params=["annif", "own"])
def document(request, learner):
    if request.param == "own":
        validate(own := learner.get("v1/openapi.json").json())
        return own
    if not ANNIF.exists():
        pytest.skip("Annif's OpenAPI file comes with `make test`")
    return yaml.safe_load(ANNIF.read_text())


def check(document, method, path, answer):
    responses = {str(key): one for key, one in document["paths"][path][method]["responses"].items()}
    described = responses.get(str(answer.status_code)) or responses["default"]
    if name := described.get("$ref"):
        described = document["components"]["responses"][name.rpartition("/")[2]]
    if answer.content:
        schema = described["content"][answer.headers["content-type"]]["schema"]
        OAS30Validator(schema | {"components": document.get("components", {})}).validate(
            answer.json()
        )


def test_every_answer_is_as_described(learner, document):
    for method, path, options, status in REQUESTS:
        for project, expected in [("recipes", status), *[("none", 404)] * (OWN in path)]:
            answer = learner.ask(method, "v1" + path.format(project_id=project), **options)
            assert answer.status_code == expected, (path, answer.text)
            check(document, method, path, answer)
    assert set(document["paths"]) - {path for _, path, *_ in REQUESTS} <= {"/detect-language"}
