"""Telling a spreadsheet's last row of totals from a case that happens to start with "sum"."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal

from .. import numbers
from ..names import trim
from .headers import RawRow

_TOTAL_LABEL = re.compile(r"(grand )?(total|sum)s?:?", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d]")
_MARKS: tuple[numbers.DecimalMark, ...] = (".", ",")


def reads_as_totals(row: RawRow) -> bool:
    """The word, and then only numbers and blanks."""
    label, *sums = _filled(row).values()
    if not _TOTAL_LABEL.fullmatch(label):
        return False
    return not any(map(_LETTER.search, sums))


def has_usual_label(row: RawRow, above: Sequence[RawRow]) -> bool:
    """Whether other rows have the same word in the same place, which makes it a value."""
    index, label = next(iter(_filled(row).items()))
    return label in _column(above, index)


def is_surely_totals(row: RawRow, above: Sequence[RawRow], used: Collection[int]) -> bool:
    """Whether it adds up the rows above, or lacks what a case needs in the `used` columns."""
    filled = _filled(row)
    label_index, *summed = filled
    lacking = [index for index in used if index not in filled and all(_column(above, index))]
    if not summed:
        return bool(lacking)
    # A case may lack a number, such as an answer that was not given. Totals lack the text.
    if any(_LETTER.search("".join(_column(above, index))) for index in lacking):
        return True
    # Small numbers can add up by chance, so a row that has all that a case has needs more: a label
    # with a capital, as a spreadsheet's is, and two rows to add.
    is_complete = len(filled) >= len(_filled(above[0]))
    if is_complete and (filled[label_index].islower() or len(above) < 2):
        return False
    return all(_adds_up(filled[index], _column(above, index)) for index in summed)


def _adds_up(total: str, cells: list[str]) -> bool:
    """To within the total's last digit, which may be rounded."""
    parts = [cell for cell in cells if cell and not _LETTER.search(cell)]
    for mark in _MARKS:
        with suppress(ValueError, ArithmeticError):
            written = numbers.number(total, mark)
            actual = sum((numbers.number(part, mark) for part in parts), Decimal(0))
            last_digit = Decimal(1).scaleb(int(written.as_tuple().exponent))
            if parts and 2 * abs(written - actual) <= last_digit:
                return True
    return False


def _filled(row: RawRow) -> dict[int, str]:
    """By the column's index."""
    return {index: trim(cell) for index, cell in enumerate(row.cells) if trim(cell)}


def _column(rows: Sequence[RawRow], index: int) -> list[str]:
    return [trim(row.cells[index]) if index < len(row.cells) else "" for row in rows]
