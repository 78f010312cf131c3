"""Rows whose cells have names, as every kind of table ends up."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..errors import InputError
from .headers import RawRow, find_header
from .names import fold, trim

KnownColumns = Mapping[str, str]
"""The names of the columns that the caller can use, by their folded form."""

_TOTAL_LABEL = re.compile(r"(grand )?(total|sum)s?:?", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d]")


class Row(Struct, frozen=True):
    line: int
    fields: dict[str, Any]


def with_known_names(path: Path, rows: list[Row], known: KnownColumns) -> list[Row]:
    """For rows that each bring their own names, as JSON objects do."""
    names_by_keys: dict[tuple[str, ...], list[str]] = {}
    renamed: list[Row] = []
    for row in rows:
        keys = tuple(row.fields)
        if keys not in names_by_keys:
            names_by_keys[keys] = _column_names(f"{path}:{row.line}", keys, known)
        fields = dict(zip(names_by_keys[keys], row.fields.values(), strict=True))
        renamed.append(Row(row.line, fields))
    return renamed


def under_header(
    path: Path, raw_rows: list[RawRow], known: KnownColumns, needed: Collection[str]
) -> list[Row]:
    """The rows of data, named by the header. A column with no name is left out."""
    if not raw_rows:
        return []
    header_index = find_header(raw_rows, known)
    header = raw_rows[header_index]
    names = _column_names(f"{path}:{header.line}", header.cells, known)
    while not names[-1]:
        names.pop()
    width = len(names)

    # With one column, a case that reads "Total", or reads as the header does, is still a case.
    body = raw_rows[header_index + 1 :]
    if width > 1 and body and _is_total(body[-1]):
        body.pop()
    rows: list[Row] = []
    for row in body:
        if width > 1 and _repeats_header(row, header):
            continue
        cells = row.cells
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{path}:{row.line}: the row has more cells than the {width} that line "
                f"{header.line} names. Put quotes around a cell that holds the separator."
            )
        for absent in names[len(cells) :]:
            if absent in needed:
                raise InputError(
                    f'{path}:{row.line}: the row ends before the column "{absent}". '
                    "Complete or remove it."
                )
        padded = cells + [""] * (width - len(cells))
        fields = {name: cell for name, cell in zip(names, padded, strict=False) if name}
        rows.append(Row(row.line, fields))
    return rows


def _column_names(where: str, written: Sequence[str], known: KnownColumns) -> list[str]:
    trimmed = [trim(name) for name in written]
    names: list[str] = []
    for name in trimmed:
        known_spelling = known.get(fold(name), name)
        # Where both `a` and `A` are columns, only the exact one is meant.
        names.append(name if known_spelling in trimmed else known_spelling)
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f'{where}: two columns are named "{name}". Rename one.')
    return names


def _is_total(row: RawRow) -> bool:
    """A spreadsheet's last row of sums: the word, and then only numbers and blanks."""
    label, *sums = [cell.strip() for cell in row.cells if cell.strip()]
    if not _TOTAL_LABEL.fullmatch(label):
        return False
    return not any(map(_LETTER.search, sums))


def _repeats_header(row: RawRow, header: RawRow) -> bool:
    """Joining two files leaves the second's header in the middle, after its byte order mark."""
    first_cell = row.cells[0].lstrip("\ufeff")
    return first_cell == header.cells[0] and row.cells[1:] == header.cells[1:]
