"""Annif's messages: checking requests, and answering errors with RFC 9457's problem details."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl

from pydantic import BaseModel, FailFast, Field, TypeAdapter, ValidationError, model_validator
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from hypergraph_xmc.io.corpora.json_records import text_fields, with_metadata

# Starlette logs and re-raises any error that only the `Exception` handler catches, so the expected
# errors are listed separately.
REPORTED: tuple[type[Exception], ...] = HTTPException, ClientDisconnect, Exception
MOST_DOCUMENTS, _MOST_FIELDS = 32, 200
_SHORT_FORM_BYTES = 20_000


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
    # This is the only error that Annif sends as plain text.
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return PlainTextResponse(error.detail, status)
    title = getattr(error, "title", None) or HTTPStatus(status).phrase
    content = {"type": "about:blank", "title": title, "detail": error.detail, "status": status}
    return Response(json.dumps(content), status, error.headers, "application/problem+json")


class Options(BaseModel):
    """Which suggestions are wanted. The ranges and the defaults are Annif's."""

    limit: int = Field(default=10, ge=0, le=2**31 - 1)
    threshold: float = Field(default=0.0, ge=0, le=1)
    language: str = Field(default="", max_length=100)


class _Text(BaseModel):
    """A text, joined with its metadata's text fields as in a corpus. Either may be missing."""

    text: str
    metadata: dict[str, Any] | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_text(cls, given: Any) -> Any:
        has_other = isinstance(given, dict) and text_fields(given.get("metadata"))
        return {"text": ""} | given if has_other else given

    @model_validator(mode="after")
    def _join(self) -> Self:
        self.text = with_metadata(self.text, self.metadata)
        return self


class Form(Options, _Text):
    """The body of `suggest`."""


class Document(_Text):
    """One text of `suggest-batch`."""

    document_id: str | None = None


class _Batch(BaseModel):
    documents: Annotated[list[Document], Field(max_length=MOST_DOCUMENTS), FailFast()]


class _Subject(BaseModel):
    uri: str = Field(pattern=r"\S")


class _Indexed(BaseModel):
    text: str = ""
    metadata: dict[str, Any] | None = None
    subjects: list[_Subject] | None = Field(default=None, fail_fast=True)


class Search(BaseModel):
    """What to look for among the labels."""

    query: str = Field(max_length=1000)
    language: str = Field(default="", max_length=100)


_CORRECTIONS = TypeAdapter[list[_Indexed]](Annotated[list[_Indexed], FailFast()])


async def read_corrections(request: Request) -> list[tuple[str, list[str]]]:
    """Read texts with their subjects. As in Annif, a document that lacks either is skipped."""
    body = await _body(request, "application/json")
    with _refusing_mistakes():
        documents = await asyncio.to_thread(_CORRECTIONS.validate_json, body)
    return [
        (text, list(dict.fromkeys(subject.uri.strip() for subject in one.subjects)))
        for one in documents
        if one.subjects is not None and (text := with_metadata(one.text, one.metadata)).strip()
    ]


def read_search(request: Request) -> Search:
    """Read a search from the URL."""
    with _refusing_mistakes():
        return Search.model_validate(dict(request.query_params))


async def read_form(request: Request) -> Form:
    """Read one text and its options."""
    body = await _body(request, "application/x-www-form-urlencoded")
    # A long form is decoded in a thread so that it does not block the event loop. For a short one,
    # the thread would cost more than the decoding.
    return await asyncio.to_thread(_form, body) if len(body) > _SHORT_FORM_BYTES else _form(body)


def _form(body: bytes) -> Form:
    try:
        pairs = parse_qsl(body.decode(errors="replace"), True, max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise Problem(400, f"A form may have at most {_MOST_FIELDS} fields.") from None
    metadata: dict[str, list[str]] = {}
    for name, value in pairs:
        if name.startswith("metadata_"):
            metadata.setdefault(name.removeprefix("metadata_"), []).append(value)
    fields = dict(pairs)
    if "text" in fields:  # Annif reads all of a repeated field.
        fields["text"] = "\n".join(value for name, value in pairs if name == "text")
    with _refusing_mistakes():
        return Form.model_validate({**fields, "metadata": metadata})


async def read_batch(request: Request) -> tuple[list[Document], Options]:
    """Read the documents from the body, and their options from the URL."""
    body = await _body(request, "application/json")
    with _refusing_mistakes():
        options = Options.model_validate(dict(request.query_params))
        return _Batch.model_validate_json(body).documents, options


async def _body(request: Request, expected: str) -> bytes:
    given = request.headers.get("content-type", expected).partition(";")[0].strip().lower()
    if given != expected:
        raise Problem(415, f"The content type must be {expected}, not {given:.100}.")
    return await request.body()


@contextmanager
def _refusing_mistakes() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "The body"
        raise Problem(400, f"{place}: {first['msg']}.") from None
