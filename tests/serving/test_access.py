"""Which names the server answers under, and which sites may read its answers."""

import asyncio
from contextlib import nullcontext

import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.serving.access import BudgetMiddleware
from hypergraph_xmc.serving.messages import Problem

SUGGEST, EXPLAIN = "v1/projects/recipes/suggest", "explain/recipes"
READER = "Access-Control-Allow-Origin"


def ask(server, path=SUGGEST, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return server.post(path, data={"text": "eggs"}, headers=headers)


def test_by_default_it_answers_under_localhost_and_addresses_only(server):
    for host in "localhost", "LocalHost.:80", "127.0.0.1:5000", "192.0.2.7", "[::1]:5000":
        assert ask(server, Host=host).ok, host
    for host in "example.org", "localhost.example.org", "127.0.0.1.example.org", "a@127.0.0.1", "":
        answer = ask(server, Host=host)
        assert (answer.status_code, "--allow-host" in answer.json()["detail"]) == (403, True), host
    assert server.get("", headers={"Host": "example.org"}).status_code == 403


@pytest.mark.parametrize("path", [SUGGEST, EXPLAIN])
def test_by_default_only_its_own_page_gets_answers(server, path):
    for origin in "http://example.org", "http://127.0.0.1:1", "null":
        answer = ask(server, path, Origin=origin)
        assert (answer.status_code, answer.headers.get(READER)) == (403, None)
        assert "--allow-origin" in answer.json()["detail"]
    assert ask(server, path, Origin=server.url.rstrip("/")).ok
    assert ask(server, path, Origin="https://proxy.example.org", Sec_Fetch_Site="same-origin").ok


def test_sites_and_names_can_be_allowed(start_server, models):
    origins = "--allow-origin", "HTTPS://Example.org:443/", "--allow-origin=http://example.net:81"
    hosts = "--allow-host", "Tags.example.org", "--allow-host=bücher.example:8080"
    with start_server(*origins, *hosts, models / "recipes") as server:
        for origin in "https://example.org", "http://example.net:81":
            for path in SUGGEST, EXPLAIN:
                assert ask(server, path, Origin=origin).headers[READER] == origin
        assert ask(server, Origin="http://example.org").status_code == 403
        for host in "tags.example.org:5000", "xn--bcher-kva.example", "localhost":
            assert ask(server, Host=host).ok
        assert ask(server, Host="example.org").status_code == 403


def test_a_star_opens_the_api_but_not_the_reasons(start_server, models):
    with start_server(models / "recipes", "--allow-origin=*", "--allow-host=*") as server:
        assert ask(server, Origin="http://example.org", Host="example.net").headers[READER] == "*"
        assert ask(server, EXPLAIN, Origin="http://example.org").status_code == 403
        options = {"Access-Control-Request-Method": "POST", "Origin": "http://example.org"}
        assert server.ask("OPTIONS", SUGGEST + "-batch", headers=options).headers[READER] == "*"


@pytest.mark.parametrize(
    "options",
    [
        {"allow_origin": "example.org"},
        {"allow_origin": ["https://*.example.org"]},
        {"allow_origin": "http://example.org:99999"},
        {"allow_host": "http://example.org"},
        {"allow_host": [""]},
    ],
)
def test_what_could_never_match_is_refused(options):
    with pytest.raises(hx.InputError, match=f"--{next(iter(options)).replace('_', '-')} takes"):
        hx.create_app("absent", **options)


def test_the_name_that_it_listens_on_is_allowed(monkeypatch):
    given = {}
    monkeypatch.setattr("hypergraph_xmc.serving.listening.reserved", lambda *_: nullcontext())
    monkeypatch.setattr("hypergraph_xmc.serving.listening.run", lambda *_: None)
    monkeypatch.setattr("hypergraph_xmc.serving.entry.create_app", lambda _, **kw: given.update(kw))
    hx.serve("model", host="tags.example", allow_host="other.example")
    assert given["allow_host"] == ["tags.example", "other.example"]


def test_bodies_beyond_the_budget_are_refused_until_others_are_answered():
    async def run():
        release = asyncio.Event()

        async def app(scope, receive, send):
            await receive()
            await release.wait()

        async def receive():
            return {"body": b"x" * 60}

        guarded = BudgetMiddleware(app, 100)
        first = asyncio.create_task(guarded({}, receive, None))
        await asyncio.sleep(0)
        with pytest.raises(Problem, match="503"):
            await guarded({}, receive, None)
        release.set()
        await first
        await guarded({}, receive, None)
        return guarded.left

    assert asyncio.run(run()) == 100
