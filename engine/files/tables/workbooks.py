"""Rows of cells from an xlsx workbook, as the text that a person sees in them."""

import datetime
import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import openpyxl

from ...errors import InputError, suggest
from ..names import trim
from .headers import RawRow, header_quality
from .reading import Reading

MOST_UNPACKED_BYTES = 1 << 30

# openpyxl's codes for the type of a cell. An empty cell counts as numeric.
_FORMULA = "f"
_NUMERIC = "n"
_ESCAPED_CARRIAGE_RETURN = "_x000D_"


def read_workbook(reading: Reading, data: bytes, sheet: str | None) -> list[RawRow]:
    """The sheet that is named, or else the first of those that have the most known columns."""
    path = reading.path
    try:
        _check_unpacked_size(path, data)
        with warnings.catch_warnings(action="ignore"):  # They are of styles, and not of cells.
            sheets = _sheets(path, data, sheet)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"{path}: this is not a readable xlsx workbook ({error}).") from None
    if sheet is None:
        return _likeliest(reading, sheets)
    if sheet not in sheets:
        raise InputError(f'{path}: there is no sheet "{sheet}". {suggest(sheet, sheets)}')
    return sheets[sheet]


def _likeliest(reading: Reading, sheets: dict[str, list[RawRow]]) -> list[RawRow]:
    if not sheets:
        return []
    known_names = {
        title: header_quality(rows, reading.known, reading.folded_needed).known_names
        for title, rows in sheets.items()
    }
    most = max(known_names.values())
    chosen, *rivals = [title for title in sheets if known_names[title] == most]
    if rivals and most > 0:
        others = ", ".join(f'"{title}"' for title in rivals)
        reading.warn(
            "rows_left_out",
            f'{reading.path}: the sheet "{chosen}" is read, and the rows of {others} are left out, '
            "though the columns fit as well. Only one sheet is read; copy into it any that belong.",
        )
    return sheets[chosen]


def _check_unpacked_size(path: Path, data: bytes) -> None:
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES:
        raise InputError(f"{path}: the workbook unpacks past the limit of 1 GB. Save it as CSV.")


def _sheets(path: Path, data: bytes, wanted: str | None) -> dict[str, list[RawRow]]:
    """The rows of each sheet, by its title. A hidden sheet counts only if it is the one wanted."""
    # openpyxl gives either a cell's saved value or its formula, so the workbook is opened twice.
    values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=False)
    sheets: dict[str, list[RawRow]] = {}
    for sheet, formula_sheet in zip(values.worksheets, formulas.worksheets, strict=True):
        visible = sheet.sheet_state == "visible"
        if sheet.title == wanted or (visible and wanted is None):
            sheets[sheet.title] = _rows(path, sheet, formula_sheet)
        elif visible:
            sheets[sheet.title] = []  # Only its title is needed, as a suggestion.
    return sheets


def _rows(path: Path, sheet: Any, formula_sheet: Any) -> list[RawRow]:
    # Some programs record the wrong extent, which would silently drop rows.
    sheet.reset_dimensions()
    formula_sheet.reset_dimensions()
    rows: list[RawRow] = []
    both_ways = zip(sheet.iter_rows(), formula_sheet.iter_rows(), strict=True)
    for line, (cells, formula_cells) in enumerate(both_ways, start=1):
        for cell, formula_cell in zip(cells, formula_cells, strict=True):
            # A formula whose saved value is empty text has no value either, but is not numeric.
            unsaved = cell.value is None and cell.data_type == _NUMERIC
            if unsaved and formula_cell.data_type == _FORMULA:
                raise InputError(
                    f"{path}:{line}: the formula in {formula_cell.coordinate} has no saved value. "
                    "Open the workbook in a spreadsheet program and save it."
                )
        texts = [_cell_text(cell.value, cell.number_format or "") for cell in cells]
        if any(map(trim, texts)):
            rows.append(RawRow(line, texts))

    # A workbook does not store a row's last cells if they are empty.
    width = max((len(row.cells) for row in rows), default=0)
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    return rows


def _cell_text(value: object, number_format: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int():
            return _zero_padded(str(value), number_format)
        case float():
            # Excel shows 15 digits, so that 0.1 + 0.2 is 0.3.
            return _zero_padded(f"{value:.15g}", number_format)
        case datetime.datetime():
            return value.isoformat().removesuffix("T00:00:00")
        case _:
            return str(value).replace(_ESCAPED_CARRIAGE_RETURN, "\r").replace("\r\n", "\n")


def _zero_padded(digits: str, number_format: str) -> str:
    """The format `000` shows 7 as 007."""
    if re.fullmatch("0+", number_format):
        return digits.zfill(len(number_format))
    return digits
