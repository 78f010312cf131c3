"""Lays blocks out for a terminal, or as plain text for a pipe.

Layout gives lines of text, and `output` writes them, so the rules on encodings and closed pipes are
the same here as everywhere.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TextIO

import click
from msgspec.structs import replace
from rich.cells import cell_len

from ... import output
from .blocks import Block, Paragraph, SideBySide, TextTable, Tone
from .wrapping import wrap

_COLOURS: dict[Tone, str] = {"good": "green", "bad": "red", "warn": "yellow"}
_TAB_SIZE = 4
_USUAL_WIDTH = 80
_NARROWEST_PARAGRAPH = 20
_NARROWEST_SIDE = 36
_BETWEEN_SIDES = " | "


def has_colour(stream: TextIO) -> bool:
    if not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        from rich.console import detect_legacy_windows

        # The older console would show the escape sequences as text.
        return not detect_legacy_windows()
    return True


def width_of(stream: TextIO) -> int:
    try:
        # A terminal that was never given a size says 0.
        return os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH
    except OSError:
        return shutil.get_terminal_size().columns


def show(blocks: Iterable[Block], err: bool = False) -> None:
    stream = output.stream_of(err)
    lines = lay_out(blocks, width_of(stream), has_colour(stream))
    output.write("".join(f"{line}\n" for line in lines), err)


def lay_out(blocks: Iterable[Block], width: int, colour: bool) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Paragraph):
            yield from _paragraph_lines(block, width, colour)
        elif isinstance(block, SideBySide):
            yield from _side_by_side_lines(block, width, colour)
        else:
            yield from _table_lines(block, width, colour)


def _side_by_side_lines(block: SideBySide, width: int, colour: bool) -> Iterator[str]:
    room = (width - len(_BETWEEN_SIDES)) // 2
    if room < _NARROWEST_SIDE:
        yield from lay_out([*block.left, *block.right], width, colour)
        return
    sides = lay_out(block.left, room, colour), lay_out(block.right, room, colour)
    for left, right in zip_longest(*sides, fillvalue=""):
        padding = " " * (room - cell_len(click.unstyle(left)))
        yield f"{left}{padding}{_BETWEEN_SIDES}{right}".rstrip()


def _printable(text: str) -> str:
    """With nothing left in it that acts on the terminal, or that has no fixed width."""
    return output.inert(text).expandtabs(_TAB_SIZE)


def _styled(text: str, tone: Tone, colour: bool) -> str:
    if not colour or tone == "plain":
        return text
    if tone == "quiet":
        return click.style(text, dim=True)
    return click.style(text, fg=_COLOURS.get(tone), bold=True)


def _paragraph_lines(paragraph: Paragraph, width: int, colour: bool) -> Iterator[str]:
    """The text hangs beside its lead."""
    margin = " " * paragraph.indent
    first_margin = margin
    text_tone = paragraph.tone
    if paragraph.lead:
        lead = f"{output.inert(paragraph.lead)}  "
        first_margin += _styled(lead, paragraph.tone, colour)
        margin += " " * cell_len(lead)
        text_tone = "plain"

    room = max(width - len(margin), _NARROWEST_PARAGRAPH)
    for number, text in enumerate(_wrapped(paragraph.text, room)):
        start = first_margin if number == 0 else margin
        yield (start + _styled(text, text_tone, colour)).rstrip()


def _wrapped(text: str, width: int) -> list[str]:
    lines: list[str] = []
    for line in _printable(text).split("\n"):
        lines += wrap(line, width)
    return lines


def _table_lines(table: TextTable, width: int, colour: bool) -> Iterator[str]:
    # Imported here, so that output with no table does not wait for most of rich to load.
    from .terminal_table import table_lines

    header = list(map(_printable, table.header))
    rows = [list(map(_printable, row)) for row in table.rows]
    for text, tone in table_lines(replace(table, header=header, rows=rows), width):
        yield _styled(text, tone, colour)
