"""Putting the routes, the page and the limits together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files

from fastapi import FastAPI
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hypergraph_xmc.serving.access import Access, Gate
from hypergraph_xmc.serving.problems import REPORTED, report
from hypergraph_xmc.serving.projects import Project, watching
from hypergraph_xmc.serving.routes import ROUTES

_PAGE_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:"}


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
        routes=[*ROUTES, *(_page_route(path, *file) for path, file in _PAGE_FILES.items())],
        middleware=[
            Middleware(Gate, access),
            Middleware(
                CORSMiddleware,
                allow_origins=access.origins,
                allow_methods=("GET", "POST"),
                allow_headers=("*",),
                allow_private_network=True,
            ),
            Middleware(RequestBodyLimitMiddleware, max_body_size=max_request_bytes),
        ],
        exception_handlers=dict.fromkeys(REPORTED, report),
        lifespan=lifespan,
        openapi_url=None,  # FastAPI's pages of documentation load scripts from other sites.
    )
    app.state.projects = projects
    return app
