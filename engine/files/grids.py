"""Rows of cells from delimited text, and which of them is the header."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .names import fold

Line = tuple[int, list[str]]
"""A row's line number and its cells. Empty rows are left out."""

_SEARCHED = 30


def read_delimited(path: Path, text: str, known: Collection[str]) -> tuple[list[Line], str]:
    csv.field_size_limit(2**31 - 1)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        text, delimiters = text[declared.end() - 1 :], declared[1]
    else:
        delimiters = "\t,;|" if path.suffix.lower() in (".tsv", ".tab") else ",;\t|"
    samples = {delimiter: _sample(path, text[:1_000_000], delimiter) for delimiter in delimiters}
    delimiter = max(samples, key=lambda each: header_quality(samples[each], known))
    header = (
        samples[delimiter][find_header(samples[delimiter], known)][1] if samples[delimiter] else []
    )
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)
    try:
        lines = list(_lines(path, text, delimiter, spaced))
    except InputError:
        if delimiter != "\t":
            raise
        # Many programs write TSV with no quoting at all.
        lines = list(_lines(path, text, delimiter, spaced, quoted=False))
    return lines, delimiter


def find_header(lines: list[Line], known: Collection[str]) -> int:
    """The first row that has the most known names, or else the first that is not a title."""
    top = [cells for _, cells in lines[:_SEARCHED]]
    matches = [_matches(cells, known) for cells in top]
    if max(matches):
        return matches.index(max(matches))
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in top]
    return next(index for index, width in enumerate(widths) if 2 * width > max(widths))


def header_quality(lines: list[Line], known: Collection[str]) -> tuple[int, bool, int]:
    """Higher is likelier to be the right delimiter, or the right sheet."""
    if not lines:
        return -1, False, 0
    start = find_header(lines, known)
    header = lines[start][1]
    even = len(header) > 1 and all(
        len(cells) == len(header) for _, cells in lines[start:_SEARCHED][:-1]
    )
    return _matches(header, known), even, len(header) - start


def _matches(cells: list[str], known: Collection[str]) -> int:
    return len({name for cell in cells if len(cell) < 200 and (name := fold(cell)) in known})


def _sample(path: Path, text: str, delimiter: str) -> list[Line]:
    lines: list[Line] = []
    with suppress(InputError):
        lines.extend(islice(_lines(path, text, delimiter, False, strict=False), _SEARCHED))
    return lines


def _lines(
    path: Path, text: str, delimiter: str, spaced: bool, quoted: bool = True, strict: bool = True
) -> Iterator[Line]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=spaced,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if any(cell.strip("\ufeff\u200b").strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}:{line}: a quoted cell is not closed properly ({error}). Write a quote inside it as "".'
        ) from None
