"""Gemini's contents. A field is known by its key, which a request may spell in either case."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ...files.jsontext import as_dict, as_list, as_str, one_or_many
from .parts import Kind, Part, Role, media, other, readable, role_named, tool_call

_UNDERSCORE_AND_LETTER = re.compile("_([a-z])")
_MEDIA: dict[str, Kind] = {"image": "image", "audio": "audio", "video": "video"}


def camel_cased(value: object) -> dict[str, Any]:
    """Only the object's own keys, since those below may be a tool's."""
    fields: dict[str, Any] = {}
    for key, item in as_dict(value).items():
        if item is not None:
            fields[_UNDERSCORE_AND_LETTER.sub(lambda found: found[1].upper(), key)] = item
    return fields


def content_parts(content: object, default_role: Role) -> Iterator[Part]:
    fields = as_dict(content)
    if not fields.keys() & {"parts", "role"}:
        yield from _parts(default_role, content)
        return
    role = default_role
    # The SDKs give system text the role "user".
    if default_role != "system":
        role = role_named(fields.get("role") or None, default_role)
    for part in one_or_many(fields.get("parts")):
        yield from _parts(role, part)


def _parts(role: Role, value: object) -> Iterator[Part]:
    part = camel_cased(value)
    if text := readable(part.get("text") if part else as_str(value)):
        yield Part(role, "reasoning" if part.get("thought") else "text", text)
    elif call := camel_cased(part.get("functionCall")):
        yield tool_call(call.get("name"), call.get("args", {}), call.get("id"))
    elif response := camel_cased(part.get("functionResponse")):
        yield from _function_response(response)
    elif data := camel_cased(part.get("inlineData") or part.get("fileData")):
        yield _media_part(role, data)
    elif code := camel_cased(part.get("executableCode")):
        yield tool_call("code_execution", code.get("code"), code.get("id"))
    elif result := camel_cased(part.get("codeExecutionResult")):
        failed = result.get("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
        output = readable(result.get("output"))
        yield Part("tool", "text", output, "code_execution", as_str(result.get("id")), failed)
    elif part.keys() - {"text", "thought", "thoughtSignature"} or (value and not part):
        yield other(role, value)


def _function_response(response: dict[str, Any]) -> Iterator[Part]:
    name = as_str(response.get("name"))
    call_id = as_str(response.get("id"))
    said = response.get("response")
    keys = list(as_dict(said))
    # These are Gemini's own names for a result and a failure.
    if keys in (["output"], ["error"]):
        said = as_dict(said)[keys[0]]
    yield Part("tool", "text", readable(said), name, call_id, is_error=keys == ["error"])
    for attachment in one_or_many(response.get("parts")):
        for part in _parts("tool", attachment):
            yield replace(part, name=name, id=call_id)


def _media_part(role: Role, data: dict[str, Any]) -> Part:
    media_type = as_str(data.get("mimeType")) or ""
    kind = _MEDIA.get(media_type.partition("/")[0], "file")
    facts = data.get("displayName"), media_type, data.get("fileUri")
    return media(role, kind, *facts, base64=data.get("data"))


def tool_names(declared: object) -> list[str]:
    names: list[str] = []
    for tool in map(camel_cased, one_or_many(declared)):
        for function in map(as_dict, as_list(tool.pop("functionDeclarations", None))):
            names.append(as_str(function.get("name")) or "(unnamed)")
        names += tool  # A built-in tool is named by its key.
    return names
