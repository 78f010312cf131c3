"""Rows of cells from CSV, TSV and the like.

The top of the file is read once with each delimiter, and the one that gives the best header wins.
`csv.Sniffer` cannot do this: it knows nothing of the columns that are wanted, or of titles.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from ..errors import InputError
from .headers import ROWS_SEARCHED, RawRow, find_header, header_quality
from .names import trim

_SAMPLE_CHARACTERS = 1_000_000
_LONGEST_CELL = 2**31 - 1  # The most that `csv` takes on every platform.

# A first line such as `sep=;` tells Excel the delimiter. Saving may quote it, or add empty cells.
_DECLARED_DELIMITER = re.compile(r'"?sep=(?P<delimiter>.)"?[,;\t]*(?=\n)', re.IGNORECASE)


class Delimited(Struct, frozen=True):
    rows: list[RawRow]
    delimiter: str


def read_delimited(path: Path, text: str, known: Collection[str]) -> Delimited:
    csv.field_size_limit(_LONGEST_CELL)
    # Of delimiters that fit equally well, the first wins.
    if declared := _DECLARED_DELIMITER.match(text):
        delimiters = [declared["delimiter"]]
        text = text[declared.end() :]  # Its line break stays, so that lines keep their numbers.
    elif path.suffix.lower() in (".tsv", ".tab"):
        delimiters = ["\t", ",", ";", "|"]
    else:
        delimiters = [",", ";", "\t", "|"]

    samples = {delimiter: _sample(path, text, delimiter) for delimiter in delimiters}
    delimiter = max(samples, key=lambda each: header_quality(samples[each], known))
    spaced = _has_space_after_delimiters(samples[delimiter], known)
    try:
        rows = list(_rows(path, text, delimiter, spaced=spaced))
    except InputError:
        if delimiter != "\t":
            raise
        # Many programs write TSV with no quoting at all.
        rows = list(_rows(path, text, delimiter, spaced=spaced, quoted=False))
    return Delimited(rows, delimiter)


def _sample(path: Path, text: str, delimiter: str) -> list[RawRow]:
    """The first rows, as far as they can be read with this delimiter."""
    rows = _rows(path, text[:_SAMPLE_CHARACTERS], delimiter, strict=False)
    sample: list[RawRow] = []
    with suppress(InputError):
        sample.extend(islice(rows, ROWS_SEARCHED))
    return sample


def _has_space_after_delimiters(sample: list[RawRow], known: Collection[str]) -> bool:
    """As in `id, question`. Only the header can show it, since data may start with a space."""
    if not sample:
        return False
    later_names = sample[find_header(sample, known)].cells[1:]
    if not later_names:
        return False
    return all(name.startswith(" ") for name in later_names if name)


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
