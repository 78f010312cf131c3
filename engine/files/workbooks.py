"""Rows of cells from an xlsx workbook, as the text that a person sees in them."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import openpyxl

from ..errors import InputError, suggest
from .grids import Line, header_quality

MOST_UNPACKED_BYTES = 1 << 30


def read_workbook(path: Path, data: bytes, known: Collection[str], sheet: str | None) -> list[Line]:
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            > MOST_UNPACKED_BYTES
        ):
            raise InputError(
                f"{path}: the workbook unpacks past the limit of 1 GB. Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"):
            sheets = _sheets(path, data, sheet)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"{path}: this is not a readable xlsx workbook ({error}).") from None
    if sheet is not None and sheet not in sheets:
        raise InputError(f'{path}: there is no sheet "{sheet}". {suggest(sheet, sheets)}')
    # The first of the sheets that have the most of the wanted columns.
    return sheets[sheet or max(sheets, key=lambda name: header_quality(sheets[name], known)[0])]


def _sheets(path: Path, data: bytes, wanted: str | None) -> dict[str, list[Line]]:
    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=only)
        for only in (True, False)
    )
    return {
        sheet.title: _lines(path, sheet, twin) if wanted in (None, sheet.title) else []
        for sheet, twin in zip(values.worksheets, formulas.worksheets, strict=True)
        if sheet.sheet_state == "visible" or sheet.title == wanted
    }


def _lines(path: Path, sheet: Any, formulas: Any) -> list[Line]:
    lines: list[Line] = []
    # Some programs record the wrong extent, which would silently drop rows.
    sheet.reset_dimensions()
    formulas.reset_dimensions()
    for line, (row, twins) in enumerate(
        zip(sheet.iter_rows(), formulas.iter_rows(), strict=True), 1
    ):
        for cell, twin in zip(row, twins, strict=True):
            if cell.value is None and twin.data_type == "f" and cell.data_type == "n":
                raise InputError(
                    f"{path}:{line}: the formula in {twin.coordinate} has no saved value. "
                    "Open the workbook in a spreadsheet program and save it."
                )
        cells = [_text(cell.value, cell.number_format or "") for cell in row]
        if any(cell.strip() for cell in cells):
            lines.append((line, cells))
    width = max((len(cells) for _, cells in lines), default=0)
    return [(line, cells + [""] * (width - len(cells))) for line, cells in lines]


def _text(value: object, number_format: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            text = str(value) if isinstance(value, int) else f"{value:.15g}"
            return text.zfill(len(number_format)) if re.fullmatch("0+", number_format) else text
        case datetime.datetime():
            return value.isoformat().removesuffix("T00:00:00")
        case _:
            return str(value).replace("_x000D_", "\r").replace("\r\n", "\n")
