"""Rows from JSON: an array of rows, one row after another, or a document that holds them.

Rows are decoded one at a time, so that each knows its line, and so that the same loop reads an
array, JSON Lines, and files of either kind that were joined.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from ...errors import InputError
from ..jsontext import MOST_DEPTH, map_text, storable_text
from .documents import Item, rows_at_path, rows_in_object, rows_of_list
from .reading import Reading
from .rows import Row

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_LINES_SUFFIXES = (".jsonl", ".ndjson")

# An object's first key, perhaps inside an array.
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
# An array whose first item is a value, and not a row. In a file of several, each is a row.
_ARRAY_OF_CELLS = re.compile(r"\s*\[\s*[^\s\[\]{]")
# Rows are parted by spaces and commas, and by a byte order mark where two files were joined.
_AFTER_GAP = re.compile(r"[^\s,\ufeff]")

Flatten = Callable[[list[Row]], list[Row] | None]
"""From a file's outermost objects to its rows, or to None if it does not know their shape."""


def looks_like_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def read_json_rows(reading: Reading, text: str, flatten: Flatten | None = None) -> list[Row]:
    """Each row, with the line that it starts on."""
    is_lines = reading.suffix in _LINES_SUFFIXES
    arrays_are_rows = is_lines and _ARRAY_OF_CELLS.match(text) is not None
    items = _items(reading, text, arrays_are_rows)
    if flatten and all(isinstance(item.value, dict) for item in items):
        flattened = flatten([item.row(item.value) for item in items])
        if flattened is not None:
            return flattened
    is_one_object = len(items) == 1 and text.lstrip().startswith("{")
    if reading.rows is not None:
        document = items[0].value if is_one_object else [item.value for item in items]
        return rows_at_path(reading, document, reading.rows)
    if is_one_object and not is_lines:
        return rows_in_object(reading, items[0].value, items[0].line)
    return rows_of_list(reading, items)


def _items(reading: Reading, text: str, arrays_are_rows: bool) -> list[Item]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_duplicates, strict=False)
    items: list[Item] = []
    in_array = False
    line = 1
    start = 0  # Of the latest row or bracket, which is on `line`.
    end = 0
    while found := _AFTER_GAP.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        bracket = "]" if in_array else "["
        if text[start] == bracket and not arrays_are_rows:
            in_array = not in_array
            end = start + 1
            continue
        try:
            value, end = decoder.raw_decode(text, start)
            value = map_text(value, storable_text)
        except (ValueError, RecursionError) as error:
            raise _unreadable(reading, line, error) from None
        items.append(Item(line, value))
    if in_array:
        raise InputError(
            f"{reading.path}:{line}: the array is never closed. The file may have been cut short."
        )
    return items


def _unreadable(reading: Reading, line: int, error: ValueError | RecursionError) -> InputError:
    path = reading.path
    if isinstance(error, RecursionError):
        return InputError(f"{path}:{line}: the row is nested more than {MOST_DEPTH} deep.")
    if isinstance(error, json.JSONDecodeError):
        # In JSON Lines, a row that is cut short is noticed only on the next line.
        if reading.suffix == ".json":
            line = error.lineno
        return InputError(f"{path}:{line}: this is not valid JSON: {error.msg}.")
    return InputError(f"{path}:{line}: the row cannot be read: {error}.")


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        repeated = next(key for key in counts if counts[key] > 1)
        raise ValueError(f'the key "{repeated}" appears twice')
    return fields
