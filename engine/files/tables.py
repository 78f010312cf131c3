"""The one reader of tables: cases, labels and usage exports, as CSV, TSV, JSON, JSON Lines or xlsx."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..errors import InputError
from . import grids, json_rows
from .names import fold
from .numbers import DecimalMark, mark_shown_by
from .text import decode, read_bytes

MOST_BYTES = 2 << 30


class Row(Struct, frozen=True):
    line: int
    fields: dict[str, Any]


class DataTable:
    def __init__(self, path: Path, rows: list[Row], mark: DecimalMark) -> None:
        self.path = path
        self.rows = rows
        self._mark: DecimalMark = mark

    @property
    def columns(self) -> list[str]:
        return list({name: None for row in self.rows for name in row.fields})

    def mark(self, *columns: str) -> DecimalMark:
        """The decimal mark that these columns use."""
        cells = [
            cell
            for row in self.rows
            for name in columns
            if isinstance(cell := row.fields.get(name), str)
        ]
        return mark_shown_by(cells, self._mark)


def read_table(
    path: Path,
    needed: Collection[str] = (),
    optional: Collection[str] = (),
    sheet: str | None = None,
) -> DataTable:
    """A column whose name folds to a needed or optional one is given that name. Cells stay text."""
    known = {fold(name): name for name in (*optional, *needed)}
    data = read_bytes(path, MOST_BYTES)
    mark: DecimalMark = "."
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: this is an old or encrypted Excel file. Save it as xlsx or CSV.")
    if data.startswith(b"PK\x03\x04"):
        from .workbooks import read_workbook

        rows = _under_header(path, read_workbook(path, data, known, sheet), known, needed)
    else:
        text = decode(path, data)
        del data
        if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or json_rows.looks_like_json(text):
            rows = _renamed(path, json_rows.read(path, text), known)
        else:
            lines, delimiter = grids.read_delimited(path, text, known)
            rows, mark = _under_header(path, lines, known, needed), "?" if delimiter == ";" else "."
    if not rows:
        raise InputError(f"{path}: there are no rows of data in the file.")
    return DataTable(path, rows, mark)


def _names(path: Path, line: int, written: Sequence[str], known: dict[str, str]) -> list[str]:
    plain = [name.strip("\ufeff\u200b").strip() for name in written]
    # Where both `a` and `A` are columns, only the exact one is meant.
    names = [name if known.get(fold(name), name) in plain else known[fold(name)] for name in plain]
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f'{path}:{line}: two columns are named "{repeated}". Rename one.')
    return names


def _renamed(
    path: Path, objects: list[tuple[int, dict[str, Any]]], known: dict[str, str]
) -> list[Row]:
    names: dict[tuple[str, ...], list[str]] = {}
    rows: list[Row] = []
    for line, fields in objects:
        if (keys := tuple(fields)) not in names:
            names[keys] = _names(path, line, keys, known)
        rows.append(Row(line, dict(zip(names[keys], fields.values(), strict=True))))
    return rows


def _is_total(cells: list[str]) -> bool:
    """A spreadsheet's last row of sums: the word, and then only numbers and blanks."""
    first, *rest = filter(None, (cell.strip() for cell in cells))
    labelled = re.fullmatch(r"(grand )?(total|sum)s?:?", first, re.IGNORECASE)
    return bool(labelled) and not any(re.search(r"[^\W\d]", cell) for cell in rest)


def _under_header(
    path: Path, lines: list[grids.Line], known: dict[str, str], needed: Collection[str]
) -> list[Row]:
    if not lines:
        return []
    start = grids.find_header(lines, known)
    header_line, header = lines[start]
    names = _names(path, header_line, header, known)
    width = max(index for index, name in enumerate(names) if name) + 1
    rows: list[Row] = []
    for line, cells in lines[start + 1 : -1 if width > 1 and _is_total(lines[-1][1]) else None]:
        if width > 1 and cells[0].lstrip("\ufeff") == header[0] and cells[1:] == header[1:]:
            continue  # Two files were joined.
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{path}:{line}: the row has more cells than the {width} that line {header_line} names. "
                "Put quotes around a cell that holds the separator."
            )
        if short := [name for name in names[len(cells) :] if name in needed]:
            raise InputError(
                f'{path}:{line}: the row ends before the column "{short[0]}". Complete or remove it.'
            )
        padded = [*cells, *[""] * (width - len(cells))]
        rows.append(
            Row(line, {name: cell for name, cell in zip(names, padded, strict=False) if name})
        )
    return rows
