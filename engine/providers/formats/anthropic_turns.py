"""Turns, images and tools in Anthropic's format."""

import re

from ...files.jsontext import Fields, as_dict, as_list, as_str
from ..conversation import (
    ImagePart,
    Message,
    OwnTurn,
    Part,
    TextPart,
    Tool,
    ToolCall,
    ToolResult,
    with_results_joined,
)

# The API refuses a block of no text, though it sometimes gives one.
_EMPTY_PART = TextPart("")


def messages(turns: list[Message]) -> list[Fields]:
    return list(map(_message, with_results_joined(turns)))


def _message(turn: Message) -> Fields:
    role = "assistant" if turn.role == "assistant" else "user"
    if turn.echo:
        return {"role": role, "content": list(turn.echo)}
    if turn.is_only_text:
        return {"role": role, "content": turn.text}
    return {"role": role, "content": [_block(part) for part in turn.parts if part != _EMPTY_PART]}


def _block(part: Part) -> Fields:
    match part:
        case TextPart():
            return {"type": "text", "text": part.text}
        case ImagePart():
            return {"type": "image", "source": _source(part)}
        case ToolCall():
            arguments = as_dict(part.arguments)
            return {"type": "tool_use", "id": _id(part), "name": part.name, "input": arguments}
        case ToolResult():
            block: Fields = {"type": "tool_result", "tool_use_id": _id(part.call)}
            if part.text:
                block["content"] = part.text
            if part.failed:
                block["is_error"] = True
            return block


def _id(call: ToolCall) -> str:
    """Another provider's id, in a dataset, may have characters that this one refuses."""
    return re.sub(r"[^\w-]", "_", call.id, flags=re.ASCII)


def _source(part: ImagePart) -> Fields:
    if isinstance(part.source, str):
        return {"type": "url", "url": part.source}
    return {"type": "base64", "media_type": part.source.media_type, "data": part.data}


def tools(offered: list[Tool]) -> list[Fields]:
    declared: list[Fields] = []
    for tool in offered:
        fields = tool.named | {"input_schema": tool.parameters}
        if tool.strict is not None:
            fields["strict"] = tool.strict
        declared.append(fields)
    return declared


def own_turn(body: Fields, spare_id: str) -> OwnTurn:
    calls: list[ToolCall] = []
    echo: list[Fields] = []
    for block in map(as_dict, as_list(body.get("content"))):
        if block.get("type") == "tool_use":
            call_id = as_str(block.get("id")) or f"{spare_id}_{len(calls)}"
            calls.append(ToolCall.of(call_id, block.get("name"), block.get("input")))
            block = block | {"id": _id(calls[-1])}
        if block.get("type") != "text" or block.get("text"):
            echo.append(block)
    return OwnTurn(calls, tuple(echo))
