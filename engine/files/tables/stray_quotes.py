"""Telling a quoted cell of several lines from rows that two stray quotes have swallowed.

A cell that starts with a quote runs to the next quote that ends a cell, however many lines down.
The file is valid either way, so only the lines themselves can show which was meant. Swallowed rows
each have the table's number of cells, with ids and numbers where the other rows have them, and the
lines of real text seldom do. Lines that are surely rows are refused, and those that may be are
read as one cell, with a warning.
"""

import re
from functools import partial
from itertools import pairwise

from ...errors import InputError
from .headers import RawRow, form_of
from .reading import Reading

_MOST_WARNINGS = 10
_CURE = 'If they are rows, put each of the two cells in quotes, and write its own quote as "".'


def check_quotes(reading: Reading, rows: list[RawRow], delimiter: str, spaced: bool) -> None:
    """`rows` start with the header, if there is one. With `spaced`, a space follows delimiters."""
    spanning = _rows_of_several_lines(rows)
    if not spanning:
        return
    spanning_lines = {row.line for row in spanning}
    plain = [row for row in rows if row.line not in spanning_lines]
    widths = {len(row.cells) for row in (rows[0], *plain)} - {1}
    as_text = _delimiter_as_text(rows, delimiter, spaced)
    lines_of = partial(_lines_as_rows, delimiter=delimiter, as_text=as_text)
    suspects = [row for row in spanning if _have_widths(lines_of(row), widths)]
    if not suspects:
        return

    body = rows[1:] if reading.columns is None else rows
    forms = _forms_of_columns(body)
    suspect_lines = {row.line for row in suspects}
    others = [row for row in rows if row.line not in suspect_lines]
    quotes_well = any(_needs_quotes(cell, delimiter) for row in others for cell in row.cells)
    doubtful: list[RawRow] = []
    for row in suspects:
        lines = lines_of(row)
        agreeing = [index for index, form in forms.items() if _have_form(lines, index, form)]
        # Text seldom holds tabs, so with those only a lack of ids shows that the lines are text.
        telling = forms.keys() & {0} if delimiter == "\t" else forms.keys()
        if telling and not agreeing:
            continue
        has_doubled_quotes = any('"' in cell and "\n" in cell for cell in row.cells)
        could_be_chance = delimiter != "\t" and len(lines) == 2
        if 0 in agreeing or not (quotes_well or has_doubled_quotes or could_be_chance):
            raise InputError(
                f"{_swallowed(reading, row)} {_CURE} "
                "If they are one cell, save the table as xlsx or JSON Lines."
            )
        doubtful.append(row)
    for row in doubtful[:_MOST_WARNINGS]:
        reading.warn("quotes", f"{_swallowed(reading, row)} {_CURE}")


def splits_a_cell(rows: list[RawRow]) -> bool:
    """Whether rows that were read with quotes as plain text have cut a cell of several lines."""
    width = len(rows[0].cells)
    for row, following in pairwise(rows):
        last = row.cells[-1]
        opens_quote = last.startswith('"') and last.count('"') % 2 == 1
        if opens_quote and min(len(row.cells), len(following.cells)) < width:
            return True
    return False


def _swallowed(reading: Reading, row: RawRow) -> str:
    return (
        f'{reading.path}:{row.line}: a quote (") that opens on line {row.line} and closes on line '
        f"{row.last_line} makes one row of those lines, though each looks like a row of its own."
    )


def _rows_of_several_lines(rows: list[RawRow]) -> list[RawRow]:
    # Most rows are followed on the next line, and need not be searched.
    before_gaps = [row for row, following in pairwise(rows) if following.line > row.line + 1]
    return [row for row in (*before_gaps, rows[-1]) if "\n" in "".join(row.cells)]


def _delimiter_as_text(rows: list[RawRow], delimiter: str, spaced: bool) -> re.Pattern[str]:
    """A pattern for the delimiter where, in this table, it is unlikely to part two cells."""
    if delimiter == "\t":
        starts_filled = all(row.cells[0] for row in rows)
        return re.compile(r"(?<=\n)\t+" if starts_filled else r"\A\Z")  # Code is indented.
    escaped = re.escape(delimiter)
    patterns = [rf"{escaped}(?=[^\n()]{{0,40}}\))"]  # Before a closing bracket, as in f(1,2).
    if not spaced:
        patterns.append(f"{escaped}(?= )")  # In prose, a space follows.
    if delimiter == ",":
        patterns.append(r",(?<=\d,)(?=\d{3}(?: |\.\D))")  # As in "1,500 apples".
    if delimiter == ";" and all(row.cells[-1] for row in rows):
        patterns.append(r";(?=\n|\Z)")  # A statement ends.
    return re.compile("|".join(patterns))


def _lines_as_rows(row: RawRow, delimiter: str, as_text: re.Pattern[str]) -> list[list[str]]:
    """The cells that each line would have without the quotes, if the quoted text has any."""
    cells: list[str] = []
    holds_cells = False
    for cell in row.cells:
        if "\n" in cell:
            cells.append(as_text.sub("_", cell))
            holds_cells = holds_cells or delimiter in cells[-1]
        else:
            cells.append(cell.replace(delimiter, "_"))
    if not holds_cells:
        return []
    return [line.split(delimiter) for line in delimiter.join(cells).split("\n") if line.strip()]


def _have_widths(lines: list[list[str]], widths: set[int]) -> bool:
    fits = [len(cells) in widths for cells in lines]
    # Among the swallowed rows, a few may be faulty in other ways.
    return len(fits) > 1 and fits[0] and fits[-1] and 2 * sum(fits) > len(fits)


def _forms_of_columns(body: list[RawRow]) -> dict[int, str]:
    """By index, for the columns of numbers, or of ids that differ only in their digits."""
    forms: dict[int, str] = {}
    for index, column in enumerate(zip(*(row.cells for row in body), strict=False)):
        form, *other_forms = set(map(form_of, column))
        if not other_forms and "0" in form and len(form.split()) == 1:
            forms[index] = form
    return forms


def _have_form(lines: list[list[str]], index: int, form: str) -> bool:
    """Whether most lines have it. One always does: the one that the row took its own cell from."""
    agreeing = [cells for cells in lines if index < len(cells) and form_of(cells[index]) == form]
    return 2 * len(agreeing) > len(lines)


def _needs_quotes(cell: str, delimiter: str) -> bool:
    return "\n" in cell or delimiter in cell
