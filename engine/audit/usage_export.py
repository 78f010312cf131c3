"""A provider's usage export, under the column names that providers use."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from ...journal.money import to_pico
from ..errors import InputError
from ..files import numbers
from ..files.jsontext import field_text
from ..files.tables import Row, read_table

COLUMNS = {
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


class Billed(Struct, frozen=True):
    line: int
    id: str | None
    attempt: str | None
    model: str | None
    day: str | None
    cost: int | None
    cost_step: int
    """The value of the cost's last printed digit, in picodollars."""
    input: int | None
    output: int | None


def read_export(path: Path, chosen: dict[str, str]) -> list[Billed]:
    """`chosen` names columns that are not found by their usual names."""
    table = read_table(
        path, chosen.values(), [name for names in COLUMNS.values() for name in names]
    )
    present = table.columns
    for key, name in chosen.items():
        if key not in COLUMNS or name not in present:
            raise InputError(
                f"--column {key}={name}: give one of {', '.join(COLUMNS)}, and a column of {path}."
            )
    columns = {
        key: next((name for name in names if name in present), None)
        for key, names in COLUMNS.items()
    } | chosen
    if not (columns["cost"] or (columns["input"] and columns["output"])):
        raise InputError(
            f"{path}: no column holds a cost or token counts; its columns are {', '.join(present)}. "
            "Name one with --column cost=NAME."
        )
    mark = table.mark(columns["cost"] or "")

    def billed(row: Row) -> Billed:
        cell = {
            key: field_text(row.fields.get(name or "")).strip() or None
            for key, name in columns.items()
        }
        cost = numbers.number(cell["cost"], mark) if cell["cost"] else None
        step = 10 ** max(12 + min(int(cost.as_tuple().exponent), -2), 0) if cost is not None else 0
        tokens = [_count(cell[key]) for key in ("input", "output")]
        day = _day(cell["day"]) if cell["day"] else None
        return Billed(
            row.line,
            cell["id"],
            cell["attempt"],
            cell["model"],
            day,
            None if cost is None else to_pico(cost),
            step,
            *tokens,
        )

    rows: list[Billed] = []
    for row in table.rows:
        try:
            rows.append(billed(row))
        except (ValueError, OverflowError, OSError) as error:
            raise InputError(f"{path}:{row.line}: {error}.") from None
    return rows


def _count(text: str | None) -> int | None:
    """A count has no decimals, so `1.234` and `1,234` are both a thousand and more."""
    if text is None:
        return None
    value = numbers.number(text, "," if re.search(r"\.\d{3}$", text) else ".")
    if value < 0 or value != int(value):
        raise ValueError(f'"{text}" is not a number of tokens')
    return int(value)


def _day(text: str) -> str:
    """In UTC, as the ledger's days are."""
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC).date().isoformat()
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text):  # A spreadsheet's count of days.
        return (datetime(1899, 12, 30) + timedelta(days=int(text[:5]))).date().isoformat()
    for form in ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y"):
        with suppress(ValueError):
            return datetime.strptime(text, form).date().isoformat()
    if found := re.match(r"(\d\d?)([./-])(\d\d?)\2(\d{4})\b", text):
        first, second = int(found[1]), int(found[3])
        if found[2] != "." and first != second and max(first, second) <= 12:
            raise ValueError(
                f'the date "{text}" is ambiguous: day or month first? Save dates as YYYY-MM-DD'
            )
        day, month = (first, second) if found[2] == "." or first > 12 else (second, first)
        return datetime(int(found[4]), month, day).date().isoformat()
    try:
        moment = datetime.fromisoformat(text.replace("/", "-").removesuffix(" UTC"))
    except ValueError:
        raise ValueError(f'"{text}" is not a date. Save dates as YYYY-MM-DD') from None
    return (moment.astimezone(UTC) if moment.tzinfo else moment).date().isoformat()
