"""A table as lines of text, fitted to the terminal by rich.

rich narrows the widest columns of text until the table fits, and wraps their cells. Left to itself
it would go on until text was lost, so it is never given less room than the numbers and a little of
each text need. In a terminal narrower than that, the lines are longer than the terminal is wide.
"""

import io
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from .blocks import TextTable, Tone

_GUTTER = 2
_NARROWEST_TEXT = 12
"""Enough for an amount such as "$0.0000589,", which would mislead if it were folded."""
_LEAST_ROOM_FOR_NAMES = 2
_LONGEST_SHORT_NAME = 16
MOST_ROWS_FITTED = 200
"""rich takes half a millisecond for a row, and `spend --by attempt` has one for each attempt."""


def table_lines(table: TextTable, width: int) -> Iterator[tuple[str, Tone]]:
    """Each line with its tone. The cells must hold no tabs or control characters but newlines."""
    widths = _content_widths(table)
    if table.names is not None:
        room = width - sum(widths) + widths[table.names] - _GUTTER * (len(widths) - 1)
        # Short names are better served by wrapping the other cells.
        is_long = widths[table.names] > _LONGEST_SHORT_NAME
        if room >= widths[table.names] or (is_long and room >= _LEAST_ROOM_FOR_NAMES):
            return _with_whole_names(table, widths, table.names, room)
    if len(table.rows) > MOST_ROWS_FITTED or _fits_as_it_is(table, widths, width):
        return _one_line_a_row(table, widths)
    return _fitted(table, widths, width)


def _fits_as_it_is(table: TextTable, widths: list[int], width: int) -> bool:
    if sum(widths) + _GUTTER * (len(widths) - 1) > width:
        return False
    return not any("\n" in cell for row in [table.header, *table.rows] for cell in row)


def _fitted(table: TextTable, widths: list[int], width: int) -> Iterator[tuple[str, Tone]]:
    # These are slow to load, and most tables fit as they are.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rich_table = Table(box=None, show_header=False, padding=(0, _GUTTER, 0, 0))
    least_room = 0
    for column, content_width in enumerate(widths):
        if column in table.numeric:
            rich_table.add_column(justify="right", no_wrap=True)
            least_room += content_width + _GUTTER
        else:
            rich_table.add_column(overflow="fold")
            least_room += min(content_width, _NARROWEST_TEXT) + _GUTTER

    # A `Text` is shown as it is, whereas a string would be read for markup and emoji codes.
    if any(table.header):
        rich_table.add_row(*map(Text, table.header), style="bold")
    for row in table.rows:
        rich_table.add_row(*map(Text, row))

    # The last column's gutter is stripped, so it may lie past the terminal's edge.
    room = max(width + _GUTTER, least_room)
    console = Console(file=io.StringIO())
    for segments in console.render_lines(rich_table, console.options.update_width(room), pad=False):
        text = "".join(segment.text for segment in segments).rstrip()
        # Only the header is bold, and it may have been wrapped onto several lines.
        in_header = any(segment.style and segment.style.bold for segment in segments)
        yield text, "title" if in_header else "plain"


def _one_line_a_row(table: TextTable, widths: list[int]) -> Iterator[tuple[str, Tone]]:
    """A very long table is read through a pager or a filter, where it need not fit any width."""
    if any(table.header):
        yield _line(table.header, widths, table.numeric), "title"
    for row in table.rows:
        yield _line(row, widths, table.numeric), "plain"


def _with_whole_names(
    table: TextTable, widths: list[int], names: int, room: int
) -> Iterator[tuple[str, Tone]]:
    """A name that is wider than `room` runs on, and the rest of its row goes on the next line."""
    widths[names] = min(widths[names], room)
    for number, row in enumerate([table.header, *table.rows]):
        tone: Tone = "plain" if number else "title"
        cells = list(row)
        if cell_len(cells[names]) > room:
            yield _line(cells[: names + 1], widths, table.numeric), tone
            cells[: names + 1] = [""] * (names + 1)
        if any(cells):
            yield _line(cells, widths, table.numeric), tone


def _line(row: Sequence[str], widths: Sequence[int], numeric: Sequence[int]) -> str:
    cells: list[str] = []
    for column, cell in enumerate(row):
        cell = cell.replace("\n", " ")
        padding = " " * (widths[column] - cell_len(cell))
        cells.append(padding + cell if column in numeric else cell + padding)
    return (" " * _GUTTER).join(cells).rstrip()


def _content_widths(table: TextTable) -> list[int]:
    """For each column, the width of its longest line."""
    widths: list[int] = []
    for cells in zip(table.header, *table.rows, strict=True):
        lines = "\n".join(cells).split("\n")
        widths.append(max(map(cell_len, lines)))
    return widths
