"""An Arrow column as JSON values. What JSON has no type for becomes the text that a person expects.

Only the stored types are relied on. What Arrow itself makes of a value depends on whether pandas
has been imported, and a case must be the same whatever users' code imports.
"""

import base64
import math
import re
import uuid
from collections.abc import Callable
from importlib import import_module
from itertools import islice
from typing import Any

from ..images import image_type
from ..jsontext import MOST_DEPTH, field_text, parse

# Not statements, so that type checking does not need the extra.
pyarrow: Any = import_module("pyarrow")
_types: Any = pyarrow.types

_TICKS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_ZERO_FRACTION = re.compile(r"\.0+$")
_LISTS = (_types.is_list, _types.is_large_list, _types.is_fixed_size_list)
_LIST_VIEWS = (_types.is_list_view, _types.is_large_list_view)


class Unreadable:
    """In place of a value that has no meaning as text, such as the bytes of a sound."""


def values_of(array: Any, depth: int = 0) -> list[Any]:
    """A list or an object that holds an `Unreadable` is one itself."""
    if depth > MOST_DEPTH:
        raise ValueError(f"it is nested more than {MOST_DEPTH} deep")
    kind = array.type
    if isinstance(kind, pyarrow.BaseExtensionType):
        return _from_extension(kind.extension_name, array.storage, depth)
    if _types.is_dictionary(kind):
        return values_of(array.dictionary_decode(), depth)
    if _types.is_struct(kind):
        return _each(_from_struct, _objects(array, depth))
    if _types.is_map(kind):
        pairs = array.cast(pyarrow.list_(pyarrow.struct([kind.key_field, kind.item_field])))
        return _each(_from_pairs, _grouped(pairs, _objects(pairs.flatten(), depth + 1)))
    if any(is_kind(kind) for is_kind in (*_LISTS, *_LIST_VIEWS)):
        return _grouped(array, values_of(array.flatten(), depth + 1))
    return _scalars(array)


def _from_extension(name: str, storage: Any, depth: int) -> list[Any]:
    if name == "arrow.json":
        return _each(parse, storage.to_pylist())
    if name == "arrow.uuid":
        return _each(lambda data: str(uuid.UUID(bytes=data)), storage.to_pylist())
    return values_of(storage, depth)


def _objects(array: Any, depth: int) -> list[Any]:
    names = [field.name for field in array.type]
    members = [values_of(member, depth + 1) for member in array.flatten()]
    objects: list[Any] = []
    for is_valid, *values in zip(array.is_valid().to_pylist(), *members, strict=True):
        fields = dict(zip(names, values, strict=True))
        if not is_valid:
            objects.append(None)
        elif Unreadable in values:
            objects.append(Unreadable)
        else:
            objects.append(fields)
    return objects


def _from_struct(fields: dict[str, Any]) -> Any:
    if fields.keys() == {"bytes", "path"}:  # A file, as Hugging Face keeps one.
        return fields["bytes"] or fields["path"]
    # A struct has the keys of every row. A null cannot be told from a key that this row lacked.
    return {name: value for name, value in fields.items() if value is not None}


def _grouped(array: Any, flattened: list[Any]) -> list[Any]:
    items = iter(flattened)

    def take(length: int) -> Any:
        taken = list(islice(items, length))
        return Unreadable if Unreadable in taken else taken

    lengths = import_module("pyarrow.compute").list_value_length(array)
    return _each(take, lengths.to_pylist())


def _from_pairs(pairs: list[dict[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for pair in pairs:
        key, value = pair.values()
        members[field_text(key)] = value
    return members


def _scalars(array: Any) -> list[Any]:
    kind = array.type
    if _types.is_floating(kind):
        # By way of text, a 32-bit 0.1 stays 0.1, and does not become 0.10000000149.
        return _each(_from_float, _texts(array))
    if _types.is_decimal(kind):
        return _each(lambda number: f"{number:f}", array.to_pylist())
    if _types.is_timestamp(kind):
        zone = "Z" if kind.tz else ""
        in_utc = array.cast(pyarrow.timestamp(kind.unit))
        return _each(lambda text: _from_timestamp(text, zone), _texts(in_utc))
    if _types.is_date(kind) or _types.is_time(kind):
        return _each(lambda text: _ZERO_FRACTION.sub("", text), _texts(array))
    if _types.is_duration(kind):
        ticks = array.cast(pyarrow.int64()).to_pylist()
        return _each(lambda count: count / _TICKS_IN_A_SECOND[kind.unit], ticks)
    return _each(_from_plain, array.to_pylist())


def _from_float(text: str) -> float | str | None:
    number = float(text)
    if math.isnan(number):
        return None
    return number if math.isfinite(number) else text


def _from_timestamp(text: str, zone: str) -> str:
    moment = _ZERO_FRACTION.sub("", text).replace(" ", "T") + zone
    return moment.removesuffix("T00:00:00")  # pandas keeps a date as its midnight.


def _from_plain(value: object) -> object:
    if isinstance(value, bytes):
        return _from_bytes(value)
    return value if isinstance(value, str | int) else Unreadable


def _from_bytes(data: bytes) -> object:
    if media_type := image_type(data):
        return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
    try:
        # Some writers do not mark their text as text.
        return Unreadable if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return Unreadable


def _texts(array: Any) -> list[str | None]:
    return array.cast(pyarrow.string()).to_pylist()


def _each(change: Callable[[Any], Any], values: list[Any]) -> list[Any]:
    return [value if value is None or value is Unreadable else change(value) for value in values]
