"""Objects that are whole tables, as pandas saves them: by column, by row label, or split in three.

One case can have the same shape, if each of its fields is an object or a list. Labels with digits,
and the names that the caller can use, tell a table from that.
"""

import re
from collections.abc import Collection, Sequence
from typing import Any

from ...errors import InputError
from ..jsontext import Fields, as_dict, as_list, field_text
from .reading import Reading

IF_ONE_CASE = "If it is all one case, make it the one item of a list."

_DIGIT = re.compile(r"\d")


def rows_of_frame(reading: Reading, whole: dict[str, Any]) -> list[Fields] | None:
    """None if the object is no such table."""
    if not whole or reading.columns is not None:
        return None
    if _is_split(whole) and not reading.count_needed(["columns", "data"]):
        return _from_split(reading, whole)
    if all(isinstance(value, dict) for value in whole.values()):
        return _from_objects(reading, whole)
    if all(isinstance(value, list) for value in whole.values()):
        return _from_lists(reading, whole)
    return None


def _is_split(whole: dict[str, Any]) -> bool:
    if not as_list(whole.get("columns")) or not whole.keys() <= {"columns", "index", "data"}:
        return False
    data = as_list(whole.get("data"))
    return bool(data) and all(isinstance(cells, list) for cells in data)


def _from_split(reading: Reading, whole: dict[str, Any]) -> list[Fields]:
    names = [field_text(name) for name in whole["columns"]]
    if len(set(names)) < len(names):
        raise InputError(f'{reading.path}: two of its "columns" have the same name. Rename one.')
    rows: list[Fields] = []
    for number, cells in enumerate(whole["data"], start=1):
        if len(cells) != len(names):
            raise InputError(
                f'{reading.path}: row {number} of "data" does not have the {len(names)} cells '
                'that "columns" names. Complete or remove it.'
            )
        rows.append(dict(zip(names, cells, strict=True)))
    return with_ids(rows, [field_text(label) for label in as_list(whole.get("index"))])


def _from_objects(reading: Reading, whole: dict[str, Fields]) -> list[Fields] | None:
    inner_keys = list({key: None for inner in whole.values() for key in inner})
    if not inner_keys:
        return None
    if _is_by_row(reading, whole, inner_keys):
        return with_ids(list(whole.values()), list(whole))
    if not _is_by_column(reading, whole, inner_keys):
        return None
    rows: list[Fields] = []
    for label in inner_keys:
        rows.append({name: column[label] for name, column in whole.items() if label in column})
    return with_ids(rows, inner_keys)


def _is_by_row(reading: Reading, whole: dict[str, Fields], inner_keys: list[str]) -> bool:
    if reading.count_needed(whole) or reading.count_needed(inner_keys):
        return reading.count_needed(inner_keys) > reading.count_needed(whole)
    if reading.count_known(whole):
        return False
    if _are_labels(whole) and not all(map(str.isdecimal, inner_keys)):
        return True
    # Under names such as "capital" and "river", rows show themselves by what they all have.
    return len(whole) > 1 and all(reading.count_known(inner) for inner in whole.values())


def _is_by_column(reading: Reading, whole: dict[str, Fields], labels: list[str]) -> bool:
    if all(map(str.isdecimal, labels)):
        return True
    if any(len(column) < len(labels) for column in whole.values()):
        return False
    if _are_labels(labels):
        return True
    # The cells of a column are of one type, and the fields of an object need not be.
    if len(labels) < 2 or not all(_is_of_one_type(column.values()) for column in whole.values()):
        return False
    # The labels are words, as the keys of one case's fields would be.
    first_column = next(iter(whole.values()))
    is_table = len(whole) > 1 and all(isinstance(cell, str) for cell in first_column.values())
    if is_table:
        message = (
            f'is read as {len(labels):,} rows, the first labelled "{labels[0]}". {IF_ONE_CASE}'
        )
    else:
        message = 'is read as one row. If it is a table from pandas, save it with orient="records".'
    reading.warn("rows", f"{reading.path} {message}")
    return is_table


def _from_lists(reading: Reading, whole: dict[str, list[Any]]) -> list[Fields] | None:
    """A list for each column. Lists of objects are more likely to be lists of rows."""
    holds_objects = [any(map(as_dict, column)) for column in whole.values()]
    if all(holds_objects) or (any(holds_objects) and not reading.count_needed(whole)):
        return None
    lengths = {len(column) for column in whole.values()}
    if len(lengths) > 1:
        message = "is read as one row, since its lists differ in length."
        if reading.count_known(whole):
            reading.warn("rows", f"{reading.path} {message} If they are columns, make them even.")
        return None
    [length] = lengths
    if length == 0:
        return None
    reading.warn("rows", f"{reading.path} is read with each list as a column. {IF_ONE_CASE}")
    return [dict(zip(whole, cells, strict=True)) for cells in zip(*whole.values(), strict=True)]


def _is_of_one_type(cells: Collection[object]) -> bool:
    return len({type(cell) for cell in cells if cell is not None}) <= 1


def _are_labels(keys: Collection[str]) -> bool:
    return all(map(_DIGIT.search, keys))


def with_ids(rows: list[Fields], labels: Sequence[str]) -> list[Fields]:
    """Labels are the ids of rows that have none, unless they only count the rows from 0."""
    distinct = set(labels)
    if len(distinct) != len(rows) or distinct == set(map(str, range(len(rows)))):
        return rows
    if any(name.strip().lower() == "id" for row in rows for name in row):
        return rows
    return [{"id": label, **row} for label, row in zip(labels, rows, strict=True)]
