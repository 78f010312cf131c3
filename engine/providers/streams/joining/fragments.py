"""What the formats share: gathering fragments, and joining them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from ....files.jsontext import Fields, as_dict, as_list, as_str, dig
from ...wire import count

LABELS = ("role", "id", "type", "index", "format", "channel")
"""A server may repeat these in every delta. Any other text comes in fragments."""


def latest(objects: Iterable[Fields]) -> Fields:
    """Each key's last value. A null or an empty text replaces nothing."""
    result: Fields = {}
    for fields in objects:
        for key, value in fields.items():
            if key not in result or value not in (None, ""):
                result[key] = value
    return result


def without(fields: Fields, *keys: str) -> Fields:
    return {key: value for key, value in fields.items() if key not in keys}


def objects_in(value: object) -> list[Fields]:
    return [as_dict(item) for item in as_list(value) if as_dict(item)]


def by_index(chunks: list[Fields], key: str) -> list[list[Fields]]:
    """The pieces of each choice or candidate."""
    pieces: dict[int, list[Fields]] = defaultdict(list)
    for chunk in chunks:
        for piece in objects_in(chunk.get(key)):
            pieces[count(piece.get("index")) or 0].append(piece)
    return [pieces[index] for index in sorted(pieces)]


def text_under(pieces: Iterable[Fields], key: str) -> str:
    return "".join(as_str(piece.get(key)) or "" for piece in pieces)


def is_counted_to_the_end(
    chunks: list[Fields], has_count: Callable[[Fields], bool], has_output: Callable[[Fields], bool]
) -> bool:
    for chunk in reversed(chunks):
        if has_count(chunk):
            return True
        if has_output(chunk):
            break
    return False


def joined_deltas(deltas: Iterable[Fields]) -> Fields:
    values_by_key: dict[str, list[Any]] = defaultdict(list)
    for delta in deltas:
        for key, value in delta.items():
            values_by_key[key].append(value)
    return {key: _joined_value(key, values) for key, values in values_by_key.items()}


def _joined_value(key: str, values: list[Any]) -> Any:
    given = [value for value in values if value not in (None, "")]
    if not given:
        return "" if "" in values else None
    if key in LABELS:
        return given[0]
    if all(isinstance(value, str) for value in given):
        # A tool's name may come in fragments too, or whole each time.
        return "".join(dict.fromkeys(given) if key == "name" else given)
    if all(isinstance(value, dict) for value in given):
        return joined_deltas(given) if len(given) > 1 else given[0]
    if any(isinstance(value, list) for value in given):
        return _joined_items(key, list(chain.from_iterable(map(_as_parts, given))))
    return given[-1]


def _as_parts(value: object) -> list[Any]:
    """Mistral streams its reasoning as lists of parts, and then its answer as plain text."""
    return [{"type": "text", "text": value}] if isinstance(value, str) else as_list(value)


def _joined_items(key: str, items: list[Any]) -> list[Any]:
    if key not in ("tool_calls", "reasoning_details"):
        return items
    groups: list[list[Fields]] = []
    open_groups: dict[int | None, list[Fields]] = {}
    for fragment in objects_in(items):
        index = count(fragment.get("index"))
        if index not in open_groups or _starts_another(fragment, open_groups[index][0]):
            open_groups[index] = []
            groups.append(open_groups[index])
        open_groups[index].append(fragment)
    joined = [joined_deltas(group) for group in groups]
    if key == "tool_calls":
        for call in joined:
            call.pop("index", None)
    return joined


def _starts_another(fragment: Fields, first: Fields) -> bool:
    """Some servers give every call the same index, or none."""
    if dig(fragment, "function", "name"):
        return _differ(fragment, first, "id")
    return _differ(fragment, first, "type")


def _differ(one: Fields, other: Fields, key: str) -> bool:
    return bool(one.get(key) and other.get(key)) and one[key] != other[key]
