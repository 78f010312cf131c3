"""Lays blocks out for a terminal, or as plain text for a pipe."""

import os
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from typing import TextIO

import click
from rich.cells import cell_len, chop_cells

from .. import output
from .blocks import Block, Line, Table, Tone

_COLOURS: dict[Tone, str] = {"good": "green", "bad": "red", "warn": "yellow"}
_GUTTER = 2
_NARROWEST = 8


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def width_of(stream: TextIO) -> int:
    try:
        return os.get_terminal_size(stream.fileno()).columns or 80
    except OSError:
        return shutil.get_terminal_size().columns


def show(blocks: Iterable[Block], err: bool = False) -> None:
    stream = output.stream_of(err)
    output.write(
        "".join(f"{line}\n" for line in lay_out(blocks, width_of(stream), has_colour(stream))), err
    )


def lay_out(blocks: Iterable[Block], width: int, colour: bool) -> Iterator[str]:
    for block in blocks:
        yield from (
            _line(block, width, colour) if isinstance(block, Line) else _table(block, width, colour)
        )


def _styled(text: str, tone: Tone, colour: bool) -> str:
    if not colour or tone == "plain":
        return text
    return click.style(
        text, fg=_COLOURS.get(tone), bold=tone != "quiet" or None, dim=tone == "quiet" or None
    )


def _wrapped(text: str, width: int, chop: bool = False) -> list[str]:
    lines: list[str] = []
    for paragraph in output.inert(text).expandtabs(4).split("\n"):
        if cell_len(paragraph) <= width:
            lines.append(paragraph)
            continue
        # Outside a table, a long word such as a path or a hash is left whole, so that it can be copied.
        pieces = textwrap.wrap(paragraph, width, break_long_words=False, break_on_hyphens=False)
        lines += [
            part for piece in pieces for part in (chop_cells(piece, width) if chop else [piece])
        ]
    return lines or [""]


def _line(line: Line, width: int, colour: bool) -> Iterator[str]:
    lead = f"{output.inert(line.lead)}  " if line.lead else ""
    margin = line.indent + cell_len(lead)
    for number, text in enumerate(_wrapped(line.text, max(width - margin, 20))):
        start = (
            " " * margin
            if number
            else " " * line.indent + _styled(lead, line.tone, colour and bool(lead))
        )
        yield (start + _styled(text, line.tone, colour and not lead)).rstrip()


def _table(table: Table, width: int, colour: bool) -> Iterator[str]:
    rows = [[output.inert(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [
        max(cell_len(line) for cell in column for line in cell.split("\n"))
        for column in zip(*rows, strict=True)
    ]
    # Text gives way before numbers, which are never broken.
    flexible = [column for column in range(len(widths)) if column not in table.numeric]
    widths = [min(each, width) for each in widths]
    while flexible and sum(widths) + _GUTTER * (len(widths) - 1) > width:
        if widths[widest := max(flexible, key=widths.__getitem__)] <= _NARROWEST:
            break
        widths[widest] -= 1
    for number, row in enumerate(rows):
        cells = [_wrapped(cell, room, chop=True) for cell, room in zip(row, widths, strict=True)]
        for depth in range(max(map(len, cells)) if any(row) or number else 0):
            parts: list[str] = []
            for column, lines in enumerate(cells):
                text = lines[depth] if depth < len(lines) else ""
                padding = " " * (widths[column] - cell_len(text))
                parts.append(padding + text if column in table.numeric else text + padding)
            yield _styled(
                (" " * _GUTTER).join(parts).rstrip(), "plain" if number else "title", colour
            )
