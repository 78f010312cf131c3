"""Anthropic's Messages format."""

from typing import Any

from ...journal.events import Ending
from ...journal.usage import Usage
from ..files.jsontext import as_dict, as_list, as_str, dig
from .wire import Ask, Parsed, WireFormat, count, merged, named

_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "refused",
}


def _route(path: str, _: str) -> str:
    return path.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"


def _headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def _body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    turns = [{"role": turn.role, "content": turn.text} for turn in ask.turns]
    body: dict[str, Any] = {"model": ask.model, "messages": turns, "max_tokens": ask.max_tokens}
    if ask.system:
        body["system"] = ask.system
    if ask.schema and ask.structured:
        body["output_config"] = {"format": {"type": "json_schema", "schema": ask.schema}}
    return merged(body, params)


def _output_cap(body: dict[str, Any]) -> int | None:
    return count(body.get("max_tokens"))


def _parse(body: dict[str, Any]) -> Parsed:
    raw, reason = as_dict(body.get("usage")), as_str(body.get("stop_reason"))
    blocks = [block for block in as_list(body.get("content")) if dig(block, "type") == "text"]
    return Parsed(
        text="".join(as_str(block.get("text")) or "" for block in blocks),
        ending=_ENDINGS.get(reason, "complete") if reason or blocks else None,
        usage=_usage(raw),
        tier=named(speed=raw.get("speed"), inference_geo=raw.get("inference_geo")),
        served_model=as_str(body.get("model")),
        reply_id=as_str(body.get("id")),
        stop_reason=reason,
    )


def _usage(raw: dict[str, Any]) -> Usage | None:
    """Cache reads and writes are additional to `input_tokens`."""
    uncached, output = count(raw.get("input_tokens")), count(raw.get("output_tokens"))
    if uncached is None or output is None:
        return None
    for_an_hour = count(dig(raw, "cache_creation", "ephemeral_1h_input_tokens")) or 0
    usage = Usage(
        input=uncached,
        cache_read=count(raw.get("cache_read_input_tokens")) or 0,
        cache_write=max(count(raw.get("cache_creation_input_tokens")) or 0, for_an_hour),
        cache_write_1h=for_an_hour,
        output=output,
        reasoning=count(dig(raw, "output_tokens_details", "thinking_tokens")) or 0,
    )
    return usage if usage.total else None


MESSAGES = WireFormat(_route, _headers, _body, _output_cap, _parse)
