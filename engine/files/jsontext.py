"""JSON that comes from outside: bounded in depth, and safe to store."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, cast

import msgspec

Fields = dict[str, Any]
"""A JSON object."""

MOST_DEPTH = 100
_TOO_DEEP = f"it is nested more than {MOST_DEPTH} deep"
_SURROGATE = re.compile("[\ud800-\udfff]")


def as_dict(value: object) -> dict[str, Any]:
    """The value if it is an object, and otherwise an empty one."""
    # With no `cast`, which would take longer than all the rest.
    return value if isinstance(value, dict) else {}  # pyright: ignore[reportUnknownVariableType]


def as_list(value: object) -> list[Any]:
    """The value if it is a list, and otherwise an empty one."""
    return value if isinstance(value, list) else []  # pyright: ignore[reportUnknownVariableType]


def one_or_many(value: object) -> list[Any]:
    """Gemini takes a lone item in place of a list."""
    if isinstance(value, list):
        return as_list(value)  # pyright: ignore[reportUnknownArgumentType]
    return [] if value is None else [value]


def as_str(value: object) -> str | None:
    """The value if it is text that is not empty."""
    return value if isinstance(value, str) and value else None


def dig(value: Any, *keys: str) -> Any:
    """The value under a chain of keys, or None where the chain breaks."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
    return value  # pyright: ignore[reportUnknownVariableType]


def storable_text(text: str) -> str:
    """Half of a surrogate pair, as left by a cut-off emoji, cannot be written as UTF-8."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def map_text(value: Any, change: Callable[[str], str], depth: int = 0) -> Any:
    """A copy with every string changed, and with None for numbers that JSON cannot hold."""
    if isinstance(value, str):
        return change(value)
    if depth > MOST_DEPTH:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, dict):
        pairs = cast("dict[object, Any]", value).items()
        return {change(str(key)): map_text(item, change, depth + 1) for key, item in pairs}
    if isinstance(value, list | tuple):
        return [map_text(item, change, depth + 1) for item in cast("list[Any]", value)]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def parse(text: str) -> Any:
    """Raises ValueError for anything that is not JSON within the limits."""
    try:
        # Text with this few brackets cannot be too deep, so its value need not be walked.
        if text.count("[") + text.count("{") <= MOST_DEPTH:
            try:
                return msgspec.json.decode(text)
            except msgspec.DecodeError:
                pass  # The standard library also takes NaN, raw line breaks and lone surrogates.
        return map_text(json.loads(text, strict=False), storable_text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def parse_or_none(text: str) -> Any:
    try:
        return parse(text)
    except ValueError:
        return None


def dump(value: object) -> str:
    return msgspec.json.encode(value).decode()


def parse_strictly(text: str) -> Any:
    """For grading, where NaN and raw line breaks must not pass as JSON."""
    try:
        return map_text(msgspec.json.decode(text), str)  # The walk only checks the depth.
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def field_text(value: object) -> str:
    """A value as it appears in a prompt: text as it is, nothing for null, and the rest as JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool | dict | list):
        return dump(value)  # pyright: ignore[reportUnknownArgumentType]
    return str(value)
