"""Turns, images and tools in OpenAI's two formats."""

from collections.abc import Iterator

from ...files.jsontext import Fields, as_dict, as_list, as_str, dig
from ..conversation import ImagePart, Message, OwnTurn, TextPart, Tool, ToolCall, ToolResult
from ..wire import Ask, first_object

# Chat Completions.

_ONLY_IN_REPLIES = ("annotations",)


def chat_messages(message: Message) -> Iterator[Fields]:
    if message.echo:
        yield from message.echo
    elif message.role == "tool":
        for result in message.all(ToolResult):
            yield {"role": "tool", "tool_call_id": result.call.id, "content": result.text}
    elif message.is_only_text:
        yield {"role": message.role, "content": message.text}
    elif calls := message.all(ToolCall):
        yield {
            "role": "assistant",
            "content": message.text or None,
            "tool_calls": list(map(_chat_call, calls)),
        }
    else:
        yield {"role": message.role, "content": list(_chat_parts(message))}


def _chat_parts(message: Message) -> Iterator[Fields]:
    for part in message.parts:
        if isinstance(part, ImagePart):
            image = {"url": part.url}
            if part.detail:
                image["detail"] = part.detail
            yield {"type": "image_url", "image_url": image}
        elif isinstance(part, TextPart) and part.text:
            yield {"type": "text", "text": part.text}


def _chat_call(call: ToolCall) -> Fields:
    function = {"name": call.name, "arguments": call.arguments_text}
    return {"id": call.id, "type": "function", "function": function}


def chat_tools(tools: list[Tool]) -> list[Fields]:
    declared: list[Fields] = []
    for tool in tools:
        function = tool.named | {"parameters": tool.parameters}
        if tool.strict is not None:
            function["strict"] = tool.strict
        declared.append({"type": "function", "function": function})
    return declared


def chat_own_turn(body: Fields, spare_id: str) -> OwnTurn:
    message = as_dict(first_object(body.get("choices")).get("message"))
    calls: list[ToolCall] = []
    echoed_calls: list[Fields] = []
    for given in map(as_dict, as_list(message.get("tool_calls"))):
        if name := dig(given, "function", "name"):
            call_id = as_str(given.get("id")) or f"{spare_id}_{len(calls)}"
            calls.append(ToolCall.of(call_id, name, dig(given, "function", "arguments")))
            echoed_calls.append(given | {"id": call_id, "type": "function"})
    # The rest goes back too: servers keep reasoning and signatures under names of their own.
    echo: Fields = {"role": "assistant", "content": None}
    for key, value in message.items():
        if value is not None and key not in _ONLY_IN_REPLIES:
            echo[key] = value
    return OwnTurn(calls, (echo | {"tool_calls": echoed_calls},))


# Responses.


def responses_input(ask: Ask) -> list[Fields]:
    items = [item for message in ask.messages for item in _responses_items(message)]
    for index, item in enumerate(items):
        if ask.types_turns and item.get("role") == "assistant":
            items[index] = {"type": "message"} | item
    return items


def _responses_items(message: Message) -> Iterator[Fields]:
    if message.echo:
        yield from message.echo
    elif message.role == "tool":
        for result in message.all(ToolResult):
            yield {"type": "function_call_output", "call_id": result.call.id, "output": result.text}
    elif calls := message.all(ToolCall):
        if message.text:
            yield {"role": "assistant", "content": message.text}
        yield from map(_responses_call, calls)
    elif message.is_only_text:
        yield {"role": message.role, "content": message.text}
    else:
        yield {"role": message.role, "content": list(_responses_parts(message))}


def _responses_parts(message: Message) -> Iterator[Fields]:
    for part in message.parts:
        if isinstance(part, ImagePart):
            yield {"type": "input_image", "image_url": part.url, "detail": part.detail or "auto"}
        elif isinstance(part, TextPart) and part.text:
            yield {"type": "input_text", "text": part.text}


def _responses_call(call: ToolCall) -> Fields:
    return {
        "type": "function_call",
        "call_id": call.id,
        "name": call.name,
        "arguments": call.arguments_text,
    }


def responses_tools(tools: list[Tool]) -> list[Fields]:
    # Unless it is told not to be, this format is strict, which makes optional arguments required.
    return [
        {
            "type": "function",
            **tool.named,
            "parameters": tool.parameters,
            "strict": bool(tool.strict),
        }
        for tool in tools
    ]


def responses_own_turn(body: Fields, spare_id: str) -> OwnTurn:
    calls: list[ToolCall] = []
    echo: list[Fields] = []
    for item in map(as_dict, as_list(body.get("output"))):
        if item.get("type") == "function_call":
            call_id = as_str(item.get("call_id")) or f"{spare_id}_{len(calls)}"
            calls.append(ToolCall.of(call_id, item.get("name"), item.get("arguments")))
            item = item | {"call_id": call_id}
        echo.append(item)
    return OwnTurn(calls, tuple(echo))
