"""A provider's usage export, under the column names that providers use."""

import re
from decimal import Decimal
from itertools import chain
from pathlib import Path

from msgspec import Struct

from ...journal.money import to_pico
from ..errors import InputError
from ..files import numbers
from ..files.jsontext import field_text
from ..files.numbers import DecimalMark
from ..files.tables import Row, read_table
from .export_dates import read_day

_USUAL_NAMES = {
    "id": ("request_id", "x_request_id", "generation_id", "response_id", "requestid", "id"),
    "attempt": ("attempt", "attempt_id", "client_request_id", "x_client_request_id"),
    "model": ("model", "model_name", "model_id", "model_permaslug", "model_version"),
    "day": (
        "day",
        "date",
        "usage_date_utc",
        "timestamp",
        "created_at",
        "created",
        "start_time_iso",
        "start_time",
        "time",
    ),
    "cost": (
        "cost_usd",
        "cost",
        "cost_(usd)",
        "total_cost",
        "cost_total",
        "amount_usd",
        "amount",
        "amount_value",
        "usd",
    ),
    "input": ("input_tokens", "prompt_tokens", "tokens_prompt", "input"),
    "output": ("output_tokens", "completion_tokens", "tokens_completion", "output"),
}
"""For each thing that we read, the names that its column may have. The first one present wins."""

_CENT_DECIMALS = 2
_PICO_DECIMALS = 12


class ExportRow(Struct, frozen=True):
    """What the provider says that it billed. None stands for a blank cell or a missing column."""

    line: int
    id: str | None
    """The provider's own, for the request or its reply."""
    attempt: str | None
    """Our attempt id, which each request carries in a header."""
    model: str | None
    day: str | None
    """As YYYY-MM-DD, in UTC."""
    cost: int | None
    cost_step: int
    """The value of the cost's last printed digit, in picodollars."""
    input: int | None
    output: int | None

    @property
    def has_id(self) -> bool:
        return self.id is not None or self.attempt is not None

    def contradicts(self, cost: int) -> bool:
        """Whether the row has a cost, and that is not a rounding of this one."""
        return self.cost is not None and 2 * abs(self.cost - cost) > self.cost_step


def read_export(path: Path, chosen: dict[str, str]) -> list[ExportRow]:
    """`chosen` names columns that are not found by their usual names."""
    usual_names = list(chain.from_iterable(_USUAL_NAMES.values()))
    table = read_table(path, chosen.values(), usual_names)
    columns = _find_columns(path, table.columns, chosen)
    decimal_mark = table.decimal_mark(columns["cost"])
    rows: list[ExportRow] = []
    for row in table.rows:
        try:
            rows.append(_read_row(row, columns, decimal_mark))
        except (ValueError, OverflowError, OSError) as error:  # A wild date can raise any of them.
            raise InputError(f"{path}:{row.line}: {error}.") from None
    return rows


def _find_columns(path: Path, present: list[str], chosen: dict[str, str]) -> dict[str, str]:
    """For each thing that we read, the name of its column, or "" if the export has none."""
    columns: dict[str, str] = {}
    for key, names in _USUAL_NAMES.items():
        columns[key] = next((name for name in names if name in present), "")
    for key, name in chosen.items():
        if key not in _USUAL_NAMES or name not in present:
            keys = ", ".join(_USUAL_NAMES)
            raise InputError(f"--column {key}={name}: give one of {keys}, and a column of {path}.")
        columns[key] = name
    has_tokens = columns["input"] and columns["output"]
    if not columns["cost"] and not has_tokens:
        raise InputError(
            f"{path}: no column holds a cost or token counts; "
            f"its columns are {', '.join(present)}. Name one with --column cost=NAME."
        )
    return columns


def _read_row(row: Row, columns: dict[str, str], decimal_mark: DecimalMark) -> ExportRow:
    cells = {key: field_text(row.fields.get(name)).strip() for key, name in columns.items()}
    cost = None
    cost_step = 0
    if cells["cost"]:
        dollars = numbers.number(cells["cost"], decimal_mark)
        cost = to_pico(dollars)
        cost_step = _rounding_step(dollars)
    return ExportRow(
        line=row.line,
        id=cells["id"] or None,
        attempt=cells["attempt"] or None,
        model=cells["model"] or None,
        cost=cost,
        cost_step=cost_step,
        input=_token_count(cells["input"]),
        output=_token_count(cells["output"]),
        day=read_day(cells["day"]).isoformat() if cells["day"] else None,
    )


def _rounding_step(dollars: Decimal) -> int:
    """Never more than a cent, since a spreadsheet saves 2.00 as 2."""
    printed_decimals = -int(dollars.as_tuple().exponent)
    decimals = min(max(printed_decimals, _CENT_DECIMALS), _PICO_DECIMALS)
    return 10 ** (_PICO_DECIMALS - decimals)


def _token_count(text: str) -> int | None:
    """A count has no decimals, so `1.234` and `1,234` are both a thousand and more."""
    if not text:
        return None
    dots_mark_thousands = re.search(r"\.\d{3}$", text)
    value = numbers.number(text, "," if dots_mark_thousands else ".")
    if value < 0 or value != int(value):
        raise ValueError(f'"{text}" is not a number of tokens')
    return int(value)
