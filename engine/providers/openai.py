"""OpenAI's Chat Completions and Responses formats, as spoken by OpenAI and many others."""

from typing import Any

from ...journal.events import Ending, Failure
from ..files.jsontext import as_dict, as_list, as_str, dig
from .openai_usage import read_cost, read_usage
from .wire import Ask, Parsed, WireFormat, count, first_object, joined, merged, tier_of

# What the two formats share.


def _headers(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def _messages(ask: Ask) -> list[dict[str, Any]]:
    return [{"role": message.role, "content": message.text} for message in ask.messages]


def _named_schema(ask: Ask) -> dict[str, Any]:
    return {"name": "verdict", "strict": True, "schema": ask.schema}


def _envelope(body: dict[str, Any], input_key: str, output_key: str) -> Parsed:
    """All but the reply itself. A reply that failed may have been billed all the same."""
    counts = as_dict(body.get("usage"))
    return Parsed(
        usage=read_usage(counts, input_key, output_key),
        reported_cost=read_cost(counts),
        tier=tier_of(service_tier=body.get("service_tier")),
        served_model=as_str(body.get("model")),
        reply_id=as_str(body.get("id")),
    )


# Chat Completions.

_CHAT_FAILURES = ("error", "insufficient_system_resource")
"""Finish reasons that mean that the provider broke off, so that another attempt may succeed."""


def _chat_route(base_path: str, _model: str) -> str:
    return base_path.removesuffix("/chat/completions") + "/chat/completions"


def _chat_body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": ask.model,
        "messages": _messages(ask),
        ask.cap_parameter: ask.max_tokens,
    }
    # The user's own format replaces ours. Merged, the two could name one type and hold another.
    if ask.schema and ask.structured and "response_format" not in params:
        response_format: dict[str, Any] = {"type": ask.structured}
        if ask.structured == "json_schema":
            response_format["json_schema"] = _named_schema(ask)
        body["response_format"] = response_format
    return merged(body, params)


def _chat_output_cap(body: dict[str, Any]) -> int | None:
    return count(body.get("max_completion_tokens")) or count(body.get("max_tokens"))


def _parse_chat(body: dict[str, Any]) -> Parsed:
    parsed = _envelope(body, "prompt_tokens", "completion_tokens")
    choice = first_object(body.get("choices"))
    message = as_dict(choice.get("message"))
    finish_reason = as_str(choice.get("finish_reason"))
    parsed.stop_reason = finish_reason
    if choice.get("error") or finish_reason in _CHAT_FAILURES:
        said = as_str(dig(choice, "error", "message"))
        parsed.failure = Failure("server", said or "the reply was cut off")
    elif message or finish_reason:
        content = message.get("content")  # Text, or from some providers a list of parts.
        refusal = as_str(message.get("refusal")) or ""
        parsed.text = as_str(content) or joined(as_list(content), "text") or refusal
        parsed.ending = _chat_ending(finish_reason, refusal)
    return parsed


def _chat_ending(finish_reason: str | None, refusal: str) -> Ending:
    if finish_reason == "length":
        return "truncated"
    if finish_reason == "content_filter":
        return "filtered"
    return "refused" if refusal else "complete"


CHAT = WireFormat(
    route=_chat_route,
    headers=_headers,
    body=_chat_body,
    output_cap=_chat_output_cap,
    parse=_parse_chat,
)

# Responses.


def _responses_route(base_path: str, _model: str) -> str:
    return base_path.removesuffix("/responses") + "/responses"


def _responses_body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": ask.model,
        "input": _messages(ask),
        "max_output_tokens": ask.max_tokens,
    }
    if ask.schema and ask.structured:
        text_format: dict[str, Any] = {"type": ask.structured}
        if ask.structured == "json_schema":
            text_format |= _named_schema(ask)
        body["text"] = {"format": text_format}
    return merged(body, params)


def _responses_output_cap(body: dict[str, Any]) -> int | None:
    return count(body.get("max_output_tokens"))


def _parse_responses(body: dict[str, Any]) -> Parsed:
    parsed = _envelope(body, "input_tokens", "output_tokens")
    status = as_str(body.get("status"))
    why_incomplete = as_str(dig(body, "incomplete_details", "reason"))
    parsed.stop_reason = why_incomplete or status
    if status in ("queued", "in_progress"):
        message = f'the response is "{status}"; background mode is not supported'
        parsed.failure = Failure("config", message)
    elif status not in ("failed", "cancelled") and isinstance(body.get("output"), list):
        parts = _answer_parts(body["output"])
        refusal = joined(parts, "refusal")
        parsed.text = joined(parts, "text") or refusal
        parsed.ending = _responses_ending(status, why_incomplete, refusal)
    return parsed


def _answer_parts(output: list[Any]) -> list[Any]:
    """A model's commentary on its own progress is no part of its answer, unless it said no more."""
    messages = [item for item in output if dig(item, "type") == "message"]
    answers = [message for message in messages if dig(message, "phase") != "commentary"]
    parts: list[Any] = []
    for message in answers or messages:
        parts += as_list(dig(message, "content"))
    return parts


def _responses_ending(status: str | None, why_incomplete: str | None, refusal: str) -> Ending:
    if status == "incomplete":
        return "filtered" if why_incomplete == "content_filter" else "truncated"
    return "refused" if refusal else "complete"


RESPONSES = WireFormat(
    route=_responses_route,
    headers=_headers,
    body=_responses_body,
    output_cap=_responses_output_cap,
    parse=_parse_responses,
)
