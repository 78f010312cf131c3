"""Gemini's generateContent format."""

from typing import Any
from urllib.parse import quote

from ...journal.events import Ending
from ...journal.usage import Usage
from ..files.jsontext import as_dict, as_list, as_str, dig
from .wire import Ask, Message, Parsed, WireFormat, count, first_object, joined, merged, tier_of

_ENDINGS: dict[str | None, Ending] = {
    None: "complete",
    "STOP": "complete",
    "MAX_TOKENS": "truncated",
    "CONTINUATION": "truncated",
}
"""By finish reason. Every other reason is some kind of block."""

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
        "contents": [_content(turn) for turn in ask.turns],
        "generationConfig": merged(config, config_params),
    }
    if ask.system:
        body["systemInstruction"] = {"parts": [{"text": ask.system}]}
    return merged(body, top_level_params)


def _content(turn: Message) -> dict[str, Any]:
    role = "user" if turn.role == "user" else "model"
    return {"role": role, "parts": [{"text": part.text} for part in turn.parts]}


def _camel_case(key: str) -> str:
    first, *rest = key.split("_")
    return first + "".join(word.title() for word in rest)


def _output_cap(body: dict[str, Any]) -> int | None:
    return count(dig(body, "generationConfig", "maxOutputTokens"))


def _parse(body: dict[str, Any]) -> Parsed:
    counts = as_dict(body.get("usageMetadata"))
    candidate = first_object(body.get("candidates"))
    finish_reason = as_str(candidate.get("finishReason"))
    block_reason = as_str(dig(body, "promptFeedback", "blockReason"))
    parts = as_list(dig(candidate, "content", "parts"))
    answer_parts = [part for part in parts if not dig(part, "thought")]
    parsed = Parsed(
        text=joined(answer_parts, "text"),
        usage=_usage(counts),
        tier=tier_of(service_tier=_service_tier(counts)),
        served_model=as_str(body.get("modelVersion")),
        reply_id=as_str(body.get("responseId")),
        stop_reason=finish_reason or block_reason,
    )
    if candidate:
        parsed.ending = _ENDINGS.get(finish_reason, "filtered")
    elif block_reason:
        parsed.ending = "filtered"
    if block_reason and parsed.usage is None:
        # A blocked prompt that reports no tokens cost nothing, which is not the same as unknown.
        parsed.usage = Usage()
    return parsed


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
    cached = count(counts.get("cachedContentTokenCount")) or 0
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
)
