"""What makes two of a program's requests the same, for replay.

Clients put random ids in requests that are otherwise identical, and those are left out or numbered.
Anything that could change the reply stays in: a miss costs a call, but a false match is a wrong
result. What this returns is digested into the keys of journaled calls, so it must not change.
"""

from collections.abc import Callable
from typing import Any

import msgspec

from ...files.jsontext import Fields, as_dict

_VARYING = ("prompt_cache_key", "client_metadata")
_WITH_SCHEMAS = (
    *("tools", "functions", "response_format", "text", "output_config", "output_format"),
    *("generationConfig", "generation_config", "guided_json", "structured_outputs", "json_schema"),
)
_GEMINI_CALLS = ("functionCall", "function_call")
_GEMINI_RESULTS = ("functionResponse", "function_response")


def replay_form(wire: str, body: Fields) -> object:
    """For `digest`. The body is not changed."""
    form = _in_order(body, *_WITH_SCHEMAS)
    for key in _VARYING:
        form.pop(key, None)
    calls = _CallNumbers()
    match wire:
        case "openai-chat":
            return _with_each(form, "messages", calls.chat_message)
        case "openai-responses":
            return _with_each(form, "input", calls.responses_item)
        case "anthropic":
            return _with_each(_without_user_id(form), "messages", calls.anthropic_message)
        case "gemini":
            return _with_each(form, "contents", calls.gemini_content)
        case _:
            return form


class _CallNumbers:
    """Numbers the ids of tool calls as they first appear."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def chat_message(self, message: Fields) -> Fields:
        message = _with_each(message, "tool_calls", self._call)
        return self._result(message, "tool_call_id")

    def responses_item(self, item: Fields) -> Fields:
        item = _in_order(item, "tools")
        # Any other item may be no more than a pointer to what the provider has stored.
        if item.get("role") or item.get("call_id") or item.get("encrypted_content"):
            item.pop("id", None)
        if str(item.get("type")).endswith("_call"):
            return self._call(item, "call_id")
        return self._result(item, "call_id")

    def anthropic_message(self, message: Fields) -> Fields:
        return _with_each(message, "content", self._anthropic_block)

    def gemini_content(self, content: Fields) -> Fields:
        return _with_each(content, "parts", self._gemini_part)

    def _anthropic_block(self, block: Fields) -> Fields:
        if block.get("type") == "tool_use":
            return self._call(_in_order(block, "input"))
        return self._result(block, "tool_use_id")

    def _gemini_part(self, part: Fields) -> Fields:
        for key in _GEMINI_CALLS:
            if call := as_dict(part.get(key)):
                part = part | {key: self._call(_in_order(call, "args"))}
        for key in _GEMINI_RESULTS:
            if result := as_dict(part.get(key)):
                part = part | {key: self._result(_in_order(result, "response"), "id")}
        return part

    def _call(self, fields: Fields, key: str = "id") -> Fields:
        if isinstance(call_id := fields.get(key), str):
            self._numbers.setdefault(call_id, len(self._numbers))
        return self._result(fields, key)

    def _result(self, fields: Fields, key: str) -> Fields:
        """If its call is stored at the provider, only the id says which call it answers."""
        call_id = fields.get(key)
        if isinstance(call_id, str) and call_id in self._numbers:
            return fields | {key: {"call number": self._numbers[call_id]}}
        return fields


def _with_each(fields: Fields, key: str, change: Callable[[Fields], Fields]) -> Fields:
    """With each object in the list under the key changed."""
    items: Any = fields.get(key)
    if type(items) is not list:
        return fields
    changed: list[Any] = []
    for item in fields[key]:
        changed.append(change(item) if as_dict(item) else item)
    return fields | {key: changed}


def _in_order(fields: Fields, *keys: str) -> Fields:
    """A copy in which a digest cannot sort what is under the keys.

    A model reads those as text, and writes a schema's properties in the order that they are given.
    """
    copy = dict(fields)
    for key in keys:
        if key in copy:
            copy[key] = msgspec.Raw(msgspec.json.encode(copy[key]))
    return copy


def _without_user_id(form: Fields) -> Fields:
    """Claude Code puts its session's id there."""
    metadata = as_dict(form.get("metadata"))
    if "user_id" not in metadata:
        return form
    return form | {"metadata": metadata | {"user_id": None}}
