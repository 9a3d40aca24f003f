"""What the server lets in: under which names, from which other sites, and how much at once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.serving.messages import Problem, report, unavailable

_ANY = "*"
_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Access:
    """The allowed names and origins, spelled as browsers send them."""

    hosts: frozenset[str]
    origins: frozenset[str]

    @classmethod
    def of(cls, hosts: Iterable[str], origins: Iterable[str]) -> Self:
        """Check and respell what the user allows."""
        return cls(
            frozenset({"localhost", *map(_checked_host, hosts)}),
            frozenset(map(_checked_origin, origins)),
        )

    def refusal(self, request: Request) -> str | None:
        """Return why a request is not answered, or None if it is."""
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host is not None and not self._answers_under(name := _name_in(host)):
            return (
                f"This server does not answer under the name {name or host!r:.200}. "
                "To allow a name, start it with --allow-host NAME."
            )
        if origin is None or origin in self.origins or _is_own_page(request, origin):
            return None
        # Only a site that is named may write feedback, or read reasons, which can name records.
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        if _ANY in self.origins and path.startswith("/v1") and not path.endswith("/learn"):
            return None
        return (
            f"This server does not answer the pages of {origin!r:.200}. "
            "To allow a site, start it with --allow-origin URL."
        )

    def _answers_under(self, name: str) -> bool:
        # A site can point its own name at this machine, but its name is never an IP address.
        return name in self.hosts or _ANY in self.hosts or _is_address(name)


@dataclass(frozen=True)
class AccessMiddleware:
    """Middleware that refuses what `access` does not allow."""

    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on, or answer it with status 403."""
        answer = self.app
        if scope["type"] == "http" and (refusal := self.access.refusal(request := Request(scope))):
            answer = await report(request, Problem(403, refusal))
        await answer(scope, receive, send)


@dataclass
class BudgetMiddleware:
    """Middleware that bounds the bytes of all the requests that are being read or answered."""

    app: ASGIApp
    left: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on. Reading its body fails with status 503 once the budget is spent."""
        taken = 0

        async def counted() -> Message:
            nonlocal taken
            message = await receive()
            if (size := len(message.get("body", b""))) > self.left:
                raise unavailable("Too many long requests are waiting. Try again soon.")
            self.left, taken = self.left - size, taken + size
            return message

        try:
            await self.app(scope, counted, send)
        finally:
            self.left += taken


def _is_own_page(request: Request, origin: str) -> bool:
    """Tell whether the server's own page asks. A proxy may have rewritten the Host header."""
    headers = request.headers
    is_same = origin.partition("://")[2] == headers.get("host")
    return is_same or headers.get("sec-fetch-site") == "same-origin"


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _name_in(host: str) -> str:
    """Return the name or the address in `name:port`, or "" if the text has another form."""
    found = re.fullmatch(r"(?:\[([\da-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?", host[:300].lower())
    return (found[1] or found[2]) if found else ""


def _checked_host(given: str) -> str:
    if given == _ANY or _is_address(given):
        return given
    try:
        if name := _name_in(given):
            return name.encode("idna").decode()
    except UnicodeError:
        pass
    raise InputError(f"--allow-host takes a name such as tags.example.org, or *; got {given!r}.")


def _checked_origin(given: str) -> str:
    if given == _ANY:
        return given
    try:
        url = urlsplit(given)
        if url.scheme and _name_in(url.netloc):
            name = (url.hostname or "").encode("idna").decode()
            port = "" if url.port in (None, _USUAL_PORTS.get(url.scheme)) else f":{url.port}"
            return f"{url.scheme}://{f'[{name}]' if ':' in name else name}{port}"
    except ValueError:
        pass
    raise InputError(
        f"--allow-origin takes a URL such as https://example.org, or *; got {given!r}."
    )
