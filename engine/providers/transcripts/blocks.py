"""Messages and their content, in OpenAI's and Anthropic's formats.

All three name a piece of content by its `type`, and gateways put one format's pieces in another's
messages. So they share one reader. A value may be of any shape.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from ...files.jsontext import Fields, as_dict, as_list, as_str, dig, one_or_many
from .parts import Kind, Part, Role, for_reading, media, other, readable, role_named, tool_call

_TEXTS = ("text", "input_text", "output_text", "summary_text", "reasoning_text")
_MEDIA: dict[str, Kind] = {
    "image": "image",
    "image_url": "image",
    "input_image": "image",
    "computer_screenshot": "image",
    "audio": "audio",
    "input_audio": "audio",
    "video_url": "video",
    "input_video": "video",
    "file": "file",
    "input_file": "file",
    "document": "file",
    "container_upload": "file",
}
_FACTS_OF_MEDIA = ("title", "filename", "media_type", "format", "file_id", "url", "file_url")
_BOOKKEEPING = ("type", "id", "call_id", "status", "caller")
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking_blocks", "reasoning_details")
"""Compatible servers each have their own. One that gives several says the same in each."""


def content_parts(role: Role, content: object) -> Iterator[Part]:
    for item in one_or_many(content):
        if isinstance(item, dict):
            yield from _block_parts(role, as_dict(item))  # pyright: ignore[reportUnknownArgumentType]
        elif text := readable(item):
            yield Part(role, "text", text)


def _block_parts(role: Role, block: Fields) -> Iterator[Part]:
    kind = as_str(block.get("type")) or ""
    if kind == "message" or (not kind and "role" in block):
        yield from message_parts(block, role)
    elif kind in _TEXTS and "text" in block:
        yield from content_parts(role, block["text"])
    elif kind == "refusal":
        yield Part(role, "refusal", readable(block.get("refusal")))
    elif kind in _MEDIA:
        yield _media_part(role, kind, block)
    elif kind.startswith("reasoning.") or kind in ("reasoning", "thinking", "redacted_thinking"):
        yield _reasoning(block)
    elif kind.endswith("tool_use"):
        yield tool_call(block.get("name"), block.get("input"), block.get("id"))
    elif kind.endswith("tool_result"):
        result = _result(block.get("content"), None, block.get("tool_use_id"))
        yield from (replace(part, is_error=block.get("is_error") is True) for part in result)
    elif kind.endswith("_call"):
        yield from _call_item(kind, block)
    elif kind.endswith("_call_output"):
        yield from _result(block.get("output"), block.get("name"), block.get("call_id"))
    elif kind == "item_reference":
        yield Part(role, "stored", f"item {readable(block.get('id'))}")
    elif kind:
        yield other(role, _without(block, "type"), kind)
    else:
        yield other(role, block)


def message_parts(message: Fields, default_role: Role) -> Iterator[Part]:
    role = role_named(message.get("role"), default_role)
    if role == "tool":
        yield from _result(message.get("content"), message.get("name"), message.get("tool_call_id"))
        return
    yield from _reasoning_beside_content(message)
    yield from content_parts(role, message.get("content"))
    yield from content_parts(role, message.get("images"))
    if audio := as_dict(message.get("audio")):
        yield media(role, "audio", audio.get("id"), base64=audio.get("data"))
        yield from content_parts(role, audio.get("transcript"))
    if refusal := readable(message.get("refusal")):
        yield Part(role, "refusal", refusal)
    for call in one_or_many(message.get("tool_calls")) + one_or_many(message.get("function_call")):
        yield from _chat_call(call)


def _reasoning_beside_content(message: Fields) -> Iterator[Part]:
    for key in _REASONING_KEYS:
        if message.get(key):
            for part in content_parts("assistant", message[key]):
                yield Part("assistant", "reasoning", part.text)
            return


def _reasoning(block: Fields) -> Part:
    """With no text, if the provider keeps it to itself."""
    texts: list[str] = []
    for key in ("thinking", "summary", "content", "text"):
        texts += [part.text for part in content_parts("assistant", block.get(key))]
    return Part("assistant", "reasoning", "\n\n".join(texts))


def _chat_call(call: object) -> Iterator[Part]:
    fields = as_dict(call)
    details = as_dict(fields.get("function")) or as_dict(fields.get("custom")) or fields
    arguments = details.get("arguments", details.get("input"))
    if details.get("name") or arguments:
        yield tool_call(details.get("name"), arguments, fields.get("id"))
    # Some servers put a call with no name and no arguments in every message.
    elif call and "name" not in details:
        yield other("assistant", call, "tool_calls")


def _call_item(kind: str, item: Fields) -> Iterator[Part]:
    """Of Responses. A tool that the provider runs has its result in the same item."""
    name = as_str(item.get("name")) or kind.removesuffix("_call")
    call_id = item.get("call_id") or item.get("id")
    outcomes = [key for key in ("output", "outputs", "result", "results", "error") if item.get(key)]
    arguments = item.get("arguments", item.get("input"))
    if arguments is None:
        arguments = for_reading(_without(item, "name", *_BOOKKEEPING, *outcomes))
    yield tool_call(name, arguments, call_id)
    for key in outcomes:
        if kind == "image_generation_call" and key == "result":
            yield media("assistant", "image", item.get("output_format"), base64=item[key])
            continue
        for part in _result(item[key], name, call_id):
            yield replace(part, is_error=key == "error")


def _result(content: object, name: object, call_id: object) -> Iterator[Part]:
    parts = list(content_parts("tool", content)) or [Part("tool", "text", "")]
    for part in parts:
        if part.kind == "other" and part.name:
            part = replace(part, text=f"{part.name} {part.text}")
        yield replace(part, role="tool", name=as_str(name), id=as_str(call_id))


def _media_part(role: Role, kind: str, block: Fields) -> Part:
    # Chat puts the details under the type's own name, and Anthropic under `source`.
    fields = block | as_dict(block.get(kind)) | as_dict(block.get("source"))
    facts = [fields.get(key) for key in (*_FACTS_OF_MEDIA, "image_url", "video_url")]
    if dig(block, "source", "type") in ("text", "content"):
        text = readable(fields.get("data") or fields.get("content"))
        return media(role, _MEDIA[kind], *facts, f"data:,{text}")
    return media(role, _MEDIA[kind], *facts, base64=fields.get("data") or fields.get("file_data"))


def tool_names(declared: object) -> list[str]:
    names: list[str] = []
    for tool in map(as_dict, as_list(declared)):
        kind = as_str(tool.get("type"))
        name = as_str(tool.get("name")) or as_str(dig(tool, kind or "function", "name"))
        names.append(name or kind or "(unnamed)")
    return names


def _without(fields: Fields, *keys: str) -> Fields:
    kept = [key for key in fields if key not in keys]
    return {key: fields[key] for key in kept if fields[key] is not None}
