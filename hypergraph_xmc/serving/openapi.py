"""The OpenAPI description of the routes under /v1, from which clients can be generated."""

from typing import Any

from hypergraph_xmc import __version__
from hypergraph_xmc.serving.messages import MOST_DOCUMENTS, Options

Schema = dict[str, Any]

TITLE = "hypergraph_xmc REST API"
_TEXT: Schema = {"type": "string"}
_OPTIONAL_TEXT = _TEXT | {"nullable": True}


def _object(*optional: str, **fields: Schema) -> Schema:
    required = [name for name in fields if name not in optional]
    return {"type": "object", "properties": fields} | ({"required": required} if required else {})


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _content(schema: Schema, kind: str = "application/json") -> Schema:
    return {"content": {kind: {"schema": schema}}}


def _operation(name: str, summary: str, answer: Schema | None, **more: Any) -> Schema:
    problem = _object(type=_TEXT, title=_TEXT, detail=_TEXT, status={"type": "integer"})
    done = {"description": "Done"}
    responses = {"204": done} if answer is None else {"200": done | _content(answer)}
    responses["default"] = {"description": "Refused"} | _content(
        problem, "application/problem+json"
    )
    return {"operationId": name, "summary": summary, "responses": responses, **more}


def description() -> Schema:
    """Return the document."""
    flag, options = {"type": "boolean"}, Options.model_json_schema()["properties"]
    vocabulary = _object(
        vocab_id=_TEXT, languages=_list(_TEXT), size={"type": "integer"}, loaded=flag
    )
    project = _object(
        **dict.fromkeys(("project_id", "name", "language", "vocab_language"), _TEXT),
        backend=_object(backend_id=_TEXT),
        vocab=vocabulary,
        is_trained=flag,
        modification_time=_TEXT | {"format": "date-time"},
        metadata_fields=_list(_TEXT),
    )
    results = _list(
        _object(uri=_TEXT, label=_TEXT, notation=_OPTIONAL_TEXT, score={"type": "number"})
    )
    text = {"text": _TEXT, "metadata": {"type": "object", "additionalProperties": _TEXT}}
    documents = _list(_object("metadata", "document_id", **text, document_id=_TEXT))
    subjects = _list(_object("label", uri=_TEXT, label=_TEXT))
    form = _object(*options, text=_TEXT, **options) | {"additionalProperties": True}
    own = {"parameters": [{"name": "project_id", "in": "path", "required": True, "schema": _TEXT}]}
    suggest = _operation(
        "suggest",
        "Suggest labels for a text",
        _object(results=results),
        requestBody=_content(form, "application/x-www-form-urlencoded"),
    )
    batch = _operation(
        "suggest_batch",
        "Suggest labels for several texts",
        _list(_object(document_id=_OPTIONAL_TEXT, results=results)),
        requestBody=_content(_object(documents=documents | {"maxItems": MOST_DOCUMENTS})),
        parameters=[{"name": name, "in": "query", "schema": options[name]} for name in options],
    )
    learn = _operation(
        "learn",
        "Append labelled texts to the feedback",
        None,
        requestBody=_content(_list(_object("metadata", **text, subjects=subjects))),
    )
    plain = {
        "/": ("show_info", "Name the server", _object(title=_TEXT, version=_TEXT)),
        "/projects": ("list_projects", "List the projects", _object(projects=_list(project))),
        "/vocabs": ("list_vocabs", "List the vocabularies", _object(vocabs=_list(vocabulary))),
    }
    return {
        "openapi": "3.0.3",
        "info": {"title": TITLE, "version": __version__},
        "servers": [{"url": "."}],
        "paths": {path: {"get": _operation(*parts)} for path, parts in plain.items()}
        | {
            "/projects/{project_id}": own
            | {"get": _operation("show_project", "Describe one", project)},
            "/projects/{project_id}/suggest": own | {"post": suggest},
            "/projects/{project_id}/suggest-batch": own | {"post": batch},
            "/projects/{project_id}/learn": own | {"post": learn},
        },
    }
