"""Gemini's batchEmbedContents format. Its OpenAI-shaped route does not say how much was read."""

from typing import Any

from ....journal.usage import Usage
from ...files.jsontext import as_dict, as_list
from ..wire import Ask, Parsed, WireFormat, first_count, merged
from . import gemini

_MOST_TOKENS = 8192
_MOST_TOKENS_BY_MODEL = {"gemini-embedding-001": 2048}
_LEAST_BYTES_PER_TOKEN = 3
"""In ordinary text, of any script."""


def may_have_cut(model: str, text: str, usage: Usage | None) -> bool:
    """Gemini drops what is past a model's input limit and says nothing, so the size must tell."""
    limit = _MOST_TOKENS_BY_MODEL.get(model.removeprefix("models/"), _MOST_TOKENS)
    tokens = usage.input if usage else len(text.encode()) // _LEAST_BYTES_PER_TOKEN
    return tokens >= limit


def _route(base_path: str, model: str) -> str:
    resource = gemini.GENERATE.route(base_path, model).rpartition(":")[0]
    return f"{resource}:batchEmbedContents"


def _body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    model = "models/" + ask.model.removeprefix("models/")
    requests = [
        merged({"model": model, "content": {"parts": [{"text": message.text}]}}, params)
        for message in ask.messages
    ]
    return {"requests": requests}


def _parse(body: dict[str, Any]) -> Parsed:
    tokens = first_count(as_dict(body.get("usageMetadata")), ("promptTokenCount",))
    return Parsed(
        ending="complete" if as_list(body.get("embeddings")) else None,
        usage=Usage(input=tokens) if tokens else None,
    )


EMBED = WireFormat(
    route=_route,
    headers=gemini.GENERATE.headers,
    body=_body,
    output_cap=lambda _body: 0,
    parse=_parse,
)
