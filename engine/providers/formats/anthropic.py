"""Anthropic's Messages format."""

from typing import Any

from ...files.jsontext import as_dict, as_list, as_str, dig
from ..endings import CUT_OFF, Content, broke_off, ending_of, reason_in
from ..stated_cost import note_cost
from ..wire import Ask, Parsed, WireFormat, count, merged, tier_of, with_tools
from . import anthropic_turns
from .anthropic_usage import note_usage

HIDDEN_TOOL_PROMPT = 804
"""The most tokens that Anthropic documents adding to a request that declares any tool."""


def _route(base_path: str, _model: str) -> str:
    """People give the base URL with and without its last parts."""
    return base_path.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"


def _headers(key: str | None) -> dict[str, str]:
    headers = {"anthropic-version": "2023-06-01"}
    if key:
        headers["x-api-key"] = key
    return headers


def _body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    turns = anthropic_turns.messages(ask.turns)
    body: dict[str, Any] = {"model": ask.model, "messages": turns, "max_tokens": ask.max_tokens}
    if ask.system:
        body["system"] = ask.system
    if ask.schema and ask.structured:
        body["output_config"] = {"format": {"type": "json_schema", "schema": ask.schema}}
    return with_tools(merged(body, params), anthropic_turns.tools(ask.tools))


def _output_cap(body: dict[str, Any]) -> int | None:
    return count(body.get("max_tokens"))


def _parse(body: dict[str, Any]) -> Parsed:
    counts = as_dict(body.get("usage"))
    stop_reason = reason_in(body.get("stop_reason"))
    content = Content()
    content.add(body.get("content"))
    parsed = Parsed(
        text=content.text,
        tier=tier_of(speed=counts.get("speed"), inference_geo=counts.get("inference_geo")),
        served_model=as_str(body.get("model")),
        reply_id=as_str(body.get("id")),
        stop_reason=stop_reason,
    )
    note_usage(parsed, body)
    note_cost(parsed, body)
    if parsed.usage and parsed.usage.reasoning:
        content.reasoned = True
    has_blocks = any(dig(block, "type") for block in as_list(body.get("content")))
    if broke_off(stop_reason):
        parsed.failure = CUT_OFF
    # A reply that was cut off while thinking may have a stop reason and nothing else.
    elif stop_reason or has_blocks:
        parsed.ending = ending_of(stop_reason, content)
    return parsed


MESSAGES = WireFormat(
    route=_route,
    headers=_headers,
    body=_body,
    output_cap=_output_cap,
    parse=_parse,
    own_turn=anthropic_turns.own_turn,
)
