"""How the first edition read a reply, where that differs from today.

A journal keeps the figures that its edition worked out, mistakes included, and `verify` must get
the same ones to tell them from an edit. This describes stored data, so it never changes.

    errors    went by their status alone, apart from Azure's code for a filtered prompt
    charges   came from fewer fields: hiding the others makes today's reader give the old figure
    replies   were any text of the right shape, and complete unless a few known words said not
"""

import re
from typing import Any

from msgspec.structs import replace

from ....journal.design import FrozenEndpoint, Paths
from ....journal.events import AttemptCompleted, Ending, Exchange, Reply
from ...files.jsontext import as_dict, as_list, as_str, dig, dump, parse_or_none
from ...providers import reported
from ...providers.completion import complete
from ...providers.wire import amount, first_object

_FILTER_CODE = re.compile(
    r'"(content_filter|content_policy_violation|ResponsibleAIPolicyViolation)"'
)


def complete_as_first_edition(
    endpoint: FrozenEndpoint, started_at: int, saved: AttemptCompleted
) -> AttemptCompleted:
    """Only its outcome, cost, usage, credits and reply are those of that edition."""

    def read(exchange: Exchange, paths: Paths | None = saved.paths) -> AttemptCompleted:
        return complete(endpoint, saved.attempt, started_at, saved.ms, exchange, paths)

    exchange = saved.exchange
    if exchange.status is None:
        return read(exchange)
    if endpoint.wire != "command" and not 200 <= exchange.status < 300:
        filtered = exchange.status == 400 and _FILTER_CODE.search(exchange.body)
        by_status = read(Exchange(exchange.status))
        return replace(by_status, reply=Reply("", "filtered") if filtered else None)
    if paths := saved.paths or endpoint.paths:
        # A cost that was not a plain number was passed over.
        if amount(reported.search(paths.cost, reported.document_in(exchange.body))) is None:
            paths = replace(paths, cost=None)
        return read(exchange, paths)
    body = as_dict(parse_or_none(exchange.body))
    charged = read(Exchange(200, body=dump(_charged_fields(endpoint.wire, body))))
    return replace(charged, reply=_REPLY_READERS[endpoint.wire](body))


# Charges.


def _charged_fields(wire: str, body: dict[str, Any]) -> dict[str, Any]:
    counts = as_dict(body.get("usage"))
    if wire == "anthropic":
        return {"usage": _anthropic_counts(counts)}
    if wire == "gemini":
        metadata = as_dict(body.get("usageMetadata"))
        kept = [key for key in metadata if key.endswith("TokenCount")]
        counts = _only(metadata, "serviceTier", "trafficType", *kept)
        return {"usageMetadata": counts} | _only(body, "promptFeedback")
    if wire == "openai-chat":
        counts = _openai_counts(counts, "prompt_tokens", "completion_tokens")
    else:
        counts = _openai_counts(counts, "input_tokens", "output_tokens")
    return {"usage": counts} | _only(body, "service_tier")


def _anthropic_counts(counts: dict[str, Any]) -> dict[str, Any]:
    kept = _only(counts, "input_tokens", "output_tokens", "output_tokens_details")
    kept |= _only(counts, "cache_creation_input_tokens", "speed", "inference_geo")
    kept["cache_read_input_tokens"] = counts.get("cache_read_input_tokens")
    kept["cache_creation"] = _only(counts.get("cache_creation"), "ephemeral_1h_input_tokens")
    return kept


def _openai_counts(counts: dict[str, Any], input_key: str, output_key: str) -> dict[str, Any]:
    kept = _only(counts, input_key, output_key, f"{output_key}_details")
    kept |= _only(counts, "total_tokens", "prompt_cache_hit_tokens")
    details = counts.get(f"{input_key}_details")
    cache_keys = "cached_tokens", "cache_write_tokens", "cache_write_tokens_details"
    kept[f"{input_key}_details"] = _only(details, *cache_keys)
    # A cost that could not be read was passed over, and the tokens were priced instead.
    ticks = counts.get("cost_in_usd_ticks")
    upstream = amount(dig(counts, "cost_details", "upstream_inference_cost"))
    if ticks is not None:
        if amount(f"{ticks}e-10") is not None:
            kept["cost_in_usd_ticks"] = ticks
    elif amount(counts.get("cost")) is not None:
        is_only_a_fee = counts.get("is_byok") and upstream is None
        if not is_only_a_fee:
            kept |= _only(counts, "cost", "is_byok", "cost_details")
    return kept


def _only(fields: object, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in as_dict(fields).items() if key in keys}


# Replies.

_CHAT_ENDINGS: dict[str | None, Ending] = {"length": "truncated", "content_filter": "filtered"}
_ANTHROPIC_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "refused",
}
_GEMINI_ENDINGS: dict[str | None, Ending] = {
    None: "complete",
    "STOP": "complete",
    "MAX_TOKENS": "truncated",
    "CONTINUATION": "truncated",
}


def _chat_reply(body: dict[str, Any]) -> Reply | None:
    choice = first_object(body.get("choices"))
    message = as_dict(choice.get("message"))
    reason = as_str(choice.get("finish_reason"))
    failed = choice.get("error") or reason in ("error", "insufficient_system_resource")
    if failed or not (message or reason):
        return None
    content = message.get("content")
    refusal = as_str(message.get("refusal")) or ""
    text = as_str(content) or _joined(as_list(content), "text") or refusal
    return Reply(text, _CHAT_ENDINGS.get(reason, "refused" if refusal else "complete"))


def _responses_reply(body: dict[str, Any]) -> Reply | None:
    status = body.get("status")
    has_ended_well = status not in ("queued", "in_progress", "failed", "cancelled")
    if not has_ended_well or not isinstance(body.get("output"), list):
        return None
    messages = [item for item in body["output"] if dig(item, "type") == "message"]
    answers = [message for message in messages if message.get("phase") != "commentary"]
    parts: list[Any] = []
    for message in answers or messages:
        parts += as_list(message.get("content"))
    refusal = _joined(parts, "refusal")
    text = _joined(parts, "text") or refusal
    if status == "incomplete":
        filtered = dig(body, "incomplete_details", "reason") == "content_filter"
        return Reply(text, "filtered" if filtered else "truncated")
    return Reply(text, "refused" if refusal else "complete")


def _anthropic_reply(body: dict[str, Any]) -> Reply | None:
    reason = as_str(body.get("stop_reason"))
    blocks = [block for block in as_list(body.get("content")) if dig(block, "type") == "text"]
    if not (reason or blocks):
        return None
    return Reply(_joined(blocks, "text"), _ANTHROPIC_ENDINGS.get(reason, "complete"))


def _gemini_reply(body: dict[str, Any]) -> Reply | None:
    candidate = first_object(body.get("candidates"))
    if not candidate:
        blocked = as_str(dig(body, "promptFeedback", "blockReason"))
        return Reply("", "filtered") if blocked else None
    parts = as_list(dig(candidate, "content", "parts"))
    text = _joined([part for part in parts if not dig(part, "thought")], "text")
    return Reply(text, _GEMINI_ENDINGS.get(as_str(candidate.get("finishReason")), "filtered"))


def _joined(parts: list[Any], key: str) -> str:
    return "".join(as_str(dig(part, key)) or "" for part in parts)


_REPLY_READERS = {
    "openai-chat": _chat_reply,
    "openai-responses": _responses_reply,
    "anthropic": _anthropic_reply,
    "gemini": _gemini_reply,
}
