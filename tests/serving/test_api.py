"""A real server process, as Annif's client and plain HTTP see it."""

import http.client
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
import requests
from annif_client import AnnifClient

import hypergraph_xmc as hx

SUGGEST, BATCH = "v1/projects/recipes/suggest", "v1/projects/recipes/suggest-batch"
TEXTS = "Sear the steak", "Crème brûlée & a gentle oven", "Fry the eggs", "unheard of"
TEXT = "Fry the eggs in a pan, with butter"
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def client(server):
    return AnnifClient(server.url + "v1/")


def expected(folder, text, limit):
    model = hx.load(folder)
    ranking = model.rank([text], limit)
    return [
        {
            "uri": model.label_ids_[label],
            "label": model.label_names_[label],
            "notation": None,
            "score": pytest.approx(score, abs=1e-6),
        }
        for label, score in zip(ranking.labels[0], ranking.scores[0], strict=True)
    ]


def test_projects_are_listed_and_described(server, client, models):
    assert server.url.startswith("http://127.0.0.1:")
    assert client.api_info["version"] == hx.__version__
    assert [one["project_id"] for one in client.projects] == ["recipes", "margins", "crème #1"]
    project = client.get_project("recipes")
    changed = datetime.fromisoformat(project.pop("modification_time")).timestamp()
    assert changed == pytest.approx((models / "recipes/model.hxmc").stat().st_mtime, abs=0.01)
    assert {"title", "abstract"} < set(project.pop("metadata_fields"))
    vocabulary = {"vocab_id": "recipes", "languages": ["de", "en"], "size": 8, "loaded": True}
    assert project == {
        "project_id": "recipes",
        "name": "recipes",
        "language": "en",
        "backend": {"backend_id": "label-tree"},
        "vocab": vocabulary,
        "vocab_language": "en",
        "is_trained": True,
    }
    assert server.get("v1/vocabs").json()["vocabs"][0] == vocabulary
    assert server.get("health").json() == {"status": "ok", "stale": []}


@pytest.mark.parametrize("project", ["recipes", "margins"])
def test_suggestions_are_the_models_ranking(client, models, project):
    for text in *TEXTS, TEXTS[1] * 1000:
        assert client.suggest(project, text) == expected(models / project, text, 10)


def test_limit_and_threshold_cut_the_list(client):
    whole = client.suggest("recipes", TEXTS[0])
    assert client.suggest("recipes", TEXTS[0], limit=2) == whole[:2]
    cut = client.suggest("recipes", TEXTS[0], threshold=whole[1]["score"])
    assert cut == [result for result in whole if result["score"] >= whole[1]["score"]] != whole
    assert client.suggest("recipes", TEXTS[0], limit=0) == client.suggest("recipes", " ") == []
    assert len(client.suggest("crème %231", "wine")) == 10
    assert len(client.suggest("crème %231", "wine", limit=2**31 - 1)) == 1000


def test_a_batch_keeps_its_order_and_its_ids(client, models):
    documents = [
        {"text": TEXTS[0], "document_id": "a"},
        {"text": ""},
        {"text": TEXTS[1], "metadata": {}},
    ]
    assert client.suggest_batch("recipes", documents, limit=2) == [
        {"document_id": "a", "results": expected(models / "recipes", TEXTS[0], 2)},
        {"document_id": None, "results": []},
        {"document_id": None, "results": expected(models / "recipes", TEXTS[1], 2)},
    ]
    assert client.suggest_batch("recipes", documents, threshold=1)[0]["results"] == []
    assert client.suggest_batch("recipes", []) == []


def test_labels_come_in_the_language_that_is_asked_for(server):
    results = server.post(SUGGEST, data={"text": "steak", "language": "de"}).json()["results"]
    names = {result["uri"]: result["label"] for result in results}
    assert names["http://example.org/food/c6"] == "Fleisch"
    batch = server.post(BATCH + "?language=de", json={"documents": [{"text": "steak"}]})
    assert batch.json()[0]["results"] == results
    assert server.post("v1/projects/margins/suggest", data={"text": "a", "language": "de"}).ok


def test_clients_at_the_same_time_get_their_own_answers(client, models):
    questions = [(text, limit) for text in TEXTS for limit in (2, 5)]
    wanted = [expected(models / "recipes", *question) for question in questions]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda one: client.suggest("recipes", *one), questions * 10))
    assert answers == wanted * 10


def test_the_client_understands_refusals(client):
    with pytest.raises(ValueError, match="no project 'soups'"):
        client.suggest("soups", "text")
    with pytest.raises(requests.HTTPError, match="503"):
        client.learn("recipes", [{"text": "eggs", "subjects": []}])


