"""OpenAI's Chat Completions and Responses formats, as spoken by OpenAI and many others."""

from decimal import Decimal
from typing import Any

from ...journal.events import Ending, Failure
from ...journal.usage import Usage
from ..files.jsontext import as_dict, as_list, as_str, dig
from .wire import Ask, Parsed, WireFormat, amount, count, merged, named

_CHAT_ENDINGS: dict[str | None, Ending] = {"length": "truncated", "content_filter": "filtered"}


def _headers(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def _named_schema(ask: Ask) -> dict[str, Any]:
    return {"name": "verdict", "strict": True, "schema": ask.schema}


def _messages(ask: Ask) -> list[dict[str, Any]]:
    return [{"role": message.role, "content": message.text} for message in ask.messages]


def _chat_cap(body: dict[str, Any]) -> int | None:
    return count(body.get("max_completion_tokens")) or count(body.get("max_tokens"))


def _responses_cap(body: dict[str, Any]) -> int | None:
    return count(body.get("max_output_tokens"))


def _chat_body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": ask.model,
        "messages": _messages(ask),
        ask.cap_parameter: ask.max_tokens,
    }
    if ask.schema and ask.structured and "response_format" not in params:
        schema = {"json_schema": _named_schema(ask)} if ask.structured == "json_schema" else {}
        body["response_format"] = {"type": ask.structured, **schema}
    return merged(body, params)


def _responses_body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": ask.model,
        "input": _messages(ask),
        "max_output_tokens": ask.max_tokens,
    }
    if ask.schema and ask.structured:
        schema = _named_schema(ask) if ask.structured == "json_schema" else {}
        body["text"] = {"format": {"type": ask.structured, **schema}}
    return merged(body, params)


def _parse_chat(body: dict[str, Any]) -> Parsed:
    parsed = _envelope(body, "prompt_tokens", "completion_tokens")
    choice = as_dict(next(iter(as_list(body.get("choices"))), None))
    message = as_dict(choice.get("message"))
    parsed.stop_reason = as_str(choice.get("finish_reason"))
    if choice.get("error") or parsed.stop_reason in ("error", "insufficient_system_resource"):
        parsed.failure = Failure(
            "server", as_str(dig(choice, "error", "message")) or "the reply was cut off"
        )
    elif message or parsed.stop_reason:
        content, refusal = message.get("content"), as_str(message.get("refusal"))
        parsed.text = as_str(content) or _joined(as_list(content), "text") or refusal or ""
        parsed.ending = _CHAT_ENDINGS.get(parsed.stop_reason, "refused" if refusal else "complete")
    return parsed


def _parse_responses(body: dict[str, Any]) -> Parsed:
    parsed = _envelope(body, "input_tokens", "output_tokens")
    status, reason = as_str(body.get("status")), as_str(dig(body, "incomplete_details", "reason"))
    parsed.stop_reason = reason or status
    if status in ("queued", "in_progress"):
        parsed.failure = Failure(
            "config", f'the response is "{status}"; background mode is not supported'
        )
    elif status not in ("failed", "cancelled") and isinstance(body.get("output"), list):
        messages = [item for item in body["output"] if dig(item, "type") == "message"]
        final = [item for item in messages if dig(item, "phase") != "commentary"] or messages
        parts = [part for item in final for part in as_list(dig(item, "content"))]
        refusal = _joined(parts, "refusal")
        parsed.text = _joined(parts, "text") or refusal
        if status == "incomplete":
            parsed.ending = "filtered" if reason == "content_filter" else "truncated"
        else:
            parsed.ending = "refused" if refusal else "complete"
    return parsed


def _joined(parts: list[Any], key: str) -> str:
    return "".join(as_str(dig(part, key)) or "" for part in parts)


def _envelope(body: dict[str, Any], input_key: str, output_key: str) -> Parsed:
    raw = as_dict(body.get("usage"))
    return Parsed(
        usage=_usage(raw, input_key, output_key),
        reported_cost=_reported_cost(raw),
        tier=named(service_tier=body.get("service_tier")),
        served_model=as_str(body.get("model")),
        reply_id=as_str(body.get("id")),
    )


def _usage(raw: dict[str, Any], input_key: str, output_key: str) -> Usage | None:
    prompt, output = count(raw.get(input_key)), count(raw.get(output_key))
    # Some gateways fill in zeros when they do not know. No real prompt is empty.
    if prompt is None or output is None or not prompt + output:
        return None
    details = as_dict(raw.get(f"{input_key}_details"))
    read = count(details.get("cached_tokens")) or count(raw.get("prompt_cache_hit_tokens")) or 0
    written = count(details.get("cache_write_tokens")) or 0
    long_lived = as_dict(details.get("cache_write_tokens_details"))
    written_long = sum(count(tokens) or 0 for key, tokens in long_lived.items() if "12h" in key)
    reasoning = count(dig(raw, f"{output_key}_details", "reasoning_tokens")) or 0

    if read + written <= prompt:
        uncached = prompt - read - written
    elif max(read, written) <= prompt:
        uncached = prompt - max(
            read, written
        )  # OpenRouter can count the same tokens as read and written.
    else:
        uncached = prompt  # More cached tokens than input, so they must be additional.

    # xAI and Gemini leave reasoning out of the output count, which shows in the total.
    apart = max((count(raw.get("total_tokens")) or 0) - prompt - output, 0)
    if uncached == prompt and apart == read + written:
        apart = 0
    if not apart and reasoning > output:
        apart = reasoning
    return Usage(
        uncached, read, written, min(written_long, written), output + apart, max(reasoning, apart)
    )


def _reported_cost(raw: dict[str, Any]) -> Decimal | None:
    if (ticks := raw.get("cost_in_usd_ticks")) is not None:
        return amount(f"{ticks}e-10")
    cost = amount(raw["cost"]) if "cost" in raw else None
    if cost is not None and raw.get("is_byok"):
        # With the user's own upstream key, `cost` is only OpenRouter's fee.
        upstream = amount(dig(raw, "cost_details", "upstream_inference_cost"))
        return None if upstream is None else cost + upstream
    return cost


CHAT = WireFormat(
    lambda path, _: path.removesuffix("/chat/completions") + "/chat/completions",
    _headers,
    _chat_body,
    _chat_cap,
    _parse_chat,
)
RESPONSES = WireFormat(
    lambda path, _: path.removesuffix("/responses") + "/responses",
    _headers,
    _responses_body,
    _responses_cap,
    _parse_responses,
)
