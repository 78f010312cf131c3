"""Finding the header among rows of cells.

People put titles and notes above a table, so its header need not be the first row. The caller
gives `known`, the folded names of the columns that it can use, and the header is the row that has
the most of them. The same evidence chooses a file's delimiter and a workbook's sheet.
"""

from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct

from .names import fold

ROWS_SEARCHED = 30
_TOO_LONG_FOR_A_NAME = 200


class RawRow(Struct, frozen=True, gc=False):
    """A row whose cells have no names yet. Readers leave out the rows that are empty."""

    line: int
    cells: list[str]


class HeaderQuality(NamedTuple):
    """The greater of two is likelier to come from the right delimiter, or the right sheet."""

    known_names: int
    rows_line_up: bool
    width_less_titles: int
    """The header's cells, less one for each row above it."""


def find_header(rows: list[RawRow], known: Collection[str]) -> int:
    """The index of the first row with the most known names, or else the first that is no title."""
    top = rows[:ROWS_SEARCHED]
    known_names = [_count_known_names(row, known) for row in top]
    if max(known_names) > 0:
        return known_names.index(max(known_names))
    # A title fills no more than half as many cells as the fullest row.
    filled = [_count_filled_cells(row) for row in top]
    return next(index for index, count in enumerate(filled) if 2 * count > max(filled))


def header_quality(rows: list[RawRow], known: Collection[str]) -> HeaderQuality:
    if not rows:
        return HeaderQuality(known_names=-1, rows_line_up=False, width_less_titles=0)
    header_index = find_header(rows, known)
    header = rows[header_index]
    width = len(header.cells)
    # The last row does not count, since the end of a sample may have cut it short.
    whole_rows = rows[header_index:ROWS_SEARCHED][:-1]
    return HeaderQuality(
        known_names=_count_known_names(header, known),
        rows_line_up=width > 1 and all(len(row.cells) == width for row in whole_rows),
        width_less_titles=width - header_index,
    )


def _count_known_names(row: RawRow, known: Collection[str]) -> int:
    names = {fold(cell) for cell in row.cells if len(cell) < _TOO_LONG_FOR_A_NAME}
    return len(names.intersection(known))


def _count_filled_cells(row: RawRow) -> int:
    return sum(1 for cell in row.cells if cell.strip())
