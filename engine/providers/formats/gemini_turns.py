"""Turns, images and tools in Gemini's format."""

from pathlib import PurePosixPath
from urllib.parse import urlsplit

from ...files.jsontext import Fields, as_dict, as_list, as_str, dig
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
from ..wire import first_object

_NO_SIGNATURE = "skip_thought_signature_validator"
"""Gemini 3 refuses a call with no signature. This is Google's for one that it did not make."""
_TYPES_BY_SUFFIX = {".png": "image/png", ".gif": "image/gif", ".webp": "image/webp"}


def contents(turns: list[Message]) -> list[Fields]:
    encoded: list[Fields] = []
    # A result gives its call's id only if Gemini gave the call one.
    own_ids: set[str] = set()
    for turn in with_results_joined(turns):
        if turn.echo:
            parts = list(turn.echo)
            own_ids.update(str(dig(part, "functionCall", "id")) for part in parts)
        else:
            parts = _parts(turn, own_ids)
        encoded.append({"role": "model" if turn.role == "assistant" else "user", "parts": parts})
    return encoded


def _parts(turn: Message, own_ids: set[str]) -> list[Fields]:
    if turn.is_only_text:
        return [{"text": turn.text}]
    parts = [_part(part, own_ids) for part in turn.parts if part != TextPart("")]
    for part in parts:
        if "functionCall" in part:
            part["thoughtSignature"] = _NO_SIGNATURE
            break
    return parts


def _part(part: Part, own_ids: set[str]) -> Fields:
    match part:
        case TextPart():
            return {"text": part.text}
        case ImagePart():
            return _image(part)
        case ToolCall():
            return {"functionCall": {"name": part.name, "args": as_dict(part.arguments)}}
        case ToolResult():
            key = "error" if part.failed else "output"
            response: Fields = {"name": part.call.name, "response": {key: part.text}}
            if part.call.id in own_ids:
                response["id"] = part.call.id
            return {"functionResponse": response}


def _image(part: ImagePart) -> Fields:
    if not isinstance(part.source, str):
        return {"inlineData": {"mimeType": part.source.media_type, "data": part.data}}
    # The type is required, and we do not fetch the image to learn it.
    suffix = PurePosixPath(urlsplit(part.source).path).suffix.lower()
    media_type = _TYPES_BY_SUFFIX.get(suffix, "image/jpeg")
    return {"fileData": {"mimeType": media_type, "fileUri": part.source}}


def tools(offered: list[Tool]) -> list[Fields]:
    functions = [tool.named | {"parametersJsonSchema": tool.parameters} for tool in offered]
    return [{"functionDeclarations": functions}] if functions else []


def own_turn(body: Fields, spare_id: str) -> OwnTurn:
    parts = as_list(dig(first_object(body.get("candidates")), "content", "parts"))
    calls: list[ToolCall] = []
    for part in parts:
        if call := as_dict(dig(part, "functionCall")):
            call_id = as_str(call.get("id")) or f"{spare_id}_{len(calls)}"
            calls.append(ToolCall.of(call_id, call.get("name"), call.get("args")))
    return OwnTurn(calls, tuple(parts))
