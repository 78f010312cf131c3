"""A program's request, read so that its provider cannot take it to say something else.

The bytes are passed on, so whatever JSON readers differ over is refused: a key given twice, NaN,
a number too large to hold, and two spellings of a field that decides the cost.
"""

import json
import math
from typing import Any, NoReturn

import msgspec

from ....projections.formatting import cut_after
from ...files.jsontext import MOST_DEPTH, as_dict, map_text, storable_text
from ..known_params import bare

_MOST_SHOWN = 60
_CONTAINERS = {dict, list}
_SPELT_ONE_WAY = ("model", "stream", "streamoptions", "generationconfig", "maxoutputtokens")
"""Gemini takes snake_case and camelCase alike, and servers written in Go ignore case."""
_TOO_DEEP = f"the request's body is nested more than {MOST_DEPTH} deep."
_TOO_LARGE = "the request's body has a number that is too large to read."


class _Ambiguous(ValueError):
    """Python could read it, but another reader may differ."""


def read_request(data: bytes) -> dict[str, Any]:
    """Raises ValueError. Half of a surrogate pair is read as U+FFFD, so that it can be stored."""
    text = _text_of(data)
    value = _value_of(text)
    if not isinstance(value, dict):
        raise ValueError("the request's body is JSON, but not an object.")
    body = as_dict(value)  # pyright: ignore[reportUnknownArgumentType]
    _check_depth(body)
    if _has_lone_surrogate(body):
        body = map_text(body, storable_text)
    _check_spellings(body)
    return body


def shown(value: object) -> str:
    """A piece of a request, short enough for a message."""
    return cut_after(json.dumps(value), _MOST_SHOWN)


def _text_of(data: bytes) -> str:
    if not data or data.isspace():
        raise ValueError("the request's body is empty. It must be a JSON object.")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise ValueError(f"the request's body is not UTF-8, at byte {error.start:,}.") from None
    if text.startswith("\ufeff"):
        raise ValueError("the request's body is not valid JSON: it starts with a byte order mark.")
    return text


def _value_of(text: str) -> object:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"the request's body is not valid JSON: {error}.") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except _Ambiguous:
        raise
    except ValueError:  # An integer has more digits than Python will convert.
        raise ValueError(_TOO_LARGE) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise _Ambiguous(f"the request's body has the key {shown(key)} twice in an object.")
            seen.add(key)
    return fields


def _fraction(digits: str) -> float:
    number = float(digits)
    if math.isinf(number):
        raise _Ambiguous(_TOO_LARGE)
    return number


def _refuse_constant(name: str) -> NoReturn:
    raise _Ambiguous(f"the request's body is not valid JSON: it has {name} for a number.")


# msgspec is quicker, but cannot tell of a key that comes twice.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=_fraction,
    parse_constant=_refuse_constant,
)


def _check_depth(body: dict[str, Any]) -> None:
    level: list[Any] = [body]
    for _ in range(MOST_DEPTH):
        values: list[Any] = []
        for container in level:
            values += container if type(container) is list else container.values()
        level = [value for value in values if type(value) in _CONTAINERS]
        if not level:
            return
    raise ValueError(_TOO_DEEP)


def _has_lone_surrogate(body: dict[str, Any]) -> bool:
    try:
        msgspec.json.encode(body)
    except UnicodeEncodeError:
        return True
    return False


def _check_spellings(fields: dict[str, Any]) -> None:
    spellings: dict[str, str] = {}
    for key, value in fields.items():
        name = bare(key)
        if name not in _SPELT_ONE_WAY:
            continue
        if name in spellings:
            both = f"{shown(spellings[name])} and {shown(key)}"
            raise ValueError(f"the request's body has both {both}. Give only one.")
        spellings[name] = key
        if name == "generationconfig":
            _check_spellings(as_dict(value))
