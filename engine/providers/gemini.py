"""Gemini's generateContent format."""

from typing import Any
from urllib.parse import quote

from ...journal.events import Ending
from ...journal.usage import Usage
from ..files.jsontext import as_dict, as_list, as_str, dig
from .wire import Ask, Parsed, WireFormat, count, merged, named

# Every other reason is some kind of block.
_ENDINGS: dict[str | None, Ending] = {
    None: "complete",
    "STOP": "complete",
    "MAX_TOKENS": "truncated",
    "CONTINUATION": "truncated",
}
_TOP_LEVEL = {
    "generationConfig",
    "safetySettings",
    "tools",
    "toolConfig",
    "cachedContent",
    "serviceTier",
    "labels",
}


def _route(path: str, model: str) -> str:
    return f"{path or '/v1beta'}/models/{quote(model.removeprefix('models/'))}:generateContent"


def _headers(key: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def _body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = {"maxOutputTokens": ask.max_tokens}
    if ask.schema and ask.structured:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": ask.schema}
    contents = [
        {
            "role": "user" if m.role == "user" else "model",
            "parts": [{"text": part.text} for part in m.parts],
        }
        for m in ask.turns
    ]
    # People write `temperature` as they would for any other provider, so it is moved to where it belongs.
    config = merged(
        config, {key: value for key, value in params.items() if _camel(key) not in _TOP_LEVEL}
    )
    body: dict[str, Any] = {"contents": contents, "generationConfig": config}
    if ask.system:
        body["systemInstruction"] = {"parts": [{"text": ask.system}]}
    return merged(
        body, {_camel(key): value for key, value in params.items() if _camel(key) in _TOP_LEVEL}
    )


def _camel(key: str) -> str:
    first, *rest = key.split("_")
    return first + "".join(word.title() for word in rest)


def _output_cap(body: dict[str, Any]) -> int | None:
    return count(dig(body, "generationConfig", "maxOutputTokens"))


def _parse(body: dict[str, Any]) -> Parsed:
    raw = as_dict(body.get("usageMetadata"))
    candidate = as_dict(next(iter(as_list(body.get("candidates"))), None))
    blocked, reason = (
        as_str(dig(body, "promptFeedback", "blockReason")),
        as_str(candidate.get("finishReason")),
    )
    parts = [
        part for part in as_list(dig(candidate, "content", "parts")) if not dig(part, "thought")
    ]
    tier = (
        as_str(raw.get("serviceTier"))
        or (as_str(raw.get("trafficType")) or "").partition("ON_DEMAND_")[2]
    )
    return Parsed(
        text="".join(as_str(dig(part, "text")) or "" for part in parts),
        ending=_ENDINGS.get(reason, "filtered") if candidate else "filtered" if blocked else None,
        usage=_usage(raw) if count(raw.get("promptTokenCount")) else Usage() if blocked else None,
        tier=named(service_tier=tier.lower() or None),
        served_model=as_str(body.get("modelVersion")),
        reply_id=as_str(body.get("responseId")),
        stop_reason=reason or blocked,
    )


def _usage(raw: dict[str, Any]) -> Usage:
    """Counts of zero are omitted, and thoughts are additional to the candidates' tokens."""
    prompt, cached, tools, visible, thoughts = (
        count(raw.get(f"{name}TokenCount")) or 0
        for name in ("prompt", "cachedContent", "toolUsePrompt", "candidates", "thoughts")
    )
    return Usage(
        max(prompt - cached, 0) + tools, cached, output=visible + thoughts, reasoning=thoughts
    )


GENERATE = WireFormat(_route, _headers, _body, _output_cap, _parse)
