"""Rows whose cells have names, as every kind of table ends up. None is left out unannounced."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct

from ...errors import InputError
from ..names import fold, trim
from .headers import (
    RawRow,
    count_names,
    find_header,
    resembles_data,
    resembles_header,
    resembles_title,
)
from .reading import LayoutError, Reading, lines_named, shown
from .totals import has_usual_label, is_surely_totals, reads_as_totals

_RULE = re.compile("(:?-{3,}:?)?")


class Row(Struct, frozen=True):
    line: int
    fields: dict[str, Any]
    number: int | None = None
    """Its place among the rows, counting from 1, where its own line is not known."""
    place: str | None = None
    """Such as `row 7`, in a file that has no lines."""

    @property
    def position(self) -> str:
        """Such as `7`, or `1 (row 7)`."""
        if self.place is not None:
            return self.place
        if self.number is None:
            return str(self.line)
        return f"{self.line} (row {self.number})"


def with_known_names(reading: Reading, rows: list[Row]) -> list[Row]:
    """For rows that each bring their own names, as JSON objects do."""
    names_by_keys: dict[tuple[str, ...], list[str]] = {}
    renamed: list[Row] = []
    for row in rows:
        keys = tuple(row.fields)
        if keys not in names_by_keys:
            names_by_keys[keys] = column_names(reading, row.position, keys)
        fields = dict(zip(names_by_keys[keys], row.fields.values(), strict=True))
        renamed.append(Row(row.line, fields, row.number))
    return renamed


def under_header(reading: Reading, raw_rows: list[RawRow]) -> list[Row]:
    """The rows of data, named by the header. A column with no name is left out."""
    if not raw_rows:
        return []
    if reading.columns is not None:
        return _under_given_names(reading, raw_rows, reading.columns)

    header_index = find_header(raw_rows, reading.known, reading.folded_needed)
    header = raw_rows[header_index]
    body = raw_rows[header_index + 1 :]
    if reading.of_cases:
        _doubt_header(reading, header, body)
    _note_lines_above(reading, raw_rows[:header_index], header)
    names = column_names(reading, str(header.line), header.cells)
    while not names[-1]:
        names.pop()

    # With one column, a case that reads "Total", or reads as the header does, is still a case.
    if len(names) > 1:
        body = _without_rule(reading, body)
        body = _without_repeats(reading, body, header)
        if reading.of_cases and body and not reads_as_totals(body[-1]):
            _doubt_footer(reading, raw_rows[header_index + 1 :])
        body = _without_totals(reading, body, names)
    for row in body:
        if any(map(trim, row.cells[len(names) :])):
            raise InputError(
                f"{reading.path}:{row.line}: the row has more cells than the {len(names)} that "
                f"line {header.line} names. Put quotes around a cell that holds the separator."
            )
    return [_named(reading, row, names) for row in body]


def refuse_own_header(reading: Reading, first_row: RawRow, columns: Sequence[str]) -> None:
    """Names are given only to a table that has none. Its own would become a case."""
    given = {fold(name) for name in columns}
    if 2 * count_names(first_row, given) > len(given):
        raise LayoutError(
            "columns",
            f"{reading.path}:{first_row.line}: the file has a header of its own, "
            f"{shown(first_row.cells)}.",
        )


def _under_given_names(
    reading: Reading, raw_rows: list[RawRow], columns: Sequence[str]
) -> list[Row]:
    first = raw_rows[0]
    refuse_own_header(reading, first, columns)
    below = raw_rows[1:]
    is_heading = resembles_header(first, below) or resembles_title(first, below)
    if is_heading or count_names(first, reading.known) > 1:
        reading.warn(
            "header",
            f"{reading.path}:{first.line}: {shown(first.cells)} looks like a header or a title, "
            "but is read as a case, since cases.columns is set. If it is none, delete the line.",
        )
    names = column_names(reading, str(first.line), columns)
    if len(names) > 1:
        raw_rows = _without_totals(reading, raw_rows, names)
    for row in raw_rows:
        if len(row.cells) < len(names) or any(map(trim, row.cells[len(names) :])):
            raise wrong_width(reading, str(row.line), len(row.cells), names)
    return [_named(reading, row, names) for row in raw_rows]


def wrong_width(reading: Reading, position: str, width: int, names: Sequence[str]) -> LayoutError:
    more_or_fewer = "more" if width > len(names) else "fewer"
    return LayoutError(
        "columns",
        f"{reading.path}:{position}: the row has {more_or_fewer} cells, {width}, "
        f"than the {len(names)} named.",
    )


def _doubt_header(reading: Reading, header: RawRow, body: list[RawRow]) -> None:
    """A table with no header would lose its first case, and have that for its names."""
    if count_names(header, reading.folded_needed):
        return
    where = f"{reading.path}:{header.line}"
    if not resembles_data(header, body):
        may_be_a_note = not count_names(header, reading.known) and not header.cells[0].islower()
        if may_be_a_note and body and count_names(body[0], reading.known):
            cure = f"If it is a note above the header on line {body[0].line}, delete it."
            reading.warn("header", f"{where}: {shown(header.cells)} is read as the header. {cure}")
        return
    if reading.needed or len(set(header.cells)) < len(header.cells):
        raise LayoutError(
            "columns",
            f"{where}: the file seems to have no header: {shown(header.cells)} reads as a row of "
            "data. Add a first line that names the columns.",
        )
    if not count_names(header, reading.known):
        reading.warn(
            "header",
            f"{where}: {shown(header.cells)} is read as the header, but looks like a case. "
            "If the file has no header, name its columns in cases.columns.",
        )


def _note_lines_above(reading: Reading, above: list[RawRow], header: RawRow) -> None:
    if above:
        lines = lines_named([row.line for row in above])
        reading.warn(
            "rows_left_out",
            f"{reading.path}: line {header.line} is read as the header, which leaves out {lines} "
            f"above it, starting {shown(above[0].cells)}. If that is wrong, put the header first.",
        )


def _without_rule(reading: Reading, body: list[RawRow]) -> list[RawRow]:
    """Markdown, and many programs' printed tables, have a line of dashes under the header."""
    if not body or not all(_RULE.fullmatch(trim(cell)) for cell in body[0].cells):
        return body
    message = f"{reading.path}: line {body[0].line} is left out as the rule under the header."
    reading.warn("rows_left_out", message)
    return body[1:]


