"""One thing that was said in a conversation, and the wording of what is not text."""

import re
from typing import Any, Literal
from zlib import crc32

from msgspec import Struct

from ....projections.formatting import counted
from ...files.jsontext import as_dict, as_list, as_str, dump
from ..conversation import STORED

Role = Literal["system", "developer", "user", "assistant", "tool", "input", "other"]
"""A tool's parts are its results, and an input is a text to embed."""
Kind = Literal[
    "text",
    "reasoning",
    "refusal",
    "tool_call",
    "tools",
    "image",
    "audio",
    "video",
    "file",
    "vectors",
    "stored",
    "other",
]
"""What is stored is kept by the provider, and the request only refers to it."""

_ROLES: dict[str | None, Role] = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "assistant": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
_DATA_URL = re.compile(r"data:(?P<media_type>[^;,]{0,100})[^,]{0,200},")
_STORED = re.compile(rf"(?:data:[\w/]+;base64,)?{STORED}(?P<digest>[0-9a-f]{{32}})")
_BASE64 = re.compile(r"(?<![\w+/-])[\w+/-]{400,}+={0,2}", re.ASCII)
_SIGNS_OF_BASE64 = [re.compile(each) for each in ("[A-Z]", "[a-z]", "[0-9]")]
_NOT_FOR_READING = frozenset(
    {
        *("cache_control", "prompt_cache_breakpoint", "signature"),
        *("encrypted_content", "encrypted_index", "thoughtSignature", "thought_signature"),
    }
)
_MOST_CHARACTERS_UNREAD = 500


class Part(Struct, frozen=True):
    role: Role
    kind: Kind
    text: str
    """For a tool call, its arguments. For an image or the like, what it is."""
    name: str | None = None
    """The tool's, or the provider's word for a part of the kind "other"."""
    id: str | None = None
    """What a tool call and its result have in common."""
    is_error: bool = False
    choice: int | None = None
    """Counted from 1, in a reply that has several."""
    image: str | None = None
    """The digest of an image that the journal holds."""


def role_named(name: object, default: Role) -> Role:
    return default if name is None else _ROLES.get(as_str(name), "other")


def readable(value: object) -> str:
    """Text as it is and anything else as JSON, with encoded data named in both."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else dump(value)
    return _BASE64.sub(_named_if_encoded, text)


def _named_if_encoded(found: re.Match[str]) -> str:
    # A rule of dashes, a long number and a gene are all in base64's alphabet.
    if all(sign.search(found[0]) for sign in _SIGNS_OF_BASE64):
        return f"[encoded data, {_size_and_checksum(found[0])}]"
    return found[0]


def checksum(text: str) -> str:
    """It tells one screenshot from the next."""
    return f"#{crc32(text.encode()):08x}"


def _size_and_checksum(base64: str) -> str:
    size = len(base64.rstrip("=")) * 3 // 4
    return f"{counted(size, 'byte')}, {checksum(base64)}"


def media(role: Role, kind: Kind, *facts: object, base64: object = None) -> Part:
    """`facts` are such as a file's name, type, id or URL. Those that are not text are left out."""
    for fact in filter(None, map(as_str, (*facts, base64))):
        if stored := _STORED.fullmatch(fact):
            return Part(role, kind, f"#{stored['digest'][:8]}", image=stored["digest"])
    said = [_fact(fact) for fact in filter(None, map(as_str, facts))]
    if data := as_str(base64):
        said.append(_fact(data) if _DATA_URL.match(data) else _size_and_checksum(data))
    return Part(role, kind, ", ".join(said))


def _fact(text: str) -> str:
    opening = _DATA_URL.match(text)
    if opening is None:
        return readable(text)
    data = text[opening.end() :]
    if opening[0].endswith(";base64,"):
        size = _size_and_checksum(data)
    else:
        size = f"{counted(len(data), 'character')}, {checksum(data)}"
    return f"{opening['media_type']}, {size}".removeprefix(", ")


def tool_call(name: object, arguments: object, id: object = None) -> Part:
    return Part("assistant", "tool_call", readable(arguments), as_str(name), as_str(id))


def tools(names: list[str]) -> list[Part]:
    """Those that a request offers."""
    return [Part("system", "tools", ", ".join(names))] if names else []


def other(role: Role, value: object, name: str | None = None) -> Part:
    """Something that we have no reading of."""
    return Part(role, "other", readable(for_reading(value)), name)


def for_reading(value: Any) -> Any:
    """Without signatures and cache marks, which say nothing and move from one turn to the next."""
    if fields := as_dict(value):
        kept = [key for key in fields if key not in _NOT_FOR_READING]
        return {key: for_reading(fields[key]) for key in kept}
    if items := as_list(value):
        return list(map(for_reading, items))
    return value


def unread(role: Role, body: str) -> list[Part]:
    """The start of a body that is not in its format."""
    text = readable(body).strip()
    if len(text) > _MOST_CHARACTERS_UNREAD:
        text = f"{text[:_MOST_CHARACTERS_UNREAD]}... ({counted(len(body), 'character')} in all)"
    return [Part(role, "other", text, "unread")] if text else []
