"""OpenAI's Chat Completions format, as spoken by OpenAI and many others."""

import re
from typing import Any

from ....journal.events import Failure
from ...files.jsontext import as_dict, as_list, as_str, dig
from ..endings import CUT_OFF, Content, broke_off, ending_named, ending_of, reason_in
from ..wire import Ask, Parsed, WireFormat, count, first_object, merged, with_tools
from . import openai_turns as turns
from .openai import (
    bearer_headers,
    counted_searches,
    envelope,
    named_schema,
    note_searches,
    paid_for_reasoning,
)

# A field of a message that holds reasoning, such as reasoning_content or thinking_blocks.
_REASONING_KEY = re.compile("reasoning|thinking|thought")
# Models that search on every call, such as gpt-4o-search-preview and gpt-5-search-api.
_SEARCH_MODEL = re.compile(r"-search-(preview|api)")


def _chat_route(base_path: str, _model: str) -> str:
    return base_path.removesuffix("/chat/completions") + "/chat/completions"


def _chat_body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": ask.model,
        "messages": [each for turn in ask.messages for each in turns.chat_messages(turn)],
        ask.cap_parameter: ask.max_tokens,
    }
    # The user's own format replaces ours. Merged, the two could name one type and hold another.
    if ask.schema and ask.structured and "response_format" not in params:
        response_format: dict[str, Any] = {"type": ask.structured}
        if ask.structured == "json_schema":
            response_format["json_schema"] = named_schema(ask)
        body["response_format"] = response_format
    return with_tools(merged(body, params), turns.chat_tools(ask.tools))


def _chat_output_cap(body: dict[str, Any]) -> int | None:
    return count(body.get("max_completion_tokens")) or count(body.get("max_tokens"))


def _parse_chat(body: dict[str, Any]) -> Parsed:
    parsed = envelope(body, "prompt_tokens", "completion_tokens")
    choice = first_object(body.get("choices"))
    message = as_dict(choice.get("message"))
    _note_chat_searches(parsed, body, message)
    finish_reason = _finish_reason(choice)
    parsed.stop_reason = finish_reason
    if choice.get("error") or broke_off(finish_reason):
        said = as_str(dig(choice, "error", "message"))
        parsed.failure = Failure("server", said) if said else CUT_OFF
    elif message or finish_reason:
        content = _chat_content(message)
        content.reasoned |= paid_for_reasoning(parsed, body)
        # The answer may be somewhere that we do not look, as in the older Completions format.
        content.has_other |= "message" not in choice
        parsed.text = content.text or content.refusal
        parsed.ending = ending_of(finish_reason, content)
    return parsed


def _finish_reason(choice: dict[str, Any]) -> str | None:
    reason = reason_in(choice.get("finish_reason"))
    if reason is None or ending_named(reason) != "complete":
        return reason
    # A gateway says "stop" for what it has no word for, and passes on the provider's own beside it.
    native = as_str(choice.get("native_finish_reason"))
    native = native or as_str(dig(choice, "provider_specific_fields", "native_finish_reason"))
    if native and (broke_off(native) or ending_named(native) not in ("complete", None)):
        return native
    return reason


def _chat_content(message: dict[str, Any]) -> Content:
    content = Content(
        refusal=as_str(message.get("refusal")) or "",
        awaits_tool=_calls_a_tool(message),
        has_other=bool(message.get("audio") or message.get("images")),
    )
    content.add(message.get("content"))
    if not content.text.strip():
        for key, value in (message | as_dict(message.get("provider_specific_fields"))).items():
            if value and _REASONING_KEY.search(key):
                content.reasoned = True
    return content


def _calls_a_tool(message: dict[str, Any]) -> bool:
    calls = message.get("tool_calls") or message.get("function_call")
    if not calls:
        return False
    return not all(_is_blank(call) for call in as_list(calls) or [calls])


def _is_blank(call: object) -> bool:
    """Some servers put a call with no name and no arguments in every message."""
    function = as_dict(as_dict(call).get("function", call))
    return bool(function) and not any(function.values())


def _note_chat_searches(parsed: Parsed, body: dict[str, Any], message: dict[str, Any]) -> None:
    searches = counted_searches(body)
    model = parsed.served_model or ""
    if searches is None:
        # OpenAI gives no count in this format, and charges for one search a call.
        cites = any(dig(each, "url_citation") for each in as_list(message.get("annotations")))
        searches = 1 if cites or _SEARCH_MODEL.search(model) else 0
    note_searches(parsed, searches)
    if "-search-preview" in model:
        parsed.doubts.append("search_fee")  # It is dearer than the one fee that the table has.


CHAT = WireFormat(
    route=_chat_route,
    headers=bearer_headers,
    body=_chat_body,
    output_cap=_chat_output_cap,
    parse=_parse_chat,
    own_turn=turns.chat_own_turn,
)
