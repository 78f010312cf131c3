"""Finding the header among rows of cells.

People put titles and notes above a table, so its header need not be the first row. The caller
gives `known`, the folded names of the columns that it can use, and the header is the row that has
the most of them. The same evidence chooses a file's delimiter and a workbook's sheet.

A cell of data can be such a name too, as `id` is the code for Indonesian. So a row that looks like
a header, and has the table's own shape, gives way to a later one only on better evidence than that.
"""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from ..names import fold, trim

ROWS_SEARCHED = 30
_TOO_LONG_FOR_A_NAME = 200
_MOST_WORDS_IN_A_NAME = 5

# Digits, with the marks that amounts, dates and times have around and between them.
_NUMERIC = re.compile(r"[-+$€£(]*\d[\d\s.,:/%)-]*")
_NUMBER_OR_ID = re.compile(r"[^\s\d]*+\d\S*")  # One word with a digit in it.
_DIGITS = re.compile(r"\d+")
_YEAR = re.compile(r"(19|20)\d\d")
_SENTENCE_ENDS = ("?", "!", "\N{FULLWIDTH QUESTION MARK}", "\N{IDEOGRAPHIC FULL STOP}")


class RawRow(Struct, frozen=True, gc=False):
    """A row whose cells have no names yet. Readers leave out the rows that are empty."""

    line: int
    cells: list[str]

    @property
    def last_line(self) -> int:
        return self.line + sum(cell.count("\n") for cell in self.cells)


class HeaderQuality(NamedTuple):
    """The greater of two is likelier to come from the right delimiter, or the right sheet."""

    known_names: int
    rows_line_up: bool
    width_less_titles: int
    """The header's cells, less one for each row above it."""


def find_header(rows: list[RawRow], known: Collection[str], needed: Collection[str] = ()) -> int:
    """The index of the first row with the most known names, or else the first that is no title.

    `needed` are those of the known names that the caller cannot do without.
    """
    top = rows[:ROWS_SEARCHED]
    first_full = _first_that_is_no_title(top)
    counts = [count_names(row, known) for row in top]
    if max(counts) == 0:
        return first_full
    best = counts.index(max(counts))
    if best > first_full and _is_data_under(top, first_full, best, known, needed):
        return first_full
    return best


def header_quality(
    rows: list[RawRow], known: Collection[str], needed: Collection[str] = ()
) -> HeaderQuality:
    if not rows:
        return HeaderQuality(known_names=-1, rows_line_up=False, width_less_titles=0)
    header_index = find_header(rows, known, needed)
    header = rows[header_index]
    width = len(header.cells)
    # The last row does not count, since the end of a sample may have cut it short.
    whole_rows = rows[header_index:ROWS_SEARCHED][:-1]
    return HeaderQuality(
        known_names=count_names(header, known),
        rows_line_up=width > 1 and all(len(row.cells) == width for row in whole_rows),
        width_less_titles=width - header_index,
    )


def count_names(row: RawRow, names: Collection[str]) -> int:
    """How many of these folded names the row has."""
    folded = {fold(cell) for cell in row.cells if len(cell) < _TOO_LONG_FOR_A_NAME}
    return len(folded.intersection(names))


def resembles_data(row: RawRow, below: Sequence[RawRow]) -> bool:
    """Whether one of its cells is more like those under it than a name for them would be."""
    cells = [trim(cell) for cell in row.cells]
    if _are_numbered_columns(cells):
        return False
    for index, cell in enumerate(cells):
        column = _column(below, index)
        if cell and cell in column and len(cells) > 1:
            return True
        form = form_of(cell)
        if column and _NUMBER_OR_ID.fullmatch(cell) and set(map(form_of, column)) == {form}:
            return True
        kind = _kind_of(cell)
        alike = sum(_kind_of(other) == kind for other in column)
        if kind != "name" and 2 * alike > len(column):
            return True
    return False


def form_of(cell: str) -> str:
    """What ids have in common: `case-0` for both `case-7` and `case-12`."""
    return _DIGITS.sub("0", cell.strip())


def resembles_header(row: RawRow, below: Sequence[RawRow]) -> bool:
    """Whether it is all names, and one of them stands over nothing but numbers or ids."""
    if not _is_all_names(row):
        return False
    for index, name in enumerate(row.cells):
        column = _column(below, index)
        is_word = bool(trim(name)) and not _NUMBER_OR_ID.fullmatch(trim(name))
        if is_word and len(column) > 1 and all(map(_NUMBER_OR_ID.fullmatch, column)):
            return True
    return False


def resembles_title(row: RawRow, below: Sequence[RawRow]) -> bool:
    """Whether it fills one cell, where each row under it fills more."""
    filled = [_count_filled_cells(other) for other in below[:ROWS_SEARCHED]]
    return _count_filled_cells(row) == 1 and min(filled, default=0) > 1


