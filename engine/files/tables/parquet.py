"""Rows from Parquet, as Hugging Face, pandas and Polars write it. It needs the parquet extra."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...errors import InputError
from ..images import KINDS_OF_IMAGE
from ..jsontext import as_dict, as_list, as_str
from ..names import fold
from .arrow_values import Unreadable, pyarrow, values_of
from .frames import with_ids
from .reading import Reading
from .rows import Row, column_names

# A few bytes of Parquet can stand for any number of equal values.
MOST_VALUES = 20_000_000
_ROWS_AT_ONCE = 256
_UNNAMED_INDEX = "__index_level_0__"

_parquet: Any = import_module("pyarrow.parquet")


class ParquetTable:
    """The rows of one file, or of several shards."""

    def __init__(self, reading: Reading, most_bytes: int) -> None:
        self._reading = reading
        self._most_bytes = most_bytes
        self._byte_count = 0
        self._value_count = 0
        self._rows: list[Row] = []
        self._unreadable: dict[str, str] = {}
        """Where each such column has its first such value, by the column's name."""

    def add(self, path: Path, data: bytes, shard: str | None = None) -> None:
        """`shard` is the file's name among several."""
        try:
            file = _parquet.ParquetFile(pyarrow.BufferReader(data), page_checksum_verification=True)
            for number, fields in enumerate(self._fields_in(file), start=1):
                place = f"row {number} of {shard}" if shard else f"row {number}"
                self._add_row(Row(len(self._rows) + 1, fields, place=place))
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            problem = " ".join(str(error).split()).rstrip(".")
            raise InputError(
                f"{path}: the Parquet file is damaged, cut short or encrypted ({problem}). "
                "Fetch or save it again."
            ) from None

    def rows(self) -> list[Row]:
        for name, position in self._unreadable.items():
            self._leave_out(name, position)
        labels = [row.fields.pop(_UNNAMED_INDEX, None) for row in self._rows]
        texts = [label for label in labels if isinstance(label, str)]
        # An index of numbers only tells where the rows stood before a filter or a shuffle.
        if len(texts) < len(labels):
            return self._rows
        labelled = with_ids([row.fields for row in self._rows], texts)
        return [replace(row, fields=each) for row, each in zip(self._rows, labelled, strict=True)]

    def _fields_in(self, file: Any) -> Iterator[dict[str, Any]]:
        self._count_values(file.metadata)
        schema = file.schema_arrow
        pandas = as_dict(schema.pandas_metadata)
        ranges = _named_ranges(pandas, schema.names)
        periods = _period_columns(pandas)
        names = column_names(self._reading, "header", [*ranges, *schema.names])
        done = 0
        for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            self._count_bytes(batch.nbytes)
            end = done + len(batch)
            columns: list[Sequence[Any]] = [ids[done:end] for ids in ranges.values()]
            for name, column in zip(schema.names, batch.columns, strict=True):
                columns.append([Unreadable] * len(batch) if name in periods else values_of(column))
            for values in zip(*columns, strict=True):
                yield dict(zip(names, values, strict=True))
            done = end

    def _add_row(self, row: Row) -> None:
        for name, value in row.fields.items():
            if value is Unreadable:
                self._unreadable.setdefault(name, row.position)
        self._rows.append(row)

    def _leave_out(self, name: str, position: str) -> None:
        problem = (
            f'{self._reading.path}:{position}: the column "{name}" holds data that is '
            f"not text, a number, a date or a {KINDS_OF_IMAGE} image"
        )
        if fold(name) in self._reading.folded_needed:
            raise InputError(f"{problem}. Save it as one of those, or remove the row.")
        self._reading.warn("column_left_out", f"{problem}, so the column is left out.")
        for row in self._rows:
            row.fields.pop(name, None)

    def _count_values(self, metadata: Any) -> None:
        for index in range(metadata.num_row_groups):
            group = metadata.row_group(index)
            self._value_count += sum(group.column(n).num_values for n in range(group.num_columns))
        if self._value_count > MOST_VALUES:
            raise InputError(
                f"{self._reading.path}: it holds more than the limit of {MOST_VALUES:,} values. "
                "Save fewer rows or columns."
            )

    def _count_bytes(self, count: int) -> None:
        self._byte_count += count
        if self._byte_count > self._most_bytes:
            raise InputError(
                f"{self._reading.path}: it unpacks past the limit of {self._most_bytes >> 20} MB. "
                "Save fewer rows or columns."
            )


def _named_ranges(pandas: dict[str, Any], stored: list[str]) -> dict[str, range]:
    """After `set_index("id")`, pandas keeps evenly spaced ids only in its notes on the file."""
    ranges: dict[str, range] = {}
    for index in map(as_dict, as_list(pandas.get("index_columns"))):
        name = as_str(index.get("name"))
        bounds: list[Any] = [index.get(key) for key in ("start", "stop", "step")]
        if name and name not in stored and all(isinstance(bound, int) for bound in bounds):
            ranges[name] = range(*bounds)
    return ranges


def _period_columns(pandas: dict[str, Any]) -> set[str]:
    """pandas stores a month or a quarter as a count since 1970, which would pass for a number."""
    names: set[str] = set()
    for column in map(as_dict, as_list(pandas.get("columns"))):
        if str(column.get("numpy_type")).startswith("period["):
            names.add(str(column.get("field_name")))
    return names
