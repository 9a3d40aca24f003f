"""The web application: Annif's API under /v1, and our own routes and page.

The handlers take the raw request, because FastAPI's argument injection costs as much as a
prediction.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from fastapi import FastAPI
from pydantic_core import to_json
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hypergraph_xmc import __version__
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.serving import openapi
from hypergraph_xmc.serving.access import Access, AccessMiddleware, BudgetMiddleware
from hypergraph_xmc.serving.messages import (
    REPORTED,
    Problem,
    read_batch,
    read_corrections,
    read_form,
    read_search,
    report,
    unavailable,
)
from hypergraph_xmc.serving.projects import Project, watching

_SCRIPTS = "page", "asking", "dom", "results", "search"
_PAGE_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in _SCRIPTS},
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'self'"
}
_BYTES_AT_ONCE = 400_000_000

_log = logging.getLogger(__name__)


def _json(content: Any) -> Response:
    return Response(to_json(content), media_type="application/json")


def _projects(request: Request) -> dict[str, Project]:
    return request.app.state.projects


def _project(request: Request) -> Project:
    name = request.path_params["project_id"]
    if (project := _projects(request).get(name)) is None:
        raise Problem(404, f"There is no project {name!r:.200}.", "Project not found")
    return project


async def _suggest(request: Request) -> Response:
    project, form = _project(request), await read_form(request)
    (results,) = await project.suggest([form.text], form)
    return _json({"results": results})


async def _suggest_batch(request: Request) -> Response:
    project = _project(request)
    documents, options = await read_batch(request)
    found = await project.suggest([document.text for document in documents], options)
    pairs = zip(documents, found, strict=True)
    return _json([{"document_id": one.document_id, "results": results} for one, results in pairs])


async def _explain(request: Request) -> Response:
    return _json(await _project(request).explain(await read_form(request)))


async def _find_labels(request: Request) -> Response:
    return _json({"results": await _project(request).find(read_search(request))})


async def _learn(request: Request) -> Response:
    if (feedback := _project(request).feedback) is None:
        raise unavailable("This server keeps no corrections. Start it with --feedback FILE.")
    try:
        await asyncio.to_thread(feedback.append, await read_corrections(request))
    except (OSError, InputError) as error:
        _log.warning("Corrections could not be saved. %s", error)
        raise unavailable("The corrections could not be saved. The log says why.") from None
    return Response(status_code=204, media_type="application/json")


async def _describe_api(_: Request) -> Response:
    return _json(openapi.description())


async def _about(_: Request) -> Response:
    return _json({"title": openapi.TITLE, "version": __version__})


async def _list_projects(request: Request) -> Response:
    return _json({"projects": [project.description() for project in _projects(request).values()]})


async def _describe_project(request: Request) -> Response:
    return _json(_project(request).description())


async def _list_vocabularies(request: Request) -> Response:
    projects = _projects(request).values()
    return _json({"vocabs": [project.description()["vocab"] for project in projects]})


async def _health(request: Request) -> Response:
    stale = [name for name, project in _projects(request).items() if project.is_stale]
    learns = any(project.feedback for project in _projects(request).values())
    return _json({"status": "ok", "stale": stale} | ({"feedback": True} if learns else {}))


# Routes are tried in order, so the busiest come first.
_ROUTES = [
    Route("/v1/projects/{project_id}/suggest", _suggest, methods=["POST"]),
    Route("/v1/projects/{project_id}/suggest-batch", _suggest_batch, methods=["POST"]),
    Route("/v1/projects/{project_id}/learn", _learn, methods=["POST"]),
    Route("/v1/projects/{project_id}", _describe_project),
    Route("/v1/projects", _list_projects),
    Route("/v1/vocabs", _list_vocabularies),
    Route("/v1/openapi.json", _describe_api),
    Route("/v1/", _about),
    Route("/explain/{project_id}", _explain, methods=["POST"]),
    Route("/labels/{project_id}", _find_labels),
    Route("/health", _health),
]


def _page_route(path: str, name: str, media_type: str) -> Route:
    content = (files("hypergraph_xmc.serving") / "page" / name).read_bytes()

    async def answer(_: Request) -> Response:
        return Response(content, headers=_PAGE_HEADERS, media_type=media_type)

    return Route(path, answer)


def application(projects: dict[str, Project], max_request_bytes: int, access: Access) -> FastAPI:
    """Return the application, which watches the projects' files while it runs."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with watching(projects.values()):
            yield

    app = FastAPI(
        routes=[*_ROUTES, *(_page_route(path, *file) for path, file in _PAGE_FILES.items())],
        middleware=[
            Middleware(AccessMiddleware, access),
            Middleware(
                CORSMiddleware,
                allow_origins=access.origins,
                allow_methods=("GET", "POST"),
                allow_headers=("*",),
                allow_private_network=True,
            ),
            Middleware(RequestBodyLimitMiddleware, max_body_size=max_request_bytes),
            Middleware(BudgetMiddleware, max(_BYTES_AT_ONCE, 2 * max_request_bytes)),
        ],
        exception_handlers=dict.fromkeys(REPORTED, report),
        lifespan=lifespan,
        openapi_url=None,  # FastAPI's pages of documentation load scripts from other sites.
    )
    app.state.projects = projects
    return app
