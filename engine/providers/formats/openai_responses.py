"""OpenAI's Responses format, as spoken by OpenAI and many others."""

from typing import Any

from ....journal.events import Failure
from ...files.jsontext import as_dict, as_list, as_str, dig
from ..endings import Content, broke_off, ending_of, reason_in
from ..wire import Ask, Parsed, WireFormat, count, merged, with_tools
from . import openai_turns as turns
from .openai import (
    bearer_headers,
    counted_searches,
    envelope,
    named_schema,
    note_searches,
    paid_for_reasoning,
)

LEAST_RESPONSES_CAP = 16
"""The format refuses a lower cap on output tokens."""
_CLIENT_CALLS = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "mcp_approval_request",
)
"""Items that wait for the client, unless the response holds their output too."""
_CALLS_WITH_OTHER_FEES = ("code_interpreter_call", "image_generation_call")


def _responses_route(base_path: str, _model: str) -> str:
    return base_path.removesuffix("/responses") + "/responses"


def _responses_body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": ask.model,
        "input": turns.responses_input(ask),
        "max_output_tokens": ask.max_tokens,
    }
    if ask.schema and ask.structured:
        text_format: dict[str, Any] = {"type": ask.structured}
        if ask.structured == "json_schema":
            text_format |= named_schema(ask)
        body["text"] = {"format": text_format}
    return with_tools(merged(body, params), turns.responses_tools(ask.tools))


def _responses_output_cap(body: dict[str, Any]) -> int | None:
    return count(body.get("max_output_tokens"))


def _parse_responses(body: dict[str, Any]) -> Parsed:
    parsed = envelope(body, "input_tokens", "output_tokens")
    items = [as_dict(item) for item in as_list(body.get("output"))]
    _note_hosted_tools(parsed, body, items)
    status = reason_in(body.get("status"))
    why_incomplete = as_str(dig(body, "incomplete_details", "reason"))
    parsed.stop_reason = why_incomplete or status
    if status in ("queued", "in_progress"):
        message = f'the response is "{status}"; background mode is not supported'
        parsed.failure = Failure("config", message)
    elif status == "failed" or broke_off(status):
        parsed.failure = Failure("server", f'the response is "{status}"')
    elif isinstance(body.get("output"), list):
        content = _responses_content(items)
        content.has_other |= bool(body.get("output_text"))
        content.reasoned |= paid_for_reasoning(parsed, body)
        parsed.text = content.text or content.refusal
        parsed.ending = ending_of(_why_it_stopped(status, why_incomplete, items), content)
    return parsed


def _why_it_stopped(
    status: str | None, why_incomplete: str | None, items: list[dict[str, Any]]
) -> str | None:
    if status == "incomplete":
        return why_incomplete or "max_output_tokens"
    # Some servers call the response complete, and own up only in its details or in its message.
    if why_incomplete:
        return why_incomplete
    messages = _of_type(items, "message")
    if messages and messages[-1].get("status") == "incomplete":
        return "max_output_tokens"
    return status


def _of_type(items: list[dict[str, Any]], *types: str) -> list[dict[str, Any]]:
    return [item for item in items if item.get("type") in types]


def _responses_content(items: list[dict[str, Any]]) -> Content:
    types = [str(item.get("type")) for item in items]
    content = Content(
        reasoned="reasoning" in types,
        awaits_tool=any(kind in _CLIENT_CALLS and f"{kind}_output" not in types for kind in types),
        used_tool=any(kind.endswith("_call") for kind in types),
    )
    # A model's commentary on its own progress is no part of its answer, unless it said no more.
    messages = _of_type(items, "message")
    answers = [message for message in messages if message.get("phase") != "commentary"]
    if not answers and content.used_tool:
        content.awaits_tool = True
    for message in answers or messages:
        content.add(message.get("content"))
    return content


def _note_hosted_tools(parsed: Parsed, body: dict[str, Any], items: list[dict[str, Any]]) -> None:
    searches = counted_searches(body)
    if searches is None:
        searches = sum(map(_is_billed_search, _of_type(items, "web_search_call")))
    file_searches = sum(map(_is_billed_search, _of_type(items, "file_search_call")))
    note_searches(parsed, searches, file_searches)
    if searches and _is_dearer_preview(body):
        parsed.doubts.append("search_fee")
    if _of_type(items, *_CALLS_WITH_OTHER_FEES):
        parsed.doubts.append("tool_fee")


def _is_billed_search(item: dict[str, Any]) -> bool:
    """Opening a page that was found, or looking within it, is free."""
    return item.get("status") != "failed" and dig(item, "action", "type") in (None, "search")


def _is_dearer_preview(body: dict[str, Any]) -> bool:
    """With a model that does not reason, the preview tool costs more than the table's fee."""
    tools = [str(dig(tool, "type")) for tool in as_list(body.get("tools"))]
    is_preview = any(tool.startswith("web_search_preview") for tool in tools)
    return is_preview and str(body.get("model")).startswith("gpt-4")


RESPONSES = WireFormat(
    route=_responses_route,
    headers=bearer_headers,
    body=_responses_body,
    output_cap=_responses_output_cap,
    parse=_parse_responses,
    own_turn=turns.responses_own_turn,
)
