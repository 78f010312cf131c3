"""Rows from JSON: an array of objects, an object that holds one, or one object after another."""

import json
import re
from pathlib import Path
from typing import Any, cast

from ..errors import InputError
from .jsontext import MOST_DEPTH, as_dict, as_list, map_text, storable_text

_GAP = re.compile(r"[\s,\ufeff]*")
_WRAPPER_KEYS = ("cases", "labels", "data", "rows", "items", "records", "results", "examples")


def looks_like_json(text: str) -> bool:
    return re.match(r'\s*(\[\s*)?\{\s*"', text) is not None


def read(path: Path, text: str) -> list[tuple[int, dict[str, Any]]]:
    """Each object, with the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_duplicates, strict=False)
    rows: list[tuple[int, dict[str, Any]]] = []
    line, counted, offset, in_array = 1, 0, 0, False
    while (offset := _skip_gap(text, offset)) < len(text):
        line, counted = line + text.count("\n", counted, offset), offset
        if text[offset] == "[]"[in_array]:
            in_array, offset = not in_array, offset + 1
            continue
        try:
            value, offset = decoder.raw_decode(text, offset)
            value = map_text(value, storable_text)
        except json.JSONDecodeError as error:
            # In JSON Lines, a row that is cut short is noticed only on the next line.
            at = error.lineno if path.suffix.lower() == ".json" else line
            raise InputError(f"{path}:{at}: this is not valid JSON: {error.msg}.") from None
        except RecursionError:
            raise InputError(
                f"{path}:{line}: the row is nested more than {MOST_DEPTH} deep."
            ) from None
        except ValueError as error:
            raise InputError(f"{path}:{line}: the row cannot be read: {error}.") from None
        if type(value) is not dict:
            raise InputError(
                f'{path}:{line}: each row must be a JSON object, such as {{"question": "..."}}.'
            )
        rows.append((line, cast(dict[str, Any], value)))
    if in_array:
        raise InputError(
            f"{path}:{line}: the array is never closed. The file may have been cut short."
        )
    if len(rows) == 1 and path.suffix.lower() == ".json" and not text.lstrip().startswith("["):
        return _unwrapped(*rows[0])
    return [row for row in rows if row[1]]


def _skip_gap(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset


def _unwrapped(line: int, value: dict[str, Any]) -> list[tuple[int, dict[str, Any]]]:
    lists = [key for key, item in value.items() if as_list(item) and all(map(as_dict, item))]
    if len(lists) == 1 and (len(value) == 1 or lists[0].lower() in _WRAPPER_KEYS):
        return [(line, row) for row in value[lists[0]]]
    return [(line, value)]


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(
            f'the key "{next(key for key in keys if keys.count(key) > 1)}" appears twice'
        )
    return fields
