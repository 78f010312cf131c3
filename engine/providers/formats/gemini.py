"""Gemini's generateContent format."""

from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from ....journal.usage import Usage
from ...files.jsontext import as_dict, as_list, as_str, dig
from ..endings import CUT_OFF, Content, broke_off, ending_of, reason_in
from ..stated_cost import note_cost
from ..wire import (
    Ask,
    Parsed,
    WireFormat,
    count,
    first_count,
    first_object,
    merged,
    tier_of,
    with_tools,
)
from . import gemini_turns
from .openai_usage import CACHE_READ_KEYS

_NUMBERED_REASONS: dict[str | None, str] = {"1": "STOP", "2": "MAX_TOKENS"}
"""Google's APIs can write an enum as its number."""

_TOP_LEVEL_PARAMS = {
    "generationConfig",
    "safetySettings",
    "tools",
    "toolConfig",
    "cachedContent",
    "serviceTier",
    "labels",
}


def _route(base_path: str, model: str) -> str:
    version = base_path or "/v1beta"
    name = quote(model.removeprefix("models/"))
    return f"{version}/models/{name}:generateContent"


def _headers(key: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def _body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    # People write `temperature` as they would for any other provider, so whatever does not belong
    # at the top of the body is moved into `generationConfig`.
    top_level_params: dict[str, Any] = {}
    config_params: dict[str, Any] = {}
    for key, value in params.items():
        camel_key = _camel_case(key)
        if camel_key in _TOP_LEVEL_PARAMS:
            top_level_params[camel_key] = value
        else:
            config_params[key] = value

    config: dict[str, Any] = {"maxOutputTokens": ask.max_tokens}
    if ask.schema and ask.structured:
        config["responseMimeType"] = "application/json"
        config["responseJsonSchema"] = ask.schema
    body: dict[str, Any] = {
        "contents": gemini_turns.contents(ask.turns),
        "generationConfig": merged(config, config_params),
    }
    if ask.system:
        body["systemInstruction"] = {"parts": [{"text": ask.system}]}
    return with_tools(merged(body, top_level_params), gemini_turns.tools(ask.tools))


def _camel_case(key: str) -> str:
    first, *rest = key.split("_")
    return first + "".join(word.title() for word in rest)


def _output_cap(body: dict[str, Any]) -> int | None:
    return count(dig(body, "generationConfig", "maxOutputTokens"))


def _parse(body: dict[str, Any]) -> Parsed:
    counts = as_dict(body.get("usageMetadata"))
    candidate = first_object(body.get("candidates"))
    finish_reason = reason_in(candidate.get("finishReason"))
    finish_reason = _NUMBERED_REASONS.get(finish_reason, finish_reason)
    block_reason = as_str(dig(body, "promptFeedback", "blockReason"))
    content = _content_of(candidate)
    parsed = Parsed(
        text=content.text,
        usage=_usage(counts),
        tier=tier_of(service_tier=_service_tier(counts)),
        served_model=as_str(body.get("modelVersion")),
        reply_id=as_str(body.get("responseId")),
        stop_reason=finish_reason or block_reason,
    )
    note_cost(parsed, body)
    _note_grounding(parsed, as_list(body.get("candidates")))
    if parsed.usage and parsed.usage.reasoning:
        content.reasoned = True
    if broke_off(finish_reason):
        parsed.failure = CUT_OFF
    elif candidate:
        parsed.ending = ending_of(finish_reason, content)
    elif block_reason:
        parsed.ending = "filtered"
    if block_reason and parsed.usage is None:
        # A blocked prompt that reports no tokens cost nothing, which is not the same as unknown.
        parsed.usage = Usage()
    return parsed


def _content_of(candidate: dict[str, Any]) -> Content:
    content = Content()
    for part in map(as_dict, as_list(dig(candidate, "content", "parts"))):
        if part.get("thought"):
            content.reasoned = True
        elif part.get("functionCall"):
            content.awaits_tool = True
        elif isinstance(part.get("text"), str):
            content.text += part["text"]
        elif part.get("executableCode") or part.get("toolCall"):
            content.used_tool = True
        elif part.get("inlineData") or part.get("fileData"):
            content.has_other = True
    return content


def _note_grounding(parsed: Parsed, candidates: list[Any]) -> None:
    """Each distinct query is a search."""
    queries: set[str] = set()
    sources: set[str] = set()
    for candidate in candidates:
        grounding = as_dict(dig(candidate, "groundingMetadata"))
        queries.update(filter(None, map(as_str, as_list(grounding.get("webSearchQueries")))))
        for chunk in as_list(grounding.get("groundingChunks")):
            sources.update(as_dict(chunk))
    if parsed.usage and queries:
        parsed.usage = replace(parsed.usage, searches=len(queries))
    if "maps" in sources:
        parsed.doubts.append("tool_fee")


def _service_tier(counts: dict[str, Any]) -> str | None:
    tier = as_str(counts.get("serviceTier"))
    if tier is None:
        # Vertex AI gives it as a kind of traffic, such as ON_DEMAND_PRIORITY.
        traffic = as_str(counts.get("trafficType")) or ""
        _, _, tier = traffic.partition("ON_DEMAND_")
    return tier.lower() or None


def _usage(counts: dict[str, Any]) -> Usage | None:
    """Counts of zero are omitted.

    Cached tokens are a part of the prompt's count. What tools read is additional to it, and
    thoughts are additional to the candidates' tokens.
    """
    prompt = count(counts.get("promptTokenCount"))
    if not prompt:
        return None
    cached = first_count(counts, ("cachedContentTokenCount", *CACHE_READ_KEYS))
    from_tools = count(counts.get("toolUsePromptTokenCount")) or 0
    visible = count(counts.get("candidatesTokenCount")) or 0
    thoughts = count(counts.get("thoughtsTokenCount")) or 0
    return Usage(
        input=max(prompt - cached, 0) + from_tools,
        cache_read=cached,
        output=visible + thoughts,
        reasoning=thoughts,
    )


GENERATE = WireFormat(
    route=_route,
    headers=_headers,
    body=_body,
    output_cap=_output_cap,
    parse=_parse,
    own_turn=gemini_turns.own_turn,
)
