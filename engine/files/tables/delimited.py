"""Rows of cells from CSV, TSV and the like.

The top of the file is read once with each delimiter, and the one that gives the best header wins.
`csv.Sniffer` cannot do this: it knows nothing of the columns that are wanted, or of titles.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from ...errors import InputError
from ..names import trim
from .headers import ROWS_SEARCHED, RawRow, find_header, header_quality
from .reading import Reading
from .stray_quotes import check_quotes, splits_a_cell

_TSV_SUFFIXES = (".tsv", ".tab")
_SAMPLE_CHARACTERS = 1_000_000
_LONGEST_CELL = 2**31 - 1  # The most that `csv` takes on every platform.

# A first line such as `sep=;` tells Excel the delimiter. Saving may quote it, or add empty cells.
_DECLARED_DELIMITER = re.compile(r'"?sep=(?P<delimiter>.)"?[,;\t]*(?=\n)', re.IGNORECASE)


class Delimited(Struct, frozen=True):
    rows: list[RawRow]
    delimiter: str


def read_delimited(reading: Reading, text: str) -> Delimited:
    csv.field_size_limit(_LONGEST_CELL)
    path = reading.path
    # Of delimiters that fit equally well, the first wins.
    if declared := _DECLARED_DELIMITER.match(text):
        delimiters = [declared["delimiter"]]
        text = text[declared.end() :]  # Its line break stays, so that lines keep their numbers.
    elif reading.suffix in _TSV_SUFFIXES:
        delimiters = ["\t", ",", ";", "|"]
    else:
        delimiters = [",", ";", "\t", "|"]

    samples = {delimiter: _sample(path, text, delimiter) for delimiter in delimiters}
    delimiter = max(samples, key=lambda each: _quality(reading, samples[each], each))
    sample = samples[delimiter]
    spaced = _has_space_after_delimiters(reading, sample)
    try:
        rows = list(_rows(path, text, delimiter, spaced=spaced))
    except InputError:
        if delimiter != "\t":
            raise
        # Many programs write TSV with no quoting at all.
        rows = list(_rows(path, text, delimiter, spaced=spaced, quoted=False))
        if rows and splits_a_cell(_from_header(reading, rows)):
            raise
        return Delimited(rows, delimiter)
    if rows and '"' in text:
        check_quotes(reading, _from_header(reading, rows), delimiter, spaced)
    return Delimited(rows, delimiter)


def _quality(reading: Reading, sample: list[RawRow], delimiter: str) -> tuple[int, ...]:
    """The greater, the better a delimiter fits. With names given, it is by how the rows line up."""
    if reading.columns is None:
        return header_quality(sample, reading.known, reading.folded_needed)
    widths = [len(row.cells) for row in sample]
    fitting = widths.count(len(reading.columns))
    if fitting and len(reading.columns) > 1:
        return 2, fitting
    # A table of another width must be refused, and not read as one column of whole lines.
    is_table = len(widths) > 1 and min(widths) == max(widths) > 1
    if is_table and (delimiter == "\t" or reading.suffix == ".csv"):
        return 1, 0
    return 0, fitting


def _from_header(reading: Reading, rows: list[RawRow]) -> list[RawRow]:
    if reading.columns is not None:
        return rows
    return rows[find_header(rows, reading.known, reading.folded_needed) :]


def _sample(path: Path, text: str, delimiter: str) -> list[RawRow]:
    """The first rows, as far as they can be read with this delimiter."""
    rows = _rows(path, text[:_SAMPLE_CHARACTERS], delimiter, strict=False)
    sample: list[RawRow] = []
    with suppress(InputError):
        sample.extend(islice(rows, ROWS_SEARCHED))
    return sample


def _has_space_after_delimiters(reading: Reading, sample: list[RawRow]) -> bool:
    """As in `id, question`. The header shows it, or else every row: data may start with a space."""
    if not sample:
        return False
    witnesses = sample if reading.columns else _from_header(reading, sample)[:1]
    later_cells = [cell for row in witnesses for cell in row.cells[1:]]
    if not later_cells:
        return False
    return all(cell.startswith(" ") for cell in later_cells if cell)


def _rows(
    path: Path,
    text: str,
    delimiter: str,
    *,
    spaced: bool = False,
    quoted: bool = True,
    strict: bool = True,
) -> Iterator[RawRow]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=spaced,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=strict,
    )
    first_line = 1  # Of the row being read, which may span several.
    try:
        for cells in reader:
            if any(map(trim, cells)):
                yield RawRow(first_line, cells)
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{first_line}: a quoted cell is not closed properly ({error}). "
            'Write a quote inside it as "".'
        ) from None