@pytest.mark.parametrize(
    ("path", "options", "status", "detail"),
    [
        (SUGGEST, {}, 400, "text"),
        (SUGGEST, {"data": {"text": "a", "limit": "many"}}, 400, "limit"),
        (SUGGEST, {"data": {"text": "a", "limit": -1}}, 400, "limit"),
        (SUGGEST, {"data": {"text": "a", "threshold": 2}}, 400, "threshold"),
        (SUGGEST, {"data": {"text": "a", "threshold": "nan"}}, 400, "threshold"),
        (SUGGEST, {"data": {"text": "a", "language": "fi"}}, 400, "only in de, en"),
        (SUGGEST, {"data": [("text", "a")] * 300}, 400, "200 fields"),
        (SUGGEST, {"json": {"text": "a"}}, 415, "urlencoded"),
        (SUGGEST, {"files": {"text": "a"}}, 415, "urlencoded"),
        (BATCH, {"data": "{", "headers": JSON}, 400, "JSON"),
        (BATCH, {"data": "[" * 9000, "headers": JSON}, 400, "JSON"),
        (BATCH, {"data": b'{"documents": [{"text": "\xff"}]}', "headers": JSON}, 400, "JSON"),
        (BATCH, {"json": {"documents": [{"text": 1}]}}, 400, "documents.0.text"),
        (BATCH, {"json": {"documents": [{"text": "a"}] * 33}}, 400, "32"),
        (BATCH + "?limit=x", {"json": {"documents": []}}, 400, "limit"),
        ("v1/projects/margins/suggest", {"data": {"text": "a", "threshold": 0.2}}, 400, "probab"),
        ("v1/projects/soups/learn", {"json": []}, 404, "soups"),
        ("v1/projects", {}, 405, "Not Allowed"),
        ("recipes/model.hxmc", {}, 404, "Not Found"),
    ],
)
def test_a_mistake_gets_problem_details(server, path, options, status, detail):
    answer = server.post(path, **options)
    problem = answer.json()
    assert answer.status_code == problem["status"] == status
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert problem.keys() == {"type", "title", "detail", "status"}
    assert detail in problem["detail"]


@pytest.mark.parametrize(
    ("header", "start"),
    [
        (("Content-Length", "100001"), b""),
        (("Transfer-Encoding", "chunked"), (b"ea60\r\n" + b"a" * 60_000 + b"\r\n") * 2),
    ],
    ids=["declared", "chunked"],
)
def test_an_oversized_request_is_refused_before_it_ends(server, header, start):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    connection.putrequest("POST", "/" + SUGGEST)
    connection.putheader(*header)
    connection.endheaders(start)
    assert connection.getresponse().status == 413
    connection.close()


def test_endless_headers_are_cut_off(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nCookie: ".ljust(500_001, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_text_in_the_metadata_counts_as_in_a_corpus(server, client):
    whole = client.suggest("recipes", "Sear the steak gentle oven")
    assert whole != client.suggest("recipes", "gentle oven")
    form = {"text": "gentle oven", "metadata_title": "Sear the steak", "metadata_author": "eggs"}
    assert server.post(SUGGEST, data=form).json()["results"] == whole
    documents = [
        {"text": "gentle oven", "metadata": {"title": "Sear the steak", "author": "eggs"}},
        {"metadata": {"title": "Sear the steak", "abstract": "gentle oven"}},
    ]
    assert [one["results"] for one in client.suggest_batch("recipes", documents)] == [whole] * 2
    assert server.post(SUGGEST, data={"metadata_author": "eggs"}).status_code == 400


def test_notations_and_the_best_match_of_a_language_tag(start_server, write):
    names = '"Tram"@en-GB, "Streetcar"@en-US, "电车"@zh-Hans, "電車"@zh-Hant'
    skos = write(
        "@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n"
        f'<x:a> s:prefLabel {names} ; s:notation "625.6" . <x:b> s:prefLabel "Bus"@en .',
        "v.ttl",
    )
    corpus = hx.Corpus(None, [[1]], ["Streetcar"], texts=["rails"])
    model = hx.classifiers.PopularLabels().fit(hx.load_corpus(corpus, label_names=skos))
    model.save("city.hxmc")
    wanted = {"": "Tram", "en-us": "Streetcar", "en-AU": "Tram", "zh-Hans": "电车"}
    wanted |= dict.fromkeys(["zh-Hant", "zh-Hant-TW", "zh-HK"], "電車")
    with start_server("city.hxmc") as server:
        for tag, name in wanted.items():
            answer = server.post("v1/projects/city/suggest", data={"text": "a", "language": tag})
            found = [
                (one["uri"], one["label"], one["notation"]) for one in answer.json()["results"]
            ]
            assert found == [("x:a", name, "625.6"), ("x:b", "Bus", None)], tag
        assert "zh-Hant" in server.get("v1/vocabs").json()["vocabs"][0]["languages"]


def test_reasons_are_words_that_matter_and_labels_in_the_chosen_language(server):
    def reasons(kind, **options):
        found = server.post("explain/recipes", data={"text": TEXT, **options}).json()["results"]
        return {one["evidence"] for own in found for one in own["reasons"] if one["kind"] == kind}

    assert {"fry", "eggs"} <= reasons("term")
    assert reasons("term").isdisjoint({"the", "in", "a", ",", "with"})
    assert "eggs" in reasons("related")
    assert "Eier" in reasons("related", language="de")


def test_labels_are_found_by_any_name_or_their_id(server):
    def found(query, project="recipes", **options):
        answer = server.get(f"labels/{project}", params={"query": query, **options})
        return [one["label"] for one in answer.json()["results"]]

    uri = server.get("labels/recipes?query=meat").json()["results"][0]["uri"]
    assert uri.startswith("http")
    assert found("FLEIS") == found(uri) == ["meat"]
    assert found("meat", language="de") == ["Fleisch"]
    assert found("http") == found(" ") == []
    assert found("label 10", "crème%20%231")[:2] == ["label 10", "label 100"]