def _first_that_is_no_title(top: list[RawRow]) -> int:
    """A title fills no more than half as many cells as the fullest row."""
    filled = [_count_filled_cells(row) for row in top]
    first = top[0].cells
    # pandas leaves the first name blank, over its row numbers.
    if max(filled) == len(first) == 2 and not trim(first[0]):
        return 0
    return next(index for index, count in enumerate(filled) if 2 * count > max(filled))


def _is_data_under(
    top: list[RawRow], upper: int, lower: int, known: Collection[str], needed: Collection[str]
) -> bool:
    """Whether the lower row, though it has more known names, is data under the upper one."""
    header = top[upper]
    rival = top[lower]
    if not _is_all_names(header) or not _fits_under(rival, header):
        return False
    if count_names(rival, needed) > count_names(header, needed):
        return False
    if count_names(header, needed) > 0:
        return True
    if len(header.cells) == 1 and lower == upper + 1:
        # With one column a title has the table's shape, so only the words tell the two apart.
        is_plain_name = header.cells[0].islower() and len(header.cells[0].split()) == 1
        return is_plain_name and not resembles_header(rival, top[lower + 1 :])
    if lower > upper + 1 and _shares_a_value(rival, top[lower + 1 :]):
        return True
    # Titles and notes have capitals, which names often lack.
    may_be_note = not "".join(header.cells).islower() or header.cells == top[upper + 1].cells
    has_many_more = count_names(rival, known) > count_names(header, known) + 1
    if has_many_more and (may_be_note or lower == upper + 1):
        return False
    # A known name of two letters could be a code for anything.
    has_long_name = count_names(rival, [name for name in known if len(name) > 2]) > 0
    has_evidence = has_long_name or resembles_header(rival, top[lower + 1 :])
    if may_be_note and has_evidence and _is_all_names(rival) and _is_in_one_style(rival):
        return False
    # A note is often set off from its table by an empty line, which a row of data seldom is.
    after_gaps = [row for above, row in pairwise(top[upper:]) if row.line > above.last_line + 1]
    return after_gaps != [rival]


def _shares_a_value(row: RawRow, below: Sequence[RawRow]) -> bool:
    """Whether one of its cells comes again in its column, as a label does and a name does not."""
    cells = list(map(trim, row.cells))
    # Where two files were joined, the whole header comes again.
    others = [other for other in below if list(map(trim, other.cells)) != cells]
    return any(cell in _column(others, index) for index, cell in enumerate(cells))


def _fits_under(row: RawRow, header: RawRow) -> bool:
    if len(row.cells) == 1:
        return len(header.cells) == 1
    last_named = max(index for index, cell in enumerate(header.cells) if trim(cell))
    return not any(map(trim, row.cells[last_named + 1 :]))


def _is_all_names(row: RawRow) -> bool:
    cells = [trim(cell) for cell in row.cells]
    while cells and not cells[-1]:
        cells.pop()
    if len(set(cells)) < len(cells):
        return False
    for cell in cells:
        if _kind_of(cell) != "name" or cell.startswith("#") or cell.endswith(":"):
            return False
    return True


def _is_in_one_style(row: RawRow) -> bool:
    """Whether its cells all start with a capital, or none does."""
    return len({trim(cell)[0].isupper() for cell in row.cells if trim(cell)}) == 1


def _are_numbered_columns(cells: list[str]) -> bool:
    """As under years, or under the 0, 1, 2 that pandas gives to columns with no names."""
    numbers = [cell for cell in cells if _kind_of(cell) == "number"]
    if len(numbers) < 2:
        return False
    if all(map(_YEAR.fullmatch, numbers)):
        return True
    return [cell for cell in cells if cell] == [str(index) for index in range(len(numbers))]


def _kind_of(cell: str) -> str:
    if _NUMERIC.fullmatch(cell):
        return "number"
    words = len(cell.split(maxsplit=_MOST_WORDS_IN_A_NAME))
    if words > _MOST_WORDS_IN_A_NAME or cell.endswith(_SENTENCE_ENDS):
        return "sentence"
    if words > 2 and cell.endswith("."):  # With fewer it is an abbreviation, such as "Case no."
        return "sentence"
    return "name"


def _column(rows: Sequence[RawRow], index: int) -> list[str]:
    """Its filled cells, in the first rows."""
    cells = [trim(row.cells[index]) for row in rows[:ROWS_SEARCHED] if index < len(row.cells)]
    return [cell for cell in cells if cell]


def _count_filled_cells(row: RawRow) -> int:
    return sum(1 for cell in row.cells if trim(cell))
