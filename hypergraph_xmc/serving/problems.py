"""Refusals, in the form that Annif gives them: RFC 9457's problem details."""

import json
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

# Starlette logs and raises again whatever only the last of these catches.
REPORTED: tuple[type[Exception], ...] = HTTPException, ClientDisconnect, Exception


class Problem(HTTPException):
    """A request that cannot be answered. The detail is shown to the client."""

    def __init__(self, status: int, detail: str, title: str | None = None) -> None:
        super().__init__(status, detail)
        self.title = title


def unavailable(detail: str) -> Problem:
    """Return the problem that Annif reports when a project cannot do what is asked."""
    return Problem(503, detail, "Service unavailable")


async def report(_: Request, error: Exception) -> Response:
    """Return the answer to a request that ended in an error."""
    if isinstance(error, ClientDisconnect):
        error = Problem(400, "The request was cut short.")
    if not isinstance(error, HTTPException):
        error = Problem(500, "The server failed. Its log says why.")
    status = error.status_code
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:  # Annif's one refusal in plain text.
        return PlainTextResponse(error.detail, status)
    title = getattr(error, "title", None) or HTTPStatus(status).phrase
    content = {"type": "about:blank", "title": title, "detail": error.detail, "status": status}
    return Response(json.dumps(content), status, error.headers, "application/problem+json")