def _doubt_footer(reading: Reading, body: list[RawRow]) -> None:
    """A last row that stands apart, where no other does, may be a note on the table."""
    if len(body) < 3 or _is_right_below(body[-2], body[-1]):
        return
    if all(_is_right_below(above, below) for above, below in pairwise(body[:-1])):
        row = f"line {body[-1].line}, {shown(body[-1].cells)},"
        message = f"{reading.path}: {row} follows a blank line, and is kept as a case."
        reading.warn("footer", f"{message} If it is a note, delete it.")


def _is_right_below(above: RawRow, below: RawRow) -> bool:
    line_breaks = sum(cell.count("\n") for cell in above.cells)
    return below.line <= above.line + line_breaks + 1


def _without_repeats(reading: Reading, body: list[RawRow], header: RawRow) -> list[RawRow]:
    """Joining two files leaves the second's header in the middle, after its byte order mark."""
    kept: list[RawRow] = []
    repeats: list[int] = []
    for row in body:
        first_cell = row.cells[0].lstrip("\ufeff")
        if first_cell == header.cells[0] and row.cells[1:] == header.cells[1:]:
            repeats.append(row.line)
        else:
            kept.append(row)
    if repeats:
        message = f"{reading.path}: the header comes again on {lines_named(repeats)}"
        reading.warn("rows_left_out", f"{message}, and is left out there.")
    return kept


def _without_totals(reading: Reading, body: list[RawRow], names: list[str]) -> list[RawRow]:
    if not body or not reads_as_totals(body[-1]):
        return body
    *above, last = body
    if not reading.of_cases:
        row = f"line {last.line}, {shown(last.cells)},"
        reading.warn("rows_left_out", f"{reading.path}: {row} is left out as a row of totals.")
        return above
    if not above or has_usual_label(last, above):
        return body

    used = [index for index, name in enumerate(names) if name in reading.needed]
    start = f"{reading.path}: line {last.line}, {shown(last.cells)},"
    if is_surely_totals(last, above, used or range(len(names))):
        cure = "If it is a case, move it up from the last line."
        reading.warn("rows_left_out", f"{start} is left out as a row of totals. {cure}")
        return above
    cure = "If it is a row of totals, delete it."
    reading.warn("totals", f"{start} is kept, since it does not clearly sum the rest. {cure}")
    return body


def _named(reading: Reading, row: RawRow, names: list[str]) -> Row:
    cells = row.cells
    for absent in names[len(cells) :]:
        if absent in reading.needed:
            raise InputError(
                f'{reading.path}:{row.line}: the row ends before the column "{absent}". '
                "Complete or remove it."
            )
    padded = cells + [""] * (len(names) - len(cells))
    return Row(row.line, {name: cell for name, cell in zip(names, padded, strict=False) if name})


def column_names(reading: Reading, position: str, written: Sequence[str]) -> list[str]:
    trimmed = [trim(name) for name in written]
    names: list[str] = []
    for name in trimmed:
        known_spelling = reading.known.get(fold(name), name)
        # Where both `a` and `A` are columns, only the exact one is meant.
        is_exact = known_spelling == name or known_spelling in trimmed
        names.append(name if is_exact else known_spelling)
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InputError(
                f'{reading.path}:{position}: two columns are named "{name}". Rename one.'
            )
    return names
