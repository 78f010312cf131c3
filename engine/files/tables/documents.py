"""Finding the rows in a JSON or YAML document.

A list is its rows. An object may be a table as pandas or Hugging Face saves one, may hold a list of
rows beside other things, or may be one case. Its shape and the names that the caller can use tell
which. Where they leave a doubt, the choice is announced, and between two lists none is made.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from msgspec import Struct

from ...errors import InputError
from ..jsontext import as_dict, as_list, dump, field_text
from ..names import fold
from .dataset_viewer import is_viewer_page, note_rest_of_dataset, without_viewer_wrapping
from .frames import IF_ONE_CASE, rows_of_frame
from .headers import ROWS_SEARCHED, RawRow
from .reading import LayoutError, Reading, lines_named
from .rows import Row, refuse_own_header, wrong_width

_WRAPPER_KEYS = ("cases", "labels", "data", "rows", "items", "records", "results", "examples")
_PLAIN_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")  # What JMESPath takes without quotes.
_MOST_PATHS_LISTED = 10


class Item(Struct, frozen=True, gc=False):
    """A member of a list, which should be a row."""

    line: int
    value: Any
    number: int | None = None

    def row(self, fields: dict[str, Any]) -> Row:
        return Row(self.line, fields, self.number)

    @property
    def position(self) -> str:
        return self.row({}).position


def rows_of_list(reading: Reading, items: list[Item]) -> list[Row]:
    if not items:
        return []
    if reading.columns is not None:
        return _under_given_names(reading, items, reading.columns)
    first = items[0]
    if as_list(first.value) and not any(map(as_dict, first.value)):
        return _under_first_list(reading, items)

    rows: list[Row] = []
    empty: list[Item] = []
    for item in items:
        if fields := as_dict(item.value):
            rows.append(item.row(fields))
        elif item.value == {}:
            empty.append(item)
        else:
            raise _not_an_object(reading, item)
    if empty:
        places = lines_named([item.number or item.line for item in empty])
        if first.number:
            places = places.replace("line", "row")
        reading.warn(
            "rows_left_out", f"{reading.path}: a row with no fields is left out: {places}."
        )
    return without_viewer_wrapping(reading, rows)


def rows_at_path(reading: Reading, document: Any, path: str) -> list[Row]:
    import jmespath  # Most runs need none.

    try:
        found = jmespath.search(path, document)
    except (ValueError, TypeError, RecursionError) as error:  # Its own errors are ValueErrors.
        problem = str(error).splitlines()[0].rstrip(":.")
        raise LayoutError("rows", f'"{path}" is not a usable JMESPath: {problem}.') from None
    if as_list(found):
        return rows_of_list(reading, _numbered(found, line=1))
    if frame := rows_of_frame(reading, as_dict(found)):
        return rows_of_list(reading, _numbered(frame, line=1))
    lists = _lists_of_rows(as_dict(document))
    hint = f" It has rows at: {_listed(lists)}." if lists else ""
    raise LayoutError("rows", f'{reading.path}: there is no list of rows at "{path}".{hint}')


def rows_in_object(reading: Reading, whole: dict[str, Any], line: int) -> list[Row]:
    if frame := rows_of_frame(reading, whole):
        return rows_of_list(reading, _numbered(frame, line))
    lists = _lists_of_rows(whole, of_cells=reading.columns is not None)
    if is_viewer_page(whole):
        note_rest_of_dataset(reading, whole)
        lists = {"rows": whole["rows"]}
    if not lists or _is_one_case(reading, whole, lists):
        is_empty_wrapper = any(whole.get(key) == [] for key in _WRAPPER_KEYS)
        if reading.of_cases and is_empty_wrapper and not _has_own_fields(reading, whole):
            return []
        _doubt_one_case(reading, whole)
        return rows_of_list(reading, [Item(line, whole)])
    if len(lists) > 1:
        raise LayoutError(
            "rows",
            f"{reading.path}: there are several lists of rows: {_listed(lists)}. "
            "Save the one to read in a file of its own.",
            example=f"'{next(iter(lists))}'",
        )
    [(path, values)] = lists.items()
    _note_lists_further_in(reading, whole, path)
    return rows_of_list(reading, _numbered(values, line))


def _numbered(values: list[Any], line: int) -> list[Item]:
    return [Item(line, value, number) for number, value in enumerate(values, start=1)]


def _not_an_object(reading: Reading, item: Item) -> InputError:
    problem = 'each row must be a JSON object, such as {"question": "..."}.'
    if reading.suffix in (".yaml", ".yml"):
        problem = "each row must have keys and values, such as  - question: ..."
    message = f"{reading.path}:{item.position}: {problem}"
    if isinstance(item.value, str):
        return LayoutError("columns", message)
    return InputError(message)


# Rows that are lists of cells.


def _under_given_names(reading: Reading, items: list[Item], names: Sequence[str]) -> list[Row]:
    if isinstance(items[0].value, dict):
        raise LayoutError("columns", f"{reading.path}: its rows have names of their own.")
    first_cells = [field_text(cell) for cell in _cells(items[0])]
    refuse_own_header(reading, RawRow(items[0].line, first_cells), names)
    rows: list[Row] = []
    for item in items:
        cells = _cells(item)
        if len(cells) != len(names):
            raise wrong_width(reading, item.position, len(cells), names)
        rows.append(item.row(dict(zip(names, cells, strict=True))))
    return rows


def _cells(item: Item) -> list[Any]:
    """A value that is not a list is a row of one cell."""
    return as_list(item.value) or [item.value]


def _under_first_list(reading: Reading, items: list[Item]) -> list[Row]:
    header, *body = items
    names = [field_text(cell) for cell in header.value]
    has_needed = bool(reading.needed) and reading.count_needed(names) == len(reading.folded_needed)
    if not has_needed or len(set(names)) < len(names):
        raise LayoutError(
            "columns",
            f"{reading.path}:{header.position}: the rows are lists of cells, with no header to "
            "name them. Save each row with its names.",
        )
    rows: list[Row] = []
    for item in body:
        cells = _cells(item)
        if len(cells) != len(names):
            raise InputError(
                f"{reading.path}:{item.position}: the row does not have the {len(names)} cells "
                "that the first row names. Complete or remove it."
            )
        rows.append(item.row(dict(zip(names, cells, strict=True))))
    return rows


# An object that holds a list of rows.


def _lists_of_rows(whole: dict[str, Any], of_cells: bool = False) -> dict[str, list[Any]]:
    """The outermost lists of objects, by their JMESPaths. With `of_cells`, of anything else."""
    level = {"": whole}
    while level:
        members = dict(_members(level))
        lists = {path: as_list(value) for path, value in members.items() if as_list(value)}
        if of_cells:
            found = {path: items for path, items in lists.items() if not as_dict(items[0])}
        else:
            found = {path: items for path, items in lists.items() if all(map(as_dict, items))}
            # A faulty row must not hide its list.
            found = found or {
                path: items for path, items in lists.items() if any(map(as_dict, items))
            }
        if found:
            return found
        level = {f"{path}.": as_dict(value) for path, value in members.items() if as_dict(value)}
    return {}


def _members(objects_by_prefix: dict[str, dict[str, Any]]) -> Iterator[tuple[str, Any]]:
    for prefix, members in objects_by_prefix.items():
        for key, value in members.items():
            step = key if _PLAIN_KEY.fullmatch(key) else dump(key)
            yield prefix + step, value


def _is_one_case(reading: Reading, whole: dict[str, Any], lists: dict[str, list[Any]]) -> bool:
    """Whether the lists are only fields of the object, such as its examples or its turns."""
    if reading.columns is not None:
        return False
    [(path, values), *others] = lists.items()
    inner_names = {name for value in values[:ROWS_SEARCHED] for name in as_dict(value)}
    needed_inside = reading.count_needed(inner_names)
    needed_outside = reading.count_needed(whole)
    if needed_outside > needed_inside:
        return True
    if others:
        return _has_own_fields(reading, whole)
    if needed_inside > needed_outside:
        return False

    is_wrapper = path.lower() in _WRAPPER_KEYS or (len(whole) == 1 and path in whole)
    is_chat = {"role", "content"} <= inner_names
    if is_chat and not needed_inside and path.lower() not in _WRAPPER_KEYS:
        return True
    if is_wrapper:
        return False
    is_case = _has_own_fields(reading, whole)
    if is_case and reading.count_known(inner_names):
        reading.warn(
            "rows",
            f'{reading.path} is read as one row, and not as the list in "{path}". '
            "If the list is meant, save it in a file of its own.",
        )
    elif not is_case and not reading.count_known(inner_names):
        reading.warn("rows", f'{reading.path} is read as the rows in "{path}". {IF_ONE_CASE}')
    return is_case


def _doubt_one_case(reading: Reading, whole: dict[str, Any]) -> None:
    is_case = _has_own_fields(reading, whole)
    for name, value in whole.items():
        is_column = len(as_dict(value)) > 1 and {"0", "1"} <= value.keys()
        is_texts = len(as_list(value)) > 1 and all(isinstance(item, str) for item in value)
        if is_column or (is_texts and not is_case):
            reading.warn(
                "rows",
                f'{reading.path} is read as one row, though "{name}" may hold several. '
                "If it does, save them as a list of objects.",
            )
            return


def _note_lists_further_in(reading: Reading, whole: dict[str, Any], chosen: str) -> None:
    objects = {key: value for key, value in whole.items() if as_dict(value)}
    for path, values in _lists_of_rows(objects).items():
        if path != chosen and reading.count_needed(as_dict(values[0])):
            message = f'the rows in "{chosen}" are read, and those in "{path}" are left out.'
            reading.warn("rows_left_out", f"{reading.path}: {message}")


def _has_own_fields(reading: Reading, whole: dict[str, Any]) -> bool:
    if reading.needed:
        return reading.count_needed(whole) > 0
    return reading.count_known(name for name in whole if fold(name) != "id") > 0


def _listed(paths: Collection[str]) -> str:
    listed = ", ".join(list(paths)[:_MOST_PATHS_LISTED])
    return f"{listed} and more" if len(paths) > _MOST_PATHS_LISTED else listed
