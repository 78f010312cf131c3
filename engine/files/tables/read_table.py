"""The one reader of cases, labels and usage exports: CSV, TSV, JSON, YAML, xlsx or Parquet."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ..numbers import DecimalMark, mark_shown_by
from ..text import UTF_8, decode
from .delimited import read_delimited
from .formats import ZIP_SIGNATURE, is_parquet, table_bytes
from .json_rows import JSON_SUFFIXES, Flatten, looks_like_json, read_json_rows
from .reading import LayoutError, Reading
from .rows import Row, under_header, with_known_names
from .shards import shards_of

if TYPE_CHECKING:
    from .parquet import ParquetTable

MOST_BYTES = 2 << 30

_YAML_SUFFIXES = (".yaml", ".yml")


class DataTable:
    def __init__(
        self,
        reading: Reading,
        rows: list[Row],
        usual_mark: DecimalMark = ".",
        encoding: str = UTF_8,
        has_header: bool = False,
    ) -> None:
        if not rows:
            raise InputError(f"{reading.path}: there are no rows of data in the file.")
        self.path = reading.path
        self.rows = rows
        self._fields = [row.fields for row in rows]
        self.notices = reading.notices
        """About rows that were left out, and whatever else was not read for certain."""
        self.kept_text = reading.kept_text
        self.has_header = has_header
        """Whether one of the file's rows was taken for the names of its columns."""
        self.encoding = encoding
        self._usual_mark: DecimalMark = usual_mark

    @property
    def columns(self) -> list[str]:
        """In order of first appearance, since rows of JSON need not all have the same."""
        return list({name: None for fields in self._fields for name in fields})

    def drop_rows(self) -> None:
        """For a reader that has made its own record of each. The rest can still be asked."""
        self.rows = []

    def decimal_mark(self, *columns: str) -> DecimalMark:
        """The decimal mark that these columns use."""
        cells: list[str] = []
        for fields in self._fields:
            for column in columns:
                cell = fields.get(column)
                if isinstance(cell, str):
                    cells.append(cell)
        return mark_shown_by(cells, self._usual_mark)


def read_table(
    path: Path,
    needed: Collection[str] = (),
    optional: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    flatten: Flatten | None = None,
    *,
    of_cases: bool = False,
    columns: Sequence[str] | None = None,
    rows: str | None = None,
) -> DataTable:
    """A column whose name folds to a needed or optional one is given that name. Cells stay text.

    `sheet` applies only to a workbook, `encoding` only to text, and `flatten` only to JSON.
    With `of_cases`, a last row that may or may not be totals is kept. `columns` are the names for
    a table that has none, and `rows` is a JMESPath to the rows in JSON or YAML.
    """
    reading = Reading(path, needed, optional, of_cases=of_cases, columns=columns, rows=rows)
    if shards := shards_of(reading):
        parquet = _parquet_table(reading)
        for name, shard in shards.items():
            parquet.add(shard, table_bytes(shard, MOST_BYTES), name)
        return DataTable(reading, parquet.rows())

    data = table_bytes(path, MOST_BYTES)
    if is_parquet(data) or reading.suffix == ".parquet":
        parquet = _parquet_table(reading)
        parquet.add(path, data)
        return DataTable(reading, parquet.rows())
    if data.startswith(ZIP_SIGNATURE):
        from .workbooks import read_workbook  # openpyxl is slow to import.

        _refuse_path_to_rows(reading)
        named_rows = under_header(reading, read_workbook(reading, data, sheet))
        return DataTable(reading, named_rows, has_header=columns is None)

    decoded = decode(path, data, encoding)
    del data  # It may be gigabytes.
    if reading.suffix in JSON_SUFFIXES or looks_like_json(decoded.text):
        named_rows = with_known_names(reading, read_json_rows(reading, decoded.text, flatten))
        return DataTable(reading, named_rows, encoding=decoded.encoding)
    if reading.suffix in _YAML_SUFFIXES:
        from .yaml_rows import read_yaml_rows  # Queries need no YAML parser.

        named_rows = with_known_names(reading, read_yaml_rows(reading, decoded))
        return DataTable(reading, named_rows, encoding=decoded.encoding)

    _refuse_path_to_rows(reading)
    delimited = read_delimited(reading, decoded.text)
    named_rows = under_header(reading, delimited.rows)
    # Spreadsheets write semicolons where the comma marks decimals, but so do other programs.
    usual_mark = "?" if delimited.delimiter == ";" else "."
    return DataTable(reading, named_rows, usual_mark, decoded.encoding, has_header=columns is None)


def _parquet_table(reading: Reading) -> "ParquetTable":
    _refuse_path_to_rows(reading)
    if reading.columns is not None:
        raise LayoutError("columns", f"{reading.path}: its columns have names of their own.")
    try:
        from .parquet import ParquetTable
    except ImportError:
        raise InputError(
            f"{reading.path}: reading Parquet needs the parquet extra, evalledger[parquet]. "
            'In a checkout, run  pip install ".[parquet]"  or  uv sync --extra parquet'
        ) from None
    return ParquetTable(reading, MOST_BYTES)


def _refuse_path_to_rows(reading: Reading) -> None:
    if reading.rows is not None:
        raise LayoutError(
            "rows",
            f"{reading.path}: only JSON and YAML have a path to their rows, and this is neither.",
        )
