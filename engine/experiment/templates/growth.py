"""About how much an operation in a template would make, worked out before it is run.

Only those that can make much from little are here. Sizes are in characters, and need only be near:
what is made is measured again afterwards.
"""

import math
import re
from collections.abc import Sequence, Sized
from typing import Any, cast

from ...files.jsontext import as_dict

_ITEM = 32  # The size of a list's item, apart from its text.
_PADDING = ("center", "ljust", "rjust", "zfill", "to_bytes")
_FILLING = ("batch", "slice")
_REPEATED_AT = {"indent": "\n", "expandtabs": "\t", "urlize": "."}
_FORMATTING = ("format", "format_map")
GROWING = frozenset((*_PADDING, *_FILLING, *_REPEATED_AT, *_FORMATTING)) | {
    "join",
    "replace",
    "round",
    "tojson",
    "translate",
    "wordwrap",
}
"""The names of filters and methods."""

# What follows % or stands in braces in a format, such as `-10.2` in `%-10.2f`.
_PLACEHOLDER = re.compile(r"%(?:\([^()]*+\))?+[-+ #.*\d]*+|\{[^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+\}")
_WIDTH = re.compile(r"\d{1,18}")


def size_of(value: object, sizes: dict[int, int] | None = None) -> int:
    """`sizes` are those of the lists met so far, since one list may be held many times over."""
    if isinstance(value, str | bytes):
        return len(value)
    if not isinstance(value, list | tuple | dict):
        return 0
    if sizes is None:
        sizes = {}
    members = cast(Sequence[object], value)
    if id(members) not in sizes:
        items = [*members, *as_dict(members).values()]
        sizes[id(members)] = sum(_ITEM + size_of(item, sizes) for item in items)
    return sizes[id(members)]


def size_after_operator(operator: str, left: object, right: object) -> int:
    if operator == "*" and isinstance(right, int):
        return size_of(left) * right
    if operator == "*" and isinstance(left, int):
        return left * size_of(right)
    if operator == "%" and isinstance(left, str):
        values = cast(Sequence[object], right) if isinstance(right, tuple) else [right]
        return _size_formatted(left, values)
    return 0


def digits_after_operator(operator: str, left: object, right: object) -> float:
    if not (isinstance(left, int) and isinstance(right, int) and left and right):
        return 0
    if operator == "*":
        return math.log10(abs(left)) + math.log10(abs(right))
    if operator == "**":
        return math.log10(abs(left)) * max(min(right, 10**9), 0)
    return 0


def digits_in_filter(name: str, options: Sequence[object]) -> int:
    """Rounding works out ten to the power of its precision."""
    if name != "round":
        return 0
    return max((abs(option) for option in options if isinstance(option, int)), default=0)


def size_after_method(name: str, subject: object, options: Sequence[object]) -> int:
    if name == "join" and options:  # The method has them the other way round from the filter.
        return size_after(name, options[0], [subject])
    return size_after(name, subject, options)


def size_after(name: str, subject: Any, options: Sequence[Any]) -> int:
    widest = max(map(_width, options), default=0)
    if name in _PADDING:
        return widest
    if name in _FILLING:
        return _ITEM * widest
    if name == "join":
        count = len(subject) if isinstance(subject, Sized) else 0
        return count * len(str(options[0])) if options else 0
    if name == "tojson":
        return widest * (size_of(subject) // _ITEM + 1)
    if name == "round":
        return 0

    text = str(subject)
    if name in _REPEATED_AT:
        return (text.count(_REPEATED_AT[name]) + 1) * widest
    if name in _FORMATTING:
        return _size_formatted(text, options)
    if name == "replace" and len(options) > 1:
        return text.count(str(options[0])) * len(str(options[1]))
    if name == "translate" and options:
        return len(text) * max(map(size_of, as_dict(options[0]).values()), default=0)
    if name == "wordwrap":
        return _size_wrapped(text, options)
    return 0


def _width(option: object) -> int:
    return option if isinstance(option, int) else size_of(option)


def _size_formatted(form: str, values: Sequence[object]) -> int:
    values = [*values, *(item for value in values for item in as_dict(value).values())]
    longest = max(map(size_of, values), default=0)
    placeholders = _PLACEHOLDER.findall(form)
    # Unless one value is used many times, the result is no longer than they all are.
    size = longest * max(len(placeholders) - len(values), 0)
    for placeholder in placeholders:
        size += sum(map(int, _WIDTH.findall(placeholder)))
        if "*" in placeholder or "{" in placeholder[1:]:  # One of the values is the width.
            size += max(map(_as_width, values), default=0)
    return size


def _as_width(value: object) -> int:
    if isinstance(value, str) and _WIDTH.fullmatch(value):
        return int(value)
    return abs(value) if isinstance(value, int) else 0


def _size_wrapped(text: str, options: Sequence[object]) -> int:
    numbers = [option for option in options if type(option) is int]
    width = max(min(numbers, default=79), 1)
    line_break = max(map(size_of, options), default=0)
    # A word that is longer than a line is copied again for each line that it takes. Copying is
    # quick, so a thousand characters of it count as one.
    longest_word = max(map(len, text.split()), default=0)
    return len(text) // width * (line_break + longest_word // 1000)
