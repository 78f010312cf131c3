"""Flat rows from the JSON that providers' APIs return.

    page      {"data": [bucket or result, ...], "has_more": false}
    bucket    {"start_time": ..., "end_time": ..., "results": [result, ...]}

A file may hold any number of any of the three. Each result becomes a row, with its bucket's times.
A bucket with no results becomes a row of times alone, as an idle day is in a CSV.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ....errors import InputError
from ....files.jsontext import as_dict, as_list, dump
from ....files.tables.read_table import Row

_Object = dict[str, Any]

_STARTS = ("start_time", "start_time_iso", "starting_at")
_NAMED_PARTS = ("amount", "cache_creation")
"""Their fields take their name, as they do in a CSV: `amount_value`."""
_PLAIN_PARTS = ("group", "cost", "usage")
"""In Anthropic's analytics, these hold what its other reports have at the top of a result."""


class Pages:
    """Flattens one file, and keeps what its pages say of the export as a whole."""

    def __init__(self, path: Path, column_names: Collection[str]) -> None:
        self.were_read = False
        self.list_idle_time = False
        """There were buckets, so a time that none covers was not exported."""
        self._path = path
        self._column_names = column_names
        self._has_more: set[bool] = set()
        self._buckets_seen: set[str] = set()

    @property
    def cut_short(self) -> bool:
        """No page is the last, in whatever order they were saved."""
        return self._has_more == {True}

    def flatten(self, objects: list[Row]) -> list[Row] | None:
        """None if the file is not in these shapes."""
        if not any(self._is_nested(each.fields) for each in objects):
            return None
        self.were_read = True
        rows: list[Row] = []
        for each in objects:
            for fields in self._results(each.fields, each.line):
                rows.append(Row(each.line, fields, number=len(rows) + 1))
        return rows

    def _is_nested(self, value: _Object) -> bool:
        return self._contents(value) is not None or _is_bucket(value) or _flat(value) != value

    def _contents(self, value: _Object) -> list[Any] | None:
        """What a page holds, or None if this is no page."""
        data = value.get("data")
        # A row of some other export may have a field of that name.
        if "has_more" in value or not any(key in self._column_names for key in value):
            if isinstance(data, list):
                return as_list(value["data"])
            if isinstance(data, dict):
                return [data]
        # A script may have gathered pages or buckets under a name of its own.
        lists = [field for field in value.values() if _is_list_of_reports(field)]
        return lists[0] if len(lists) == 1 else None

    def _results(self, value: object, line: int) -> Iterator[_Object]:
        fields = as_dict(value)
        where = f"{self._path}:{line}"
        contents = self._contents(fields)
        if contents is not None:
            if "has_more" in fields:
                self._has_more.add(bool(fields["has_more"]))
            for item in contents:
                yield from self._results(item, line)
        elif _is_bucket(fields):
            yield from self._bucket_results(fields, where)
        elif "error" in fields and not any(key in self._column_names for key in fields):
            raise InputError(f"{where}: this is the provider's error, not a page. Fetch it again.")
        else:
            yield _flat(_an_object(value, where))

    def _bucket_results(self, bucket: _Object, where: str) -> Iterator[_Object]:
        self.list_idle_time = True
        times = {key: value for key, value in bucket.items() if key != "results"}
        if not bucket["results"]:
            yield times
            return
        whole = dump(bucket)
        if whole in self._buckets_seen:
            start = next(bucket[key] for key in _STARTS if key in bucket)
            raise InputError(
                f"{where}: the bucket that starts at {start} is in the file twice. "
                "Keep one copy of each page."
            )
        self._buckets_seen.add(whole)
        for result in bucket["results"]:
            yield times | _flat(_an_object(result, where))


def _an_object(value: object, where: str) -> _Object:
    if not as_dict(value):
        raise InputError(
            f"{where}: each result must be a JSON object with fields. Export it again."
        )
    return as_dict(value)


def _is_bucket(value: _Object) -> bool:
    return isinstance(value.get("results"), list) and any(key in value for key in _STARTS)


def _is_list_of_reports(value: object) -> bool:
    items = as_list(value)
    if not items:
        return False
    first = as_dict(items[0])
    return _is_bucket(first) or "has_more" in first


def _flat(result: _Object) -> _Object:
    fields: _Object = {}
    for key, value in result.items():
        part = as_dict(value)
        if part and key in _NAMED_PARTS:
            fields |= {f"{key}_{name}": inner for name, inner in part.items()}
        elif part and key in _PLAIN_PARTS and "starting_at" in result:
            fields |= _flat(part)
        else:
            fields[key] = value
    return fields
